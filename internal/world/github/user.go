package github

import (
	"context"
	"errors"
	"net/http"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// User is a person or a workflow with a token of their own.
type User struct {
	app    *App
	secret string
	bot    Bot
}

// NewUser makes no request. address is as Options.URL. With no secret, the user is the public.
func NewUser(address, secret string, now func() time.Time) (*User, error) {
	web, api, err := endpoints(address)
	if err != nil {
		return nil, err
	}
	app := &App{web: web, api: api, now: now, network: overWire(http.DefaultTransport), limits: map[int64]*rateLimit{}, configs: newConfigs()}
	return &User{app: app, secret: secret}, nil
}

// Identity is who a token acts as. The token itself does not tell.
type Identity struct {
	// Login is that of its pull requests and comments, such as github-actions[bot].
	Login string
	// AppID is that of the App which its check runs belong to.
	AppID int64
}

// ActAs makes the repositories that are opened from now on know an identity's work as their own.
func (u *User) ActAs(ctx context.Context, identity Identity) (err error) {
	u.app.id = identity.AppID
	u.bot, err = u.app.findBot(ctx, u.client(), identity.Login)
	return err
}

func (u *User) client() *gh.Client { return u.app.client(0, bearerTransport{u.secret, u.app.network}) }

// Open returns a repository under its present name. Its Bot is zero, unless ActAs came first.
func (u *User) Open(ctx context.Context, name config.RepoName) (*Repo, error) {
	client := u.client()
	info, _, err := client.Repositories.Get(ctx, name.Owner(), name.Name())
	switch err = classify("read "+string(name), err); {
	case errors.Is(err, ErrNotFound) && u.secret == "":
		return nil, fault.Fixable("%s has no public repository %s; check its present name or, if it is private, set GITHUB_TOKEN", u.app.web.Host, name)
	case errors.Is(err, ErrNotFound):
		return nil, fault.Fixable("%s has no repository %s that the token can see; check its present name and the token's access", u.app.web.Host, name)
	case errors.Is(err, ErrBadCredentials):
		return nil, fault.Fixable("%s does not accept the token; set GITHUB_TOKEN to a valid one", u.app.web.Host)
	case err != nil:
		return nil, err
	}
	return &Repo{
		ID: info.GetID(), Name: name, URL: info.GetHTMLURL(), DefaultBranch: info.GetDefaultBranch(),
		Private: info.GetPrivate(), Archived: info.GetArchived(), Fork: info.GetFork(), Bot: u.bot,
		app: u.app, token: u.secret, read: client, write: client, owner: name.Owner(), name: name.Name(),
	}, nil
}

type bearerTransport struct {
	secret string
	next   http.RoundTripper
}

func (t bearerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.secret == "" {
		return t.next.RoundTrip(req)
	}
	signed := req.Clone(req.Context())
	signed.Header.Set("Authorization", "Bearer "+t.secret)
	return t.next.RoundTrip(signed)
}
