// Package propose keeps one release pull request open for each chart that needs one. It reads
// the facts that package proposal asks for, and carries out the actions that it returns.
package propose

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/release/closed"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/generate"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/upstream"
)

// Destinations says beforehand whether a chart's destinations will take a version.
type Destinations interface {
	Preview(ctx context.Context, v destination.Version) ([]notes.Destination, error)
}

// Proposer does the proposing for one look at one release branch.
type Proposer struct {
	Repo         *source.Repository
	Projects     *upstream.Set
	Inspector    *inspect.Inspector
	Registries   *planner.Registries
	Generator    *generate.Runner
	People       *discuss.People
	Destinations Destinations
	// Wanted holds, by chart, when someone lately asked for its changes to be released without the app.
	Wanted map[string]time.Time
	// Check brings the App's own check on a proposal up to date.
	Check func(context.Context, github.Pull) error

	branches proposal.Branches
	plans    *planner.Set
	// open holds this branch's open proposals by their numbers, and places where each chart's are.
	open   map[int]*openProposal
	places map[string]proposal.Place
	// closed holds the closed proposals of each branch that was asked about.
	closed map[string][]github.Pull
	past   *closed.Reader
	out    result.Result
}

// Run brings every proposal up to date. A chart's failure is recorded, and does not hold up the others.
func (p *Proposer) Run(ctx context.Context, pulls []github.Pull) result.Result {
	byBranch := p.begin(pulls)
	turns, kept := map[string]*turn{}, map[int]bool{}
	for _, group := range p.groups(ctx, byBranch) {
		t := &turn{Proposer: p, state: p.newState(group)}
		if pull, isOpen := byBranch[group.Branch]; isOpen {
			t.pull, t.state.Pull, kept[pull.Number] = p.open[pull.Number], &pull, true
		}
		t.finish(ctx, t.run(ctx))
		for _, name := range group.Charts {
			turns[name] = t
		}
	}
	for _, pull := range pulls {
		if p.open[pull.Number] != nil && !kept[pull.Number] {
			p.out.Fail(p.retire(ctx, pull, turns))
		}
	}
	for _, c := range p.Repo.Charts {
		if c.Broken == nil {
			p.out.Fail(p.tellNews(ctx, c, p.plans.Chart(c).Plan.Selection.News()))
		}
	}
	return p.end(turns)
}

// Forecast plans the charts as Run would if no proposal were open, and writes nothing.
func (p *Proposer) Forecast(ctx context.Context) result.Result {
	turns := map[string]*turn{}
	for _, group := range p.groups(ctx, p.begin(nil)) {
		t := &turn{Proposer: p, state: p.newState(group)}
		t.finish(ctx, t.settle(ctx))
		for _, name := range group.Charts {
			turns[name] = t
		}
	}
	return p.end(turns)
}

// begin returns the branch's open proposals by their branches. Of two on one branch, the first in the list stays.
func (p *Proposer) begin(pulls []github.Pull) map[string]github.Pull {
	p.branches = proposal.NewBranches(p.Repo.Config, p.Repo.Line())
	p.plans = &planner.Set{Repo: p.Repo, Inspector: p.Inspector, Registries: p.Registries, Generator: p.Generator}
	p.open, p.closed = map[int]*openProposal{}, map[string][]github.Pull{}
	p.past = closed.NewReader(p.Repo, p.People)
	byBranch := map[string]github.Pull{}
	for _, pull := range slices.Backward(pulls) {
		if p.branches.Owns(pull) {
			byBranch[pull.HeadRef], p.open[pull.Number] = pull, &openProposal{Pull: pull}
		}
	}
	return byBranch
}

func (p *Proposer) newState(group proposal.Group) proposal.State {
	return proposal.State{Group: group, Config: p.Repo.Config, Now: p.Repo.Now(), SharedIdentity: p.Repo.GitHub.Bot.Shared}
}

func (p *Proposer) end(turns map[string]*turn) result.Result {
	for _, c := range p.Repo.Charts {
		chart := result.Chart{Key: progress.Key{Branch: string(p.Repo.Line()), Name: c.Name}, Broken: c.Broken}
		for _, change := range c.History.Versions {
			chart.Versions = append(chart.Versions, change.Version)
		}
		if c.Broken == nil {
			chart.Plan, chart.Err = p.plans.Chart(c).Plan, p.plans.Chart(c).Err
		}
		if t := turns[c.Name]; t != nil {
			chart.Err = cmp.Or(chart.Err, t.err)
		}
		for _, skip := range chart.Plan.Selection.Skipped() {
			p.Repo.Log.WithField("chart", c.Name).WithField("tag", skip.Tag).Debug("release not followed: ", skip.Reason)
		}
		p.out.Charts = append(p.out.Charts, chart)
	}
	return p.out
}

