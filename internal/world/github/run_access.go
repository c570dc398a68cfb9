package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// The variables that a run takes its credentials from, as messages name them.
const (
	OtherTokenVariable = "CHARTWRIGHT_TOKEN"
	AppIDVariable      = "CHARTWRIGHT_APP_ID"
)

// RunOptions is what one run, with no server, reaches GitHub with.
type RunOptions struct {
	URL  string
	Home config.RepoName
	// Token is for Home, and OtherToken, if there is one, for every other repository.
	Token, OtherToken string
	// The App, if there is one, comes before both wherever it is installed.
	AppID      int64
	PrivateKey []byte
	// Workflow names the one that this runs in, whose own jobs no merge waits for.
	Workflow string
	// Rehearsal leaves out each write.
	Rehearsal bool
}

// Run opens the repositories of one run, each once. It is safe for concurrent use.
type Run struct {
	options     RunOptions
	app         *App
	home, other *User
	journal     *journal
	// ahead is how far GitHub's clock is from this machine's.
	ahead atomic.Int64

	mu    sync.Mutex
	repos map[string]*Repo
}

// NewRun makes no request.
func NewRun(o RunOptions) (r *Run, err error) {
	r = &Run{options: o, journal: &journal{rehearsal: o.Rehearsal}, repos: map[string]*Repo{}}
	if o.AppID != 0 {
		if r.app, err = NewApp(Options{URL: o.URL, AppID: o.AppID, PrivateKey: o.PrivateKey, Owners: []string{AnyOwner}, Now: r.Now}); err != nil {
			return nil, err
		}
		r.adopt(r.app)
		r.app.jwt = runTransport{r, r.app.jwt}
	}
	if r.home, err = NewUser(o.URL, o.Token, r.Now); err != nil {
		return nil, err
	}
	r.other, _ = NewUser(o.URL, o.OtherToken, r.Now) // the address is the same
	r.other.variable = OtherTokenVariable
	r.adopt(r.home.app)
	r.adopt(r.other.app)
	return r, nil
}

func (r *Run) adopt(app *App) {
	app.network, app.workflow, app.journal = runTransport{r, app.network}, r.options.Workflow, r.journal
}

// Now returns GitHub's time, which all that a look compares with it comes from.
func (r *Run) Now() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }

// Close drops idle connections.
func (r *Run) Close() {
	if r.app != nil {
		r.app.Close()
	}
}

// Open returns a repository. For another than Home that no credential reaches, the error is ErrNotInstalled.
func (r *Run) Open(ctx context.Context, name config.RepoName) (repo *Repo, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if repo = r.repos[name.Key()]; repo == nil {
		if repo, err = r.open(ctx, name); err == nil {
			r.repos[name.Key()] = repo
		}
	}
	return repo, err
}

func (r *Run) open(ctx context.Context, name config.RepoName) (*Repo, error) {
	if r.app != nil {
		repo, err := r.app.Open(ctx, name)
		if errors.Is(err, ErrBadCredentials) {
			return nil, fault.Fixable("%w; check %s and the App's private key", err, AppIDVariable)
		} else if !errors.Is(err, ErrNotInstalled) {
			return repo, err
		}
	}
	switch isHome := name.Is(r.options.Home); {
	case isHome && r.options.Token == "":
		return nil, fault.Fixable("the App is not installed on %s; install it there, or set GITHUB_TOKEN too", name)
	case isHome:
		return r.openHome(ctx, name)
	case r.options.OtherToken == "":
		return nil, ErrNotInstalled
	}
	// Its commits are made in the name of whoever does the rest of the run.
	if home := r.repos[r.options.Home.Key()]; home != nil {
		r.other.app.bot = Bot{ID: home.Bot.ID, Identity: home.Bot.Identity}
	}
	repo, err := r.other.Open(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return nil, ErrNotInstalled
	}
	return repo, err
}

func (r *Run) openHome(ctx context.Context, name config.RepoName) (*Repo, error) {
	repo, err := r.home.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	if repo.Bot, err = r.home.identify(ctx); err != nil {
		return nil, err
	}
	if !repo.Bot.IsApp() && !r.options.Rehearsal {
		return nil, fault.Fixable("GITHUB_TOKEN is %s's own, whose approval would then be of their own proposal, and which can write no check; "+
			"give it a workflow's or an App's token, or only look with --dry-run", repo.Bot.Name)
	}
	return repo, nil
}

// runTransport follows GitHub's clock, and keeps a rehearsal from writing.
type runTransport struct {
	*Run
	next http.RoundTripper
}

func (t runTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.options.Rehearsal && req.Method != http.MethodGet && strings.Contains(req.URL.Path, "/repos/") {
		return t.journal.intercept(req), nil
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	// The header is cut to the second, and is late by the way here.
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil && date.Sub(t.Now()).Abs() > 3*time.Second {
		t.ahead.Store(int64(time.Until(date)))
	}
	return resp, nil
}
