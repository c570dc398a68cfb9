package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// pull is a pull request with what people do to it, and what tests expect of it.
type pull struct {
	w *world
	*githubsim.Pull
}

// comment writes a comment a minute after whatever came before, and waits for the service.
func (p pull) comment(who, body string) int64 {
	p.w.Helper()
	p.w.sim.Advance(time.Minute)
	id, err := p.Comment(who, body)
	p.w.must(err)
	p.w.quiet()
	return id
}

func (p pull) approve() pull {
	p.w.Helper()
	p.comment(maintainer, "/approve")
	return p
}

func (p pull) review(who, state string) {
	p.w.Helper()
	p.w.sim.Advance(time.Minute)
	p.w.must(p.Review(who, state, "A review."))
	p.w.quiet()
}

func (p pull) label(who, name string) {
	p.w.Helper()
	p.w.sim.Advance(time.Minute)
	p.w.must(p.Label(who, name))
	p.w.quiet()
}

func (p pull) push(who string, changes files) string { //nolint:unparam // a story names who acts
	p.w.Helper()
	p.w.sim.Advance(2 * time.Second)
	sha := p.w.commit(p.w.repo, who, p.Info().HeadRef, changes)
	p.w.quiet()
	return sha
}

func (p pull) merge(method githubsim.MergeMethod) pull {
	p.w.Helper()
	_, err := p.Merge(maintainer, method)
	p.w.must(err)
	p.w.quiet()
	return p
}

func (p pull) close() {
	p.w.Helper()
	p.w.sim.Advance(time.Minute)
	p.w.must(p.Close(maintainer))
	p.w.quiet()
}

func (p pull) file(name string) string {
	p.w.Helper()
	return p.w.read(p.w.repo, p.Info().HeadSHA, name)
}

// wantChart checks the whole of Chart.yaml and values.yaml, so that a stray byte is noticed too.
func (p pull) wantChart(version, appVersion string) pull {
	p.w.Helper()
	if got, want := p.file(chartFile), chartYAML(version, appVersion); got != want {
		p.w.Fatalf("Chart.yaml is\n%s\nwant\n%s\n%s", got, want, p.Info().Body)
	}
	p.w.wantIn(p.file(valuesFile), "  tag: v"+appVersion+"\n")
	p.w.wantIn(p.Info().Title, version)
	return p
}

func (p pull) wantBody(parts ...string) pull {
	p.w.Helper()
	p.w.wantIn(p.Info().Body, parts...)
	return p
}

func (p pull) wantOpen() pull {
	p.w.Helper()
	if !p.Info().Open {
		p.w.Fatalf("pull request %d is not open", p.Number())
	}
	return p
}

func (p pull) wantMerged() pull {
	p.w.Helper()
	if !p.Info().Merged {
		p.w.Fatalf("pull request %d is not merged; the App said:\n%s", p.Number(), strings.Join(p.said(), "\n"))
	}
	return p
}

func (p pull) said() []string {
	var bodies []string
	for _, comment := range p.Comments() {
		if comment.Author == bot {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// wantSaid expects exactly one of the App's comments to hold the first part, and that one to hold the rest.
func (p pull) wantSaid(parts ...string) pull {
	p.w.Helper()
	matching := slices.DeleteFunc(p.said(), func(body string) bool { return !strings.Contains(body, parts[0]) })
	if len(matching) != 1 {
		p.w.Fatalf("the App said %q %d times, want once; it said:\n%s", parts[0], len(matching), strings.Join(p.said(), "\n"))
	}
	p.w.wantIn(matching[0], parts...)
	return p
}

func (p pull) wantNotSaid(part string) pull {
	p.w.Helper()
	p.w.wantNotIn(strings.Join(p.said(), "\n"), part)
	return p
}

func (p pull) wantReactions(id int64, want ...string) {
	p.w.Helper()
	comments := p.Comments()
	got := comments[slices.IndexFunc(comments, func(c githubsim.Comment) bool { return c.ID == id })].Reactions
	if !slices.Equal(got, want) {
		p.w.Fatalf("the comment has reactions %v, want %v; the App said:\n%s", got, want, strings.Join(p.said(), "\n"))
	}
}
