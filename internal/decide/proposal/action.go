package proposal

import (
	"strings"

	"fmt"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

// Action is one thing to do to a proposal. String names it, as a log or a dry run would.
type Action interface{ fmt.Stringer }

// Open commits the plans on top of the base, and opens the pull request.
type Open struct{ Text Text }

// Reopen opens a proposal again that a bot has closed, so that what people said on it still counts.
type Reopen struct{ Text string }

// Commit adds the commit that the branch lacks. With CatchUp it brings in the base even if that has not changed the charts.
type Commit struct{ CatchUp bool }

// Describe brings the title and the description up to date. With Introduce it first adds the labels and asks the reviewers.
type Describe struct {
	Text      Text
	Introduce bool
}

// Answer answers a comment's commands: with Reply if there is one, and else with a reaction that says whether they were Taken.
type Answer struct {
	To    approval.Comment
	Taken bool
	Reply string
}

// Say makes Text the App's one comment on a topic. An empty one takes that comment away.
type Say struct {
	Topic forge.Topic
	Text  string
}

// Merge merges the head that was approved.
type Merge struct {
	Title, Message string
	Decision       approval.Decision
}

// Dequeue takes the pull request out of the merge queue.
type Dequeue struct{}

// Close closes the pull request, with a description that keeps it from counting as declined.
type Close struct{ Body string }

func (Open) String() string     { return "open" }
func (Reopen) String() string   { return "reopen" }
func (Commit) String() string   { return "commit" }
func (Describe) String() string { return "describe" }
func (Answer) String() string   { return "answer" }
func (Say) String() string      { return "say" }
func (Merge) String() string    { return "merge" }
func (Dequeue) String() string  { return "dequeue" }
func (Close) String() string    { return "close" }

// IsComment reports whether an action only comments or reacts.
func IsComment(action Action) bool {
	_, says := action.(Say)
	_, answers := action.(Answer)
	return says || answers
}

// Withdraw returns the action that closes a proposal of the App's own accord.
func Withdraw(why string, pull forge.Pull) Close {
	before := pull.Body
	if strings.HasPrefix(before, MarkerStart) {
		_, before, _ = strings.Cut(before, "\n")
	}
	return Close{Marker{Withdrawn: true}.Above(notes.Closed(why, before))}
}

// The topics of the App's comments on a proposal. They are stored.
const (
	TopicStatus      forge.Topic = "status"
	TopicProblem     forge.Topic = "problem"
	TopicReopened    forge.Topic = "reopened"
	TopicRegenerated forge.Topic = "regenerated"
)

// These topics are followed by the head that they speak of.
const (
	queuedPrefix = "queued "
	failedPrefix = "failed "
)

func topicQueued(head forge.OID) forge.Topic { return forge.Topic(queuedPrefix + head) }
func topicFailed(head forge.OID) forge.Topic { return forge.Topic(failedPrefix + head) }
