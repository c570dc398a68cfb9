package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/app/doctor"
	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
)

func (c *console) doctorCommand() *cobra.Command {
	o := newServeOptions()
	cmd := &cobra.Command{
		Use:   "doctor [OWNER/NAME]...",
		Short: "Check the App's setup, and say how to fix it",
		Long: `Check git, the App's credentials, permissions and webhook deliveries, and each
repository's configuration, consent and Pages. It changes nothing. Give it the
flags or variables of serve; it can run while that does.`,
		RunE: c.action(func(ctx context.Context, args []string) error {
			repos := make([]config.RepoName, len(args))
			for i, arg := range args {
				if err := repos[i].UnmarshalText([]byte(arg)); err != nil {
					return usage("%w", err)
				}
			}
			return c.doctor(ctx, o, repos)
		}),
	}
	o.addAppFlags(cmd)
	return cmd
}

func (c *console) doctor(ctx context.Context, o *serveOptions, repos []config.RepoName) error {
	d := &doctor.Doctor{}
	o.Log = o.logger(c.stderr)
	err := o.resolveReach()
	if err == nil {
		err = o.resolveApp()
	}
	if err == nil {
		d, err = server.Diagnose(ctx, o.Options, o.poll, repos)
	}
	if err != nil {
		d = &doctor.Doctor{Findings: []doctor.Finding{{Check: doctor.Credentials, Status: doctor.Failed, Detail: err.Error()}}}
	}
	err = c.print(struct {
		Healthy  bool             `json:"healthy"`
		Findings []doctor.Finding `json:"findings"`
	}{d.Healthy(), d.Findings}, func(w io.Writer) {
		for _, f := range d.Findings {
			detail := strings.ReplaceAll(printable(f.Detail), "\n", "\n        ")
			fmt.Fprintf(w, "%-4s  %s: %s\n", f.Status, strings.TrimSpace(fmt.Sprint(f.Check, " ", f.Subject)), detail)
		}
	})
	if err == nil && !d.Healthy() {
		return errors.New("a check has failed")
	}
	return err
}

// printable keeps a repository's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
