package proposal

import (
	"context"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/plan"
)

// history answers a plan's questions from git and GitHub.
type history struct{ *member }

func (h history) ChartChanges(ctx context.Context) (_ []bump.Change, err error) {
	if !h.changesRead {
		h.ownChanges, err = h.chart.OwnChanges(ctx)
		h.changesRead = err == nil
	}
	return h.ownChanges, err
}

func (h history) Highest(ctx context.Context) (bump.Version, error) { return h.chart.Highest(ctx) }

func (h history) Releases(ctx context.Context, of plan.Feed) ([]bump.Release, error) {
	project, err := h.Upstreams.Open(ctx, of.Repo)
	if err != nil {
		return nil, err
	}
	releases, err := project.Versions(ctx, of)
	for i, release := range releases {
		if of.IsApp || project.Publishable {
			break
		}
		// A pin's evidence goes into the changelog as it is, so only its level may remain.
		if releases[i].Notes, releases[i].URL = "", ""; len(bump.BreakingChanges(release.Notes)) > 0 {
			releases[i].Notes = "## Breaking changes\n- Its private repository has the details."
		}
	}
	return slices.DeleteFunc(releases, func(r bump.Release) bool { return project.Home && h.isChartRelease(of.Track, r.Tag) }), err
}

func (h history) AppEvidence(ctx context.Context, from bump.Version, selected bump.Selection) (_ []bump.Evidence, err error) {
	if h.appEvidence == nil {
		h.appEvidence, err = h.weighApp(ctx, h.Upstreams.Opened(h.chart.App.Repo), from, selected)
	}
	return h.appEvidence, err
}

func (h history) AppFiles(ctx context.Context, tag string) (plan.Files, error) {
	app := h.Upstreams.Opened(h.chart.App.Repo)
	sizes, err := app.Files(ctx, tag)
	return plan.Files{Sizes: sizes, Read: func(file string) ([]byte, error) { return app.File(ctx, tag, file) }}, err
}

// Declined reads what people closed from the proposals, and what they reverted from git.
func (h history) Declined(ctx context.Context) (plan.Declined, error) {
	declined := plan.Declined{Releases: slices.Clone(h.chart.Reverted()), Others: map[string][]bump.Refusal{}, Merged: map[string][]bump.Refusal{}}
	base, err := h.chart.Fingerprint(ctx, h.Repo.Tip.Commit)
	if err != nil {
		return declined, err
	}
	for _, branch := range h.branches {
		past, err := h.pastProposals(ctx, branch)
		if err != nil {
			return declined, err
		}
		for _, pull := range past {
			if !pull.Merged() && h.pull != nil && pull.Number > h.pull.Number && pull.HeadRef == h.pull.HeadRef {
				continue // reopening an older proposal overrules the closing of a newer one
			}
			e, err := h.entryIn(ctx, pull)
			if err != nil {
				return declined, err
			}
			refusals := declined.Others
			if pull.Merged() {
				refusals = declined.Merged
			}
			for key, version := range e.Taken {
				refusals[key] = append(refusals[key], bump.Refusal{UpTo: version, At: pull.Closed})
			}
			if pull.Merged() {
				continue
			}
			if !e.App.IsZero() {
				declined.Releases = append(declined.Releases, bump.Refusal{UpTo: e.App, At: pull.Closed})
			}
			declined.Changes = declined.Changes || e.Base != "" && strings.HasPrefix(base, e.Base) && h.pull == nil
		}
	}
	return declined, nil
}

// entryIn returns what a proposal proposed for the chart: from its commits, if it was declined and its description replaced.
func (m *member) entryIn(ctx context.Context, pull github.Pull) (e entry, err error) {
	own := pull.HeadRef == m.chartBranch(m.chart.Name)
	if marked := readMarker(pull.Body); !marked.isLost() || pull.Merged() {
		return marked.of(m.chart.Name, own), nil
	}
	if err := m.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return e, err
	}
	fork, err := m.Repo.Git.MergeBase(ctx, m.Repo.Tip.Commit, pull.Head)
	if fork == "" || err != nil {
		return e, err
	}
	if same, err := m.chart.Same(ctx, fork, pull.Head); same && !own || err != nil {
		return e, err
	}
	identity, err := m.chart.IdentityAt(ctx, pull.Head)
	if err != nil && !fault.IsFixable(err) {
		return e, err
	}
	e.App, _ = bump.ParseVersion(identity.AppVersion)
	e.Base, err = m.chart.Fingerprint(ctx, fork)
	return e, err
}

// pastProposals returns a branch's closed proposals, newest first.
func (p *Proposer) pastProposals(ctx context.Context, branch string) ([]github.Pull, error) {
	if past, known := p.closed[branch]; known {
		return past, nil
	}
	pulls, err := p.Repo.GitHub.PullsFrom(ctx, branch)
	if err != nil {
		return nil, err
	}
	past := slices.DeleteFunc(pulls, func(pull github.Pull) bool { return !pull.Ours || p.proposed[pull.Number] })
	for _, pull := range past {
		if err := p.mustBeSettled(ctx, pull); err != nil {
			return nil, err
		}
	}
	if p.closed == nil {
		p.closed = map[string][]github.Pull{}
	}
	p.closed[branch] = past
	return past, nil
}

// mustBeSettled guards against proposing again what was opened or merged since this look began.
func (p *Proposer) mustBeSettled(ctx context.Context, pull github.Pull) error {
	if pull.Open {
		return errChanged
	}
	if !pull.Merged() {
		return nil
	}
	if landed, err := p.Repo.Git.Has(ctx, pull.MergeCommit); landed || err != nil {
		return err
	}
	return p.mustBeCurrent(ctx)
}
