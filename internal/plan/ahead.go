package plan

import (
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
)

// Ahead returns the followed releases above the current one, lowest first, even those too young or declined.
func (f *Feed) Ahead() []bump.Release {
	track := f.Track
	track.MinAge = 0
	ahead := slices.DeleteFunc(track.Select(f.Current, f.releases, nil).Range, func(r bump.Release) bool {
		return !track.Prereleases && (r.Prerelease || r.Version.IsPrerelease())
	})
	return slices.CompactFunc(ahead, func(a, b bump.Release) bool { return a.Version.CompareTags(b.Version) == 0 })
}
