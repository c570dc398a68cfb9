package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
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
	// probe is a path that the token can certainly read.
	probe string
	// refused is called when GitHub no longer takes the token as it is.
	refused func()
	// successor finds the same token of the repository's present installation.
	successor func(context.Context) (*token, error)

	mu      sync.Mutex
	current *secret
}

// secret is one value of a token.
type secret struct {
	value           string
	minted, expires time.Time
	// proven is set once the API has taken it.
	proven atomic.Bool
}

// isYoung reports whether some of GitHub's servers may not have heard of it yet.
func (s *secret) isYoung(now time.Time) bool { return now.Sub(s.minted) < time.Minute }

// tokenPauses lie between the tries of a young token. Another token would only start the wait again.
var tokenPauses = []time.Duration{10 * time.Millisecond, 250 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second}

func (t *token) writes() bool {
	return slices.Contains(slices.Collect(maps.Values(t.scope.Permissions)), "write")
}

// renewal leaves a token enough life for the longest git transfer.
const renewal = 10 * time.Minute

// get goes on with another installation if the App was installed anew since the token was made.
func (t *token) get(ctx context.Context) (*secret, error) {
	value, err := t.mint(ctx)
	if !errors.Is(err, ErrNotInstalled) || t.successor == nil {
		return value, err
	}
	next, err := t.successor(ctx)
	if err != nil {
		return nil, err
	}
	return next.mint(ctx)
}

func (t *token) mint(ctx context.Context) (*secret, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != nil && t.current.expires.Sub(t.app.now()) > renewal {
		return t.current, nil
	}
	var minted gh.InstallationToken
	path := fmt.Sprintf("app/installations/%d/access_tokens", t.installation)
	if err := send(ctx, t.app.asApp(), "get an installation token", http.MethodPost, path, t.scope, &minted); err != nil {
		t.giveUp()
		var refusal *Refusal
		if errors.As(err, &refusal) || errors.Is(err, ErrNotFound) {
			return nil, fmt.Errorf("%w: %s", ErrNotInstalled, err.Error())
		}
		return nil, err
	}
	t.current = &secret{value: minted.GetToken(), minted: t.app.now(), expires: minted.GetExpiresAt().Time}
	return t.current, nil
}

func (t *token) expire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = nil
}

func (t *token) giveUp() {
	if t.refused != nil {
		t.refused()
	}
}

// access is a repository's two tokens, each scoped to it alone.
type access struct{ read, write *token }

func (a *access) token(write bool) *token {
	if write {
		return a.write
	}
	return a.read
}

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
			app: a, installation: installation.ID, probe: repoPath(name), refused: func() { a.forget(name) },
			scope: scope{[]string{name.Name()}, wanted.within(installation.Permissions)},
			successor: func(ctx context.Context) (*token, error) {
				next, err := a.accessTo(ctx, name)
				if err != nil {
					return nil, err
				}
				return next.token(write), nil
			},
		}
	}
	known = &access{
		read: scoped(false, permissions{
			"contents": "read", "pull_requests": "read", "issues": "read", "checks": "read",
			"statuses": "read", "pages": "read", "members": "read", "actions": "read",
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
