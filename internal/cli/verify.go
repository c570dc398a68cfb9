package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/verify"
)

// audited is the report on one repository.
type audited struct {
	Repository string `json:"repository"`
	*verify.Report
}

func (c *console) verifyCommand() *cobra.Command {
	var (
		where   placeFlags
		auditor verify.Auditor
		repair  bool
	)
	cmd := &cobra.Command{
		Use:   "verify [URL | DIR | --repo GIT_URL]",
		Short: "Audit a chart repository",
		Long: `Check that every entry of an index downloads and matches its digest and
metadata, and find duplicates and entries that Helm would drop. Where files can
be listed, which a URL does not allow, also find archives that the index lacks.

With no repository named, audit each destination in ` + config.Path + `,
and check that each version has the same content at all of them.`,
		Example: "  chartwright verify https://acme.github.io/helm-charts\n  chartwright verify --repo git@github.com:acme/helm-charts.git --repair",
		Args:    cobra.MaximumNArgs(1),
	}
	where.addFlags(cmd)
	cmd.Flags().Var(textFlag{value: &where.pages.URL, kind: "URL"}, "url", "where the directory is served; without it, restored entries get relative URLs")
	cmd.Flags().BoolVar(&repair, "repair", false, "restore lost entries from their archives, and list each version once")
	cmd.Flags().BoolVar(&auditor.IndexOnly, "index-only", false, "check the index, and read no archive")
	cmd.MarkFlagsMutuallyExclusive("repair", "index-only")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		where.local = strings.Join(args, "")
		var site config.WebURL
		if strings.Contains(where.local, "://") {
			if err := site.UnmarshalText([]byte(where.local)); err != nil {
				return usage("%w", err)
			}
			if repair {
				return usage("a URL cannot be written to; repair the directory, or the branch with --repo")
			}
			// The user named this host themselves. Others that its index names stay guarded.
			parsed, _ := url.Parse(string(site))
			where.allow = append(where.allow, parsed.Hostname())
		}
		builder, err := where.builder()
		if err == nil {
			err = where.check(cmd)
		}
		if err != nil {
			return err
		}
		auditor.HTTP, auditor.Progress = builder.HTTP, c.progress("archives")
		if site != "" {
			report, err := auditor.URL(ctx, string(site))
			if err != nil {
				return err
			}
			return c.reportAudits([]audited{{string(site), report}}, nil)
		}
		all := []audited{}
		if !auditor.IndexOnly {
			where.together = func(p *project, places []place) (err error) {
				all, err = c.compareContent(ctx, p, places, all)
				return err
			}
		}
		err = where.each(ctx, c, builder, func(p place) error {
			report, err := audit(ctx, auditor, p)
			if err != nil {
				return err
			}
			all = append(all, audited{p.name, report})
			if repair {
				return report.Repair(ctx, p.Repository)
			}
			return nil
		})
		return c.reportAudits(all, err)
	})
	return cmd
}

// audit also looks among the releases, where a destination keeps its archives there.
func audit(ctx context.Context, auditor verify.Auditor, p place) (*verify.Report, error) {
	if pages, ok := p.target.(*target.Pages); ok && !auditor.IndexOnly {
		store, err := pages.Releases(ctx)
		if err == nil && store != nil && !store.Settings.Mirror {
			var names []string
			if names, err = p.project.chartNames(ctx); err == nil {
				auditor.Elsewhere, err = store.URLs(ctx, names)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return auditor.Repository(ctx, p.Repository)
}

func (c *console) reportAudits(all []audited, failure error) error {
	for _, a := range all {
		if open := a.Open(); open > 0 {
			failure = errors.Join(failure, fmt.Errorf("%s has %s", a.Repository, text.Count(open, "problem", "problems")))
		}
	}
	document := struct {
		Repositories []audited `json:"repositories"`
		Error        string    `json:"error,omitempty"`
	}{Repositories: all}
	if failure != nil {
		document.Error = failure.Error()
	}
	return errors.Join(failure, c.print(document, func(w io.Writer) {
		for _, a := range all {
			for _, p := range a.Problems {
				kind := string(p.Kind)
				if p.Repaired {
					kind = "repaired"
				}
				subject := strings.TrimSpace(p.Chart + " " + p.Version)
				fmt.Fprintf(w, "%-10s  %s\n", kind, strings.TrimPrefix(subject+": "+p.Detail, ": "))
			}
			fmt.Fprintf(w, "%s: %s, %s\n", a.Repository, text.Count(a.Entries, "entry", "entries"), text.Count(a.Open(), "problem", "problems"))
		}
	}))
}

// progress draws a bar on a terminal. In a log, where a line cannot be redrawn, it writes one for each quarter of a long job.
func (c *console) progress(unit string) func(done, total int) {
	file, ok := c.stderr.(*os.File)
	redraw := ok && term.IsTerminal(int(file.Fd()))
	return func(done, total int) {
		const width, long = 30, 20
		filled := done * width / total
		bar := fmt.Sprintf("[%s%s] %d/%d %s", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), done, total, unit)
		switch {
		case redraw && done == total:
			fmt.Fprintf(c.stderr, "\r%s\n", bar)
		case redraw:
			fmt.Fprintf(c.stderr, "\r%s", bar)
		case total >= long && done*4/total > (done-1)*4/total:
			fmt.Fprintln(c.stderr, bar)
		}
	}
}
