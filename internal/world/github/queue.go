package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
)

// MergeGroup is a pull request in a merge queue, on top of those before it.
type MergeGroup struct {
	Pull       int
	Base, Head git.OID
}

var groupBranch = regexp.MustCompile(`^(\d+)-([0-9a-f]{40})$`)

// MergeGroups returns the groups that wait to land on a branch. They are read
// from their branches, so that a lost delivery cannot stall the queue.
// tips holds every branch's last commit, or is nil if they are still to be read.
func (r *Repo) MergeGroups(ctx context.Context, branch string, tips map[string]git.OID) (groups []MergeGroup, err error) {
	prefix := "gh-readonly-queue/" + branch + "/pr-"
	if tips == nil {
		tips, err = r.refs(ctx, "heads/"+prefix)
		prefix = ""
	}
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		rest, isQueue := strings.CutPrefix(name, prefix)
		if match := groupBranch.FindStringSubmatch(rest); isQueue && match != nil {
			number, _ := strconv.Atoi(match[1])
			groups = append(groups, MergeGroup{number, git.OID(match[2]), tips[name]})
		}
	}
	return groups, err
}

// ErrQueued means that the pull request is in the merge queue, which merges it later.
// It comes with the refusal of the direct merge, so ask for it before any Refusal.
var ErrQueued = errors.New("the pull request is in the merge queue")

// QueueState is where a pull request stands with the merge queue.
type QueueState struct {
	Queued bool `json:"isInMergeQueue"`
	Closed bool `json:"closed"`
}

// QueueState is zero on a server that has no queues.
func (r *Repo) QueueState(ctx context.Context, pull Pull) (QueueState, error) {
	const query = `query($id: ID!) { node(id: $id) { ... on PullRequest { closed isInMergeQueue } } }`
	data, err := graph[struct{ Node QueueState }](ctx, r.read, "read the merge queue", query, variables{ID: pull.NodeID})
	return data.Node, unlessLasting(err)
}

// enqueue asks for a place in the merge queue, and is safe to repeat. refused is the answer to the direct merge.
func (r *Repo) enqueue(ctx context.Context, pull Pull, refused error) error {
	const mutation = `mutation($id: ID!, $head: GitObjectID!) { enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }`
	_, err := graph[struct{}](ctx, r.write, "join the merge queue", mutation, variables{ID: pull.NodeID, Head: string(pull.Head)})
	refusal, isRefusal := errors.AsType[*Refusal](err)
	switch {
	case errors.Is(err, ErrNotFound):
		return refused
	case isRefusal && refusal.says("async"):
		return r.enqueueAsync(ctx, pull.Number, pull.Head, refused)
	case isRefusal:
		// GitHub's words for a moved head, and for a place that is taken already, are not documented.
		now, readErr := r.Pull(ctx, pull.Number)
		if readErr != nil || now.Head != pull.Head {
			return cmp.Or(readErr, ErrHeadMoved)
		}
		if state, readErr := r.QueueState(ctx, pull); !state.Queued {
			return cmp.Or(readErr, err)
		}
	case err != nil:
		return err
	}
	return fmt.Errorf("%w: %w", ErrQueued, refused)
}

// Dequeue takes a pull request out of the merge queue, unless it has left.
func (r *Repo) Dequeue(ctx context.Context, pull Pull) error {
	const mutation = `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`
	_, err := graph[struct{}](ctx, r.write, "take the pull request out of the merge queue", mutation, variables{ID: pull.NodeID})
	if !fault.IsFixable(err) {
		return err
	}
	if state, readErr := r.QueueState(ctx, pull); !state.Queued {
		return readErr
	}
	return fmt.Errorf("%w; remove it there by hand", err)
}

// IsLocked reports whether a branch was not moved because its pull request is in the merge queue.
func IsLocked(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && refusal.says("queued for merging")
}
