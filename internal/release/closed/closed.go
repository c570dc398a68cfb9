// Package closed reads what the proposals that people closed or held had proposed, for the next proposal and for a version that a bot has merged.
package closed

import (
	"context"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Reader reads for one look at one release branch.
type Reader struct {
	repo     *source.Repository
	people   *discuss.People
	branches proposal.Branches
	closings map[int]proposal.Closing
}

// NewReader makes no request.
func NewReader(repo *source.Repository, people *discuss.People) *Reader {
	return &Reader{repo, people, proposal.NewBranches(repo.Config, repo.Line()), map[int]proposal.Closing{}}
}

// Read returns what each of a branch's proposals had for a chart. open is the one that has the chart now, or nil. Who closed one is asked only if that was after since.
func (r *Reader) Read(ctx context.Context, c *source.Chart, pulls []github.Pull, open *github.Pull, since time.Time) (past []proposal.Closed, err error) {
	for _, pull := range pulls {
		if proposal.Overruled(pull, open) {
			continue
		}
		closed := proposal.Closed{Pull: pull}
		if closed.Entry, err = r.entry(ctx, c, pull); err != nil {
			return nil, err
		}
		if closed.Base == "" && pull.HeadRef != r.branches.Chart(c.Name) {
			continue // it was about other charts
		}
		if !pull.Merged() && (pull.Open || !pull.Closed.Before(since)) {
			if closed.Undecided, err = r.isUndecided(ctx, pull); err != nil {
				return nil, err
			}
		}
		if closed.Undecided {
			if closed.Stopped, err = r.people.IsStopped(ctx, pull); err != nil {
				return nil, err
			}
		}
		past = append(past, closed)
	}
	return past, nil
}

func (r *Reader) isUndecided(ctx context.Context, pull github.Pull) (bool, error) {
	if pull.Open || proposal.ReadMarker(pull.Body).Withdrawn {
		return true, nil
	}
	closing, known := r.closings[pull.Number]
	if !known {
		var err error
		if closing, err = r.people.Closing(ctx, pull); err != nil {
			return false, err
		}
		r.closings[pull.Number] = closing
	}
	return closing.Bot != "", nil
}

// Closing returns how a proposal was closed. It is zero unless Read has asked.
func (r *Reader) Closing(pull int) proposal.Closing { return r.closings[pull] }

// entry returns what a proposal proposed for a chart: from its commits, if it was declined and its description replaced.
func (r *Reader) entry(ctx context.Context, c *source.Chart, pull github.Pull) (e proposal.Entry, err error) {
	if !proposal.ReadMarker(pull.Body).IsLost() || pull.Merged() {
		return r.branches.Entry(pull, c.Name), nil
	}
	if err := r.repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return e, err
	}
	fork, err := r.repo.Git.MergeBase(ctx, r.repo.Tip.Commit, pull.Head)
	if fork == "" || err != nil {
		return e, err
	}
	if same, err := c.Same(ctx, fork, pull.Head); same && pull.HeadRef != r.branches.Chart(c.Name) || err != nil {
		return e, err
	}
	identity, err := c.IdentityAt(ctx, pull.Head)
	if err != nil && !fault.IsFixable(err) {
		return e, err
	}
	e.App, _ = bump.ParseAppVersion(identity.AppVersion)
	e.Base, err = c.Fingerprint(ctx, fork)
	return e, err
}
