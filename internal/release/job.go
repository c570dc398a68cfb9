// Package release is the job: one look at one repository. It needs no server and no database.
package release

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/aside"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/propose"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/credentials"
	"github.com/chartwright/chartwright/internal/world/generate"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/upstream"
)

// Job reads a repository's present state, works out what should be, and does the difference.
type Job struct {
	// Repos opens repositories as the App, or with a token and its identity.
	Repos upstream.Opener
	// Ledger is the database, or a map.
	Ledger    publish.Ledger
	Mirrors   *git.Cache
	Inspector *inspect.Inspector
	Sandbox   render.Sandbox
	// HTTP reaches sites, registries and buckets. A repository chooses the addresses, so it must be guarded.
	HTTP        *http.Client
	Credentials credentials.Set
	Cache       *Cache
	// Asked is what people have asked of this look by pressing a button.
	Asked Requests
	// SkipForks is set where a flaw in the renderer would give away a token that can write.
	SkipForks bool
	// Generator runs the commands that write generated files. If it is nil, none is run.
	Generator *generate.Runner
	// Host is nil unless a server runs the job.
	Host Host
	Log  logrus.FieldLogger
	Now  func() time.Time
}

// Requests are asked of a look in ways that leave no trace on GitHub.
type Requests struct {
	// Retry does what the comment command does for every version that is not served.
	Retry bool
	// Reruns holds the commits whose checks are to be run again.
	Reruns []git.OID
}

// Host is what a server adds to a look.
type Host interface {
	// Watch is told, before they are read, whose events matter to a repository from now on.
	Watch(ctx context.Context, repo config.RepoName, others []config.RepoName) error
	// Unconfigured is told of a repository that has no configuration, and Configured of one that has.
	Unconfigured(ctx context.Context, repo *source.Repository, tip git.OID) error
	Configured(ctx context.Context, repo *github.Repo, open []github.Pull) error
}

type noHost struct{}

func (noHost) Watch(context.Context, config.RepoName, []config.RepoName) error { return nil }
func (noHost) Unconfigured(context.Context, *source.Repository, git.OID) error { return nil }
func (noHost) Configured(context.Context, *github.Repo, []github.Pull) error   { return nil }

// look is one run of a job.
type look struct {
	Job
	projects *upstream.Set
	recent   aside.Recent
	out      result.Result
}

// Run looks at a repository once. A result with Again set calls for the next look at once.
func (j Job) Run(ctx context.Context, name config.RepoName) result.Result {
	l := &look{Job: j}
	if l.Host == nil {
		l.Host = noHost{}
	}
	l.out.Fail(l.run(ctx, name))
	return l.out
}

func (l *look) run(ctx context.Context, name config.RepoName) error {
	hub, err := l.Repos.Open(ctx, name)
	if errors.Is(err, github.ErrNotInstalled) || err == nil && hub.Archived {
		l.Log.WithError(err).Debug("nothing to look at")
		if err == nil {
			l.begin(hub, nil)
		}
		return l.Host.Watch(ctx, name, nil)
	}
	if err != nil {
		return err
	}
	tip, err := hub.BranchTip(hub.Watch(ctx, "tip"), hub.DefaultBranch)
	if tip == "" || err != nil {
		return err
	}
	hub.Rerun(l.Asked.Reruns)
	repo := l.repository(hub)
	repo.Config, err = l.Cache.configAt(ctx, hub, tip)
	switch {
	case fault.IsFixable(err):
		// Nothing is released, but the pull request that fixes the file must still get its check.
		l.out.Fail(err)
		l.out.Invalid, repo.Config = err, &config.File{}
	case err != nil:
		return err
	default:
		if err := l.Host.Watch(ctx, name, repo.Config.Others()); err != nil {
			return err
		}
	}
	l.begin(hub, repo.Config)
	if repo.Config == nil {
		if err = l.Host.Unconfigured(ctx, repo, tip); !fault.IsLasting(err) {
			return err
		}
		l.out.Fail(err)
		return showStatus(ctx, hub, tip, l.out)
	}
	if len(repo.Config.Charts) > 0 {
		l.recent, err = aside.ReadRecent(ctx, hub, l.Now())
		l.out.Fail(err)
	}
	if frozen := shipment.Frozen(repo.Config); !frozen.IsZero() {
		l.out.Holds = append(l.out.Holds, frozen)
	}
	l.out.Fail(l.branches(ctx, repo, tip))
	// The recent pull requests stand for the open ones. Without charts no release waits for them, and every publisher watches this repository already.
	hub.Unwatch(ctx, "pulls")
	if err := showStatus(ctx, hub, tip, l.out); err != nil {
		return err
	}
	return hub.FinishReruns(ctx)
}

func (l *look) repository(hub *github.Repo) *source.Repository {
	l.projects = &upstream.Set{App: l.Repos, Home: hub}
	return &source.Repository{GitHub: hub, Home: hub.Name, Branch: hub.DefaultBranch, Log: l.Log, Now: l.Now, Cache: l.Cache.charts}
}

// begin notes that the configuration was read, so that charts on no branch of it are gone. file may be nil.
func (l *look) begin(hub *github.Repo, file *config.File) {
	l.out.Repository, l.out.Web, l.out.Branches = hub.Identity(), hub.URL, map[string]bool{}
	if file != nil {
		for _, branch := range append(file.Branches(), "") {
			l.out.Branches[string(branch)] = false
		}
	}
}

