package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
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
no cluster, and give the level that the change needs. OLD and NEW are directories
or .tgz files. The exit status is 0 whatever the level.`,
		Args: cobra.ExactArgs(2),
		RunE: c.action(func(ctx context.Context, args []string) error {
			builder, err := p.builder()
			if err != nil {
				return err
			}
			values := map[string][]byte{}
			for _, file := range files {
				if values[file], err = readFile(file, 5<<20); err != nil {
					return err
				}
			}
			var sides [2]render.Side
			for i, name := range args {
				if sides[i], err = loadSide(ctx, builder, name); err != nil {
					return err
				}
			}
			report, err := render.Sandbox{}.Compare(ctx, sides[0], sides[1], values)
			if err != nil {
				return err
			}
			return c.print(report, func(w io.Writer) { printReport(w, report) })
		}),
	}
	p.addFlags(cmd)
	cmd.Flags().StringArrayVarP(&files, "values", "f", nil, "also render both charts with this values `FILE` (repeatable; each on its own)")
	return cmd
}

func loadSide(ctx context.Context, builder chart.Builder, name string) (render.Side, error) {
	archive, err := loadChart(ctx, builder, name, chart.Stamp{})
	if err != nil {
		return render.Side{}, err
	}
	values, err := ciValues(ctx, name)
	return render.Side{Archive: archive.Data, CIValues: values}, err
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

func printReport(w io.Writer, report compat.Report) {
	summary := map[bump.Level]string{
		bump.None:  "the charts are the same.",
		bump.Patch: "nothing was found that users must act on.",
		bump.Minor: "there is something new, and nothing was found that breaks an upgrade.",
	}[report.Level]
	if report.Level >= bump.Breaking {
		summary = "the upgrade is not safe for everyone."
	}
	fmt.Fprintf(w, "%s: %s\n", report.Level, summary)
	for _, f := range report.Findings {
		fmt.Fprintf(w, "\n%-8s  %s  [%s]\n          %s\n", f.Level, notes.Line(f.Subject), f.Rule, notes.Line(f.Detail))
	}
	for _, gap := range report.NotChecked {
		fmt.Fprintf(w, "\nnot checked: %s\n", notes.Line(gap))
	}
}
