package world

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func (w *World) isOurs(login string) bool {
	return login == Bot || w.Runs && login == githubsim.ActionsBot
}

// Proposals returns the App's pull requests, oldest first: all of them, or only the open ones.
func (w *World) Proposals(open bool) []Pull {
	var found []Pull
	for _, p := range w.Repo.Pulls() {
		if info := p.Info(); w.isOurs(info.Author) && (info.Open || !open) {
			found = append(found, Pull{w, p})
		}
	}
	return found
}

// Proposal returns the one open proposal.
func (w *World) Proposal() Pull {
	w.Helper()
	w.Quiet()
	open := w.Proposals(true)
	if len(open) != 1 {
		w.Fatalf("%d proposals are open, want 1; the branch's check says: %s", len(open), w.Status().Summary)
	}
	return open[0]
}

// WantNoProposal fails if a proposal is open.
func (w *World) WantNoProposal() {
	w.Helper()
	w.Quiet()
	if open := w.Proposals(true); len(open) > 0 {
		w.Fatalf("proposal %q is open, want none", open[0].Info().Title)
	}
}

// Check returns the App's latest check run on a commit whose name starts with prefix.
func (w *World) Check(sha, prefix string) (last githubsim.CheckRun) {
	for _, run := range w.Repo.CheckRuns(sha) {
		if strings.HasPrefix(run.Name, prefix) {
			last = run
		}
	}
	return last
}

// Status returns the default branch's check.
func (w *World) Status() githubsim.CheckRun {
	return w.Check(w.Repo.Head("main"), "chartwright/status")
}

// WantStatus expects the default branch's check to have a conclusion, and each part in its summary.
func (w *World) WantStatus(conclusion string, parts ...string) {
	w.Helper()
	status := w.Status()
	if status.Conclusion != conclusion {
		w.Fatalf("the branch's check is %q, want %q: %s", status.Conclusion, conclusion, status.Summary)
	}
	w.WantIn(status.Summary, parts...)
}

// WantIn expects each part in a text, whatever zero-width spaces the App put in it.
func (w *World) WantIn(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(text, "\u200b", ""), part) {
			w.Fatalf("missing %q in:\n%s", part, text)
		}
	}
}

// WantNotIn fails if any part is in the text.
func (w *World) WantNotIn(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(strings.ReplaceAll(text, "\u200b", ""), part) {
			w.Fatalf("found %q in:\n%s", part, text)
		}
	}
}

// Read returns a file that must exist at a branch, tag or commit.
func (w *World) Read(repo *githubsim.Repo, rev, name string) string {
	w.Helper()
	data, err := repo.ReadFile(rev, name)
	w.Must(err)
	return string(data)
}

// WantCheck expects chartwright/check on a commit to have a conclusion, and each part in its summary.
func (w *World) WantCheck(sha, conclusion string, parts ...string) githubsim.CheckRun {
	w.Helper()
	w.Quiet()
	run := w.Check(sha, "chartwright/check")
	if run.Conclusion != conclusion {
		w.Fatalf("the check is %q, want %q: %s", run.Conclusion, conclusion, run.Summary)
	}
	w.WantIn(run.Summary, parts...)
	return run
}

// WantNoSecret looks through the log, and all that the App wrote in the charts' repository.
func (w *World) WantNoSecret() {
	w.Helper()
	var all strings.Builder
	for _, entry := range w.Logs.AllEntries() {
		line, _ := entry.String()
		all.WriteString(line)
	}
	for _, p := range w.Repo.Pulls() {
		fmt.Fprint(&all, p.Info(), p.Comments())
	}
	log, err := w.Repo.Log("main")
	w.Must(err)
	for _, commit := range log {
		fmt.Fprint(&all, w.Repo.CheckRuns(commit.SHA))
	}
	w.WantNotIn(all.String(), RegistryPassword, BucketSecret, KeyPassphrase, "mistyped-secret")
}

// WantOneRelease checks that 0.11.0 is out, with one proposal, one answer and one announcement.
func (w *World) WantOneRelease() {
	w.Helper()
	w.WantPublished("controller", "0.10.2", "0.11.0")
	all := w.Proposals(false)
	if len(all) != 1 || len(all[0].Said()) != 1 {
		w.Fatalf("there are %d proposals, and the App said on the first: %v", len(all), all[0].Said())
	}
	all[0].WantSaid("is published")
	w.WantStable()
}
