package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Destinations tells what users can install.
type Destinations interface {
	// Published returns what they have of a chart. An error comes beside it if a failure that will soon pass left one unread.
	Published(ctx context.Context, chart string) (history.Published, error)
	// Digest and Archive return those of a version at one of them.
	Digest(ctx context.Context, destination, chart, version string) (string, error)
	Archive(ctx context.Context, destination, chart, version string) (*chart.Archive, error)
	// Fate says what is becoming of a version that none has.
	Fate(chart string, version bump.Version) history.Fate
}

// Published returns what the destinations have of the chart, which is nothing if they are not asked.
func (c *Chart) Published(ctx context.Context) (history.Published, error) {
	if c.Repo.Destinations == nil {
		return history.Published{}, nil
	}
	return c.Repo.Destinations.Published(ctx, c.Name)
}

// Fate says what is becoming of one of the chart's versions, if no destination has it.
func (c *Chart) Fate(version bump.Version) history.Fate {
	if c.Repo.Destinations == nil {
		return history.OnItsWay
	}
	return c.Repo.Destinations.Fate(c.Name, version)
}

// Baseline is a version that users upgrade from, with the commit that it is packaged from if it has one.
type Baseline struct {
	history.Baseline
	Commit git.OID
}

// Baselines returns what users upgrade from, lowest first. If none is published it returns the branch's own version, and says why as a clause.
func (c *Chart) Baselines(ctx context.Context, published history.Published, next history.Next) (baselines []Baseline, whyNone string, err error) {
	found := c.History.Baselines(published, next, c.Fate)
	if len(found) == 0 {
		fallback, err := c.Fallback(ctx, published, next)
		if fallback.Commit != "" {
			baselines = []Baseline{fallback}
		}
		return baselines, c.whyNone(published), err
	}
	for _, b := range found {
		var release Release
		if b.Set.Commit != "" {
			if release, err = c.Release(ctx, b.Set); err != nil {
				return nil, "", err
			}
		}
		switch {
		case !release.Superseded:
			baselines = append(baselines, Baseline{b, release.Commit})
		case b.Destination != "":
			baselines = append(baselines, Baseline{Baseline: b})
		}
	}
	return baselines, "", nil
}

// Fallback returns the branch's own version that next follows, or the zero Baseline.
func (c *Chart) Fallback(ctx context.Context, published history.Published, next history.Next) (Baseline, error) {
	for _, b := range c.History.Fallbacks(published, next) {
		if release, err := c.Release(ctx, b.Set); !release.Superseded || err != nil {
			return Baseline{b, release.Commit}, err
		}
	}
	return Baseline{}, nil
}

func (c *Chart) whyNone(published history.Published) string {
	switch {
	case len(published.Unread) > 0:
		return strings.Join(published.Unread, " and ") + " cannot be read"
	case c.Repo.Destinations == nil && len(c.Repo.Config.Publish) > 0:
		return "the destinations were not asked"
	}
	return "nothing that it could follow is published"
}

// maxCachedArchive keeps the cache of archives small. A larger one is downloaded again at each look that needs it.
const maxCachedArchive = 1 << 20

// Archive returns what a baseline's destination serves, unless that is known to have the digest own. A fixable error means that it cannot be had.
func (c *Chart) Archive(ctx context.Context, b Baseline, own string) (*chart.Archive, error) {
	destinations, version := c.Repo.Destinations, b.Version.String()
	digest, err := destinations.Digest(ctx, b.Destination, c.Name, version)
	if err == nil && digest != "" && digest == own {
		return nil, nil
	}
	key := fmt.Sprint(c.Repo.Home, b.Destination, c.Name, version, digest)
	archive, known := c.Repo.Cache.archives.Get(key)
	if err == nil && !known {
		archive, err = destinations.Archive(ctx, b.Destination, c.Name, version)
	}
	switch {
	case fault.IsFixable(err):
		return nil, fault.Fixable("the archive of %s at %s cannot be read", version, b.Destination)
	case err != nil:
		return nil, err
	case digest != "" && len(archive.Data) <= maxCachedArchive:
		c.Repo.Cache.archives.Add(key, archive)
	}
	return archive, nil
}
