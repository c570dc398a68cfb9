package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/runner"
	"github.com/chartwright/chartwright/internal/world/catalogue"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/branch"
	"github.com/chartwright/chartwright/internal/world/git"
)

func (c *console) publishCommand() *cobra.Command {
	var (
		p      packer
		keys   signing
		run    = configuredRun{console: c, signing: &keys}
		remote string
		lint   config.LintMode
		pages  = config.Pages{Branch: config.DefaultPagesBranch, Dir: config.Root}
	)
	cmd := &cobra.Command{
		Use:   "publish [CHART...] [--repo GIT_URL]",
		Short: "Publish charts to a git branch, GitHub releases, OCI registries or S3",
		Long: `Publish each chart's version, or only the named charts', to the destinations in
` + config.Path + ` that lack it. It is packaged from the commit that set
it, with uncommitted edits laid over that, or copied from a destination that has it.

With --repo, package the named charts, patch index.yaml and push both in one commit,
to any git remote. The branch is created if it is missing, and never forced.

Publishing the same content again changes nothing; other content under a published
version is refused.`,
		Example: "  chartwright publish charts/controller --repo git@github.com:acme/helm-charts.git",
	}
	p.addFlags(cmd)
	keys.addFlags(c, cmd)
	run.hub.addFlags(cmd)
	flags := cmd.Flags()
	flags.Var(textFlag{value: &run.line, kind: "BRANCH"}, "line", lineHelp)
	flags.BoolVar(&run.compare, "compare", false, "package the versions that a configured destination has, too, and refuse other content")
	flags.DurationVar(&run.wait, "wait", 0, "wait up to this `TIME` for each configured destination to serve the charts, and print how to install them")
	flags.StringVar(&remote, "repo", "", "the charts repository: any `GIT_URL` or path that git can push to")
	flags.Var(textFlag{&pages.Branch, "BRANCH", string(pages.Branch)}, "branch", "the branch that holds index.yaml")
	flags.Var(textFlag{&pages.Dir, "DIR", string(pages.Dir)}, "dir", "the directory on that branch")
	flags.Var(textFlag{value: &pages.URL, kind: "URL"}, "url", urlHelp)
	flags.Var(textFlag{value: &lint, kind: "MODE"}, "lint", "what the install check's findings do to the named charts: show, block or off; else as configured")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		builder, err := p.builder()
		switch {
		case err != nil:
			return err
		case len(args) == 0 && slices.ContainsFunc([]string{"repo", "branch", "dir", "url"}, flags.Changed):
			return usage("name the charts to publish, or give no destination flags to use %s", config.Path)
		case remote == "" && len(args) > 0 && (slices.ContainsFunc([]string{"branch", "dir", "url"}, flags.Changed) || configuredCharts(ctx, ".") == nil):
			return usage("say where to publish with --repo")
		case remote == "" && keys.on:
			return usage("--sign goes with --repo; in %s, set sign on the destination", config.Path)
		case remote == "" && lint != "":
			return usage("--lint goes with --repo; in %s, set lint", config.Path)
		case remote == "":
			run.builder = builder
			return run.run(ctx, args)
		case slices.ContainsFunc([]string{"compare", "wait", "line", "github-url"}, flags.Changed):
			return usage("--compare, --wait, --line and --github-url go with the configured destinations; leave out --repo")
		}
		signer, err := keys.fromFlags(ctx)
		if err != nil {
			return err
		}
		archives, err := c.pack(ctx, builder, args, chart.Stamp{})
		if err != nil {
			return err
		}
		target, err := openBranch(ctx, remote, pages.Place())
		if err != nil {
			return err
		}
		defer target.Repo.Close()
		repository := destination.Repository{Store: target, URL: string(pages.URL), HTTP: builder.HTTP, Now: time.Now, Signer: signer, Derive: catalogue.Follow}
		outcomes, err := repository.Publish(ctx, c.vetted(ctx, args, archives, lint))
		if err != nil {
			return err
		}
		return c.report(resultRows(target.Name, outcomes), nil)
	})
	return atHomeInActions(cmd)
}

// openBranch opens a remote's branch with the user's own git settings and credentials.
func openBranch(ctx context.Context, address string, place config.Place) (branch.Branch, error) {
	return openRemote(ctx, git.UserRemote(address), place)
}

func openRemote(ctx context.Context, remote git.Remote, place config.Place) (branch.Branch, error) {
	repo, err := git.Temp(ctx, remote)
	if err != nil {
		return branch.Branch{}, err
	}
	return branch.Branch{Repo: repo, Name: remote.URL, Place: place, Author: git.UserIdentity(ctx)}, nil
}

// resultRow is one chart's outcome at one destination.
type resultRow struct {
	destination.Outcome
	Destination string `json:"destination"`
	// Install is set once the version is known to be served.
	Install string `json:"install,omitempty"`
	Error   string `json:"error,omitempty"`
}

func resultRows(where string, outcomes []destination.Outcome) []resultRow {
	all := make([]resultRow, len(outcomes))
	for i, outcome := range outcomes {
		all[i] = resultRow{Outcome: outcome, Destination: where}
		if outcome.Err != nil {
			all[i].Error = outcome.Err.Error()
		}
	}
	return all
}

// report prints the results, and returns the refusals among them with the other failures.
func (c *console) report(all []resultRow, failures []error) error {
	for _, r := range all {
		// A chart that cannot be packaged fails alike at every destination.
		if !slices.ContainsFunc(failures, func(err error) bool { return err != nil && err.Error() == r.Error }) {
			failures = append(failures, r.Err)
		}
		for _, warning := range r.Warnings {
			c.warn("%s", warning)
		}
	}
	document := struct {
		Charts []resultRow `json:"charts"`
		Error  string      `json:"error,omitempty"`
	}{Charts: append([]resultRow{}, all...)}
	c.step.showResults(all)
	failure := errors.Join(failures...)
	if failure != nil {
		document.Error = failure.Error()
	}
	return errors.Join(failure, c.print(document, func(w io.Writer) {
		for _, r := range all {
			fmt.Fprintf(w, "%-9s  %s %s  %s\n", r.Status, r.Chart, r.Version, r.Destination)
			for line := range strings.Lines(r.PullRequest + r.Install) {
				fmt.Fprintln(w, "  "+strings.TrimSuffix(line, "\n"))
			}
		}
	}))
}

func (s *step) showResults(all []resultRow) {
	var (
		published []runner.Published
		changed   []string
	)
	for _, r := range all {
		if r.Status == destination.Published {
			published = append(published, runner.Published{Chart: r.Chart, Version: r.Version, Destination: r.Destination, Digest: r.Digest, Install: r.Install})
		}
		if r.Status != destination.Unchanged {
			changed = append(changed, notes.Link(fmt.Sprintf("%s: %s %s at %s", r.Status, r.Chart, r.Version, r.Destination), r.PullRequest))
		}
	}
	s.setPublished(published)
	if s.summary = section("Charts", changed) + installLines(published); len(changed) == 0 && len(all) > 0 {
		s.summary = "Every version was published already.\n"
	}
}
