package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

// vetted returns named charts as items that get the install check if they turn out to be new.
func (c *console) vetted(ctx context.Context, names []string, archives []*chart.Archive, mode config.LintMode) []destination.Item {
	inspector := inspect.New(chart.Builder{}, render.Sandbox{})
	items := destination.Items(archives...)
	for i, archive := range archives {
		items[i].Vet = func() error {
			policy := lintPolicy(ctx, names[i], archive.Metadata.Name)
			if policy.Flag = true; mode != "" {
				policy.Mode = mode
			}
			values, err := ciValues(ctx, names[i])
			if err != nil {
				return err
			}
			lint, err := inspector.Admit(ctx, inspect.Revision{Published: archive, CIValues: values}, archive, policy)
			for _, finding := range lint.Shown {
				c.warn("%s: %s", destination.VersionOf(archive), notes.Line(finding))
			}
			if err != nil {
				return err
			}
			if !lint.Hold.IsZero() {
				return fmt.Errorf("%s: %w", destination.VersionOf(archive), lint.Hold.Problem())
			}
			if edited := uncommittedEdits(ctx, names[i]); len(edited) > 0 {
				c.note("%s includes uncommitted edits to %s", destination.VersionOf(archive), strings.Join(edited, ", "))
			}
			return nil
		}
	}
	return items
}

// uncommittedEdits returns the files of a chart's directory that are packaged otherwise than they are committed, or are gone.
func uncommittedEdits(ctx context.Context, dir string) []string {
	tree, err := workspace.Open(ctx, dir)
	if err != nil {
		return nil // an archive
	}
	defer tree.Close()
	changed, _ := tree.Uncommitted(ctx)
	if len(changed) == 0 {
		return nil
	}
	packaged, err := chart.Read(tree.FS, tree.Dir)
	if err != nil {
		return nil
	}
	paths := packaged.Paths()
	return slices.DeleteFunc(changed, func(file string) bool {
		_, err := fs.Lstat(tree.FS, file)
		return !slices.Contains(paths, file) && (err == nil || !source.Within(tree.Dir, file))
	})
}

// lintPolicy returns what the configuration around a directory or an archive says of a chart, if it covers one of that name.
func lintPolicy(ctx context.Context, file, name string) shipment.Policy {
	if info, err := os.Stat(file); err != nil || !info.IsDir() {
		file = filepath.Dir(file)
	}
	for _, chart := range configuredCharts(ctx, file) {
		if chart.Name == name {
			return shipment.PolicyFor(chart.Repo.Config, chart.Chart)
		}
	}
	return shipment.Policy{}
}
