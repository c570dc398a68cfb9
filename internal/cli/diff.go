package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

func (c *console) diffCommand() *cobra.Command {
	var (
		p     packer
		files []string
	)
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what an upgrade from one chart to another asks of users",
		Long: `Compare two charts' metadata, values, schemas, CRDs and rendered manifests, with
no cluster. Print the level that the change needs, and the upgrade guide. The
exit status is 0 whatever the level.

` + sidesHelp,
		Args: cobra.ExactArgs(2),
		RunE: c.action(func(ctx context.Context, args []string) error {
			var err error
			values := map[string][]byte{}
			for _, file := range files {
				if values[file], err = readFile(file, maxValuesFile); err != nil {
					return err
				}
			}
			sides, upgrade, err := loadSides(ctx, &p, args)
			if err != nil {
				return err
			}
			report, err := render.Sandbox{}.Compare(ctx, sides[0], sides[1], values)
			if err != nil {
				return err
			}
			return c.print(report, func(w io.Writer) { fmt.Fprint(w, notes.Diff(report, upgrade)) })
		}),
	}
	p.addFlags(cmd)
	cmd.Flags().StringArrayVarP(&files, "values", "f", nil, "also render both charts with this values `FILE` (repeatable; each on its own)")
	return cmd
}

const (
	maxValuesFile = 5 << 20
	sidesHelp     = `OLD and NEW are directories, .tgz files or published charts: REPOSITORY/NAME@VERSION,
where the repository is an https:// or oci:// URL, or a name from helm repo add.`
)

// loadSides reads OLD and NEW, and says how a command would name them.
func loadSides(ctx context.Context, p *packer, names []string) (sides [2]render.Side, upgrade notes.Upgrade, err error) {
	builder, err := p.builder()
	if err != nil {
		return sides, upgrade, err
	}
	upgrade.Sides = slices.Clone(names)
	for i, name := range names {
		var archive *chart.Archive
		if _, absent := os.Stat(name); absent != nil && chart.IsReference(name) {
			if archive, err = builder.Pull(ctx, name); err != nil {
				return sides, upgrade, err
			}
			upgrade.Chart, upgrade.To, upgrade.Home = archive.Metadata.Name, archive.Metadata.Version, chart.RepositoryOf(name)
			upgrade.Sides[i] = upgrade.Home + "/" + upgrade.Chart + "@" + upgrade.To
		} else if archive, err = loadChart(ctx, builder, name, chart.Stamp{}); err != nil {
			return sides, upgrade, err
		} else {
			upgrade.Home = ""
		}
		sides[i].Archive = archive.Data
		if sides[i].CIValues, err = ciValues(ctx, name); err != nil {
			return sides, upgrade, err
		}
	}
	return sides, upgrade, nil
}

// ciValues returns a chart directory's ci files, which .helmignore may keep out of its archive.
func ciValues(ctx context.Context, name string) (map[string][]byte, error) {
	if info, _ := os.Stat(name); info == nil || !info.IsDir() {
		return nil, nil
	}
	tree, err := workspace.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	return chart.CIValues(tree.FS, tree.Dir)
}
