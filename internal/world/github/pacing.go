package github

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Pacer gives an installation's next write a moment, and returns the wait for it.
// If that would be longer than patience, it reserves nothing, and the wait says when to ask again.
type Pacer func(ctx context.Context, installation int64, patience time.Duration) (wait time.Duration, reserved bool, err error)

// writePatience is the longest that a worker sleeps before a write.
const writePatience = 10 * time.Second

var errPaced = errors.New("writes are held back, to stay under GitHub's secondary rate limits")

type paceTransport struct {
	pace         Pacer
	installation int64
	next         http.RoundTripper
}

func (t paceTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.pace == nil || req.Method == http.MethodGet || req.Method == http.MethodHead {
		return t.next.RoundTrip(req)
	}
	if err := t.await(req.Context()); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	return t.next.RoundTrip(req)
}

func (t paceTransport) await(ctx context.Context) error {
	wait, reserved, err := t.pace(ctx, t.installation, writePatience)
	if err != nil {
		return err
	}
	if !reserved {
		return fault.Passing(errPaced, wait)
	}
	return wire.Sleep(ctx, wait)
}
