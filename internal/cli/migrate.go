package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/atomicfile"
	"github.com/chartwright/chartwright/internal/world/render"
)

func (c *console) migrateValuesCommand() *cobra.Command {
	var (
		p     packer
		file  string
		write bool
	)
	cmd := &cobra.Command{
		Use:   "migrate-values OLD NEW --values FILE",
		Short: "Rewrite your values for an upgrade, and say what else it asks of you",
		Long: `Move each key of a values file that is proved to have a new one, with its comments.
Then render both charts, and show what still differs. A key that cannot be moved
with proof is left as it is, and listed. The exit status is 0 whatever is found.

` + sidesHelp,
		Example: "  chartwright migrate-values acme/controller@1.4.0 acme/controller@2.0.0 --values prod.yaml --write",
		Args:    cobra.ExactArgs(2),
		RunE: c.action(func(ctx context.Context, args []string) error {
			switch {
			case file == "":
				return usage("name your values file with --values")
			case file == "-" && write:
				return usage("--write needs a file, not standard input")
			}
			original, err := readFile(file, maxValuesFile)
			if err != nil {
				return err
			}
			sides, upgrade, err := loadSides(ctx, &p, args)
			if err != nil {
				return err
			}
			migrated, err := render.Sandbox{}.Migrate(ctx, sides[0], sides[1], file, original)
			if err != nil {
				return err
			}
			changed := !bytes.Equal(original, migrated.File)
			if write && changed {
				if err := atomicfile.Write(file, atomicfile.Bytes(migrated.File)); err != nil {
					return err
				}
			}
			return c.print(migrated.Migration, func(w io.Writer) {
				fmt.Fprint(w, notes.Migration(file, migrated.Migration, write, upgrade))
				if changed && !write {
					edits := string(diff.Diff(file, text.Decode(original), file, text.Decode(migrated.File)))
					_, edits, _ = strings.Cut(edits, "\n")
					fmt.Fprintf(w, "\nWith --write, the file changes so:\n\n%s", notes.Printable(edits))
				}
			})
		}),
	}
	p.addFlags(cmd)
	cmd.Flags().StringVarP(&file, "values", "f", "", "your values `FILE`")
	cmd.Flags().BoolVar(&write, "write", false, "change the file; otherwise the change is only printed")
	return cmd
}
