package branch

import (
	"context"
	"io/fs"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Behind returns the charts whose directories on the branch hold a lower version than given, or none.
func (b Branch) Behind(ctx context.Context, versions map[string]bump.Version) (map[string]bump.Version, error) {
	tip, err := b.fetch(ctx)
	if err != nil {
		return nil, err
	}
	behind := map[string]bump.Version{}
	for name := range versions {
		present, err := b.unpackedVersion(tip, name)
		if err != nil {
			return nil, err
		}
		if versions[name].Above(present) {
			behind[name] = versions[name]
		}
	}
	return behind, nil
}

// Unpack gives each chart a directory that holds exactly its archive's files,
// in one push. It never takes a directory back to a lower version.
func (b Branch) Unpack(ctx context.Context, archives []*chart.Archive) error {
	return destination.Retry(ctx, func() error {
		tip, err := b.fetch(ctx)
		if err != nil {
			return err
		}
		objects := map[string]git.Object{}
		var added []string
		for _, archive := range archives {
			name := archive.Metadata.Name
			present, err := b.unpackedVersion(tip, name)
			if err != nil {
				return err
			}
			if version, _ := bump.ParseVersion(archive.Metadata.Version); !version.Above(present) {
				continue
			}
			files, err := archive.Files()
			if err != nil {
				return err
			}
			if objects[b.path(name)], err = b.Repo.WriteDir(ctx, files); err != nil {
				return err
			}
			added = append(added, name+" "+archive.Metadata.Version)
		}
		if len(added) == 0 {
			return nil
		}
		return b.push(ctx, tip, objects, "Update the sources of "+strings.Join(added, ", "))
	})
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
