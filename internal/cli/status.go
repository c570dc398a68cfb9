package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/destination/target"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/upstream"
)

// chartStatus is where one chart stands. What is unknown is empty.
type chartStatus struct {
	Chart   string `json:"chart"`
	Dir     string `json:"dir"`
	Version string `json:"version"`
	// Published is the highest version at any destination.
	Published  string   `json:"published"`
	AppVersion string   `json:"appVersion"`
	NewestApp  string   `json:"newestApp"`
	Pending    []string `json:"pending"`
}

// statusRun is one `status`.
type statusRun struct {
	packer
	hub     hub
	line    config.Branch
	offline bool

	repo      *source.Repository
	upstreams *upstream.Set
	failures  []error
}

func (c *console) statusCommand() *cobra.Command {
	var r statusRun
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each chart's versions, and what is pending",
		Long: `Show each configured chart as the clone's last commit has it: its version, the
highest one that is published, its app's version, the app's newest release, and
what is pending. It changes nothing. GITHUB_TOKEN is needed for private apps.`,
		Args: cobra.NoArgs,
		RunE: c.action(func(ctx context.Context, _ []string) error {
			charts, err := r.run(ctx)
			if err != nil {
				return err
			}
			return errors.Join(append(r.failures, c.print(struct {
				Charts []*chartStatus `json:"charts"`
			}{charts}, func(w io.Writer) { printStatus(w, charts) }))...)
		}),
	}
	r.addFlags(cmd)
	r.hub.addFlags(cmd)
	cmd.Flags().BoolVar(&r.offline, "offline", false, "ask neither GitHub nor the destinations")
	cmd.Flags().Var(textFlag{value: &r.line, kind: "BRANCH"}, "line", "the maintenance branch that is checked out")
	return cmd
}

func (r *statusRun) run(ctx context.Context) ([]*chartStatus, error) {
	builder, err := r.builder()
	if err != nil {
		return nil, err
	}
	p, err := openProject(".")
	if err != nil {
		return nil, err
	}
	defer p.Close()
	clone, err := git.OpenCheckout(ctx, p.Root)
	if err != nil {
		return nil, err
	}
	defer clone.Close()
	head := clone.Resolve(ctx, "HEAD")
	if head == "" {
		return nil, errors.New("the clone has no commit yet; commit the charts")
	}
	if r.repo, err = p.release(ctx, clone, head, r.line); err != nil {
		return nil, err
	}
	r.failures = r.repo.Outcome.Errors
	means := p.means(ctx, &r.hub, builder)
	r.upstreams = &upstream.Set{As: r.hub.read}
	charts := []*chartStatus{}
	for _, c := range r.repo.Charts {
		status := &chartStatus{Chart: c.Name, Dir: c.Dir, Pending: []string{}}
		if charts = append(charts, status); c.Broken == nil && clone.IsCut(ctx, c.Settings[0].Commit) {
			status.pend("the clone is too shallow to show changes")
		}
		if err := r.survey(ctx, c, status); err != nil {
			status.pend("cannot be told")
			r.failures = append(r.failures, fmt.Errorf("%s: %w", c.Dir, err))
		}
	}
	for i := 0; i < len(p.config.Publish) && !r.offline; i++ {
		if err := notePublished(ctx, p.config.Publish[i], means, charts); err != nil {
			r.failures = append(r.failures, fmt.Errorf("read %s: %w", p.config.Publish[i], err))
		}
	}
	return charts, nil
}

func (s *chartStatus) pend(format string, args ...any) {
	s.Pending = append(s.Pending, fmt.Sprintf(format, args...))
}

func (r *statusRun) survey(ctx context.Context, c *source.Chart, status *chartStatus) error {
	if c.Broken != nil {
		return c.Broken
	}
	status.Version = c.Settings[0].Version.String()
	home := repoOf(r.hub.origin)
	p, err := c.Survey(ctx, home, r)
	if p == nil {
		return err
	}
	status.AppVersion = p.AppVersion.From
	if err != nil {
		return err
	}
	for _, feed := range p.Feeds() {
		target, moves := feed.Target()
		if feed.IsApp {
			status.NewestApp = cmp.Or(target.Tag, feed.CurrentTag)
		}
		if moves {
			status.pend("%s released %s", feed.Repo, target.Tag)
		}
		if !feed.Ripens.IsZero() {
			status.pend("a release of %s is under the minimum age", feed.Repo)
		}
	}
	for _, edge := range c.Follows() {
		if dependency, moved, err := c.Overtaken(ctx, edge); err != nil {
			return err
		} else if moved {
			status.pend("its dependency %s is at %s", edge.Name, dependency.To)
		}
	}
	changes, err := c.OwnChanges(ctx)
	switch {
	case len(changes) > 0 && c.WaitsForApp(home) && !p.App.Moves():
		status.pend("unreleased commits: %d, waiting for the app", len(changes))
	case len(changes) > 0:
		status.pend("unreleased commits: %d", len(changes))
	}
	return cmp.Or(err, r.repo.Graph.Circle(c.Name))
}

// Releases implements plan.Releaser.
func (r *statusRun) Releases(ctx context.Context, of plan.Feed) ([]bump.Release, error) {
	if r.offline {
		return nil, nil
	}
	return r.upstreams.Releases(ctx, of)
}

func notePublished(ctx context.Context, d config.Destination, means target.Means, charts []*chartStatus) error {
	charts = slices.DeleteFunc(slices.Clone(charts), func(s *chartStatus) bool { return s.Version == "" })
	t, err := target.Open(ctx, d, means)
	if err != nil || len(charts) == 0 {
		return err
	}
	names := make([]string, len(charts))
	for i, status := range charts {
		names[i] = status.Chart
	}
	published, err := t.Versions(ctx, names)
	if err != nil {
		return err
	}
	for _, status := range charts {
		if !slices.Contains(published[status.Chart], status.Version) {
			status.pend("%s is not at %s", status.Version, d)
		}
		status.Published = bump.HighestOf(append(published[status.Chart], status.Published)).String()
	}
	return nil
}

func printStatus(w io.Writer, charts []*chartStatus) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHART\tVERSION\tPUBLISHED\tAPP\tNEWEST APP\tPENDING")
	for _, s := range charts {
		cells := []string{cmp.Or(s.Chart, s.Dir), s.Version, s.Published, s.AppVersion, s.NewestApp, strings.Join(s.Pending, "; ")}
		for i, cell := range cells {
			cells[i] = cmp.Or(notes.Line(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}
