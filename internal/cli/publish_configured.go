package cli

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/destination/branch"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/plan"
)

// localChart is a configured chart of the checkout, which is packaged only if some destination lacks it.
type localChart struct {
	plan.Identity
	dir     string
	archive *chart.Archive
}

// configuredRun is one `publish` without arguments.
type configuredRun struct {
	*project
	console  *console
	builder  chart.Builder
	charts   []*localChart
	results  []result
	failures []error
}

func (c *console) publishConfigured(ctx context.Context, builder chart.Builder) error {
	p, err := openProject(".")
	if err != nil {
		return err
	}
	defer p.Close()
	if len(p.config.Publish) == 0 {
		return fmt.Errorf("%s names no destination; add one under publish", config.Path)
	}
	run := &configuredRun{project: p, console: c, builder: builder}
	matches, unmatched, err := p.config.Locate(p.FS)
	if err != nil {
		return err
	}
	run.failures = unmatched
	for _, match := range matches {
		local := &localChart{dir: match.Dir}
		name, data, err := p.chartFile(match.Dir)
		if err == nil {
			local.Identity, err = plan.ReadIdentity(name, data)
		}
		if run.failures = append(run.failures, err); err == nil {
			run.charts = append(run.charts, local)
		}
	}
	for _, d := range p.config.Publish {
		run.failures = append(run.failures, run.publishPages(ctx, d.Pages))
	}
	return c.report(run.results, run.failures)
}

var ownerAndName = regexp.MustCompile(`[^/:]+/[^/]+?(\.git)?/?$`)

// remoteFor returns the address of a repository beside the checkout's origin, or else on github.com.
func (p *project) remoteFor(ctx context.Context, name config.RepoName) string {
	origin := git.UserSetting(ctx, p.Root, "remote.origin.url")
	if !ownerAndName.MatchString(origin) {
		return github.PublicURL + "/" + string(name) + ".git"
	}
	return ownerAndName.ReplaceAllString(origin, string(name)+"${1}")
}

func (r *configuredRun) publishPages(ctx context.Context, pages *config.Pages) error {
	target, err := openBranch(ctx, r.remoteFor(ctx, pages.Repo), pages.Place())
	if err != nil {
		return err
	}
	defer target.Repo.Close()
	target.SignOff = r.config.Proposal.SignOff
	names := make([]string, len(r.charts))
	for i, local := range r.charts {
		names[i] = local.Name
	}
	listing, _, err := target.Listing(ctx, names...)
	if err != nil {
		return err
	}
	var (
		outcomes []destination.Outcome
		archives []*chart.Archive
	)
	for _, local := range r.charts {
		if listed, ok := destination.Find(listing, local.Name, local.Version.String()); ok {
			outcomes = append(outcomes, destination.Outcome{Chart: listed.Name, Version: listed.Version, Status: destination.Unchanged, Digest: listed.Digest})
		} else if r.build(ctx, local) {
			archives = append(archives, local.archive)
		}
	}
	repository := destination.Repository{Store: target, URL: string(pages.URL), HTTP: r.builder.HTTP, Now: time.Now}
	if len(archives) > 0 {
		added, err := repository.Publish(ctx, destination.Items(archives...))
		if err != nil {
			return err
		}
		outcomes = append(outcomes, added...)
	}
	r.results = append(r.results, results(string(pages.Repo), outcomes)...)
	if pages.Sources == nil {
		return nil
	}
	sources := target
	sources.Place = pages.Sources.Place()
	return syncSources(ctx, repository, sources, outcomes)
}

func syncSources(ctx context.Context, from destination.Repository, sources branch.Branch, outcomes []destination.Outcome) error {
	versions := map[string]bump.Version{}
	for _, outcome := range outcomes {
		if outcome.Status != destination.Refused {
			versions[outcome.Chart], _ = bump.ParseVersion(outcome.Version)
		}
	}
	behind, err := sources.Behind(ctx, versions)
	if err != nil || len(behind) == 0 {
		return err
	}
	archives, err := from.Archives(ctx, behind)
	if err != nil {
		return err
	}
	return sources.Unpack(ctx, archives)
}

// build packages a chart once, and reports whether that worked. A failure holds up no other chart.
func (r *configuredRun) build(ctx context.Context, local *localChart) bool {
	if local.archive != nil {
		return true
	}
	source, err := chart.Read(r.FS, local.dir)
	if err == nil {
		local.archive, err = r.builder.Build(ctx, source, chart.Stamp{})
	}
	if err != nil {
		r.failures = append(r.failures, err)
		return false
	}
	for _, warning := range local.archive.Warnings {
		r.console.warn("%s", warning)
	}
	return true
}
