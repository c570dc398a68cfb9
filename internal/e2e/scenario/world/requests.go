package world

import (
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// WantNoFetch fails if a look at what is unchanged runs git, or writes.
func (w *World) WantNoFetch() {
	w.Helper()
	w.WantStable()
	before := len(w.Sim.Requests())
	w.Look()
	for _, r := range w.Sim.Requests()[before:] {
		if strings.Contains(r.Path, ".git/") {
			w.Fatalf("an idle look cost %v", r)
		}
	}
}

// Writes returns the requests since a count of requests that could have changed something on GitHub.
func (w *World) Writes(since int) []githubsim.Request {
	return slices.DeleteFunc(w.Sim.Requests()[since:], func(r githubsim.Request) bool { return r.Reads || r.Lagged })
}

// WantStable fails if another look changes anything.
func (w *World) WantStable() {
	w.Helper()
	w.Quiet()
	before := len(w.Sim.Requests())
	w.Look()
	if writes := w.Writes(before); len(writes) > 0 {
		w.Fatalf("a look at an unchanged repository wrote: %v", writes)
	}
}

// WantLeftAlone checks that nothing is retried, and that nothing is asked about the name.
func (w *World) WantLeftAlone(name string) {
	w.Helper()
	w.Resync()
	w.Logs.Reset()
	before := len(w.Sim.Requests())
	w.Later(time.Hour)
	for _, r := range w.Sim.Requests()[before:] {
		if strings.Contains(r.Path+"/", name+"/") {
			w.Errorf("the App still asks %v", r)
		}
	}
	for _, entry := range w.Logs.AllEntries() {
		if entry.Message == "will look again" {
			w.Errorf("the App still retries: %v", entry.Data)
		}
	}
}

// Calls returns the requests to the API since a count of requests, without those for tokens.
func (w *World) Calls(since int) []githubsim.Request {
	return slices.DeleteFunc(w.Sim.Requests()[since:], func(r githubsim.Request) bool {
		return strings.Contains(r.Path, ".git/") || strings.HasSuffix(r.Path, "/access_tokens")
	})
}
