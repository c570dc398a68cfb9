package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/app/migrate"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hindsight"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/replay"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/render"
)

type replayOptions struct {
	packer
	hub     hub
	since   string
	offline bool
}

func (c *console) replayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay [--since REF|DATE]",
		Short: "Say what would have been proposed for each past release",
		Long: `Weigh each version that the checked-out branch has given a chart, and set the
version that Chartwright would have proposed beside the one that was released.
Breaks that shipped as patches come first. It writes nothing, and exits 0 whatever
it finds. With no configuration, it uses the one that init would write.`,
		Example: "  chartwright replay --since 2026-01-01",
		Args:    cobra.NoArgs,
		RunE:    c.action(func(ctx context.Context, _ []string) error { return c.replay(ctx, &o) }),
	}
	o.addFlags(cmd)
	o.hub.addFlags(cmd)
	cmd.Flags().StringVar(&o.since, "since", "", "take only the releases after this `REF|DATE`, such as v1.0.0 or 2026-01-01")
	cmd.Flags().BoolVar(&o.offline, "offline", false, "download no dependency, and do not ask GitHub about the app's releases")
	return cmd
}

func (c *console) replay(ctx context.Context, o *replayOptions) error {
	builder, err := o.builder()
	if err != nil {
		return err
	}
	builder.Offline = o.offline
	p, err := c.openCheckout(ctx, ".")
	if err != nil {
		return err
	}
	defer p.Close()
	repo, err := p.loadPast(ctx)
	if err != nil {
		return err
	}
	// Without a token, GitHub's 60 requests an hour would be gone after a few releases.
	unasked := o.offline || o.hub.token() == ""
	r := replay.Replay{Repo: repo, Inspector: inspect.New(builder, render.Sandbox{}), Background: p.backgrounds(&o.hub, unasked)}
	all, err := p.since(ctx, r.All(), o.since)
	if err != nil {
		return err
	}
	releases, progress := []hindsight.Release{}, c.progress("releases")
	for i, past := range all {
		release, err := r.Weigh(ctx, past)
		if err != nil {
			return err
		}
		releases = append(releases, release)
		progress(i+1, len(all))
	}
	hindsight.Sort(releases)
	return c.reportReplay(releases, p.blindSpots(ctx, r))
}

// loadPast loads the checked-out branch, under its configuration or else a drafted one.
func (p *project) loadPast(ctx context.Context) (*source.Repository, error) {
	if p.clone == nil {
		return nil, p.noClone
	}
	head := p.clone.Resolve(ctx, "HEAD")
	if head == "" {
		return nil, errors.New("the clone has no commit yet, and so no past")
	}
	if err := p.readRules(ctx); err != nil {
		return nil, err
	}
	if p.config == nil {
		draft, err := migrate.Run(p.FS, p.draftOptions(ctx, ""))
		if err != nil {
			return nil, err
		}
		p.console.note("there is no %s, so the one that init would write is used", config.Path)
		if p.config, err = config.Parse(config.Path, draft.Text); err != nil {
			return nil, err
		}
	}
	repo, err := p.branch(ctx, p.lineNamed(p.clone.Branch(ctx)))
	if err != nil {
		return nil, err
	}
	return repo, repo.Load(ctx, head)
}

// since keeps the versions that were set after a commit, or from a day on.
func (p *project) since(ctx context.Context, all []replay.Past, since string) (_ []replay.Past, err error) {
	if since == "" {
		return all, nil
	}
	if commit := p.clone.Resolve(ctx, since); commit != "" {
		later, err := p.clone.Log(ctx, commit, p.clone.Resolve(ctx, "HEAD"))
		return slices.DeleteFunc(all, func(past replay.Past) bool {
			return !slices.ContainsFunc(later, func(r git.Revision) bool { return r.Commit == past.Commit })
		}), err
	}
	day, err := time.Parse(time.DateOnly, since)
	if err != nil {
		if day, err = time.Parse(time.RFC3339, since); err != nil {
			return nil, usage("--since: %q is neither a commit of this clone nor a date such as 2026-01-31", since)
		}
	}
	return slices.DeleteFunc(all, func(past replay.Past) bool { return past.Time.Before(day) }), nil
}

// blindSpots says what a clone cannot tell of any release.
func (p *project) blindSpots(ctx context.Context, r replay.Replay) []string {
	unknown := []string{
		"Labels and descriptions of this repository's pull requests are not read; commit titles stand in for them.",
		"Every version that this branch set counts as released, under today's configuration. Other branches are not read.",
	}
	charts := r.Repo.Charts
	if slices.ContainsFunc(charts, func(c *source.Chart) bool { return c.App != nil && r.Background(c) == nil }) {
		unknown = append(unknown, "The apps' release notes and pull requests are not read, only their version steps. With GITHUB_TOKEN and without --offline, they are.")
	}
	if p.clone.IsShallow(ctx) {
		unknown = append(unknown, "The clone is shallow, so earlier releases may be missing; "+git.Deepen+".")
	}
	for _, problem := range r.Repo.Problems {
		unknown = append(unknown, problem.Error())
	}
	return unknown
}

func (c *console) reportReplay(releases []hindsight.Release, unknown []string) error {
	return c.print(struct {
		Releases []hindsight.Release `json:"releases"`
		Unknown  []string            `json:"unknown"`
	}{releases, unknown}, func(w io.Writer) {
		fmt.Fprintln(w, hindsight.Summary(releases))
		for _, verdict := range hindsight.Verdicts {
			if group := hindsight.Of(releases, verdict); len(group) > 0 {
				fmt.Fprintf(w, "\n%d %s:\n", len(group), verdict.Heading())
			}
			for _, release := range hindsight.Of(releases, verdict) {
				printRelease(w, release)
			}
		}
		fmt.Fprintln(w, "\nWhat this could not know:")
		for _, gap := range unknown {
			fmt.Fprintln(w, " ", notes.Line(gap))
		}
	})
}

func printRelease(w io.Writer, r hindsight.Release) {
	const most = 3
	fmt.Fprintf(w, "  %s %s  %s\n", r.Date.Format(time.DateOnly), r.Commit.Short(), notes.Line(r.String()))
	if r.Verdict != hindsight.Same && r.Verdict != hindsight.Larger {
		for _, reason := range r.Reasons[:min(len(r.Reasons), most)] {
			fmt.Fprintln(w, "      "+notes.Line(reason))
		}
		if more := len(r.Reasons) - most; more > 0 {
			fmt.Fprintf(w, "      and %d more, which -o json lists\n", more)
		}
	}
	for _, gap := range r.Unknown {
		fmt.Fprintln(w, "      not known:", notes.Line(gap))
	}
}
