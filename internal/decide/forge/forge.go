// Package forge holds the values that git and GitHub deal in, so that rules can speak of them without either client.
package forge

import (
	"regexp"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// OID is the name of a git object.
type OID string

// Short returns the abbreviation that people read.
func (id OID) Short() string { return string(id[:min(len(id), 7)]) }

// Pull is a pull request.
type Pull struct {
	Number int
	// NodeID names it in GraphQL.
	NodeID           string
	Title, Body, URL string
	Labels           []string
	Author           string
	// Ours is set if Chartwright opened it from a branch of the repository itself, as the App or in a run.
	Ours, FromFork   bool
	Open, Draft      bool
	HeadRef, BaseRef string
	Head             OID
	// MergeCommit is the last commit that merging put on the base; it is empty until then.
	MergeCommit              OID
	Created, Updated, Closed time.Time

	// GitHub's lists leave out the fields below, which only a pull request that is read by itself has.
	MergedBy    string
	MergedByApp bool
	// MergedByBot is set for any bot, the App too.
	MergedByBot bool
	Behind      bool
	Conflicts   bool
}

// Merged reports whether the pull request was merged.
func (p Pull) Merged() bool { return p.MergeCommit != "" }

// Change returns the pull request as evidence.
func (p Pull) Change(name string) bump.Change {
	change := bump.Change{Name: name, Title: p.Title, URL: p.URL, Labels: p.Labels, Body: p.Body, Author: p.Author}
	if p.Merged() {
		change.Commit, change.At = string(p.MergeCommit), p.Closed
	}
	return change
}

// MergeRefusal is GitHub's no to a merge.
type MergeRefusal struct {
	Message string
	Cause   RefusalCause
	// Unsettled is set if GitHub may only not have worked out yet that the branch is behind or in conflict.
	Unsettled bool
}

// RefusalCause is what stands in the way of a merge.
type RefusalCause int

// The causes.
const (
	// ByRule: a rule of the branch, of none of the other kinds.
	ByRule RefusalCause = iota
	// ByMethod: another merge method could succeed.
	ByMethod
	// ByReviews: the branch requires an approving review.
	ByReviews
	// ByQueue: the branch has a merge queue that the App could not join, or that a workflow's token must not.
	ByQueue
)

// Topic tells the App's comments on one pull request apart. It is stored in the comment.
type Topic string

// Remark is one of the App's comments.
type Remark struct {
	At   time.Time
	Text string
	// ByOther is set if another bot wrote it: Chartwright under another name, or one that repeats what someone told it.
	ByOther bool
}

// Said holds the App's comments on one pull request.
type Said map[Topic]Remark

// Has reports whether there is one on a topic.
func (s Said) Has(topic Topic) bool {
	_, has := s[topic]
	return has
}

// Text returns all of them together.
func (s Said) Text() string {
	var text strings.Builder
	for _, remark := range s {
		text.WriteString(remark.Text + "\n")
	}
	return text.String()
}

// SameText compares two texts as GitHub may have stored them: its editor writes CRLF and trims the ends.
func SameText(a, b string) bool {
	plain := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	return plain(a) == plain(b)
}

var mergedPull = regexp.MustCompile(`^Merge pull request (#\d+) from \S+$`)

// MergedPull returns the pull request that a merge commit of GitHub's brought, which has its title in the message's body.
func MergedPull(message string) (change bump.Change, ok bool) {
	subject, body, _ := strings.Cut(message, "\n")
	title, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	match := mergedPull.FindStringSubmatch(strings.TrimSpace(subject))
	if match == nil || title == "" {
		return change, false
	}
	return bump.Change{Name: match[1], Title: strings.TrimSpace(title)}, true
}
