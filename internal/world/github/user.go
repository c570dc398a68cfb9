package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// User is a person or a workflow with a token of their own.
type User struct {
	app    *App
	secret string
	// variable is where the token came from.
	variable string
}

// NewUser makes no request. address is as Options.URL. With no secret, the user is the public.
func NewUser(address, secret string, now func() time.Time) (*User, error) {
	web, api, err := endpoints(address)
	if err != nil {
		return nil, err
	}
	app := &App{
		web: web, api: api, now: now, network: overWire(http.DefaultTransport),
		replies: newReplyCache(), limits: map[int64]*rateLimit{}, configs: newConfigs(),
	}
	return &User{app: app, secret: secret, variable: "GITHUB_TOKEN"}, nil
}

// identify finds out whom the token acts as. Only GraphQL tells that of an App's or a workflow's.
func (u *User) identify(ctx context.Context) (Bot, error) {
	data, err := graph[struct {
		Viewer struct {
			Login      string
			DatabaseID int64
		}
	}](ctx, u.client(), "ask whose the token is", "query { viewer { login databaseId } }", variables{})
	if err == nil {
		u.app.bot = u.app.newBot(data.Viewer.DatabaseID, data.Viewer.Login)
	}
	return u.app.bot, err
}

func (u *User) client() *gh.Client {
	next := u.app.network
	if u.secret != "" {
		next = bearerTransport{u, cacheTransport{u.app.replies, next, u.app.now}}
	}
	return u.app.client(0, next)
}

// Open returns a repository under its present name.
func (u *User) Open(ctx context.Context, name config.RepoName) (*Repo, error) {
	client := u.client()
	info, _, err := client.Repositories.Get(ctx, name.Owner(), name.Name())
	switch err = classify("read "+string(name), err); {
	case errors.Is(err, ErrNotFound) && u.secret == "":
		return nil, fault.Fixable("%s has no public repository %s; check its present name or, if it is private, set GITHUB_TOKEN", u.app.web.Host, name)
	case errors.Is(err, ErrNotFound) && u.variable == OtherTokenVariable:
		return nil, err
	case errors.Is(err, ErrNotFound):
		return nil, fault.Fixable("%s has no repository %s that the token can see; check its present name and the token's access", u.app.web.Host, name)
	case errors.Is(err, ErrBadCredentials):
		return nil, fault.Fixable("%s does not accept the token; set %s to a valid one", u.app.web.Host, u.variable)
	case err != nil:
		return nil, err
	}
	return &Repo{
		ID: info.GetID(), Name: name, URL: info.GetHTMLURL(), DefaultBranch: info.GetDefaultBranch(),
		Private: info.GetPrivate(), Archived: info.GetArchived(), Fork: info.GetFork(), Bot: u.app.bot,
		app: u.app, token: u.secret, read: client, write: client, owner: name.Owner(), name: name.Name(),
	}, nil
}

type bearerTransport struct {
	user *User
	next http.RoundTripper
}

// RoundTrip says where a missing permission is granted, which depends on whose the token is.
func (t bearerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	signed := req.Clone(req.Context())
	signed.Header.Set("Authorization", "Bearer "+t.user.secret)
	resp, err := t.next.RoundTrip(signed)
	if err != nil || resp.StatusCode != http.StatusForbidden || !says(resp, "not accessible") {
		return resp, err
	}
	_ = resp.Body.Close()
	needs := resp.Header.Get("X-Accepted-GitHub-Permissions")
	denied := deniedError{fmt.Sprintf("give the token in %s the permission %s", t.user.variable, cmp.Or(needs, "for that"))}
	if t.user.app.bot.Shared {
		first, _, _ := strings.Cut(needs, ";")
		denied.advice = Grant(strings.NewReplacer("_", "-", "=", ": ").Replace(cmp.Or(first, "what that needs")))
	}
	return nil, denied
}

// deniedError is a token's lack of a permission.
type deniedError struct{ advice string }

func (e deniedError) Error() string { return e.advice }

// Grant says how a workflow's token gets a permission, which is spelt as there.
func Grant(permission string) string {
	return fmt.Sprintf("in the workflow, add `%s` to the job's permissions", permission)
}
