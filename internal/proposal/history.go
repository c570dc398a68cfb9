package proposal

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/plan"
)

// history answers a plan's questions from git and GitHub.
type history struct{ *draft }

func (h history) ChartChanges(ctx context.Context) ([]bump.Change, error) {
	return h.chart.Changes(ctx)
}

func (h history) Highest(ctx context.Context) (bump.Version, error) { return h.chart.Highest(ctx) }

func (h history) AppReleases(ctx context.Context) ([]bump.Release, error) {
	if h.chart.App == nil {
		return nil, nil
	}
	app, err := h.openApp(ctx, h.chart.App.Repo)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(app.releases), func(r bump.Release) bool { return h.isChartRelease(app, r.Tag) }), nil
}

func (h history) AppEvidence(ctx context.Context, from bump.Version, selected bump.Selection) ([]bump.Evidence, error) {
	return h.appEvidence(ctx, h.apps[h.chart.App.Repo.Key()], from, selected)
}

// Declined reads what people closed from the proposals, and what they reverted from git.
func (h history) Declined(ctx context.Context) (plan.Declined, error) {
	declined := plan.Declined{Releases: slices.Clone(h.chart.Reverted())}
	past, err := h.pastProposals(ctx)
	if err != nil {
		return declined, err
	}
	base, err := h.chart.Fingerprint(ctx, h.Repo.Tip.Commit)
	if err != nil {
		return declined, err
	}
	for _, pull := range past {
		if pull.Merged() || h.pull != nil && pull.Number > h.pull.Number {
			continue // reopening an older proposal overrules the closing of a newer one
		}
		m := readMarker(pull.Body)
		if m.Base == "" && !m.Withdrawn {
			if m, err = h.recoverMarker(ctx, pull); err != nil {
				return declined, err
			}
		}
		if !m.App.IsZero() {
			declined.Releases = append(declined.Releases, bump.Refusal{UpTo: m.App, At: pull.Closed})
		}
		declined.Changes = declined.Changes || m.Base == base && h.pull == nil
	}
	return declined, nil
}

// recoverMarker reads what a proposal proposed from its commits, for one whose description was replaced.
func (d *draft) recoverMarker(ctx context.Context, pull github.Pull) (m marker, err error) {
	if err := d.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return m, err
	}
	identity, err := d.chart.IdentityAt(ctx, pull.Head)
	if err != nil && !fault.IsFixable(err) {
		return m, err
	}
	m.App, _ = bump.ParseVersion(identity.AppVersion)
	fork, err := d.Repo.Git.MergeBase(ctx, d.Repo.Tip.Commit, pull.Head)
	if fork == "" || err != nil {
		return m, err
	}
	m.Base, err = d.chart.Fingerprint(ctx, fork)
	return m, err
}

func (d *draft) pastProposals(ctx context.Context) ([]github.Pull, error) {
	if d.past != nil {
		return d.past, nil
	}
	pulls, err := d.Repo.GitHub.PullsFrom(ctx, d.branch)
	if err != nil {
		return nil, err
	}
	d.past = []github.Pull{}
	for _, pull := range pulls {
		if !pull.Ours || d.pull != nil && pull.Number == d.pull.Number {
			continue
		}
		if err := d.mustBeSettled(ctx, pull); err != nil {
			return nil, err
		}
		d.past = append(d.past, pull)
	}
	return d.past, nil
}

// mustBeSettled guards against proposing again what was opened or merged since this look began.
func (d *draft) mustBeSettled(ctx context.Context, pull github.Pull) error {
	if pull.Open && d.pull == nil {
		return errChanged
	}
	if !pull.Merged() {
		return nil
	}
	if known, err := d.Repo.Git.Has(ctx, pull.MergeCommit); known || err != nil {
		return err
	}
	return d.mustBeCurrent(ctx)
}