// groups drafts every chart's release, and puts those that need one into proposals.
func (p *Proposer) groups(ctx context.Context, open map[string]github.Pull) []proposal.Group {
	charts := slices.DeleteFunc(slices.Clone(p.Repo.Charts), func(c *source.Chart) bool { return c.Broken != nil })
	var moving []proposal.Member
	p.places = proposal.Places(p.branches, p.Repo.Members(), open)
	for _, c := range charts {
		planned, group := p.draft(ctx, c)
		if planned.Moves() || planned.Err != nil || group != "" && !missingImage(planned).IsZero() {
			member := proposal.Member{Name: c.Name, Group: group}
			for _, other := range planned.After {
				member.After = append(member.After, other.Name())
			}
			moving = append(moving, member)
		}
	}
	return proposal.Groups(p.branches, moving)
}

func missingImage(c *planner.Chart) hold.Hold {
	return hold.Find(c.Plan.Selection.Holds, hold.ImageMissing)
}

// draft drafts a chart's release, and returns the group that it joins.
func (p *Proposer) draft(ctx context.Context, c *source.Chart) (planned *planner.Chart, group config.Word) {
	planned = p.plans.Chart(c)
	planned.Upstreams = planner.OnGitHub{Projects: p.Projects, Chart: c, Registries: p.Registries}
	planned.Declined = func(ctx context.Context) (plan.Declined, error) { return p.declined(ctx, c) }
	planned.Wanted = p.wanted(c)
	if pull := p.places[c.Name].Open; pull != nil {
		planned.AppsFirst = func(ctx context.Context) ([]bump.Version, error) {
			err := p.readWork(ctx, p.open[pull.Number])
			return p.open[pull.Number].discussion.AppsFirst(), err
		}
	}
	planned.Apart = func(ctx context.Context, dependency string) (bool, error) {
		own, theirs := p.places[c.Name].Open, p.places[dependency].Open
		if own != nil && theirs != nil && own.Number == theirs.Number {
			return false, nil
		}
		return p.staysOutOf(ctx, c, p.branches.Chart(dependency))
	}
	var apart bool
	if c.Group != "" {
		apart, planned.Err = p.staysOutOf(ctx, c, p.branches.Group(c.Group))
	}
	if planned.Err == nil {
		p.plans.Draft(ctx, planned)
	}
	if apart {
		return planned, ""
	}
	return planned, c.Group
}

// wanted returns when someone asked for a chart's release since its last version, as a recent comment or its open proposal tells.
func (p *Proposer) wanted(c *source.Chart) time.Time {
	at := p.Wanted[c.Name]
	if pull := p.places[c.Name].Open; pull != nil {
		at = cmp.Or(p.branches.Entry(*pull, c.Name).Wanted, at)
	}
	if !at.After(c.History.Last().Time) {
		return time.Time{}
	}
	return at
}

// staysOutOf reports whether a chart keeps the proposal that it is in, rather than move to
// another branch: that would lose what people have committed, chosen or objected to there.
func (p *Proposer) staysOutOf(ctx context.Context, c *source.Chart, branch string) (bool, error) {
	pull := p.places[c.Name].Open
	if pull == nil || pull.HeadRef == branch {
		return false, nil
	}
	open := p.open[pull.Number]
	if err := p.readWork(ctx, open); err != nil {
		return false, err
	}
	blocked := len(p.Repo.Config.Approval.Blocking(open.Labels)) > 0
	return open.discussion.HasApprover() || blocked || open.Draft || len(open.labels) > 0 || !open.ownWork, nil
}

// retire closes a proposal that no chart needs, unless it may be that of a chart which cannot be read.
func (p *Proposer) retire(ctx context.Context, pull github.Pull, turns map[string]*turn) error {
	why, understood := notes.Withdrawn, p.Repo.Complete
	for name, place := range p.places {
		if place.Open == nil || place.Open.Number != pull.Number {
			continue
		}
		understood = true
		if successor := turns[name]; successor != nil {
			if successor.state.Pull == nil {
				return nil // it stays until its successor is open
			}
			why = notes.Superseded(successor.state.Pull.Number)
		}
	}
	if !understood {
		return nil
	}
	// The list may lag behind a merge.
	now, err := p.Repo.GitHub.Pull(ctx, pull.Number)
	if err != nil || !now.Open {
		return err
	}
	action := proposal.Withdraw(why, now)
	if err := p.close(ctx, now, action); err != nil {
		return err
	}
	p.out.Proposals = append(p.out.Proposals, result.Proposal{Line: string(p.Repo.Line()), Pull: &now, Actions: []proposal.Action{action}})
	return nil
}

func (p *Proposer) close(ctx context.Context, pull github.Pull, action proposal.Close) error {
	if p.Repo.GitHub.IsRehearsal() {
		return nil
	}
	p.Repo.Log.WithField("pull", pull.Number).Info("closing a proposal that has nothing left to release")
	return p.Repo.GitHub.ClosePull(ctx, pull.Number, action.Body)
}
