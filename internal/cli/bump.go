package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

type bumpOptions struct {
	flagFacts
	packer
	hub                            hub
	offline                        bool
	notesFile, prefix              string
	pins                           pinsFlag
	scheme                         config.Scheme
	channel                        config.Channel
	suffixes                       config.Suffixes
	line                           config.Branch
	level                          bump.Level
	overridden, configured, dryRun bool
}

var configuredOnly = []string{"line", "upstream", "digest", "app-dir"}

func (c *console) bumpCommand() *cobra.Command {
	var o bumpOptions
	cmd := &cobra.Command{
		Use:   "bump DIR",
		Short: "Decide a chart's next version, and write it",
		Long: `Decide a chart's next version from the evidence given, and write it, with
appVersion and the pins. Only those values change. It needs no repository or
network. An older, equal or prerelease tag gives level none.

With --configured, it makes the edits that a proposal would. The chart's settings
come from ` + config.Path + `. The commits since its last version, its
uncommitted edits and the upgrade analysis count as evidence. The charts that
depend on it get their constraint, their lock and a bump too.`,
		Example: "  chartwright bump charts/controller --app-version v0.18.0 --pin values.yaml:image.tag",
		Args:    cobra.ExactArgs(1),
	}
	o.addFlags(cmd)
	o.hub.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.offline, "offline", false, "with --configured: ask neither the destinations nor GitHub, and count from the history")
	flags.StringVar(&o.tag, "app-version", "", "the `TAG` of the app's release")
	flags.Var(&o.pins, "pin", pinsHelp)
	flags.StringArrayVar(&o.labels, "label", nil, "a `LABEL` of a pull request in the release (repeatable)")
	flags.StringVar(&o.notesFile, "notes", "", "a `FILE` of release notes to search for breaking changes, or - for stdin")
	flags.Var(textFlag{value: &o.level, kind: "LEVEL"}, "level", "override the evidence: "+strings.Join(bump.LevelNames(), ", "))
	flags.BoolVar(&o.dryRun, "dry-run", false, "decide, but write nothing")
	flags.StringVar(&o.prefix, "prefix", "", "the `TEXT` before the version in the tag, such as controller-")
	flags.Var(textFlag{value: &o.suffixes, kind: "KIND"}, "suffixes", "what an unknown suffix of the app's version marks, as in 1.2.3-1: prerelease or rebuild")
	flags.Var(textFlag{value: &o.scheme.Kind, kind: "SCHEME"}, "scheme", "independent, lockstep, suffix or metadata")
	flags.Var(textFlag{value: &o.scheme.Label, kind: "LABEL"}, "scheme-label", "what stands before the app's version under suffix and metadata")
	flags.Var(textFlag{value: &o.channel, kind: "CHANNEL"}, "channel", "follow a prerelease with one of the chart: alpha, beta or rc")
	flags.BoolVar(&o.configured, "configured", false, "take the chart's settings from the configuration, and bump its dependants")
	flags.Var(textFlag{value: &o.line, kind: "BRANCH"}, "line", "with --configured: "+lineHelp)
	flags.StringToStringVar(&o.upstreams, "upstream", nil, "with --configured: `OWNER/NAME=TAG`, a release that pins follow")
	flags.StringToStringVar(&o.digests, "digest", nil, "with --configured: `IMAGE:TAG=DIGEST`, for pins that hold it")
	flags.StringVar(&o.appDir, "app-dir", "", "with --configured: the `DIR` of the app at its tag, to copy files from")
	for _, name := range []string{"prefix", "suffixes", "scheme", "scheme-label", "channel"} {
		cmd.MarkFlagsMutuallyExclusive("configured", name)
	}
	complete(cmd, "level", bump.LevelNames()...)
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		o.overridden = flags.Changed("level")
		if i := slices.IndexFunc(configuredOnly, flags.Changed); i >= 0 && !o.configured {
			return usage("--%s needs --configured", configuredOnly[i])
		}
		return c.bump(ctx, args[0], o)
	})
	return cmd
}

