package world

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// Pull is a pull request with what people do to it, and what tests expect of it.
type Pull struct {
	w *World
	*githubsim.Pull
}

// Pull returns the story's view of a pull request that was opened on the local GitHub itself.
func (w *World) Pull(p *githubsim.Pull) Pull { return Pull{w, p} }

// Comment writes a comment a minute after whatever came before, and waits for the service.
func (p Pull) Comment(who, body string) int64 {
	p.w.Helper()
	p.w.Sim.Advance(time.Minute)
	id, err := p.Pull.Comment(who, body)
	p.w.Must(err)
	p.w.Quiet()
	return id
}

// Approve has the maintainer comment /approve.
func (p Pull) Approve() Pull {
	p.w.Helper()
	p.Comment(Maintainer, "/approve")
	return p
}

// Review submits a review whose state is spelt as in the API, such as APPROVED.
func (p Pull) Review(who, state string) {
	p.w.Helper()
	p.w.Sim.Advance(time.Minute)
	p.w.Must(p.Pull.Review(who, state, "A review."))
	p.w.Quiet()
}

// Label adds a label, and waits for the service.
func (p Pull) Label(who, name string) {
	p.w.Helper()
	p.w.Sim.Advance(time.Minute)
	p.w.Must(p.Pull.Label(who, name))
	p.w.Quiet()
}

// Push commits to the pull request's branch, and returns the new head.
func (p Pull) Push(who string, changes Files) string {
	p.w.Helper()
	p.w.Sim.Advance(2 * time.Second)
	sha := p.w.Commit(p.w.Repo, who, p.Info().HeadRef, changes)
	p.w.Quiet()
	return sha
}

// Merge has the maintainer press the button.
func (p Pull) Merge(method githubsim.MergeMethod) Pull {
	p.w.Helper()
	_, err := p.Pull.Merge(Maintainer, method)
	p.w.Must(err)
	p.w.Quiet()
	return p
}

// Runs returns the workflow runs on the head, oldest first.
func (p Pull) Runs() []*githubsim.WorkflowRun { return p.w.Repo.WorkflowRuns(p.Info().HeadSHA) }

// Close has the maintainer close it without merging.
func (p Pull) Close() {
	p.w.Helper()
	p.w.Sim.Advance(time.Minute)
	p.w.Must(p.Pull.Close(Maintainer))
	p.w.Quiet()
}

// File reads a file at the pull request's head.
func (p Pull) File(name string) string {
	p.w.Helper()
	return p.w.Read(p.w.Repo, p.Info().HeadSHA, name)
}

// WantChart checks the whole of Chart.yaml and values.yaml, so that a stray byte is noticed too.
func (p Pull) WantChart(version, appVersion string) Pull {
	p.w.Helper()
	if got, want := p.File(ChartFile), ChartYAML(version, appVersion); got != want {
		p.w.Fatalf("Chart.yaml is\n%s\nwant\n%s\n%s", got, want, p.Info().Body)
	}
	p.w.WantIn(p.File(ValuesFile), "  tag: v"+strings.ReplaceAll(appVersion, "+", "_")+"\n")
	p.w.WantIn(p.Info().Title, version)
	return p
}

// WantBody expects each part in the description.
func (p Pull) WantBody(parts ...string) Pull {
	p.w.Helper()
	p.w.WantIn(p.Info().Body, parts...)
	return p
}

// WantOpen fails if it was closed or merged.
func (p Pull) WantOpen() Pull {
	p.w.Helper()
	if !p.Info().Open {
		p.w.Fatalf("pull request %d is not open", p.Number())
	}
	return p
}

// WantMerged fails, with what the App said, unless it was merged.
func (p Pull) WantMerged() Pull {
	p.w.Helper()
	if !p.Info().Merged {
		p.w.Fatalf("pull request %d is not merged; the App said:\n%s", p.Number(), strings.Join(p.Said(), "\n"))
	}
	return p
}

// Said returns the App's comments, oldest first.
func (p Pull) Said() []string {
	var bodies []string
	for _, comment := range p.Comments() {
		if p.w.isOurs(comment.Author) {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// WantSaid expects exactly one of the App's comments to hold the first part, and that one to hold the rest.
func (p Pull) WantSaid(parts ...string) Pull {
	p.w.Helper()
	matching := slices.DeleteFunc(p.Said(), func(body string) bool { return !strings.Contains(body, parts[0]) })
	if len(matching) != 1 {
		p.w.Fatalf("the App said %q %d times, want once; it said:\n%s", parts[0], len(matching), strings.Join(p.Said(), "\n"))
	}
	p.w.WantIn(matching[0], parts...)
	return p
}

// WantNotSaid fails if any of the App's comments holds the part.
func (p Pull) WantNotSaid(part string) Pull {
	p.w.Helper()
	p.w.WantNotIn(strings.Join(p.Said(), "\n"), part)
	return p
}

// WantReactions expects exactly these reactions on a comment.
func (p Pull) WantReactions(id int64, want ...string) {
	p.w.Helper()
	comments := p.Comments()
	got := comments[slices.IndexFunc(comments, func(c githubsim.Comment) bool { return c.ID == id })].Reactions
	if !slices.Equal(got, want) {
		p.w.Fatalf("the comment has reactions %v, want %v; the App said:\n%s", got, want, strings.Join(p.Said(), "\n"))
	}
}

// WantCheck is World.WantCheck for the head.
func (p Pull) WantCheck(conclusion string, parts ...string) githubsim.CheckRun {
	p.w.Helper()
	return p.w.WantCheck(p.Info().HeadSHA, conclusion, parts...)
}

var announcement = regexp.MustCompile(`\*\*(\S+ \S+)\*\* is published`)

// Announced returns "CHART VERSION" for each announcement, in order.
func (p Pull) Announced() (versions []string) {
	for _, said := range p.Said() {
		for _, match := range announcement.FindAllStringSubmatch(said, -1) {
			versions = append(versions, match[1])
		}
	}
	return versions
}

// WantAnnounced expects exactly these announcements, in order.
func (p Pull) WantAnnounced(versions ...string) {
	p.w.Helper()
	if got := p.Announced(); !slices.Equal(got, versions) {
		p.w.Fatalf("announced %q, want %q; the App said:\n%s\n%s", got, versions, strings.Join(p.Said(), "\n"), p.w.Status().Summary)
	}
}
