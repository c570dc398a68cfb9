package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/check"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/destination/target"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/render"
	"github.com/chartwright/chartwright/internal/workspace"
)

type checkOptions struct {
	packer
	hub         hub
	base        string
	pull        bump.Change
	override    *bump.Override
	requireBump *bool
	offline     bool
}

func (c *console) checkCommand() *cobra.Command {
	var (
		o           checkOptions
		level       bump.Level
		requireBump bool
	)
	cmd := &cobra.Command{
		Use:   "check [--base REF]",
		Short: "Fail if a changed chart lacks the bump that it needs",
		Long: `Compare each chart in the work tree with its last version at REF. Fail if its
bump is too small, goes backwards or is already published. A missing bump fails
too, unless a configuration leaves it to the App's next proposal.

The charts are those of ` + config.Path + `, or else every chart in the clone.`,
		Args: cobra.NoArgs,
	}
	o.addFlags(cmd)
	o.hub.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.base, "base", "", "the `REF` that the change goes to (default: the pull request's base, or the default branch)")
	flags.StringArrayVar(&o.pull.Labels, "label", nil, "a `LABEL` of the pull request (repeatable)")
	flags.StringVar(&o.pull.Title, "title", "", "the pull request's `TITLE`, read as a Conventional Commit")
	flags.Var(textFlag{value: &level, kind: "LEVEL"}, "level", "override the evidence: "+strings.Join(bump.LevelNames(), ", "))
	flags.BoolVar(&requireBump, "require-bump", false, "fail on a missing bump (default: as configured, and true with no configuration)")
	flags.BoolVar(&o.offline, "offline", false, "do not ask the destinations what is published")
	complete(cmd, "level", bump.LevelNames()...)
	cmd.RunE = c.action(func(ctx context.Context, _ []string) error {
		if flags.Changed("level") {
			o.override = &bump.Override{Level: level, Origin: "--level"}
		}
		if flags.Changed("require-bump") {
			o.requireBump = &requireBump
		}
		return c.check(ctx, o)
	})
	return cmd
}

func (c *console) check(ctx context.Context, o checkOptions) error {
	builder, err := o.builder()
	if err != nil {
		return err
	}
	p, err := openAnyProject()
	if err != nil {
		return err
	}
	defer p.Close()
	clone, err := git.OpenCheckout(ctx, p.Root)
	if err != nil {
		return err
	}
	defer clone.Close()
	tip, change, err := locateChange(ctx, clone, &o.base)
	if err != nil {
		return err
	}
	change.Head, change.Pull = p.FS, o.pull
	line := config.Branch(strings.TrimPrefix(o.base, "origin/"))
	if !slices.Contains(p.config.Branches(), line) {
		line = ""
	}
	base, err := p.release(ctx, clone, tip, line)
	if err != nil {
		return err
	}
	checker := check.Checker{Base: base, Inspector: inspect.New(builder, render.Sandbox{}), RequireBump: p.config.RequireBump, Published: c.holder(p, builder, o)}
	if o.requireBump != nil {
		checker.RequireBump = *o.requireBump
	}
	result, err := checker.Run(ctx, change)
	if err != nil {
		return err
	}
	verdicts, passed := result.Verdicts(o.override)
	for _, chart := range base.Charts {
		changed := slices.ContainsFunc(verdicts, func(v notes.Verdict) bool { return v.Dir == chart.Dir })
		if changed && len(chart.Settings) > 0 && clone.IsCut(ctx, chart.Settings[0].Commit) {
			return fmt.Errorf("the clone is too shallow to find where %s got version %s; %s", chart.Dir, chart.Settings[0].Version, deepen)
		}
	}
	return c.reportCheck(verdicts, result.Configuration, passed)
}

const deepen = "run git fetch --unshallow, or set fetch-depth: 0 in the workflow"

