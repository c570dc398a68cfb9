package branch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Pulls is the part of GitHub that publishing by pull request needs.
type Pulls interface {
	BranchTip(ctx context.Context, branch string) (git.OID, error)
	OpenPulls(ctx context.Context) ([]github.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
	CreatePull(ctx context.Context, head, base, title, body string) (github.Pull, error)
	ClosePull(ctx context.Context, number int, body string) error
}

// propose offers a change as a pull request. Its branch is named for the change
// and for the commit that it builds on, so a repeat finds it, and once the base
// moves, which makes `generated` conflict, a new one takes its place.
func (v view) propose(ctx context.Context, objects map[string]git.Object, summary string) error {
	change := sha256.Sum256([]byte(v.Place.String() + "\n" + summary))
	family := fmt.Sprintf("chartwright-index/%x-", change[:6])
	head := family + v.tip.Commit.Short()
	if v.Sender != "" {
		sender := sha256.Sum256([]byte(v.Place.String() + "\n" + v.Sender))
		family = fmt.Sprintf("chartwright-index/%x-", sender[:6])
		head = fmt.Sprintf("%s%x-%s", family, change[:6], v.tip.Commit.Short())
	}
	pulls, err := v.Pulls.PullsFrom(ctx, head)
	if err != nil {
		return err
	}
	var pull github.Pull
	if len(pulls) > 0 {
		pull = pulls[0]
	} else if pull, err = v.open(ctx, head, objects, summary); err != nil {
		return err
	}
	switch {
	case pull.Merged():
		return destination.ErrLostRace
	case !pull.Open:
		return fault.Fixable("%s was closed without merging; reopen it to go on", pull.URL)
	}
	if err := v.supersede(ctx, family, pull); err != nil {
		return err
	}
	return &destination.ProposedError{URL: pull.URL}
}

func (v view) open(ctx context.Context, head string, objects map[string]git.Object, summary string) (github.Pull, error) {
	pushed, err := v.Pulls.BranchTip(ctx, head)
	if err != nil {
		return github.Pull{}, err
	}
	if pushed == "" {
		signed, err := v.requiresSignatures(ctx)
		var commit git.OID
		if err == nil {
			commit, err = v.commit(ctx, v.tip, objects, summary)
		}
		if err == nil {
			err = v.send(ctx, v.tip, commit, head, signed)
		}
		if err != nil {
			if rival, _ := v.Pulls.BranchTip(ctx, head); rival == "" {
				return github.Pull{}, fmt.Errorf("%s: %w", v.Name, err)
			}
		}
	}
	body := fmt.Sprintf("%s.\n\nMerging this updates %s.", notes.Text(summary), notes.Code(v.path("index.yaml")))
	title := []rune(summary)
	const longestTitle = 200
	pull, err := v.Pulls.CreatePull(ctx, head, string(v.Place.Branch), string(title[:min(len(title), longestTitle)]), body)
	if err != nil {
		// The request may have taken effect, or a rival's has.
		if pulls, _ := v.Pulls.PullsFrom(ctx, head); len(pulls) > 0 {
			return pulls[0], nil
		}
	}
	return pull, err
}

// supersede closes the older pull requests for the same change.
func (v view) supersede(ctx context.Context, family string, current github.Pull) error {
	open, err := v.Pulls.OpenPulls(ctx)
	for _, old := range open {
		if old.Number >= current.Number || !strings.HasPrefix(old.HeadRef, family) {
			continue
		}
		// A fork's branch may have any name, and is not among these.
		own, listErr := v.Pulls.PullsFrom(ctx, old.HeadRef)
		err = errors.Join(err, listErr)
		if len(own) > 0 && own[0].Number == old.Number {
			err = errors.Join(err, v.Pulls.ClosePull(ctx, old.Number, fmt.Sprintf("The index has changed since. #%d replaces this.", current.Number)))
		}
	}
	return err
}
