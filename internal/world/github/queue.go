package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
)

// MergeGroup is a pull request in a merge queue, on top of those before it.
type MergeGroup struct {
	Pull       int
	Base, Head git.OID
}

var groupBranch = regexp.MustCompile(`/pr-(\d+)-([0-9a-f]{40})$`)

// MergeGroups returns the groups that wait to land on a branch. They are read
// from their branches, so that a lost delivery cannot stall the queue.
func (r *Repo) MergeGroups(ctx context.Context, branch string) ([]MergeGroup, error) {
	var refs []*gh.Reference
	err := send(ctx, r.read, "list merge groups", http.MethodGet, r.path("git/matching-refs/heads/gh-readonly-queue/%s/pr-", escapeRef(branch)), nil, &refs)
	var groups []MergeGroup
	for _, ref := range refs {
		if match := groupBranch.FindStringSubmatch(ref.GetRef()); match != nil {
			number, _ := strconv.Atoi(match[1])
			groups = append(groups, MergeGroup{number, git.OID(match[2]), git.OID(ref.GetObject().GetSHA())})
		}
	}
	return groups, err
}

// ErrQueued means that the pull request is in the merge queue, which merges it later.
// It comes with the refusal of the direct merge, so ask for it before any Refusal.
var ErrQueued = errors.New("the pull request is in the merge queue")

// asyncMerge is the state of a request to merge in the background.
type asyncMerge struct {
	Status  string `json:"status"`
	Details struct {
		Message string `json:"message"`
		UUID    string `json:"uuid"`
	} `json:"details"`
}

const (
	enqueuePolls = 4
	enqueuePause = 250 * time.Millisecond
)

// enqueue asks for a place in the merge queue, which is safe to repeat. Branch rules are
// checked only after the answer, so it waits for the result. A server without this route leaves refused standing.
func (r *Repo) enqueue(ctx context.Context, number int, head git.OID, refused error) error {
	path := r.path("pulls/%d/merge-async", number)
	state, err := r.askAsync(ctx, http.MethodPut, path, map[string]string{"sha": string(head), "merge_action": "merge_queue"})
	if errors.Is(err, ErrNotFound) {
		return refused
	}
	for poll := 0; err == nil && state.Status == "pending" && poll < enqueuePolls; poll++ {
		select {
		case <-time.After(time.Duration(poll) * enqueuePause):
		case <-ctx.Done():
			return ctx.Err()
		}
		state, err = r.askAsync(ctx, http.MethodGet, path+"/"+url.PathEscape(state.Details.UUID), nil)
	}
	switch {
	case err != nil:
		return err
	case state.Status == "merged":
		return nil
	case state.Status == "enqueued":
		return fmt.Errorf("%w: %w", ErrQueued, refused)
	case state.Status == "failed":
		return fault.Fixable("could not join the merge queue: %w", &Refusal{http.StatusMethodNotAllowed, state.Details.Message})
	}
	return fault.Passing(errors.New("GitHub has not yet put the pull request in the merge queue"), 0)
}

// askAsync reads the state from the 202, the 400 and the 409 too, which go-github takes for errors.
func (r *Repo) askAsync(ctx context.Context, method, path string, body any) (state asyncMerge, err error) {
	req, err := r.write.NewRequest(method, path, body)
	if err != nil {
		return state, err
	}
	_, err = r.write.Do(ctx, req, &state)
	if accepted, ok := errors.AsType[*gh.AcceptedError](err); ok {
		err = json.Unmarshal(accepted.Raw, &state)
	}
	if reply, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		if json.NewDecoder(reply.Response.Body).Decode(&state) == nil && state.Details.Message+state.Details.UUID != "" {
			return state, nil
		}
	}
	return state, classify("join the merge queue", err)
}
