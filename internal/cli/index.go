package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/directory"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

func (c *console) indexCommand() *cobra.Command {
	var (
		p    packer
		file string
		base config.WebURL
	)
	cmd := &cobra.Command{
		Use:   "index ARCHIVE... --index FILE",
		Short: "Add archives to an index file",
		Long: `Add archives to an index file in place, creating it if it is absent. Other
entries keep their bytes. A version that is listed already must have the same
content. The archives are not copied.`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.action(func(ctx context.Context, args []string) error {
			builder, err := p.builder()
			if err != nil {
				return err
			}
			items := make([]destination.Item, len(args))
			for i, name := range args {
				if items[i].Archive, err = openArchive(name); err != nil {
					return err
				}
				items[i].Path = filepath.Base(name)
				if base == "" {
					items[i].Path = cmp.Or(workspace.Below(filepath.Dir(file), name), items[i].Path)
				}
			}
			repository := destination.Repository{Store: directory.Directory{IndexFile: file}, URL: string(base), HTTP: builder.HTTP, Now: time.Now}
			outcomes, err := repository.Publish(ctx, items)
			if err != nil {
				return err
			}
			return c.report(resultRows(file, outcomes), nil)
		}),
	}
	p.addFlags(cmd)
	cmd.Flags().StringVar(&file, "index", "", "the index `FILE`")
	cmd.Flags().Var(textFlag{value: &base, kind: "URL"}, "url", urlHelp)
	cobra.CheckErr(cmd.MarkFlagRequired("index"))
	cobra.CheckErr(cmd.Flags().MarkHidden("plain-http"))
	return cmd
}

const urlHelp = "the URL of the archives' directory; without it, entries get relative URLs"