// openAnyProject takes every chart, each with a bump required, if there is no configuration.
func openAnyProject() (*project, error) {
	tree, err := workspace.OpenRoot(".")
	if err != nil {
		return nil, err
	}
	if _, err := fs.Lstat(tree.FS, config.Path); errors.Is(err, fs.ErrNotExist) {
		return &project{Workspace: tree, config: &config.File{Charts: []config.Chart{{Path: "**"}}, RequireBump: true}}, nil
	}
	tree.Close()
	return openProject(".")
}

// locateChange finds the base, naming it if it was left out, and what the work tree changes since it parted from it.
func locateChange(ctx context.Context, clone *git.Checkout, base *string) (tip git.OID, change check.Change, err error) {
	candidates := []string{*base}
	if *base == "" {
		candidates = []string{"origin/" + os.Getenv("GITHUB_BASE_REF"), "origin/HEAD", "origin/main", "origin/master", "main", "master"}
	}
	for i := 0; i < len(candidates) && tip == ""; i++ {
		*base, tip = candidates[i], clone.Resolve(ctx, candidates[i])
	}
	switch {
	case tip == "" && len(candidates) > 1:
		return "", change, errors.New("the default branch is not in this clone, which may be too shallow; fetch it, or name a commit with --base")
	case tip == "":
		return "", change, fmt.Errorf("%s is not in this clone; check the name or, if the clone is too shallow, %s", *base, deepen)
	}
	if change.Fork, err = clone.MergeBase(ctx, tip, clone.Resolve(ctx, "HEAD")); err != nil || change.Fork == "" {
		return "", change, errors.Join(fmt.Errorf("HEAD and %s have no common commit; if the clone is too shallow, %s", *base, deepen), err)
	}
	change.Paths, err = clone.Changed(ctx, change.Fork)
	return tip, change, err
}

// holder asks the configured destinations for a version. One that cannot be read is passed over with a warning.
func (c *console) holder(p *project, builder chart.Builder, o checkOptions) func(context.Context, string, string) (string, error) {
	return func(ctx context.Context, name, version string) (string, error) {
		if o.offline {
			return "", nil
		}
		for _, d := range p.config.Publish {
			var holdings []destination.Holding
			t, err := target.Open(ctx, d, p.means(ctx, &o.hub, builder))
			if err == nil {
				holdings, err = t.Holds(ctx, []destination.Version{{Chart: name, Version: version}})
			}
			if err != nil {
				c.warn("not checked whether %s has %s %s: %v", d, name, version, err)
			} else if holdings[0].Held || holdings[0].Yanked {
				return d.String(), nil
			}
		}
		return "", nil
	}
}

func (c *console) reportCheck(verdicts []notes.Verdict, failures []error, passed bool) error {
	document := struct {
		Passed        bool            `json:"passed"`
		Charts        []notes.Verdict `json:"charts"`
		Configuration []string        `json:"configuration,omitempty"`
	}{Passed: passed, Charts: verdicts}
	for _, failure := range failures {
		document.Configuration = append(document.Configuration, failure.Error())
	}
	for _, v := range verdicts {
		if v.Failed {
			failures = append(failures, fmt.Errorf("%s:%d: %s", v.File, v.Line, v.Outcome))
		}
	}
	return errors.Join(append(failures, c.print(document, func(w io.Writer) {
		if len(verdicts) == 0 {
			fmt.Fprintln(w, "no chart has changed")
		}
		for _, v := range verdicts {
			fmt.Fprintf(w, "%-4s  %s: %s\n", map[bool]string{true: "FAIL", false: "ok"}[v.Failed], v.Dir, notes.Line(v.Outcome))
			for _, e := range v.Evidence {
				fmt.Fprintf(w, "      %-8s  %s\n", e.Level, notes.Line(e.Detail))
			}
			for _, gap := range v.NotChecked {
				fmt.Fprintf(w, "      not checked: %s\n", notes.Line(gap))
			}
		}
	}))...)
}
