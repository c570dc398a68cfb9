package branch

import (
	"context"
	"io/fs"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
)

// Unpacked is a published version whose files are to be kept on a branch.
type Unpacked struct {
	Chart   string
	Version bump.Version
	// Archive is called only if the branch has an older version, or none.
	Archive func(context.Context) (*chart.Archive, error)
}

// Unpack gives each chart a directory that holds exactly its archive's files, in one push.
func (b Branch) Unpack(ctx context.Context, charts []Unpacked) error {
	return destination.Retry(ctx, func() error {
		tip, err := b.fetch(ctx)
		if err != nil {
			return err
		}
		objects := map[string]git.Object{}
		var added []string
		for _, c := range charts {
			present, err := b.unpackedVersion(tip, c.Chart)
			if err != nil {
				return err
			}
			if !c.Version.Above(present) {
				continue
			}
			if objects[b.path(c.Chart)], err = b.writeChart(ctx, c); err != nil {
				return err
			}
			added = append(added, c.Chart+" "+c.Version.String())
		}
		if len(added) == 0 {
			return nil
		}
		return b.push(ctx, tip, objects, "Update the sources of "+strings.Join(added, ", "))
	})
}

func (b Branch) writeChart(ctx context.Context, c Unpacked) (git.Object, error) {
	archive, err := c.Archive(ctx)
	if err != nil {
		return git.Object{}, err
	}
	files, err := archive.Files()
	if err != nil {
		return git.Object{}, err
	}
	return b.Repo.WriteDir(ctx, files)
}

// unpackedVersion returns the version in a chart's directory, or zero if there
// is no such path. A path that holds anything else is never replaced.
func (b Branch) unpackedVersion(tip *git.Snapshot, name string) (bump.Version, error) {
	dir := b.path(name)
	taken := fault.Fixable("%s on branch %s of %s is not the directory of chart %s, so it is not replaced; move it, or set sources.dir", dir, b.Place.Branch, b.Name, name)
	if strings.HasPrefix(name, ".") {
		return bump.Version{}, taken
	}
	object, err := tip.Object(dir)
	if err != nil || object.ID == "" {
		return bump.Version{}, err
	}
	if object, err = tip.Object(dir + "/Chart.yaml"); err != nil {
		return bump.Version{}, err
	}
	if !object.IsFile() {
		return bump.Version{}, taken
	}
	data, err := fs.ReadFile(tip, dir+"/Chart.yaml")
	if err != nil {
		return bump.Version{}, err
	}
	holder, _ := edit.GetYAML(data, edit.Key("name"))
	written, _ := edit.GetYAML(data, edit.Key("version"))
	version, _ := bump.ParseVersion(written.Value)
	if holder.Value != name {
		return bump.Version{}, taken
	}
	return version, nil
}
