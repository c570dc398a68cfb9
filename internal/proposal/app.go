package proposal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/source"
)

// app is a repository whose releases charts follow.
type app struct {
	*github.Repo
	releases []bump.Release
	// home is set if it is the charts' own repository.
	home bool
	grants
}

// grants is what an app's repository lets a chart's repository do, beyond reading its versions.
type grants struct {
	// quotable lets its titles, labels and notes appear on the proposal, and publishable in the published chart.
	quotable, publishable bool
	// editable lets its releases be given a link.
	editable bool
}

func (p *Proposer) openApp(ctx context.Context, name config.RepoName) (*app, error) {
	if known := p.apps[name.Key()]; known != nil {
		return known, nil
	}
	a := &app{Repo: p.Repo.GitHub, home: name.Is(p.Repo.GitHub.Name), grants: grants{true, true, true}}
	var err error
	if !a.home {
		if a.Repo, a.grants, err = p.openOther(ctx, name); err != nil {
			return nil, err
		}
	}
	if a.releases, err = a.Releases(ctx); err != nil {
		return nil, err
	}
	if !a.quotable {
		for i := range a.releases {
			a.releases[i].URL = ""
		}
	}
	if p.apps == nil {
		p.apps = map[string]*app{}
	}
	p.apps[name.Key()] = a
	return a, nil
}

// openOther opens another repository, a private one only with its consent. The
// refusal is the same whatever the cause, so it tells nothing about what exists.
func (p *Proposer) openOther(ctx context.Context, name config.RepoName) (*github.Repo, grants, error) {
	home := p.Repo.GitHub
	refusal := fault.Fixable("the releases of %s cannot be read. Check that this is its present name. If it is private, install the App on it and add this to its %s:\nshare:\n  - %s",
		name, config.Path, home.Name)
	repo, err := p.GitHub.Open(ctx, name)
	if errors.Is(err, github.ErrNotInstalled) {
		repo, err = home.OpenPublic(ctx, name)
	}
	switch {
	case errors.Is(err, github.ErrNotInstalled), fault.IsFixable(err):
		return nil, grants{}, refusal
	case err != nil || !repo.Installed():
		return repo, grants{quotable: true, publishable: true}, err
	}
	file, err := repo.Config(ctx)
	if err != nil && !fault.IsFixable(err) {
		return nil, grants{}, err
	}
	share, shared := cmp.Or(file, &config.File{}).SharedWith(home.Party())
	if repo.Private && !shared {
		return nil, grants{}, refusal
	}
	public := !repo.Private || share.Quote
	return repo, grants{quotable: public || home.Private, publishable: public, editable: share.EditReleases}, nil
}

// isChartRelease reports whether a tag is a chart's own, as in NAME-1.2.3.
func (d *draft) isChartRelease(a *app, tag string) bool {
	if _, isApp := d.chart.App.Track().VersionOf(tag); isApp || !a.home {
		return false
	}
	return slices.ContainsFunc(d.Repo.Charts, func(c *source.Chart) bool { return strings.HasPrefix(tag, c.Name+"-") })
}

func (d *draft) appEvidence(ctx context.Context, a *app, from bump.Version, selected bump.Selection) ([]bump.Evidence, error) {
	var evidence []bump.Evidence
	for _, release := range selected.Range {
		if e, ok := bump.NotesEvidence(release); ok {
			evidence = append(evidence, e)
		}
	}
	pulls, gap, err := d.appPulls(ctx, a, from, selected)
	if err != nil {
		return nil, err
	}
	for _, pull := range pulls {
		name := fmt.Sprintf("%s#%d", a.Name, pull.Number)
		if a.home {
			name = fmt.Sprintf("#%d", pull.Number)
		}
		e, ok := d.Repo.Config.Labels.AppEvidence(pull.Change(name))
		if !ok || pull.Ours {
			continue
		}
		if chartOnly, err := d.isChartOnly(ctx, a, pull); err != nil {
			return nil, err
		} else if !chartOnly {
			evidence = append(evidence, e)
		}
	}
	if !a.quotable {
		evidence = unquoted(evidence)
	}
	if gap != "" {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceLabel, Level: bump.None, Detail: gap})
	}
	return evidence, nil
}

// unquoted keeps only the kinds and levels of evidence from a private repository.
func unquoted(evidence []bump.Evidence) []bump.Evidence {
	var kept []bump.Evidence
	for _, e := range evidence {
		e.Detail, e.URL = "found in the app's private repository, which is not quoted here", ""
		if !slices.Contains(kept, e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// maxClosedPulls bounds the search for a release's pull requests.
const maxClosedPulls = 3000

// appPulls returns the pull requests between two tags, oldest first. It matches
// two lists, since asking for each commit's pull request would cost a call a
// commit. gap says what could not be read.
func (d *draft) appPulls(ctx context.Context, a *app, from bump.Version, selected bump.Selection) (pulls []github.Pull, gap string, err error) {
	target, _ := selected.Target()
	if from.IsZero() {
		return nil, "the app's pull requests were not read, as there is no earlier version to compare with", nil
	}
	tags := []string{selected.CurrentTag}
	if prefix := d.chart.App.Prefix; selected.CurrentTag == "" {
		tags = []string{prefix + "v" + from.Bare(), prefix + from.Bare()}
	}
	for _, tag := range tags {
		span, err := a.Compare(ctx, tag, target.Tag)
		if errors.Is(err, github.ErrNotFound) {
			continue
		}
		if err != nil || len(span.Commits) == 0 {
			return nil, "", err
		}
		// A commit's date is its maker's word, so the bound has some slack.
		pulls, complete, err := a.MergedPulls(ctx, span.Start.Add(-24*time.Hour), maxClosedPulls)
		if !complete {
			gap = fmt.Sprintf("only the app's last %d closed pull requests were read", maxClosedPulls)
		}
		pulls = slices.DeleteFunc(pulls, func(pull github.Pull) bool { return !span.Commits[pull.MergeCommit] })
		slices.SortFunc(pulls, func(a, b github.Pull) int { return a.Number - b.Number })
		return slices.CompactFunc(pulls, func(a, b github.Pull) bool { return a.Number == b.Number }), gap, err
	}
	return nil, fmt.Sprintf("the app's pull requests were not read, as it has no tag for %s", from), nil
}

// isChartOnly reports whether a pull request of the charts' own repository
// changed nothing but charts. Git rules most out; GitHub confirms the rest,
// since a rebased pull request's last commit is only a part of it.
func (d *draft) isChartOnly(ctx context.Context, a *app, pull github.Pull) (bool, error) {
	if !a.home {
		return false, nil
	}
	outside := func(file string) bool {
		return !slices.ContainsFunc(d.Repo.Charts, func(c *source.Chart) bool { return c.Dir != "." && c.Holds(file) })
	}
	repo := d.Repo.Git
	if err := repo.FetchCommit(ctx, pull.MergeCommit); err != nil {
		return false, err
	}
	commit, err := repo.ReadCommit(ctx, pull.MergeCommit)
	if err != nil || len(commit.Parents) == 0 {
		return false, err
	}
	changes, err := repo.Diff(ctx, commit.Parents[0], commit.ID)
	if err != nil {
		return false, err
	}
	for _, change := range changes {
		if outside(change.Path) {
			return false, nil
		}
	}
	files, err := a.PullFiles(ctx, pull.Number)
	return len(files) > 0 && !slices.ContainsFunc(files, outside), err
}
