package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/wire"
)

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

// enqueueAsync is the only way into the queue for a pull request of a stack. Branch rules are checked
// only after the answer, so it waits for the result. A server without this route leaves refused standing.
func (r *Repo) enqueueAsync(ctx context.Context, number int, head git.OID, refused error) error {
	path := r.path("pulls/%d/merge-async", number)
	state, err := r.askAsync(ctx, http.MethodPut, path, map[string]string{"sha": string(head), "merge_action": "merge_queue"})
	if errors.Is(err, ErrNotFound) {
		return refused
	}
	for poll := 0; err == nil && state.Status == "pending" && poll < enqueuePolls; poll++ {
		if err := wire.Sleep(ctx, time.Duration(poll)*enqueuePause); err != nil {
			return err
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
