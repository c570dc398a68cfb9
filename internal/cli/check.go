package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/verdict"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/actions"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/render"
)

// workTreeChange stands in the evidence for edits that have no commit and no title.
const workTreeChange = "the work tree"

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
		Long: `Compare each chart that differs from REF with its last published version. Fail if
its bump is too small, goes backwards or is already published. A missing bump fails
too, unless a configuration leaves it to the App's next proposal.

The charts and the rules are those of ` + config.Path + ` on the default
branch. With no configuration, every chart in the clone is checked. In a workflow,
the pull request's base, title, description and labels are read from its event.`,
		Args: cobra.NoArgs,
	}
	o.addFlags(cmd)
	o.hub.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.base, "base", "", "the `REF` that the change goes to (default: the pull request's base, or the default branch)")
	flags.StringArrayVar(&o.pull.Labels, "label", nil, "a `LABEL` of the pull request (repeatable)")
	flags.StringVar(&o.pull.Title, "title", "", "the pull request's `TITLE`, read as a Conventional Commit")
	flags.StringVar(&o.pull.Body, "description", "", "the pull request's `TEXT`, in which a BREAKING CHANGE footer counts")
	flags.Var(textFlag{value: &level, kind: "LEVEL"}, "level", "override the evidence: "+strings.Join(bump.LevelNames(), ", "))
	flags.BoolVar(&requireBump, "require-bump", false, "fail on a missing bump (default: as configured, and true with no configuration)")
	flags.BoolVar(&o.offline, "offline", false, "ask neither the destinations nor GitHub, and count from the history")
	complete(cmd, "level", bump.LevelNames()...)
	cmd.RunE = c.action(func(ctx context.Context, _ []string) error {
		if flags.Changed("level") {
			o.override = &bump.Override{Level: level, Origin: "--level"}
		}
		if flags.Changed("require-bump") {
			o.requireBump = &requireBump
		}
		if err := o.readEvent(flags.Changed); err != nil {
			return err
		}
		return c.check(ctx, o)
	})
	return atHomeInActions(cmd)
}

// readEvent takes from a workflow's pull request what no flag has given.
func (o *checkOptions) readEvent(given func(flag string) bool) error {
	pull, err := actions.EventPull()
	if pull == nil {
		return err
	}
	if !given("title") {
		o.pull.Title = pull.Title
	}
	if !given("description") {
		o.pull.Body = pull.Body
	}
	for i := 0; i < len(pull.Labels) && !given("label"); i++ {
		o.pull.Labels = append(o.pull.Labels, pull.Labels[i].Name)
	}
	return nil
}

func (c *console) check(ctx context.Context, o checkOptions) error {
	builder, err := o.builder()
	if err != nil {
		return err
	}
	p, err := c.openCheckout(ctx, ".")
	if err != nil {
		return err
	}
	defer p.Close()
	if p.clone == nil {
		return p.noClone
	}
	if err := p.readRules(ctx); err != nil {
		return err
	}
	// With no configuration every chart is taken, and no proposal will bump it.
	p.config = cmp.Or(p.config, &config.File{Charts: []config.Chart{{Path: "**"}}, RequireBump: true})
	base, err := findBase(ctx, p.clone, o.base)
	if err != nil {
		return err
	}
	change := check.Change{Head: p.FS, Pull: o.pull}
	if change.Pull.Title == "" {
		change.Pull.Name = workTreeChange
	}
	if change.Fork, err = p.clone.MergeBase(ctx, base.Commit, p.clone.Resolve(ctx, "HEAD")); err != nil || change.Fork == "" {
		return errors.Join(fmt.Errorf("HEAD and %s have no common commit; if the clone is too shallow, %s", base.Ref, git.Deepen), err)
	}
	if change.Paths, err = p.clone.Changed(ctx, change.Fork); err != nil {
		return err
	}
	repo, err := p.loadBase(ctx, base, change)
	if err != nil {
		return err
	}
	checker := check.Checker{
		Base: repo, Inspector: inspect.New(builder, render.Sandbox{}),
		RequireBump: *cmp.Or(o.requireBump, &p.config.RequireBump), Background: p.backgrounds(&o.hub, o.offline),
		PublishedAt: p.askDestinations(ctx, repo, p.deps(&o.hub, builder), o.offline).PublishedAt,
	}
	review, err := checker.Review(ctx, change)
	if err != nil {
		return err
	}
	verdicts, passed := review.Verdicts(check.Choices{Override: o.override})
	for _, v := range verdicts {
		if chart := repo.Chart(v.Chart); chart != nil && !chart.IsNew() && p.clone.IsCut(ctx, chart.History.Last().Commit) {
			return fmt.Errorf("the clone is too shallow to find where %s got version %s; %s", chart.Dir, chart.Version, git.Deepen)
		}
	}
	return c.reportCheck(base, verdicts, review.Configuration, passed)
}

