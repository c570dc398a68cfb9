package publish

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/git"
)

// hubFiles reads what a destination is to tell Artifact Hub. An index has one file, under "", and a registry one for each chart.
func hubFiles(repo *source.Repository, d config.Destination, charts []string) (map[string][]byte, error) {
	name, files := d.HubFile(), map[string][]byte{}
	if name == "" || repo.Main != nil || !shipment.Frozen(repo.Config).IsZero() {
		return nil, nil
	}
	if d.OCI == nil {
		charts = []string{""}
	}
	for _, chart := range charts {
		file, err := source.ReadOptionalFile(repo.Files(), name.Of(chart))
		if err != nil {
			return nil, err
		}
		if file.Data == nil {
			continue // not every chart need be listed
		}
		if err := config.CheckHubFile(file.Path, file.Data); err != nil {
			return nil, err
		}
		files[chart] = text.Decode(file.Data)
	}
	if len(files) == 0 && len(charts) > 0 {
		return nil, fault.Fixable("%s: artifacthub-repo names %s, which is not in the repository; add it, or correct the path", config.Path, name)
	}
	return files, nil
}

func (a *answers) setHubFiles(ctx context.Context, files map[string][]byte) (err error) {
	for _, chart := range slices.Sorted(maps.Keys(files)) {
		if registry, isRegistry := a.target.(target.Registry); isRegistry {
			err = registry.SetHubFile(ctx, chart, files[chart])
		} else {
			err = a.target.(target.Indexed).Use(ctx, func(r destination.Repository) error { return r.Put(ctx, config.HubFileName, files[chart]) })
		}
		if err != nil {
			return fmt.Errorf("publish %s: %w", config.HubFileName, err)
		}
	}
	return nil
}

// takesPulls reports whether a destination has one pull request at a time, which a version must not lose to a lesser change.
func takesPulls(d config.Destination) bool { return d.Pages != nil && d.Pages.PullRequest }

// tellHub keeps the destination's metadata for Artifact Hub as the repository has it.
func (d *Destination) tellHub(ctx context.Context) error {
	if usable := d.target != nil && d.unusable == nil; !usable {
		return nil
	}
	files, err := hubFiles(d.from, d.settings, d.acceptedNames())
	if len(files) == 0 || err != nil {
		return err
	}
	key := func() string {
		var tip git.OID
		if d.site != nil {
			tip = d.site.tip
		}
		return fmt.Sprintf("hub %d %s %s %x", d.from.GitHub.ID, d.settings.Key(), tip, sha256.Sum256(fmt.Append(nil, files)))
	}
	if d.Cache.current.Contains(key()) {
		return nil
	}
	if err = d.setHubFiles(ctx, files); err == nil && d.site != nil {
		err = d.site.list(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.name(), d.shown(ctx, err))
	}
	d.Cache.current.Add(key(), struct{}{})
	return nil
}

// tellHub is that of the command line. A failure holds up no version.
func (l *Local) tellHub(ctx context.Context, place *Place) {
	files, err := hubFiles(l.Repo, place.Settings, l.Repo.Names())
	if place.HubErr = err; err == nil {
		place.HubErr = place.setHubFiles(ctx, files)
	}
}
