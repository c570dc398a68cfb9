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

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/upstream"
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

	projects *upstream.Set
	failures []error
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
			charts, err := r.run(ctx, c)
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
	cmd.Flags().Var(textFlag{value: &r.line, kind: "BRANCH"}, "line", lineHelp)
	return cmd
}

func (r *statusRun) run(ctx context.Context, c *console) ([]*chartStatus, error) {
	builder, err := r.builder()
	if err != nil {
		return nil, err
	}
	p, err := c.openProject(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer p.Close()
	repo, err := r.load(ctx, p)
	if err != nil {
		return nil, err
	}
	deps, set := p.deps(&r.hub, builder), &planner.Set{Repo: repo}
	r.failures, r.projects = repo.Problems, &upstream.Set{As: r.hub.read}
	charts := []*chartStatus{}
	for _, c := range repo.Charts {
		status := &chartStatus{Chart: c.Name, Dir: c.Dir, Pending: []string{}}
		charts = append(charts, status)
		if c.Broken == nil && p.clone.IsCut(ctx, c.History.Last().Commit) {
			status.pend("the clone is too shallow to show changes")
		}
		if err := r.survey(ctx, set, c, status); err != nil {
			status.pend("cannot be told")
			r.failures = append(r.failures, fmt.Errorf("%s: %w", c.Dir, err))
		}
	}
	for i := 0; i < len(p.config.Publish) && !r.offline; i++ {
		if err := notePublished(ctx, p.config.Publish[i], deps, charts); err != nil {
			r.failures = append(r.failures, fmt.Errorf("read %s: %w", p.config.Publish[i], err))
		}
	}
	return charts, nil
}

func (s *chartStatus) pend(format string, args ...any) {
	s.Pending = append(s.Pending, fmt.Sprintf(format, args...))
}

func (r *statusRun) load(ctx context.Context, p *project) (*source.Repository, error) {
	if p.clone == nil {
		return nil, p.noClone
	}
	head := p.clone.Resolve(ctx, "HEAD")
	if head == "" {
		return nil, errors.New("the clone has no commit yet; commit the charts")
	}
	line, err := p.line(ctx, r.line)
	if err != nil {
		return nil, err
	}
	repo, err := p.branch(ctx, line)
	if err != nil {
		return nil, err
	}
	return repo, repo.Load(ctx, head)
}

// survey words what a look would select for the chart.
func (r *statusRun) survey(ctx context.Context, set *planner.Set, c *source.Chart, status *chartStatus) error {
	if c.Broken != nil {
		return c.Broken
	}
	status.Version = c.Version.String()
	planned := set.Chart(c)
	if !r.offline {
		planned.Upstreams = planner.OnGitHub{Projects: r.projects, Chart: c}
	}
	dependencies, err := set.Dependencies(ctx, planned)
	if err != nil {
		return err
	}
	s, err := planned.Survey(ctx, dependencies)
	status.AppVersion = cmp.Or(s.Chart.AppVersion, s.App.Current.String())
	if err != nil {
		return err
	}
	status.NewestApp = s.App.Newest()
	var waits string
	if s.WaitsForApp() {
		waits = ", waiting for the app"
	}
	for _, feed := range s.Feeds() {
		if target, moves := feed.Target(); moves {
			status.pend("%s released %s%s", feed.Repo, target.Tag, waits)
		}
	}
	for _, h := range s.Holds {
		if h.Reason == hold.MinimumAge {
			status.pend("a release of %s is under the minimum age", h.Detail)
		}
	}
	for _, dependency := range s.Dependencies {
		status.pend("its dependency %s is at %s", dependency.Name, dependency.To)
	}
	if len(s.Changes) > 0 {
		status.pend("unreleased commits: %d%s", len(s.Changes), waits)
	}
	return c.Repo.Graph.Circle(c.Name)
}

func notePublished(ctx context.Context, d config.Destination, deps target.Deps, charts []*chartStatus) error {
	charts = slices.DeleteFunc(slices.Clone(charts), func(s *chartStatus) bool { return s.Version == "" })
	t, err := target.Open(ctx, d, deps)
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
		if !slices.Contains(published[status.Chart].Versions, status.Version) {
			status.pend("%s is not at %s", status.Version, d)
		}
		status.Published = bump.HighestOf(append(published[status.Chart].Versions, status.Published)).String()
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
