package publish

import (
	"context"
	"fmt"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/destination/branch"
)

// syncSources keeps the files of each chart's highest published version on the sources branch.
func (t *target) syncSources(ctx context.Context) error {
	if t.pages.Sources == nil || t.obstacle != nil {
		return nil
	}
	newest := map[string]bump.Version{}
	for _, c := range t.from.Charts {
		for _, due := range c.Due(t.settings) {
			if _, published := destination.Find(t.listing, c.Name, due.Version.String()); published && due.Version.Above(newest[c.Name]) {
				newest[c.Name] = due.Version
			}
		}
	}
	if err := t.unpack(ctx, newest); err != nil {
		return fmt.Errorf("push the released sources to %s: %w", t.pages.Repo, err)
	}
	return nil
}

// unpack holds one mirror at a time, so that two looks cannot wait for each other.
func (t *target) unpack(ctx context.Context, newest map[string]bump.Version) error {
	if len(newest) == 0 {
		return nil
	}
	var behind map[string]bump.Version
	err := t.withBranch(ctx, t.pages.Sources.Place(), func(b branch.Branch) (err error) {
		behind, err = b.Behind(ctx, newest)
		return err
	})
	if err != nil || len(behind) == 0 {
		return err
	}
	var archives []*chart.Archive
	err = t.withBranch(ctx, t.pages.Place(), func(b branch.Branch) (err error) {
		archives, err = t.repository(b).Archives(ctx, behind)
		return err
	})
	if err != nil {
		return err
	}
	return t.withBranch(ctx, t.pages.Sources.Place(), func(b branch.Branch) error { return b.Unpack(ctx, archives) })
}
