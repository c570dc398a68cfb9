package world

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// The chart's keys for releasing with nobody involved.
const (
	Automatic   = "auto-approve: patch"
	Immediately = "changes: at-once"
)

// BreakingNotes is a release's text with one breaking change.
const BreakingNotes = "## Breaking changes\n- The flag --legacy is gone.\n"

// Stable is New for the usual chart at 1.2.0, where a break takes a major step. keys are more of its settings.
func Stable(t *testing.T, keys ...string) *World {
	t.Helper()
	return New(t, StableSetting(keys...))
}

// StableSetting is that of Stable.
func StableSetting(keys ...string) Setting {
	return Setting{Config: ChartWith(append(keys, "#")...), Files: Files{ChartFile: ChartYAML("1.2.0", "0.17.0")}}
}

// ReleaseBreaking publishes a release of the app with BreakingNotes.
func (w *World) ReleaseBreaking(tag string) *World {
	w.Helper()
	return w.ReleaseWith(githubsim.NewRelease{Tag: tag, Body: BreakingNotes, Prerelease: strings.Contains(tag, "-")})
}

// Renamed returns the edits to main that rename the value replicas, which breaks whoever sets it.
func (w *World) Renamed() Files {
	w.Helper()
	return Files{
		ValuesFile:     strings.Replace(w.Read(w.Repo, "main", ValuesFile), "replicas", "count", 1),
		ConfigTemplate: strings.Replace(w.Read(w.Repo, "main", ConfigTemplate), ".Values.replicas", ".Values.count", 1),
	}
}

// At returns the usual chart's files at a version and an app's version.
func At(version, app string) Files {
	return Files{ChartFile: ChartYAML(version, app), ValuesFile: ValuesYAML("v" + app)}
}

// With returns the changes and more of them.
func (f Files) With(more Files) Files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// Readme is a harmless change to the usual chart.
func Readme(text string) Files { return Files{"charts/controller/README.md": text + "\n"} }

// LandWith squashes a pull request that has a description, and that someone opened and someone merged.
func (w *World) LandWith(author, merger, title, body string, changes Files, labels ...string) Pull {
	w.Helper()
	w.branches++
	branch := "branch-" + strings.Repeat("i", w.branches)
	w.Sim.Advance(time.Minute)
	w.Commit(w.Repo, author, branch, changes)
	pull, err := w.Repo.OpenPull(author, githubsim.NewPull{Head: branch, Title: title, Body: body, Labels: labels})
	w.Must(err)
	w.Quiet()
	_, err = pull.Merge(merger, githubsim.Squash)
	w.Must(err)
	w.Quiet()
	return Pull{w, pull}
}

// Wait lets enough time pass for an automatic approval.
func (w *World) Wait() {
	w.Helper()
	w.Later(3 * time.Minute)
}

// WantNeedsPerson waits, and expects the proposal to stay open with that reason.
func (p Pull) WantNeedsPerson(reason string) Pull {
	p.w.Helper()
	p.w.Wait()
	return p.WantOpen().WantSaid("This needs an `/approve`", reason)
}

// WantVersion expects the usual chart at a version.
func (p Pull) WantVersion(version string) Pull {
	p.w.Helper()
	if !strings.Contains(p.File(ChartFile), "version: "+version+" ") {
		p.w.Fatalf("want version %s in\n%s\n%s", version, p.File(ChartFile), p.Info().Body)
	}
	return p
}

// EvidenceID returns the id in the row of a text's evidence that holds a part.
func (w *World) EvidenceID(text, part string) string {
	w.Helper()
	match := regexp.MustCompile(`(?m)^\|.*` + regexp.QuoteMeta(part) + ".*`([0-9a-f]+)` \\|$").FindStringSubmatch(text)
	if match == nil {
		w.Fatalf("no evidence with an id has %q in:\n%s", part, text)
	}
	return match[1]
}
