package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/workspace"
)

// bumpOptions is also the plan's history: the command line says all that happened.
type bumpOptions struct {
	tag, notesFile, notes string
	pins                  pinsFlag
	labels                []string
	level                 bump.Level
	overridden, dryRun    bool
}

func (c *console) bumpCommand() *cobra.Command {
	var o bumpOptions
	cmd := &cobra.Command{
		Use:   "bump DIR",
		Short: "Decide a chart's next version, and write it",
		Long: `Decide a chart's next version from the evidence given, and write it, with
appVersion and the pins. Only those values change. It needs no repository or
network. An older, equal or prerelease tag gives level none.`,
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
	complete(cmd, "level", bump.LevelNames()...)
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		o.overridden = flags.Changed("level")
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
	p, err := plan.Make(ctx, tree.FS, plan.Request{Dir: tree.Dir, Pins: o.pins, Track: bump.Track{Leaps: o.overridden}}, o)
	if err != nil {
		return err
	}
	o.conclude(p)
	edits, err := p.Edits()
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
	return c.print(p, func(w io.Writer) { printPlan(w, p, edits, o.dryRun) })
}

// conclude adds what the flags say beyond a release: why a tag is not followed, notes on their own, and the override.
func (o bumpOptions) conclude(p *plan.Plan) {
	if _, followed := p.Selection.Target(); o.tag != "" && !followed {
		reason := fmt.Sprintf("it is not newer than %s", p.App())
		if skipped := p.Selection.Skipped; len(skipped) > 0 {
			reason = skipped[0].Reason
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

func (o bumpOptions) AppReleases(context.Context) ([]bump.Release, error) {
	if o.tag == "" {
		return nil, nil
	}
	return []bump.Release{{Tag: strings.TrimPrefix(strings.TrimSpace(o.tag), "refs/tags/"), Notes: o.notes}}, nil
}

func (o bumpOptions) AppEvidence(_ context.Context, _ bump.Version, selected bump.Selection) ([]bump.Evidence, error) {
	var evidence []bump.Evidence
	for _, label := range o.labels {
		if e, ok := bump.Labels(nil).AppEvidence(bump.Change{Labels: []string{label}}); ok {
			evidence = append(evidence, e)
		}
	}
	if e, ok := bump.NotesEvidence(selected.Range[0]); ok {
		evidence = append(evidence, e)
	}
	return evidence, nil
}

// ChartChanges takes labels without a release for those of a change to the chart.
func (o bumpOptions) ChartChanges(context.Context) ([]bump.Change, error) {
	if o.tag != "" || len(o.labels) == 0 {
		return nil, nil
	}
	return []bump.Change{{Labels: o.labels}}, nil
}

func (bumpOptions) Declined(context.Context) (plan.Declined, error) { return plan.Declined{}, nil }

func (bumpOptions) Highest(context.Context) (bump.Version, error) { return bump.Version{}, nil }

func printPlan(w io.Writer, p *plan.Plan, edits []plan.Edit, dryRun bool) {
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
	verb := "wrote"
	if dryRun {
		verb = "would write"
	}
	for _, edit := range edits {
		fmt.Fprintln(w, verb, edit.Path)
	}
}
