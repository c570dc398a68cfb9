package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/upstream"
)

// OnGitHub is a chart's Upstreams as GitHub has them.
type OnGitHub struct {
	Projects *upstream.Set
	Chart    *source.Chart
	// Registries is needed only for a draft.
	Registries *Registries
}

// Releases implements Upstreams.
func (g OnGitHub) Releases(ctx context.Context, of plan.Feed) (plan.Listing, error) {
	project, err := g.Projects.Open(ctx, of.Repo)
	if err != nil {
		return plan.Listing{}, err
	}
	releases, err := project.Versions(ctx, of)
	for i, release := range releases {
		if of.IsApp() || project.Publishable {
			break
		}
		// A pin's evidence goes into the changelog as it is, so only its level may remain.
		releases[i].Notes, releases[i].URL = "", ""
		if len(bump.BreakingChanges(release.Notes)) > 0 {
			releases[i].Notes = "## Breaking changes\n- Its private repository has the details."
		}
	}
	if of.Repo.Is(g.Chart.Repo.Home) {
		releases = slices.DeleteFunc(releases, func(r bump.Release) bool { return g.isChartRelease(of.Track, r.Tag) })
	}
	return plan.Listing{Releases: releases, Secret: !project.Quotable, Unpublishable: !project.Publishable}, err
}

// isChartRelease reports whether a tag is a chart's own, as in NAME-1.2.3.
func (g OnGitHub) isChartRelease(track bump.Track, tag string) bool {
	if _, isApp := track.VersionOf(tag); isApp {
		return false
	}
	for i := range len(tag) {
		if tag[i] == '-' && g.Chart.Repo.Chart(tag[:i]) != nil {
			return true
		}
	}
	return false
}

// AppChanges implements Upstreams. It leaves out proposals, and the pull requests that changed nothing but charts.
func (g OnGitHub) AppChanges(ctx context.Context, app plan.Span) (changes []bump.Change, gap string, err error) {
	project := g.Projects.Opened(app.Repo)
	pulls, gap, err := appPulls(ctx, project, app)
	if err != nil {
		return nil, "", err
	}
	for _, pull := range pulls {
		change := pull.Change(fmt.Sprintf("%s#%d", project.Name, pull.Number))
		if project.Home {
			change.Name = fmt.Sprintf("#%d", pull.Number)
		}
		// Telling whether it changed only charts can cost a request, which one that gives no level is not worth.
		if _, counts := g.Chart.Repo.Config.Labels.AppEvidence(change); !counts && !change.IsRevert() || pull.Ours {
			continue
		}
		if chartOnly, err := g.isChartOnly(ctx, project, pull); err != nil {
			return nil, "", err
		} else if !chartOnly {
			changes = append(changes, change)
		}
	}
	return changes, gap, nil
}

// appPulls returns the pull requests between two tags, oldest first. gap says what could not be read.
func appPulls(ctx context.Context, project *upstream.Project, app plan.Span) (pulls []github.Pull, gap string, err error) {
	if app.From.IsZero() {
		return nil, "the app's pull requests were not read, as there is no earlier version to compare with", nil
	}
	missing := app.From
	if app.To.Tag == "" {
		missing = app.To.Version
	}
	for _, to := range app.Tags(app.To.Version) {
		for _, from := range app.Tags(app.From) {
			if pulls, gap, err := project.Between(ctx, from, to); !errors.Is(err, github.ErrNotFound) {
				return pulls, gap, err
			}
		}
	}
	return nil, fmt.Sprintf("the app's pull requests were not read, as it has no tag for %s", missing), nil
}

// Lacking implements Upstreams. Only an app in the chart's own repository shares its commits.
func (g OnGitHub) Lacking(ctx context.Context, app plan.Feed, changes []bump.Change) (lacking []bump.Change, err error) {
	project, mirror := g.Projects.Opened(app.Repo), g.Chart.Repo.Git
	changes, _ = bump.Standing(changes)
	if !project.Home || len(changes) == 0 {
		return nil, nil
	}
	tagged, err := project.TagCommit(ctx, app.Arriving().Tag)
	if errors.Is(err, github.ErrNotFound) {
		return nil, nil
	}
	if err == nil {
		err = mirror.FetchCommit(ctx, tagged)
	}
	if err != nil {
		return nil, err
	}
	// Each change has those before it, so the first that the release contains ends the search.
	for _, change := range slices.Backward(changes) {
		if contained, err := mirror.Contains(ctx, tagged, git.OID(change.Commit)); contained || err != nil {
			return lacking, err
		}
		lacking = slices.Insert(lacking, 0, change)
	}
	return lacking, nil
}

// isChartOnly reports whether a pull request of the charts' own repository
// changed nothing but charts. Git rules most out; GitHub confirms the rest,
// since a rebased pull request's last commit is only a part of it.
func (g OnGitHub) isChartOnly(ctx context.Context, project *upstream.Project, pull github.Pull) (bool, error) {
	if !project.Home {
		return false, nil
	}
	repo := g.Chart.Repo
	outside := func(file string) bool {
		return !slices.ContainsFunc(repo.Charts, func(c *source.Chart) bool { return c.Dir != "." && c.Has(file) })
	}
	if err := repo.Git.FetchCommit(ctx, pull.MergeCommit); err != nil {
		return false, err
	}
	commit, err := repo.Git.ReadCommit(ctx, pull.MergeCommit)
	if err != nil || len(commit.Parents) == 0 {
		return false, err
	}
	changes, err := repo.Git.Diff(ctx, commit.Parents[0], commit.ID)
	if err != nil || slices.ContainsFunc(changes, func(change git.Change) bool { return outside(change.Path) }) {
		return false, err
	}
	files, err := project.PullFiles(ctx, pull.Number)
	return len(files) > 0 && !slices.ContainsFunc(files, outside), err
}

// AppFiles implements Upstreams.
func (g OnGitHub) AppFiles(ctx context.Context, app plan.Feed) (files AppFiles, err error) {
	project := g.Projects.Opened(app.Repo)
	target, _ := app.Target()
	files.Read = func(file string) ([]byte, error) { return project.File(ctx, target.Tag, file) }
	if files.Sizes, err = project.Files(ctx, target.Tag); err != nil || app.CurrentTag == "" {
		return files, err
	}
	present, err := project.Files(ctx, app.CurrentTag)
	files.Present = slices.Sorted(maps.Keys(present))
	return files, err
}

// Digest implements Upstreams. It keeps a proposal from being made until the image is there.
func (g OnGitHub) Digest(ctx context.Context, name string) (string, error) {
	digest, err := g.Registries.digest(ctx, g.Chart, name)
	if !fault.IsFixable(err) {
		return digest, err
	}
	problem := hold.Hold{Reason: hold.ImageMissing, Detail: err.Error(), Retry: plan.ImagePoll}.Problem()
	if _, missing := errors.AsType[missingImage](err); missing {
		problem = missingImage{problem}
	}
	return "", problem
}

// Follow reads the releases of all that a chart follows, and nothing of its history. If only
// those cannot be read, what the chart's files say comes beside the error.
func Follow(ctx context.Context, c *source.Chart, projects *upstream.Set) (plan.Selection, error) {
	followed := &Chart{Request: c.Request(), Files: c.Repo.Files(), Upstreams: OnGitHub{Projects: projects, Chart: c}}
	return followed.Survey(ctx, nil)
}
