package github

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// tokenTransport signs requests with a token. It repeats one that GitHub refused
// for the token's sake, which is safe for any method because it was not carried out.
type tokenTransport struct {
	token *token
	next  http.RoundTripper
}

func (t tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.send(req, false)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		_ = resp.Body.Close()
		t.token.expire()
		resp, err = t.send(req, true)
	}
	if err == nil && resp.StatusCode == http.StatusForbidden && !isRateLimit(resp) && !says(resp, "ip allow list") {
		// The installation may have been suspended, or given new permissions since.
		t.token.giveUp()
		if isSuspended(resp) {
			return nil, fmt.Errorf("%w: the installation is suspended", ErrNotInstalled)
		}
	}
	return resp, err
}

func isSuspended(resp *http.Response) bool { return says(resp, "installation has been suspended") }

// isUnknown reports whether a reply is one that GitHub gives to a token that it has not heard of yet.
func isUnknown(resp *http.Response) bool {
	if resp.StatusCode == http.StatusForbidden {
		return !isRateLimit(resp) && !isSuspended(resp)
	}
	return resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusNotFound
}

// send believes no refusal of a token until that has worked.
func (t tokenTransport) send(req *http.Request, again bool) (*http.Response, error) {
	secret, err := t.token.get(req.Context())
	if err != nil {
		return nil, err
	}
	doubtful := !secret.proven.Load() && secret.isYoung(t.token.app.now())
	resp, err := t.signed(req, secret, again)
	if err != nil || !doubtful || !isUnknown(resp) {
		return resp, err
	}
	_ = resp.Body.Close()
	if err := t.await(req, secret); err != nil {
		return nil, err
	}
	return t.signed(req, secret, true)
}

func (t tokenTransport) signed(req *http.Request, secret *secret, again bool) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+secret.value)
	if again && req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil && resp.StatusCode < http.StatusBadRequest {
		secret.proven.Store(true)
	}
	return resp, err
}

// await returns once GitHub knows a token, by asking for what it cannot refuse otherwise.
func (t tokenTransport) await(refused *http.Request, secret *secret) error {
	ctx := unwatched(refused.Context())
	probe, err := http.NewRequestWithContext(ctx, http.MethodGet, t.token.app.api.String()+t.token.probe, nil)
	if err != nil {
		return err
	}
	probe.Header.Set("User-Agent", refused.UserAgent())
	for _, pause := range tokenPauses {
		if err := wire.Sleep(ctx, pause); err != nil {
			return err
		}
		resp, err := t.signed(probe, secret, false)
		if err != nil {
			return err
		}
		unknown := isUnknown(resp)
		if _ = resp.Body.Close(); !unknown {
			return nil
		}
	}
	t.token.expire()
	t.token.giveUp()
	return fault.Passing(errors.New("GitHub still refuses the token that it has just made"), 0)
}