func (c *console) bump(ctx context.Context, dir string, o bumpOptions) error {
	if o.notesFile != "" {
		data, err := readFile(o.notesFile, 4<<20)
		if err != nil {
			return err
		}
		o.notes = string(text.Decode(data))
	}
	tree, err := workspace.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	batch, err := c.plans(ctx, tree, o)
	if err != nil {
		return err
	}
	for _, p := range batch {
		if len(p.Holds) > 0 {
			return fmt.Errorf("%s: %w", p.Chart, p.Holds[0].Problem())
		}
	}
	edits, err := batch.Edits()
	if err != nil {
		return err
	}
	if !o.dryRun {
		files := make([]workspace.File, len(edits))
		for i, edit := range edits {
			files[i] = workspace.File(edit)
		}
		if err := tree.Write(files); err != nil {
			return err
		}
	}
	if len(edits) == 0 {
		// An earlier run has made this very release, and it is not committed yet.
		batch = batch[:1]
		batch[0].Level = bump.None
	}
	document := struct {
		plan.Plan
		Dependants plan.Batch `json:"dependants,omitempty"`
	}{batch[0], batch[1:]}
	return c.print(document, func(w io.Writer) { printPlans(w, batch, edits, o.dryRun) })
}

// plans returns the chart's plan, and then those of its dependants.
func (c *console) plans(ctx context.Context, tree *workspace.Workspace, o bumpOptions) (plan.Batch, error) {
	if o.configured {
		return c.configuredPlans(ctx, tree, o)
	}
	return c.plainBump(ctx, tree, o)
}

// tell gives a chart what the flags say of its release.
func (o bumpOptions) tell(c *planner.Chart, facts flagFacts) {
	c.Upstreams, c.Request.Pins = facts, slices.Concat(c.Request.Pins, o.pins)
	c.Request.Leaps, c.Request.RestIfDeprecated = o.overridden, false
	if o.tag != "" {
		return
	}
	// Without a release, labels and notes are those of a change to the chart.
	if len(o.labels) > 0 {
		c.Pending = &bump.Change{Labels: o.labels}
	}
	if evidence, ok := bump.NotesEvidence(bump.Release{Notes: o.notes}); ok {
		c.Given = []bump.Evidence{evidence}
	}
	c.Request.Asked = o.overridden || len(c.Given) > 0
}

func (o bumpOptions) overrides() []bump.Override {
	if !o.overridden {
		return nil
	}
	return []bump.Override{{Level: o.level, Origin: "--level"}}
}

// explained returns a plan that is not due, with the reason why the tag is not followed.
func (o bumpOptions) explained(p plan.Plan) plan.Plan {
	if o.tag == "" || p.Chart == "" {
		return p
	}
	app := p.Selection.App
	reason := fmt.Sprintf("it is not newer than %s", app.Current)
	if len(app.Skipped) > 0 {
		reason = app.Skipped[0].Reason
	} else if !app.Track.Reads(bareTag(o.tag)) {
		reason = "it does not fit the prefix or the pattern"
	}
	return plan.Draft(p.Selection, plan.Inputs{Given: []bump.Evidence{{Source: bump.SourceApp, Detail: fmt.Sprintf("%s is skipped: %s", o.tag, reason)}}})
}

func printPlans(w io.Writer, batch plan.Batch, edits []plan.File, dryRun bool) {
	for _, p := range batch {
		printPlan(w, p)
	}
	wrote, removed := "wrote", "removed"
	if dryRun {
		wrote, removed = "would write", "would remove"
	}
	for _, edit := range edits {
		if edit.Data == nil {
			fmt.Fprintln(w, removed, edit.Path)
		} else {
			fmt.Fprintln(w, wrote, edit.Path)
		}
	}
}

func printPlan(w io.Writer, p plan.Plan) {
	if p.Version.To == p.Selection.Chart.Version.String() {
		fmt.Fprintf(w, "%s stays at %s (%s)\n", p.Chart, p.Version.To, p.Level)
	} else {
		fmt.Fprintf(w, "%s %s -> %s (%s)\n", p.Chart, p.Version.From, p.Version.To, p.Level)
	}
	if from := p.AppVersion.From; from != p.AppVersion.To {
		fmt.Fprintf(w, "appVersion %s\n", strings.TrimSpace(from+" -> "+p.AppVersion.To))
	}
	for _, e := range p.Evidence {
		fmt.Fprintf(w, "  %-8s  %s\n", e.Level, notes.Line(e.Detail))
	}
	if len(p.Evidence) == 0 {
		fmt.Fprintln(w, "  there is no evidence; give --app-version, --label, --notes or --level")
	}
	for _, note := range []string{p.Basis, p.Caution} {
		if note != "" {
			fmt.Fprintln(w, "note:", note)
		}
	}
}
