package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/workspace"
)

type bumpOptions struct {
	told
	notesFile, prefix              string
	pins                           pinsFlag
	scheme                         config.Scheme
	channel                        config.Channel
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

With --configured, the chart's settings come from ` + config.Path + `, and
the charts that depend on it get their constraint, their lock and a bump too.`,
		Example: "  chartwright bump charts/controller --app-version v0.18.0 --pin values.yaml:image.tag",
		Args:    cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.tag, "app-version", "", "the `TAG` of the app's release")
	flags.Var(&o.pins, "pin", pinsHelp)
	flags.StringArrayVar(&o.labels, "label", nil, "a `LABEL` of a pull request in the release (repeatable)")
	flags.StringVar(&o.notesFile, "notes", "", "a `FILE` of release notes to search for breaking changes, or - for stdin")
	flags.Var(textFlag{value: &o.level, kind: "LEVEL"}, "level", "override the evidence: "+strings.Join(bump.LevelNames(), ", "))
	flags.BoolVar(&o.dryRun, "dry-run", false, "decide, but write nothing")
	flags.StringVar(&o.prefix, "prefix", "", "the `TEXT` before the version in the tag, such as controller-")
	flags.Var(textFlag{value: &o.scheme.Kind, kind: "SCHEME"}, "scheme", "independent, lockstep, suffix or metadata")
	flags.Var(textFlag{value: &o.scheme.Label, kind: "LABEL"}, "scheme-label", "what stands before the app's version under suffix and metadata")
	flags.Var(textFlag{value: &o.channel, kind: "CHANNEL"}, "channel", "follow a prerelease with one of the chart: alpha, beta or rc")
	flags.BoolVar(&o.configured, "configured", false, "take the chart's settings from the configuration, and bump its dependants")
	flags.Var(textFlag{value: &o.line, kind: "BRANCH"}, "line", "with --configured: the maintenance branch that this is")
	flags.StringToStringVar(&o.upstreams, "upstream", nil, "with --configured: `OWNER/NAME=TAG`, a release that pins follow")
	flags.StringToStringVar(&o.digests, "digest", nil, "with --configured: `IMAGE:TAG=DIGEST`, for pins that hold it")
	flags.StringVar(&o.appDir, "app-dir", "", "with --configured: the `DIR` of the app at its tag, to copy files from")
	for _, name := range []string{"prefix", "scheme", "scheme-label", "channel"} {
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
		if err == nil {
			o.notes, _, err = transform.String(unicode.BOMOverride(transform.Nop), string(data))
		}
		if err != nil {
			return err
		}
	}
	tree, err := workspace.Open(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	batch, err := o.plans(ctx, tree)
	if err != nil {
		return err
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
	document := struct {
		*plan.Plan
		Dependants plan.Batch `json:"dependants,omitempty"`
	}{batch[0], batch[1:]}
	return c.print(document, func(w io.Writer) { printPlans(w, batch, edits, o.dryRun) })
}

// plans returns the chart's plan, and then those of its dependants.
func (o bumpOptions) plans(ctx context.Context, tree *workspace.Workspace) (_ plan.Batch, err error) {
	settings := config.Settings{Scheme: o.scheme, Channel: o.channel}
	req := plan.Request{Dir: tree.Dir, App: &config.Upstream{Prefix: o.prefix}, Numbering: settings.Numbering("")}
	var project *configuredBump
	if o.configured {
		if project, err = openConfiguredBump(tree.Root, o.line); err != nil {
			return nil, err
		}
		defer project.Close()
		if req, _, err = project.request(tree.Dir); err != nil {
			return nil, err
		}
		if req.App == nil && o.tag != "" {
			return nil, fmt.Errorf("%s gives %s no app to follow; add one, or leave out --app-version", config.Path, tree.Dir)
		}
	}
	req.Pins, req.Leaps, req.RestIfDeprecated, o.levels = slices.Concat(req.Pins, o.pins), o.overridden, false, req.Labels
	p, err := plan.Make(ctx, tree.FS, req, o.told)
	if err != nil {
		return nil, err
	}
	if o.conclude(p); project == nil {
		return plan.Batch{p}, p.Objection()
	}
	dependants, err := project.dependants(ctx, p)
	batch := append(plan.Batch{p}, dependants...)
	return batch, cmp.Or(p.Objection(), err, project.writeNotes(batch))
}

// conclude adds what the flags say beyond a release: why a tag is not followed, notes on their own, and the override.
func (o bumpOptions) conclude(p *plan.Plan) {
	if o.tag != "" && !p.App.Moves() && p.Level == bump.None {
		reason := fmt.Sprintf("it is not newer than %s", p.App.Current)
		if skipped := p.App.Skipped; len(skipped) > 0 {
			reason = skipped[0].Reason
		} else if !p.App.Track.Reads(strings.TrimPrefix(strings.TrimSpace(o.tag), "refs/tags/")) {
			reason = "it does not fit the prefix or the pattern"
		}
		p.Add(bump.Evidence{Source: bump.SourceApp, Detail: fmt.Sprintf("%s is skipped: %s", o.tag, reason)})
		return
	}
	if evidence, ok := bump.NotesEvidence(bump.Release{Notes: o.notes}); ok && o.tag == "" {
		p.Add(evidence)
	}
	if o.overridden {
		p.Override(bump.Override{Level: o.level, Origin: "--level"})
	}
}

func printPlans(w io.Writer, batch plan.Batch, edits []plan.Edit, dryRun bool) {
	for _, p := range batch {
		printPlan(w, p)
	}
	verb := "wrote"
	if dryRun {
		verb = "would write"
	}
	for _, edit := range edits {
		fmt.Fprintln(w, verb, edit.Path)
	}
}

func printPlan(w io.Writer, p *plan.Plan) {
	if p.Level == bump.None {
		fmt.Fprintf(w, "%s stays at %s (none)\n", p.Chart, p.Version.From)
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
	if p.Caution != "" {
		fmt.Fprintln(w, "note:", p.Caution)
	}
}
