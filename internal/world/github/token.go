package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// permissions maps a permission's name to "read" or "write".
type permissions map[string]string

// within narrows p to what was granted, since asking for more is an error.
func (p permissions) within(granted permissions) permissions {
	narrowed := permissions{"metadata": "read"}
	for name, level := range p {
		switch granted[name] {
		case "":
		case "read":
			narrowed[name] = "read"
		default:
			narrowed[name] = level
		}
	}
	return narrowed
}

type scope struct {
	Repositories []string    `json:"repositories,omitempty"`
	Permissions  permissions `json:"permissions"`
}

// token is an installation token that is minted on first use and renewed in time.
type token struct {
	app          *App
	installation int64
	scope        scope
	// refused is called when GitHub no longer takes the token as it is.
	refused func()
	// successor finds the same token of the repository's present installation.
	successor func(context.Context) (*token, error)

	mu      sync.Mutex
	value   string
	expires time.Time
}

// renewal leaves a token enough life for the longest git transfer.
const renewal = 10 * time.Minute

// get goes on with another installation if the App was installed anew since the token was made.
func (t *token) get(ctx context.Context) (string, error) {
	value, err := t.mint(ctx)
	if !errors.Is(err, ErrNotInstalled) || t.successor == nil {
		return value, err
	}
	next, err := t.successor(ctx)
	if err != nil {
		return "", err
	}
	return next.mint(ctx)
}

func (t *token) mint(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.value != "" && t.expires.Sub(t.app.now()) > renewal {
		return t.value, nil
	}
	var minted gh.InstallationToken
	path := fmt.Sprintf("app/installations/%d/access_tokens", t.installation)
	if err := send(ctx, t.app.asApp(), "get an installation token", http.MethodPost, path, t.scope, &minted); err != nil {
		t.giveUp()
		var refusal *Refusal
		if errors.As(err, &refusal) || errors.Is(err, ErrNotFound) {
			return "", fmt.Errorf("%w: %s", ErrNotInstalled, err.Error())
		}
		return "", err
	}
	t.value, t.expires = minted.GetToken(), minted.GetExpiresAt().Time
	return t.value, nil
}

func (t *token) expire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.value = ""
}

func (t *token) giveUp() {
	if t.refused != nil {
		t.refused()
	}
}

// tokenTransport signs requests with a token, and renews it once after a 401,
// which is safe for any method because the request was not carried out.
type tokenTransport struct {
	token *token
	next  http.RoundTripper
}

func (t tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	for attempt := 0; ; attempt++ {
		value, err := t.token.get(req.Context())
		if err != nil {
			return nil, err
		}
		signed := req.Clone(req.Context())
		signed.Header.Set("Authorization", "Bearer "+value)
		if attempt > 0 && req.GetBody != nil {
			if signed.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
		resp, err := t.next.RoundTrip(signed)
		if err == nil && resp.StatusCode == http.StatusForbidden && !isRateLimit(resp) {
			// The installation may have been suspended, or given new permissions since.
			t.token.giveUp()
			if says(resp, "installation has been suspended") {
				return nil, fmt.Errorf("%w: the installation is suspended", ErrNotInstalled)
			}
		}
		if err != nil || resp.StatusCode != http.StatusUnauthorized || attempt > 0 {
			return resp, err
		}
		_ = resp.Body.Close()
		t.token.expire()
	}
}

// access is a repository's two tokens, each scoped to it alone.
type access struct{ read, write *token }

// ErrNotInstalled means that no repository has that name now, that the App is
// not installed there or is suspended, or that its owner is not served.
var ErrNotInstalled = errors.New("the App has no access to the repository")

func (a *App) accessTo(ctx context.Context, name config.RepoName) (*access, error) {
	known, ok := a.access.Get(name.Key())
	if ok {
		return known, nil
	}
	served, err := a.Serves(ctx, name.Owner())
	if err != nil {
		return nil, err
	}
	if !served {
		return nil, fmt.Errorf("%w: %s is not among the allowed owners", ErrNotInstalled, name.Owner())
	}
	var installation struct {
		ID          int64       `json:"id"`
		Permissions permissions `json:"permissions"`
		SuspendedAt *time.Time  `json:"suspended_at"`
	}
	err = send(ctx, a.asApp(), "find the installation", http.MethodGet, repoPath(name)+"/installation", nil, &installation)
	if errors.Is(err, ErrNotFound) || installation.SuspendedAt != nil {
		return nil, ErrNotInstalled
	}
	if err != nil {
		return nil, err
	}
	scoped := func(write bool, wanted permissions) *token {
		return &token{
			app: a, installation: installation.ID, refused: func() { a.forget(name) },
			scope: scope{[]string{name.Name()}, wanted.within(installation.Permissions)},
			successor: func(ctx context.Context) (*token, error) {
				next, err := a.accessTo(ctx, name)
				if err != nil {
					return nil, err
				}
				if write {
					return next.write, nil
				}
				return next.read, nil
			},
		}
	}
	known = &access{
		read: scoped(false, permissions{
			"contents": "read", "pull_requests": "read", "issues": "read", "checks": "read",
			"statuses": "read", "pages": "read", "members": "read",
		}),
		write: scoped(true, permissions{
			"contents": "write", "pull_requests": "write", "issues": "write", "checks": "write",
			"pages": "write", "workflows": "write", "members": "read",
		}),
	}
	a.access.Add(name.Key(), known)
	return known, nil
}

func (a *App) forget(name config.RepoName) {
	if a.access != nil { // a User has none
		a.access.Remove(name.Key())
	}
}

func repoPath(name config.RepoName) string {
	return "repos/" + url.PathEscape(name.Owner()) + "/" + url.PathEscape(name.Name())
}
