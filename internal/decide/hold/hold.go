// Package hold says why a release does not move. Waiting is no failure, so it has a type of its own.
package hold

import (
	"errors"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

// Reason is what is waited for.
type Reason int

// The reasons, in the order in which a release meets them. The zero Reason holds nothing.
const (
	// MinimumAge: an upstream release is too young.
	MinimumAge Reason = iota + 1
	// AppRelease: the chart's changes wait for the app's next release.
	AppRelease
	// Unsettled: the repository changed while it was read, or GitHub does not show all of a change yet.
	Unsettled
	// Backlog: more pull requests need their check than one look has time for.
	Backlog

	// WrongLine: the version is another branch's to release.
	WrongLine
	// NoRoom: a maintenance line has no version that shows the level.
	NoRoom
	// SuffixLost: the chart's channel would drop the suffix of its version.
	SuffixLost
	// ImageMissing: an image is not in its registry.
	ImageMissing
	// Unpackable: the chart cannot be packaged.
	Unpackable
	// LintFails: lint fails, and the configuration lets that block.
	LintFails
	// DestinationRefuses: a destination would not take the version.
	DestinationRefuses
	// DestinationDown: a destination cannot be read, so what its users have is not known.
	DestinationDown

	// Frozen: the configuration stops every release.
	Frozen
	// Stopped: a person's command or a label says no.
	Stopped
	// ClosedByBot: a bot has closed the proposal again, soon after the App reopened it.
	ClosedByBot
	// NeedsApproval: too few people have approved, or one objects.
	NeedsApproval
	// NeedsReview: it is approved, but a rule of the branch wants a review too.
	NeedsReview
	// ActivityLog: GitHub's log does not show yet what an approval rests on.
	ActivityLog
	// IsDraft: the pull request is a draft.
	IsDraft
	// ChecksStarting: the head is so new that checks may not have shown up.
	ChecksStarting
	// Checks: a check runs, or has failed.
	Checks
	// Queued: the proposal is in the merge queue.
	Queued
	// MergeRefused: GitHub refused the merge.
	MergeRefused

	// MergedDiffers: the merged chart is not the one that was approved.
	MergedDiffers
	// Understated: the version hides a break that nobody was shown.
	Understated
	// Replaced: it did so, and a later version has been published since.
	Replaced
	// EarlierCommit: another commit set the same version first, and is still on its way.
	EarlierCommit
	// Dependency: a chart that this one downloads is not served yet.
	Dependency
	// OtherContent: the destination that has the version's content cannot be read.
	OtherContent
	// Offered: the version waits in a pull request at the destination.
	Offered
	// NotServed: the destination has the version, but users cannot get it yet.
	NotServed
)

// Wait returns the stored and served name that a reason comes under.
func (r Reason) Wait() progress.Wait {
	switch r {
	case MinimumAge:
		return progress.MinimumAge
	case AppRelease:
		return progress.AppRelease
	case Unsettled:
		return progress.GitHub
	case Backlog, DestinationDown, ClosedByBot:
		return progress.Retry
	case WrongLine, NoRoom, SuffixLost, Unpackable, LintFails, DestinationRefuses, OtherContent:
		return progress.Fix
	case ImageMissing:
		return progress.Image
	case NeedsApproval, NeedsReview, ActivityLog, MergedDiffers, Understated, Replaced, Frozen, Stopped, Offered:
		return progress.Approval
	case ChecksStarting, Checks:
		return progress.Checks
	case IsDraft, Queued, MergeRefused:
		return progress.Merging
	case EarlierCommit, Dependency, NotServed:
		return progress.Site
	}
	return progress.Nothing
}

// Hold is why something waits. With neither Until nor Retry, only an event ends it.
type Hold struct {
	Reason Reason
	// Detail names what is waited for, as a clause.
	Detail string
	// URL is where someone can end it, if that is not on the release's own pull request.
	URL string
	// Until is the time from which a resync must look again, although nothing that it watches has changed.
	Until time.Time
	// Retry, if it is positive, asks for another look after at least that long, without waiting for a resync.
	Retry time.Duration
	// Secret is set if the hold tells of a private repository, so that it is scheduled but not shown.
	Secret bool
}

// Soon is the Retry that leaves the pause to the caller's backoff.
const Soon = time.Millisecond

// IsZero reports whether nothing is held.
func (h Hold) IsZero() bool { return h.Reason == 0 }

// Find returns the first of the holds that has one of the reasons, or the zero Hold.
func Find(holds []Hold, reasons ...Reason) Hold {
	for _, h := range holds {
		if slices.Contains(reasons, h.Reason) {
			return h
		}
	}
	return Hold{}
}

type stop struct{ Hold }

func (s stop) Error() string { return s.Detail }

// Stop returns the error with which a reader gives up because a fact is not there yet. It is a
// passing one, so that no caller draws a conclusion from it, and Of gets the hold back.
func (h Hold) Stop() error { return fault.Passing(stop{h}, h.Retry) }

// Problem returns the hold as an error that a maintainer is shown. It is passing too if the hold asks for a retry.
func (h Hold) Problem() error {
	if h.Retry > 0 {
		return fault.Fixable("%w", h.Stop())
	}
	return fault.Fixable("%w", stop{h})
}

// Of returns the hold that an error stands for, or the zero Hold.
func Of(err error) Hold {
	stopped, _ := errors.AsType[stop](err)
	return stopped.Hold
}