// checkBase is what a change is compared with.
type checkBase struct {
	Ref    string  `json:"ref"`
	Commit git.OID `json:"commit"`
}

// findBase takes the ref that was named, or else the pull request's base. Only if neither is known does the default branch stand in.
func findBase(ctx context.Context, clone *git.Checkout, named string) (checkBase, error) {
	refs := []string{named}
	if named == "" {
		named = os.Getenv("GITHUB_BASE_REF")
		refs = []string{"origin/" + named, named}
	}
	if named == "" {
		refs = clone.DefaultBranches(ctx)
	}
	for _, ref := range refs {
		if commit := clone.Resolve(ctx, ref); commit != "" {
			return checkBase{ref, commit}, nil
		}
	}
	if named == "" {
		return checkBase{}, fmt.Errorf("the default branch is not in this clone; name a commit with --base, or %s", clone.FetchAdvice(ctx))
	}
	return checkBase{}, fmt.Errorf("%s is not in this clone; check the name, or %s", named, clone.FetchAdvice(ctx))
}

// loadBase loads the branch that a change goes to, with the histories of only those charts that the change comes near.
func (p *project) loadBase(ctx context.Context, base checkBase, change check.Change) (*source.Repository, error) {
	line := p.lineNamed(base.Ref)
	if strings.HasPrefix(base.Ref, "HEAD") {
		line = p.lineNamed(p.clone.Branch(ctx))
	}
	repo, err := p.branch(ctx, line)
	if err == nil {
		err = repo.LoadCharts(ctx, base.Commit)
	}
	if err != nil {
		return nil, err
	}
	var near []*source.Chart
	for _, chart := range repo.Charts {
		if isNear, err := change.IsNear(ctx, chart); err != nil {
			return nil, err
		} else if isNear {
			near = append(near, chart)
		}
	}
	return repo, repo.LoadHistories(ctx, near)
}

func (c *console) reportCheck(base checkBase, verdicts []verdict.Verdict, failures []error, passed bool) error {
	document := struct {
		Passed        bool              `json:"passed"`
		Base          checkBase         `json:"base"`
		Charts        []verdict.Verdict `json:"charts"`
		Configuration []string          `json:"configuration,omitempty"`
	}{Passed: passed, Base: base, Charts: verdicts}
	for _, failure := range failures {
		document.Configuration = append(document.Configuration, failure.Error())
	}
	for _, v := range verdicts {
		if v.Failed {
			failures = append(failures, lineError{File: v.File, Line: v.Line, Message: outcomeOf(v)})
		}
	}
	c.step.summary = notes.CheckSummary(verdicts) + "\n"
	c.step.set("passed", strconv.FormatBool(passed))
	c.step.setJSON("charts", verdicts)
	return errors.Join(append(failures, c.print(document, func(w io.Writer) {
		fmt.Fprintf(w, "compared with %s (%s)\n", base.Ref, base.Commit.Short())
		if len(verdicts) == 0 {
			fmt.Fprintln(w, "no chart has changed")
		}
		for _, v := range verdicts {
			fmt.Fprintf(w, "%-4s  %s: %s\n", map[bool]string{true: "FAIL", false: "ok"}[v.Failed], v.Dir, notes.Line(outcomeOf(v)))
			for _, warning := range slices.Concat(v.Warnings, v.Lint) {
				fmt.Fprintf(w, "      warning: %s\n", notes.Line(warning))
			}
			for _, e := range v.Evidence {
				fmt.Fprintf(w, "      %-8s  %s\n", e.Level, notes.Line(e.Detail))
			}
			for _, gap := range v.NotChecked {
				fmt.Fprintf(w, "      not checked: %s\n", notes.Line(gap))
			}
			if v.Basis != "" {
				fmt.Fprintf(w, "      note: %s\n", v.Basis)
			}
		}
	}))...)
}

// outcomeOf is for a line that names the chart already.
func outcomeOf(v verdict.Verdict) string { return strings.TrimPrefix(v.Outcome, v.File+": ") }
