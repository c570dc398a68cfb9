// Package aside answers the commands on pull requests that are no open proposal, such as /release and /yank.
package aside

import (
	"context"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Recent is what has happened lately on a repository's pull requests.
type Recent struct {
	pulls []github.Pull
	// comments holds each one's, newest first, as far back as oldest.
	comments map[int][]approval.Comment
	oldest   time.Time
}

// ReadRecent takes one request, and one more if anything has happened.
func ReadRecent(ctx context.Context, hub *github.Repo, now time.Time) (r Recent, err error) {
	since := now.Add(-proposal.CommandAge)
	if r.pulls, err = hub.RecentPulls(ctx, since); len(r.pulls) == 0 || err != nil {
		return r, err
	}
	if r.comments, r.oldest, err = hub.RecentComments(ctx, since); err != nil {
		return Recent{}, err
	}
	return r, nil
}

// Targets reports whether one of the pull requests is for a branch.
func (r Recent) Targets(branch string) bool {
	return slices.ContainsFunc(r.pulls, func(pull github.Pull) bool { return pull.BaseRef == branch })
}

// Wanted holds, by chart, when someone asked for its changes to be released without the app.
type Wanted map[string]time.Time

// Cache remembers the states of pull requests that need no answer, with what they want. It is safe for concurrent use.
type Cache struct{ states *lru.Cache[state, Wanted] }

type state struct {
	repository, comment, updated int64
	pull                         int
}

// NewCache returns an empty one.
func NewCache() *Cache {
	states, _ := lru.New[state, Wanted](8192)
	return &Cache{states}
}

// Destinations takes a version out of each.
type Destinations interface {
	Yank(ctx context.Context, v destination.Version, reason string) ([]notes.Yank, error)
}

// Answerer does that for one look at one release branch. It comes after publishing, which answers what a held version waits for.
type Answerer struct {
	Repo         *source.Repository
	People       *discuss.People
	Destinations Destinations
	Cache        *Cache

	// waiting holds the commits of the changes that wait for the app. It is nil until it is read.
	waiting map[git.OID]bool
}

// Run answers what is new.
func (a *Answerer) Run(ctx context.Context, recent Recent) (wanted Wanted, out result.Result) {
	wanted = Wanted{}
	unsettled := slices.ContainsFunc(a.Repo.Charts, func(c *source.Chart) bool { return c.Fate(c.Version) == history.Unknown })
	for _, pull := range recent.pulls {
		if pull.BaseRef != a.Repo.Branch || pull.Merged() && unsettled {
			continue
		}
		wants, err := a.visit(ctx, recent, pull)
		if err != nil {
			out.Fail(fmt.Errorf("pull request %d: %w", pull.Number, err))
		}
		for chart, at := range wants {
			if at.After(wanted[chart]) {
				wanted[chart] = at
			}
		}
	}
	return wanted, out
}

func (a *Answerer) visit(ctx context.Context, recent Recent, pull github.Pull) (Wanted, error) {
	key := state{repository: a.Repo.GitHub.ID, pull: pull.Number, updated: pull.Updated.Unix()}
	if comments := recent.comments[pull.Number]; len(comments) > 0 {
		key.comment = comments[0].ID
	}
	if wanted, known := a.Cache.states.Get(key); known {
		return wanted, nil
	}
	if matters, err := a.matters(ctx, recent, pull); !matters || err != nil {
		return nil, err
	}
	wanted, err := a.answer(ctx, pull)
	if err == nil {
		a.Cache.states.Add(key, wanted)
	}
	return wanted, err
}

func (a *Answerer) isClosedProposal(pull github.Pull) bool {
	return !pull.Open && !pull.Merged() && !proposal.ReadMarker(pull.Body).Withdrawn && proposal.NewBranches(a.Repo.Config, a.Repo.Line()).Owns(pull)
}

// matters reports whether a pull request is worth reading. One that was merged since the branch was read is left to the next look.
func (a *Answerer) matters(ctx context.Context, recent Recent, pull github.Pull) (matters bool, err error) {
	commands := proposal.NewDiscussion(recent.comments[pull.Number], nil, nil, a.Repo.Config.Approval).Comments
	matters = a.isClosedProposal(pull) || slices.ContainsFunc(commands, func(c approval.Comment) bool { return proposal.IsFor(pull, c, a.Repo.Now()) })
	if !pull.Merged() {
		return matters, nil
	}
	// A /release takes effect at the merge, and may be older than the comments that were listed.
	if !matters && !pull.Ours && pull.Created.Before(recent.oldest) {
		if matters, err = a.waits(ctx, pull.MergeCommit); err != nil {
			return false, err
		}
	}
	if !matters {
		return false, nil
	}
	return a.Repo.Git.Contains(ctx, a.Repo.Tip.Commit, pull.MergeCommit)
}

// waits reports whether a commit changed a chart that waits for its app.
func (a *Answerer) waits(ctx context.Context, commit git.OID) (bool, error) {
	if a.waiting != nil {
		return a.waiting[commit], nil
	}
	waiting := map[git.OID]bool{}
	for _, c := range a.Repo.Charts {
		if c.Broken != nil || !c.WaitsForApp(a.Repo.Home) {
			continue
		}
		untouched, err := c.Untouched(ctx)
		var log []git.Revision
		if err == nil && !untouched {
			log, err = a.Repo.Git.Log(ctx, c.History.Last().Commit, a.Repo.Tip.Commit, c.Dir)
		}
		if err != nil {
			return false, err
		}
		for _, revision := range log {
			waiting[revision.Commit] = true
		}
	}
	a.waiting = waiting
	return waiting[commit], nil
}

func (a *Answerer) answer(ctx context.Context, pull github.Pull) (Wanted, error) {
	thread, err := a.Repo.GitHub.Thread(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	aside, err := a.read(ctx, pull, thread)
	if err != nil {
		return nil, err
	}
	for _, action := range aside.Next() {
		if yank, isYank := action.(proposal.Yank); isYank {
			if action, err = a.yank(ctx, yank); err != nil {
				return nil, err
			}
		}
		if err := discuss.Write(ctx, thread, action); err != nil {
			return nil, err
		}
	}
	wanted := Wanted{}
	for _, c := range aside.Charts {
		wanted[c.Name] = aside.Wanted(c)
	}
	return wanted, nil
}

// yank returns the answer that says what came of it.
func (a *Answerer) yank(ctx context.Context, yank proposal.Yank) (proposal.Action, error) {
	var all []notes.Yank
	for _, c := range yank.Charts {
		yanks, err := a.Destinations.Yank(ctx, destination.Version{Chart: c.Name, Version: c.Released.String()}, notes.Line(yank.Reason))
		if err != nil {
			return nil, err
		}
		all = append(all, yanks...)
		a.Repo.Log.WithField("chart", c.Name).WithField("by", yank.To.Author.Login).Info("yanked ", c.Released)
	}
	return proposal.Answer{To: yank.To, Reply: notes.Yanked(all)}, nil
}
