// Package github is the App's side of GitHub's API. It hands out plain values,
// and errors that say whose they are.
package github

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v57/github"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

// PublicURL is the address of github.com.
const PublicURL = "https://github.com"

// AnyOwner in Options.Owners serves every installation.
const AnyOwner = "*"

// Options configures an App.
type Options struct {
	// URL is where people open GitHub: PublicURL, or an Enterprise Server's address.
	URL   string
	AppID int64
	// PrivateKey holds one or more keys in PEM form.
	PrivateKey []byte
	// PrivateKeys, if set, takes the place of PrivateKey, and is asked before each use.
	PrivateKeys func() []byte
	// Owners lists the accounts whose installations are served. If it is empty, only the App's owner is.
	Owners []string
	// TLS, if set, says which authorities are trusted.
	TLS *tls.Config
	// Pace, if set, spaces each installation's writes out.
	Pace Pacer
	Now  func() time.Time
}

// App is an authenticated GitHub App. It is safe for concurrent use.
type App struct {
	id       int64
	web, api *url.URL
	owners   []string
	now      func() time.Time
	network  http.RoundTripper
	// connections is what network ends in. A User has none of its own.
	connections *http.Transport
	jwt         http.RoundTripper
	replies     *replyCache
	pace        Pacer
	// workflow is as in RunOptions. Only a run has that, or a journal.
	workflow string
	journal  *journal
	access   *lru.Cache[string, *access]
	// configs holds the latest configurations by their blobs, since every publisher reads its charts repository's. Nothing changes one.
	configs *lru.Cache[string, *config.File]

	mu     sync.Mutex
	slug   string
	owner  string
	page   string
	bot    Bot
	limits map[int64]*rateLimit
	// listers and suspended are replaced, never changed.
	listers   map[int64]*token
	suspended []progress.Suspension
}

func newConfigs() *lru.Cache[string, *config.File] {
	configs, _ := lru.New[string, *config.File](64)
	return configs
}

// maxAccess is how many repositories' tokens are kept.
const maxAccess = 10000

// NewApp checks the options. It makes no request.
func NewApp(o Options) (*App, error) {
	web, api, err := endpoints(o.URL)
	if err != nil {
		return nil, err
	}
	connections := http.DefaultTransport.(*http.Transport).Clone()
	connections.MaxIdleConnsPerHost, connections.TLSClientConfig = 16, o.TLS
	network := overWire(connections)
	jwt := &keyring{appID: o.AppID, read: o.PrivateKeys, next: network}
	if jwt.read == nil {
		jwt.read = func() []byte { return o.PrivateKey }
	}
	if _, _, err := jwt.current(); err != nil {
		return nil, err
	}
	tokens, err := lru.New[string, *access](maxAccess)
	if err != nil {
		return nil, err
	}
	return &App{
		id: o.AppID, web: web, api: api, owners: o.Owners, now: o.Now, network: network, connections: connections, jwt: jwt,
		replies: newReplyCache(), limits: map[int64]*rateLimit{}, access: tokens, pace: o.Pace, configs: newConfigs(),
	}, nil
}

func endpoints(address string) (web, api *url.URL, err error) {
	web, err = url.Parse(strings.TrimSuffix(strings.TrimRight(address, "/"), "/api/v3"))
	if err != nil || web.Host == "" || web.User != nil || web.Scheme != "https" && web.Scheme != "http" {
		return nil, nil, errors.New("the GitHub URL must look like https://github.example.com")
	}
	if host := strings.TrimPrefix(web.Host, "api."); host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		web.Host = host
		return web, &url.URL{Scheme: web.Scheme, Host: "api." + host, Path: "/"}, nil
	}
	return web, &url.URL{Scheme: web.Scheme, Host: web.Host, Path: web.Path + "/api/v3/"}, nil
}

// ID returns the App's.
func (a *App) ID() int64 { return a.id }

// Host returns GitHub's host name.
func (a *App) Host() string { return a.web.Hostname() }

// Close drops idle connections.
func (a *App) Close() { a.connections.CloseIdleConnections() }

// client returns an API client that follows no redirect: a renamed repository
// must not answer for its old name. Rate limits are kept by installation.
func (a *App) client(installation int64, next http.RoundTripper) *gh.Client {
	a.mu.Lock()
	if a.limits[installation] == nil {
		a.limits[installation] = &rateLimit{now: a.now}
	}
	limit := a.limits[installation]
	a.mu.Unlock()
	client := gh.NewClient(&http.Client{
		Transport:     limitTransport{limit, next},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	client.BaseURL, client.UserAgent = a.api, "chartwright"
	return client
}

func (a *App) asApp() *gh.Client { return a.client(0, a.jwt) }

func (a *App) as(token *token) *gh.Client {
	var next http.RoundTripper = tokenTransport{token, cacheTransport{cache: a.replies, next: a.network, now: a.now}}
	if token.writes() {
		next = paceTransport{a.pace, token.installation, next}
	}
	return a.client(token.installation, next)
}

// Identify asks GitHub who the App is, which also proves its id and key. The owner is empty if it is an enterprise.
func (a *App) Identify(ctx context.Context) (slug, owner string, err error) {
	a.mu.Lock()
	slug, owner = a.slug, a.owner
	a.mu.Unlock()
	if slug != "" {
		return slug, owner, nil
	}
	app, _, err := a.asApp().Apps.Get(ctx, "")
	if err != nil {
		return "", "", classify("identify the App", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.slug, a.owner, a.page = app.GetSlug(), app.GetOwner().GetLogin(), app.GetHTMLURL()
	return a.slug, a.owner, nil
}

// Page returns the App's address on GitHub, or "" until Identify has had an answer.
func (a *App) Page() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.page
}

func (a *App) botUser(ctx context.Context, client *gh.Client) (Bot, error) {
	a.mu.Lock()
	bot := a.bot
	a.mu.Unlock()
	if bot.ID != 0 {
		return bot, nil
	}
	slug, _, err := a.Identify(ctx)
	if err != nil {
		return Bot{}, err
	}
	if bot, err = a.findBot(ctx, client, slug+"[bot]"); err != nil {
		return Bot{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.bot = bot
	return bot, nil
}

func (a *App) findBot(ctx context.Context, client *gh.Client, login string) (Bot, error) {
	user, _, err := client.Users.Get(ctx, url.PathEscape(login))
	if err != nil {
		return Bot{}, classify("find the App's user", err)
	}
	return a.newBot(user.GetID(), user.GetLogin()), nil
}
