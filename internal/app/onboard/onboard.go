// Package onboard offers a configuration, once, to a repository that has charts and none.
package onboard

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/app/migrate"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hindsight"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/replay"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/upstream"
)

// Branch holds the offer. A pull request of the App's from it, open or closed, means that the offer was made.
const Branch = "chartwright-onboarding"

const title = "Release Helm charts with Chartwright"

// Host makes the offers. It is safe for concurrent use.
type Host struct {
	app       *github.App
	mirrors   *git.Cache
	inspector *inspect.Inspector
	// passed holds, by repository, the commit that had no chart, or "" if the offer was made.
	passed *lru.Cache[int64, git.OID]
}

// New returns a Host.
func New(app *github.App, mirrors *git.Cache, inspector *inspect.Inspector) *Host {
	passed, _ := lru.New[int64, git.OID](16384)
	return &Host{app, mirrors, inspector, passed}
}

// Offer opens the pull request, unless the repository is a fork, has no chart at tip, or had one before.
// It fails for a configuration under a wrong name.
func (h *Host) Offer(ctx context.Context, repo *source.Repository, tip git.OID) error {
	if at, known := h.passed.Get(repo.GitHub.ID); repo.GitHub.Fork || known && (at == "" || at == tip) {
		return nil
	}
	files, all, err := repo.GitHub.Files(ctx, tip)
	if misnamed := config.Misnamed(files); misnamed != nil {
		return misnamed
	}
	offered := false
	if err == nil && (!all || slices.ContainsFunc(files, func(name string) bool { return path.Base(name) == "Chart.yaml" })) {
		offered, err = h.offer(ctx, repo, tip)
	}
	if fault.IsLasting(err) {
		// Nobody here has asked for anything, so nobody is given a failed check.
		repo.Log.WithError(err).Info("offered no configuration")
		err = nil
	}
	if err == nil && offered {
		h.passed.Add(repo.GitHub.ID, "")
	} else if err == nil {
		h.passed.Add(repo.GitHub.ID, tip)
	}
	return err
}

func (h *Host) offer(ctx context.Context, repo *source.Repository, tip git.OID) (offered bool, err error) {
	hub := repo.GitHub
	pulls, err := hub.PullsFrom(ctx, Branch)
	if err != nil || slices.ContainsFunc(pulls, func(pull github.Pull) bool { return pull.Ours }) {
		return true, err
	}
	if repo.Git, err = h.mirrors.Open(ctx, source.MirrorKey(hub), hub.Remote()); err != nil {
		return false, err
	}
	defer repo.Git.Close()
	draft, err := draftAt(ctx, repo, tip)
	if err != nil {
		return false, err
	}
	forecast, err := h.forecast(ctx, repo, tip, draft)
	if err == nil {
		err = commit(ctx, repo, tip, draft.Text)
	}
	if err != nil {
		return false, err
	}
	pull, err := hub.CreatePull(ctx, Branch, repo.Branch, title, forecast.Body())
	if err == nil {
		repo.Log.WithField("pull", pull.Number).Info("offered a configuration")
	}
	return true, err
}

func draftAt(ctx context.Context, repo *source.Repository, tip git.OID) (migrate.Draft, error) {
	if err := repo.Git.FetchCommit(ctx, tip); err != nil {
		return migrate.Draft{}, err
	}
	files, err := repo.Git.Snapshot(ctx, tip)
	if err != nil {
		return migrate.Draft{}, err
	}
	// What the draft reads comes in one request.
	var blobs []git.OID
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if base := path.Base(name); err != nil || !entry.Type().IsRegular() || base != "Chart.yaml" && base != "values.yaml" && !strings.HasPrefix(name, ".github/workflows/") {
			return err
		}
		object, err := files.Object(name)
		blobs = append(blobs, object.ID)
		return err
	})
	if err == nil {
		err = repo.Git.FetchBlobs(ctx, blobs)
	}
	if err != nil {
		return migrate.Draft{}, err
	}
	return migrate.Run(files, migrate.Options{Origin: repo.GitHub.Name, DefaultBranch: repo.Branch})
}