// branches takes the default branch, and then each maintenance branch.
func (l *look) branches(ctx context.Context, repo *source.Repository, tip git.OID) (err error) {
	if repo.Git, err = l.Mirrors.Open(ctx, source.MirrorKey(repo.GitHub), repo.GitHub.Remote()); err != nil {
		return err
	}
	defer repo.Git.Close()
	tips, err := otherTips(ctx, repo, tip)
	if err != nil {
		return err
	}
	repo.Tips = tips
	if err := repo.FindLines(ctx, tip, tips); err != nil {
		return err
	}
	l.begin(repo.GitHub, repo.Config)
	if err := l.branch(ctx, repo, tip, &l.out); err != nil {
		return err
	}
	for _, branch := range repo.Config.Branches() {
		if repo.Config.IsDormant(branch, l.Now()) && !l.recent.Targets(string(branch)) {
			continue
		}
		var line result.Result
		if tip := tips[string(branch)]; tip == "" || string(branch) == repo.Branch {
			line.Fail(fault.Fixable("%s names it under lines, but it is missing or is the default branch; create it, or remove the line", config.Path))
		} else {
			line.Fail(l.branch(ctx, repo.OnLine(branch), tip, &line))
		}
		for i, err := range line.Errors {
			line.Errors[i] = fmt.Errorf("branch %s: %w", branch, err)
		}
		l.out.Add(line)
	}
	return nil
}

// otherTips reads every branch in one request, if more than the default one matters.
func otherTips(ctx context.Context, repo *source.Repository, tip git.OID) (map[string]git.OID, error) {
	publishesHere := slices.ContainsFunc(repo.Config.Publish, func(d config.Destination) bool { return d.Pages != nil && d.Pages.Repo.Is(repo.Home) })
	if !publishesHere && len(repo.Config.Branches()) == 0 && !repo.Config.HasPatterns() {
		return nil, nil
	}
	tips, err := repo.GitHub.Branches(repo.GitHub.Watch(ctx, "branches"))
	if tips[repo.Branch] == tip {
		repo.GitHub.Unwatch(ctx, "tip")
	}
	return tips, err
}

// Destinations returns a release branch's destinations, as a look would reach them.
func (j Job) Destinations(repo *source.Repository) publish.Destinations {
	return publish.NewDestinations(publish.Deps{
		Repos: j.Repos, Mirrors: j.Mirrors, Sandbox: j.Sandbox, HTTP: j.HTTP, Credentials: j.Credentials, Cache: j.Cache.sites,
	}, repo)
}

// load reads a release branch, and adds what is wrong with its charts to out.
func (l *look) load(ctx context.Context, repo *source.Repository, tip git.OID, out *result.Result) (publish.Destinations, error) {
	destinations := l.Destinations(repo)
	repo.Addresses = destinations.Addresses
	if !repo.Past {
		repo.Destinations = destinations
	}
	err := repo.Load(ctx, tip)
	out.Add(result.Result{Errors: repo.Problems})
	return destinations, err
}

func (l *look) proposer(repo *source.Repository, people *discuss.People) *propose.Proposer {
	return &propose.Proposer{
		Repo: repo, People: people, Projects: l.projects, Inspector: l.Inspector, Generator: l.Generator,
		Registries: &planner.Registries{HTTP: l.HTTP, Credentials: l.Credentials},
	}
}

// branch takes one release branch through the steps of a look, and adds what each returns to out.
func (l *look) branch(ctx context.Context, repo *source.Repository, tip git.OID, out *result.Result) error {
	destinations, err := l.load(ctx, repo, tip, out)
	if err != nil {
		return err
	}
	valid, people := l.out.Invalid == nil, &discuss.People{GitHub: repo.GitHub, Config: repo.Config}
	checks := &check.Pulls{
		Checker: check.Checker{
			Base: repo, Inspector: l.Inspector, RequireBump: repo.Config.RequireBump, PublishedAt: destinations.PublishedAt,
			Background: func(c *source.Chart) planner.Upstreams { return planner.OnGitHub{Projects: l.projects, Chart: c} },
		},
		People: people, Cache: l.Cache.Checks, Invalid: !valid, SkipForks: l.SkipForks,
	}
	proposer := l.proposer(repo, people)
	if valid {
		publisher := &publish.Publisher{Repo: repo, Destinations: destinations, Ledger: l.Ledger, Inspector: l.Inspector, People: people, Projects: l.projects}
		publisher.Retry = l.Asked.Retry || len(l.Asked.Reruns) > 0
		out.Add(publisher.Run(ctx))
		answerer := &aside.Answerer{Repo: repo, People: people, Destinations: destinations, Cache: l.Cache.asides}
		wanted, answered := answerer.Run(ctx, l.recent)
		proposer.Wanted = wanted
		out.Add(answered)
	}
	open, err := repo.GitHub.OpenPulls(ctx)
	if err != nil {
		return err
	}
	if valid {
		proposer.Destinations, proposer.Check = destinations, checks.Proposal
		out.Add(proposer.Run(ctx, open))
		l.out.Branches[string(repo.Line())] = repo.Complete
	}
	out.Add(checks.Run(ctx, open))
	if repo.Main != nil {
		return nil
	}
	return l.Host.Configured(ctx, repo.GitHub, open)
}
