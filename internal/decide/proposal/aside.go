package proposal

import (
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

// CommandAge is how long a command on an Aside waits for the App. An older one is left alone: it may be from before the App knew it.
const CommandAge = 3 * 24 * time.Hour

// Aside is a pull request that is no open proposal: a person's, or a proposal that is merged or closed.
type Aside struct {
	Pull       forge.Pull
	Discussion Discussion
	// Charts holds those that it changes. They are read only if Needs says so.
	Charts []AsideChart
	// Lead is the chart that a proposal's branch is named after, and Declined is set if a person has closed it.
	Lead     string
	Declined bool
	Now      time.Time
}

// AsideChart is a chart that a pull request changes.
type AsideChart struct {
	Name string
	// Released is the version that the pull request's merge set, or zero.
	Released bump.Version
	// Waiting holds the chart's changes that no version has, oldest first.
	Waiting []bump.Change
}

// Yank takes versions out of their destinations, and then answers the comment that asked.
type Yank struct {
	To     approval.Comment
	Charts []AsideChart
	Reason string
}

func (Yank) String() string { return "yank" }

const topicDeclined forge.Topic = "declined"

func has(comment approval.Comment, verbs ...approval.Verb) bool {
	return slices.ContainsFunc(comment.Commands, func(c approval.Command) bool { return slices.Contains(verbs, c.Verb) })
}

// IsFor reports whether a command on a pull request may be one that an Aside answers. On a person's, most are other bots'.
func IsFor(pull forge.Pull, comment approval.Comment, now time.Time) bool {
	switch {
	case now.Sub(comment.Created) > CommandAge, pull.Ours && (pull.Open || comment.Created.Before(pull.Closed)):
		return false
	case pull.Ours && comment.Created.Equal(pull.Closed) && has(comment, approval.Approve):
		return false // it led to the merge, within GitHub's one second
	case pull.Ours, has(comment, approval.Release, approval.Yank):
		return true
	}
	return slices.ContainsFunc(comment.Commands, func(c approval.Command) bool { return c.Prefixed })
}

// NeedsCharts reports whether some command depends on which charts the pull request changes.
func (a Aside) NeedsCharts() bool {
	return slices.ContainsFunc(a.Discussion.Comments, func(c approval.Comment) bool { return has(c, approval.Release, approval.Yank) })
}

func (a Aside) released() []AsideChart {
	return slices.DeleteFunc(slices.Clone(a.Charts), func(c AsideChart) bool { return c.Released.IsZero() })
}

// Open returns the discussion with only the commands that are the App's to answer here.
func (a Aside) Open() Discussion {
	d := a.Discussion
	d.Comments = nil
	for _, comment := range a.Discussion.Comments {
		comment.Commands = slices.DeleteFunc(slices.Clone(comment.Commands), func(c approval.Command) bool {
			if a.Pull.Open && (c.Verb == approval.Bump || c.Verb == approval.Dismiss) {
				return true // the check answers those
			}
			return !a.Pull.Ours && !c.Prefixed && (c.Verb != approval.Release || len(a.Charts) == 0) && (c.Verb != approval.Yank || len(a.released()) == 0)
		})
		if len(comment.Commands) > 0 && IsFor(a.Pull, comment, a.Now) {
			d.Comments = append(d.Comments, comment)
		}
	}
	return d
}

// refusal returns what a command of someone who may approve gets in place of a 👍, or "".
func (a Aside) refusal(command approval.Command) string {
	switch verb := command.Verb; {
	case verb == approval.Release && len(a.Charts) == 0:
		return notes.NoChartChanged
	case verb == approval.Release && a.Pull.Open:
		return notes.OnceMerged
	case verb == approval.Release && !slices.ContainsFunc(a.Charts, func(c AsideChart) bool { return len(c.Waiting) > 0 }):
		return notes.NothingWaits
	case verb == approval.Yank && len(a.released()) == 0:
		return notes.NothingToYank
	case verb == approval.Release, verb == approval.Yank:
		return ""
	case a.Pull.Open:
		return notes.NotAProposal
	case !a.Pull.Merged():
		return notes.IsClosed
	case verb == approval.Retry:
		return ""
	case verb == approval.Bump || verb == approval.SetVersion:
		return notes.AlreadyMerged
	}
	return notes.IsMerged
}

// Next answers the commands, and says what a person's closing has declined.
func (a Aside) Next() (actions []Action) {
	answers, _ := a.Open().Answers(Situation{Refusal: a.refusal})
	for _, answer := range answers {
		i := slices.IndexFunc(answer.To.Commands, func(c approval.Command) bool { return c.Verb == approval.Yank })
		if i < 0 || !answer.Taken {
			actions = append(actions, answer)
			continue
		}
		yank := Yank{answer.To, a.released(), answer.To.Commands[i].Reason}
		// Of several charts, the first word may name one.
		first, rest, _ := strings.Cut(yank.Reason, " ")
		if n := slices.IndexFunc(yank.Charts, func(c AsideChart) bool { return c.Name == strings.TrimSuffix(first, ":") }); n >= 0 && len(yank.Charts) > 1 {
			yank.Charts, yank.Reason = yank.Charts[n:n+1], rest
		}
		actions = append(actions, yank)
	}
	// What was closed under an earlier release, whose marker has no Text, is old news.
	if marker := ReadMarker(a.Pull.Body); a.Declined && (marker.Text != "" || marker.IsLost()) {
		actions = append(actions, Say{topicDeclined, notes.Declined(marker.declines(a.Lead))})
	}
	return actions
}

// Wanted returns when someone who may approve last asked for a chart's waiting changes to be released without the app, or
// zero. On a person's pull request, that takes effect at the merge.
func (a Aside) Wanted(c AsideChart) (at time.Time) {
	for _, comment := range a.Discussion.Comments {
		asks := has(comment, approval.Release) && a.Discussion.Allowed[comment.Author.ID] && !comment.Edited()
		if asks && !a.Pull.Open && (a.Pull.Merged() || comment.Created.After(a.Pull.Closed)) {
			at = slices.MaxFunc([]time.Time{comment.Created, a.Pull.Closed}, time.Time.Compare)
		}
	}
	if a.Now.Sub(at) > CommandAge || len(c.Waiting) == 0 || c.Waiting[0].At.After(at) {
		return time.Time{}
	}
	return at
}
