package source

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/world/git"
)

// outline is what a look needs of every chart, changed or not.
type outline struct {
	depgraph.Declaration
	// linked is set if the directory holds a link, which may lead anywhere.
	linked bool
}

// readOutlines reads what each chart is called and what it depends on. A directory that was read before is not read again.
func (r *Repository) readOutlines(ctx context.Context, charts []*Chart) error {
	if err := r.fetchOutlines(ctx, charts); err != nil {
		return err
	}
	for _, c := range charts {
		identity, err := r.presentIdentity(ctx, c)
		if fault.IsFixable(err) {
			c.Broken = err
		} else if err != nil {
			return err
		}
		c.Name, c.Version = identity.Name, identity.Version
		if known, ok := r.Cache.outlines.Get(c.tree); ok && r.Work == nil {
			c.outline = known
			continue
		}
		if c.outline, err = readOutline(r.Files(), c.Dir); err != nil {
			return err
		}
		if !c.outline.linked && r.Work == nil {
			r.Cache.outlines.Add(c.tree, c.outline)
		}
	}
	return nil
}

// fetchOutlines brings the files that outlines and plans are read from in one request.
func (r *Repository) fetchOutlines(ctx context.Context, charts []*Chart) error {
	if r.Tip == nil {
		return nil
	}
	var (
		blobs []git.OID
		dirs  []string
	)
	for _, c := range charts {
		tree, err := r.Tip.Object(c.Dir)
		if err != nil {
			return err
		}
		c.tree = tree.ID
		if r.Work != nil || r.Cache.outlines.Contains(c.tree) {
			continue
		}
		dirs = append(dirs, c.Dir)
		names := slices.Clone(depgraph.Files)
		for _, pin := range c.Pins {
			names = append(names, string(pin.File))
		}
		for _, name := range names {
			object, err := r.Tip.Object(path.Join(c.Dir, name))
			if err != nil {
				return err
			}
			if object.IsFile() {
				blobs = append(blobs, object.ID)
			}
		}
	}
	// The configuration's history is read next, and a new mirror then needs one request less.
	if object, err := r.Tip.Object(config.Path); err == nil && object.IsFile() && len(blobs) > 0 {
		blobs = append(blobs, object.ID)
	}
	// A chart that alone has changed is about to be read whole.
	if len(dirs) == 1 && dirs[0] != "." && r.Tip.Prefetch(dirs[0], blobs...) == nil {
		return nil
	}
	return r.Git.FetchBlobs(ctx, blobs)
}

func (r *Repository) presentIdentity(ctx context.Context, c *Chart) (plan.Identity, error) {
	if r.Work != nil {
		return ReadIdentity(r.Work, c.Dir)
	}
	object, err := r.Tip.Object(c.File())
	if err != nil {
		return plan.Identity{}, err
	}
	if object.ID == "" {
		return plan.Identity{}, fault.Fixable("%s is reached through a link; configure the chart's real directory", c.File())
	}
	return r.identity(ctx, c.File(), object)
}

func readOutline(files fs.FS, dir string) (o outline, err error) {
	err = fs.WalkDir(files, dir, func(_ string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		}
		o.linked = o.linked || entry.Type()&fs.ModeSymlink != 0
		return nil
	})
	if err == nil {
		o.Declaration, err = depgraph.Read(files, dir)
	}
	return o, err
}
