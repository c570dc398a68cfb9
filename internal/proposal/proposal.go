// Package proposal keeps one release pull request open for each chart that
// needs one, answers the commands on it, and merges it once it is approved.
package proposal

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/credentials"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/upstream"
)

// Destinations says beforehand whether a chart's destinations will take a version.
type Destinations interface {
	Preview(ctx context.Context, c *source.Chart, version string) ([]notes.Destination, error)
	// Holder names a destination that has the version already, or returns "".
	Holder(ctx context.Context, chart, version string) (string, error)
}

// Proposer does the proposing for one look at one release branch.
type Proposer struct {
	Repo         *source.Repository
	Upstreams    *upstream.Set
	Inspector    *inspect.Inspector
	Destinations Destinations
	Checked      *Checked
	// Registries reaches the registries of charts' images, with what Credentials lends.
	Registries  *http.Client
	Credentials credentials.Set

	allowed map[int64]bool
	pulls   []github.Pull
	// members holds each chart by name, and closed the closed proposals of each branch that was asked about.
	members map[string]*member
	closed  map[string][]github.Pull
	// touched says of an open proposal whether people have worked on it.
	touched map[int]bool
	// proposed holds the pull requests that Look has dealt with, checks included.
	proposed map[int]bool
}

// The topics of the App's comments on a proposal.
const (
	topicStatus  github.Topic = "status"
	topicProblem github.Topic = "problem"
)

// A proposal's branch is chartwright/CHART or chartwright/group.GROUP, and then @BRANCH for a maintenance branch. It is stored.
const (
	branchPrefix = "chartwright/"
	groupPrefix  = "group."
	lineMark     = "@"
)

var notInBranch = regexp.MustCompile(`[^\w-]`)

// escaped makes a name part of a branch. No two names give the same.
func escaped(name string) string {
	return notInBranch.ReplaceAllStringFunc(name, func(s string) string { return fmt.Sprintf("=%x", s) })
}

func lineSuffix(branch config.Branch) string {
	return lineMark + strings.ReplaceAll(string(branch), "/", escaped("/"))
}

func (p *Proposer) branchNamed(name string) string {
	if p.Repo.Main != nil {
		name += lineSuffix(config.Branch(p.Repo.Branch))
	}
	return branchPrefix + name
}

func (p *Proposer) chartBranch(chart string) string { return p.branchNamed(escaped(chart)) }

func (p *Proposer) groupBranch(group config.Word) string {
	return p.branchNamed(groupPrefix + string(group))
}

func isProposal(pull github.Pull) bool {
	return pull.Ours && strings.HasPrefix(pull.HeadRef, branchPrefix)
}

// owns reports whether a pull request is a proposal for this release branch. The
// default branch also has those of lines that are no longer configured, to close them.
func (p *Proposer) owns(pull github.Pull) bool {
	onLine := func(branch config.Branch) bool { return strings.HasSuffix(pull.HeadRef, lineSuffix(branch)) }
	if p.Repo.Main != nil {
		return isProposal(pull) && onLine(config.Branch(p.Repo.Branch))
	}
	return isProposal(pull) && !slices.ContainsFunc(p.Repo.Config.Branches(), onLine)
}

// Look brings every proposal up to date. A chart's failure is recorded, and does not hold up the others.
func (p *Proposer) Look(ctx context.Context) {
	pulls, err := p.OpenPulls(ctx)
	if err != nil {
		p.Repo.Fail(err)
		return
	}
	open := map[string]github.Pull{}
	p.proposed = map[int]bool{}
	for _, pull := range slices.Backward(pulls) {
		if p.owns(pull) {
			open[pull.HeadRef], p.proposed[pull.Number] = pull, true
		}
	}
	kept := map[int]bool{}
	for _, d := range p.drafts(ctx, open) {
		if pull, isOpen := open[d.branch]; isOpen {
			d.pull, kept[pull.Number] = &pull, true
		}
		p.Repo.Fail(d.tell(ctx, d.reconcile(ctx)))
	}
	for _, pull := range pulls {
		if p.proposed[pull.Number] && !kept[pull.Number] {
			p.Repo.Fail(p.retire(ctx, pull))
		}
	}
}

// OpenPulls lists the open pull requests, once in a look.
func (p *Proposer) OpenPulls(ctx context.Context) ([]github.Pull, error) {
	if p.pulls == nil {
		pulls, err := p.Repo.GitHub.OpenPulls(ctx)
		if err != nil {
			return nil, err
		}
		p.pulls = pulls
	}
	return p.pulls, nil
}

// retire closes a proposal that no chart needs, unless it may be that of a chart which cannot be read.
func (p *Proposer) retire(ctx context.Context, pull github.Pull) error {
	text, understood := notes.Withdrawn, p.Repo.Complete
	for _, m := range p.members {
		if m.pull == nil || m.pull.Number != pull.Number {
			continue
		}
		if understood = true; m.draft != nil {
			if m.draft.pull == nil {
				return nil // it stays until its successor is open
			}
			text = notes.Superseded(m.draft.pull.Number)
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
	return p.withdraw(ctx, now, text)
}

// withdraw closes a proposal, and marks it so that it does not count as declined.
func (p *Proposer) withdraw(ctx context.Context, pull github.Pull, text string) error {
	p.Repo.Log.WithField("pull", pull.Number).Info("closing a proposal that has nothing left to release")
	return p.Repo.GitHub.ClosePull(ctx, pull.Number, marker{Withdrawn: true}.above(text))
}