// forecast says what the drafted configuration would do.
func (h *Host) forecast(ctx context.Context, repo *source.Repository, tip git.OID, draft migrate.Draft) (offer notes.Offer, err error) {
	trial := &source.Repository{GitHub: repo.GitHub, Git: repo.Git, Home: repo.Home, Branch: repo.Branch, Log: repo.Log, Now: repo.Now}
	if trial.Config, err = config.Parse(config.Path, draft.Text); err != nil {
		return offer, err
	}
	if err := trial.Load(ctx, tip); err != nil {
		return offer, err
	}
	offer = notes.Offer{Notes: draft.Notes, Private: repo.GitHub.Private}
	upstreams := &upstream.Set{App: h.app, Home: repo.GitHub}
	var names []string
	for _, c := range trial.Charts {
		if c.Broken != nil {
			continue // the draft's notes name it
		}
		chart := notes.OfferedChart{Name: c.Name, Version: c.Version.String()}
		if c.Version.IsPlaceholder() {
			offer.Notes = append(offer.Notes, fmt.Sprintf("%s: version %s looks like a placeholder, so it is not published. Set a real one, or the first proposal counts on from the highest that is published.", c.Dir, c.Version))
		}
		selection, err := planner.Follow(ctx, c, upstreams)
		switch {
		case fault.IsFixable(err):
			offer.Notes = append(offer.Notes, fmt.Sprintf("%s: %v", c.Dir, err))
		case err != nil:
			return offer, err
		case c.App != nil:
			target, _ := selection.App.Target()
			chart.App, chart.Newer = string(c.App.Repo), target.Tag
		}
		offer.Charts, names = append(offer.Charts, chart), append(names, c.Name)
	}
	if offer.Past, offer.Hidden, err = h.replay(ctx, trial, upstreams); err != nil {
		return offer, err
	}
	for _, d := range trial.Config.Publish {
		offer.Destinations = append(offer.Destinations, describe(d))
		for _, other := range slices.DeleteFunc(d.Repositories(), repo.GitHub.Name.Is) {
			offer.Consents = append(offer.Consents, notes.Consent{Repository: string(other), Entry: d.Asks(other).Entry(repo.GitHub.Identity(), names)})
		}
	}
	return offer, nil
}

// An offer weighs this many of the latest releases, or as many as it can in this time.
const (
	recentReleases = 10
	replayTime     = 2 * time.Minute
)

// replay sums up the recent releases, and names each that hid a break.
func (h *Host) replay(ctx context.Context, trial *source.Repository, upstreams *upstream.Set) (summary string, hidden []string, err error) {
	r := replay.Replay{Repo: trial, Inspector: h.inspector, Background: func(c *source.Chart) planner.Upstreams { return planner.OnGitHub{Projects: upstreams, Chart: c} }}
	var releases []hindsight.Release
	began := time.Now()
	for _, past := range r.All() {
		if len(releases) == recentReleases || time.Since(began) > replayTime {
			break
		}
		release, err := r.Weigh(ctx, past)
		if err != nil {
			return "", nil, err
		}
		releases = append(releases, release)
	}
	if len(releases) == 0 {
		return "", nil, nil
	}
	for _, release := range slices.Concat(hindsight.Of(releases, hindsight.BreakAsPatch), hindsight.Of(releases, hindsight.BreakAsMinor)) {
		hidden = append(hidden, strings.Join(append([]string{release.String()}, release.Reasons[:min(len(release.Reasons), 1)]...), ": "))
	}
	return hindsight.Summary(releases), hidden, nil
}

func describe(d config.Destination) string {
	if d.Pages != nil {
		return fmt.Sprintf("branch %s of %s", d.Pages.Branch, d.Pages.Repo)
	}
	return d.String()
}

// commit puts the file on the branch. One that is there already is replaced only if an earlier try left it.
func commit(ctx context.Context, repo *source.Repository, tip git.OID, text []byte) error {
	hub := repo.GitHub
	old, err := hub.BranchTip(ctx, Branch)
	if err != nil {
		return err
	}
	move := hub.CreateBranch
	if old != "" {
		if _, own, err := source.OwnWork(ctx, hub, repo.Git, tip, old, ""); err != nil {
			return err
		} else if !own {
			return fault.Fixable("branch %s holds someone's commits", Branch)
		}
		move = hub.ResetBranch
	}
	base, err := repo.Git.ReadCommit(ctx, tip)
	if err != nil {
		return err
	}
	head, err := hub.CreateCommit(ctx, title+"\n\n"+hub.Bot.SignOff(), []git.OID{tip}, base.Tree, []github.FileEdit{{Path: config.Path, Data: text}})
	if err != nil {
		return err
	}
	return move(ctx, Branch, head)
}

// Retire closes the offer, among the open pull requests of a repository that has since been configured in another way.
func Retire(ctx context.Context, hub *github.Repo, open []github.Pull) error {
	i := slices.IndexFunc(open, func(pull github.Pull) bool { return pull.Ours && pull.HeadRef == Branch })
	if i < 0 {
		return nil
	}
	// The list may lag behind its merge.
	pull, err := hub.Pull(ctx, open[i].Number)
	if err != nil || !pull.Open {
		return err
	}
	return hub.ClosePull(ctx, pull.Number, "Closed, because this repository has a configuration now.")
}
