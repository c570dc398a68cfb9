package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/destination"
)

func (c *console) yankCommand() *cobra.Command {
	var (
		where  placeFlags
		reason string
	)
	cmd := &cobra.Command{
		Use:   "yank NAME VERSION [--index FILE | --repo GIT_URL]",
		Short: "Take a version out of the index for good",
		Long: `Take a version out of the index, and record that in the index's annotations so
that it is never published again. Its archive stays, for those who have its URL.

Without --index or --repo, yank from each destination in ` + config.Path + `.`,
		Example: `  chartwright yank controller 1.4.0 --reason "deletes the CRDs on upgrade"`,
		Args:    cobra.ExactArgs(2),
	}
	where.addFlags(cmd)
	cobra.CheckErr(cmd.Flags().MarkHidden("plain-http"))
	cmd.Flags().StringVar(&where.local, "index", "", "a local index `FILE`, or its directory")
	cmd.Flags().StringVar(&reason, "reason", "", "a line of `TEXT` to keep in the index")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		builder, err := where.builder()
		if err == nil {
			err = where.check(cmd)
		}
		if err != nil {
			return err
		}
		var all []resultRow
		err = where.each(ctx, c, builder, func(p place) error {
			outcome, err := p.Yank(ctx, destination.Version{Chart: args[0], Version: args[1]}, reason)
			if err == nil {
				all = append(all, resultRows(p.name, []destination.Outcome{outcome})...)
			}
			return err
		})
		return c.report(all, []error{err})
	})
	return cmd
}
