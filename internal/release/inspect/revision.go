package inspect

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Revision is a chart as one state of its repository has it.
type Revision struct {
	Source   *chart.Source
	CIValues map[string][]byte
	// Stamp gives it a provisional version.
	Stamp chart.Stamp
	// StandIns holds charts of the repository that take the place of their downloads.
	StandIns []*chart.Source
	// Published, if it is set, is the archive that takes the place of Source.
	Published *chart.Archive

	repo *source.Repository
}

// Read reads the chart in a directory of some revision of a repository.
func Read(ctx context.Context, repo *source.Repository, files fs.FS, dir string) (Revision, error) {
	src, err := chart.Read(files, dir)
	if err != nil {
		return Revision{}, err
	}
	return complete(ctx, repo, files, src)
}

// At reads a chart at a commit that was fetched.
func At(ctx context.Context, c *source.Chart, commit git.OID) (Revision, error) {
	src, err := c.Read(ctx, commit)
	if err != nil {
		return Revision{}, err
	}
	snapshot, _, err := c.At(ctx, commit)
	if err != nil {
		return Revision{}, err
	}
	return complete(ctx, c.Repo, snapshot, src)
}

// Baseline reads a chart as its users have it. That is its commit's, unless the published archive differs or no commit has it.
func (i *Inspector) Baseline(ctx context.Context, c *source.Chart, b source.Baseline) (r Revision, err error) {
	r.repo = c.Repo
	var own packed
	if b.Commit != "" {
		if r, err = At(ctx, c, b.Commit); b.Destination == "" {
			return r, err
		}
		if err == nil {
			own, err = i.pack(ctx, r)
		}
		if err != nil && !fault.IsFixable(err) {
			return r, err
		}
	}
	if r.Published, err = c.Archive(ctx, b, own.digest); fault.IsFixable(err) && own.digest != "" {
		return r, nil
	}
	return r, err
}

// Alone reads a chart that belongs to no repository.
func Alone(files fs.FS, dir string) (r Revision, err error) {
	if r.Source, err = chart.Read(files, dir); err == nil {
		r.CIValues, err = chart.CIValues(files, dir)
	}
	return r, err
}

func complete(ctx context.Context, repo *source.Repository, files fs.FS, src *chart.Source) (_ Revision, err error) {
	r := Revision{Source: src, repo: repo}
	if r.CIValues, err = chart.CIValues(files, src.Dir); err != nil {
		return r, err
	}
	if r.StandIns, err = repo.Unreleased(files, src.Metadata.Name); err != nil || repo.GitHub != nil {
		return r, err
	}
	// A clone has every version of its own charts, so looking at one needs no address to serve them.
	for queue := append([]*chart.Source{src}, r.StandIns...); len(queue) > 0; queue = queue[1:] {
		for _, need := range queue[0].Requirements() {
			if r.standIn(need) != nil {
				continue
			}
			released, err := repo.Released(ctx, need)
			if err != nil && !fault.IsFixable(err) {
				return r, err
			}
			if released != nil && !slices.Contains(r.StandIns, released) {
				r.StandIns, queue = append(r.StandIns, released), append(queue, released)
			}
		}
	}
	return r, nil
}

// standIn returns the chart that a dependency is once it is published, or nil.
func (r Revision) standIn(need chart.Requirement) *chart.Source {
	for _, src := range r.StandIns {
		if src.Metadata.Name == need.Name && r.repo.IsOwn(need) && source.Admits(need, src.Metadata.Version) {
			return src
		}
	}
	return nil
}

// awaits reports whether a dependency is the present version of another chart of the repository.
func (r Revision) awaits(need chart.Requirement) bool {
	if r.repo == nil {
		return false
	}
	other := r.repo.Chart(need.Name)
	return r.repo.IsOwn(need) && other.Broken == nil && source.Admits(need, other.Version.String())
}

func (r Revision) identify(w io.Writer) {
	if r.Published != nil {
		fmt.Fprintf(w, " archive %s", r.Published.Digest)
	} else {
		fmt.Fprintf(w, " %s %q", r.Source.Fingerprint(), r.Stamp)
	}
	for _, name := range slices.Sorted(maps.Keys(r.CIValues)) {
		fmt.Fprintf(w, " %q %q", name, r.CIValues[name])
	}
	for _, src := range r.StandIns {
		fmt.Fprintf(w, " with %s", src.Fingerprint())
	}
}

func (r Revision) key() [sha256.Size]byte {
	hash := sha256.New()
	r.identify(hash)
	return [sha256.Size]byte(hash.Sum(nil))
}
