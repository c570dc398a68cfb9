package github

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Need is a permission that the App uses.
type Need struct {
	// Name and Level are as the API has them, and Title as the settings page has.
	Name, Level, Title string
	Reason             string
	// Events holds those that it subscribes to under this permission.
	Events []string
	// Optional is set if only some repositories need it.
	Optional bool
}

// Needs returns every permission that the App uses.
func Needs() []Need {
	return []Need{
		{"metadata", "read", "Metadata", "Approvers' roles, and branch rules", []string{"repository"}, false},
		{"contents", "write", "Contents", "Reading charts and releases; proposal branches, merges, and pushes to the charts repository", []string{"push", "release"}, false},
		{"pull_requests", "write", "Pull requests", "Opening proposals, and commenting on them", []string{"pull_request", "pull_request_review"}, false},
		{"issues", "write", "Issues", "Hearing of comments, and reacting to them", []string{"issue_comment"}, false},
		{"checks", "write", "Checks", "Its own checks, and waiting for others'", []string{"check_run", "check_suite"}, false},
		{"statuses", "read", "Commit statuses", "Waiting for them before a merge", []string{"status"}, false},
		{"pages", "read", "Pages", "The site's address, and its builds", []string{"page_build"}, false},
		{"actions", "read", "Actions", "Telling a workflow's failure from one that a later run has mended", nil, true},
		{"pages", "write", "Pages", "Asking for a build that did not start, or hangs", nil, true},
		{"merge_queues", "read", "Merge queues", "Checking the groups of a merge queue", []string{"merge_group"}, true},
		{"members", "read", "Members", "Teams as approvers or reviewers", nil, true},
		{"workflows", "write", "Workflows", "Updates and releases that GitHub refuses because workflow files differ", nil, true},
	}
}

// Advised reports whether an optional permission is of use in most repositories.
func (n Need) Advised() bool { return n.Name == "actions" }

// MetBy reports whether the granted permissions hold this one.
func (n Need) MetBy(granted map[string]string) bool {
	return granted[n.Name] == n.Level || granted[n.Name] == "write" || granted[n.Name] == "admin"
}

// NewAppURL returns where a browser posts a manifest: for an organisation, or for the user if that is empty.
func NewAppURL(address, organization, state string) (*url.URL, error) {
	web, _, err := endpoints(address)
	if err != nil {
		return nil, err
	}
	if organization != "" {
		web = web.JoinPath("organizations", organization)
	}
	page := web.JoinPath("settings/apps/new")
	page.RawQuery = url.Values{"state": {state}}.Encode()
	return page, nil
}

// Registered is a new App with its secrets, which GitHub shows only once.
type Registered struct {
	ID    int64 `json:"id"`
	Owner struct {
		Login string `json:"login"`
	} `json:"owner"`
	URL        string `json:"html_url"`
	PrivateKey string `json:"pem"`
	// WebhookSecret may be empty.
	WebhookSecret string `json:"webhook_secret"`
}

// Register exchanges the code that GitHub gave for a manifest. Its errors never repeat the code.
func Register(ctx context.Context, address string, trust *tls.Config, code string) (app Registered, err error) {
	_, api, err := endpoints(address)
	if err != nil {
		return app, err
	}
	network := http.DefaultTransport.(*http.Transport).Clone()
	network.TLSClientConfig = trust
	defer network.CloseIdleConnections()
	client := gh.NewClient(&http.Client{Transport: overWire(network)})
	client.BaseURL = api
	err = send(ctx, client, "create the App", http.MethodPost, "app-manifests/"+url.PathEscape(code)+"/conversions", nil, &app)
	if errors.Is(err, ErrNotFound) {
		return app, fault.Fixable("GitHub does not know this code, which lasts an hour and works once; delete the App there if it was made, and start again")
	}
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return app, fault.Passing(fmt.Errorf("%s %s", api, failure.Cause), 0)
	}
	return app, err
}

// Settings is how the App, or one of its installations, is set up on GitHub.
type Settings struct {
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
	URL         string            `json:"html_url"`
	// The fields below are an installation's.
	Account struct {
		Login string `json:"login"`
	} `json:"account"`
	SuspendedAt *time.Time `json:"suspended_at"`
}

// Settings returns the App's own.
func (a *App) Settings(ctx context.Context) (settings Settings, err error) {
	err = send(ctx, a.asApp(), "read the App", http.MethodGet, "app", nil, &settings)
	return settings, err
}

// Installations returns those of every installation, served or not.
func (a *App) Installations(ctx context.Context) ([]Settings, error) {
	return all[Settings](ctx, a.asApp(), "list installations", "app/installations", nil)
}

// Attempt is one delivery as GitHub logged it. Code is 0 if nothing answered.
type Attempt struct {
	Event  string `json:"event"`
	Status string `json:"status"`
	Code   int    `json:"status_code"`
}

// Webhook returns where GitHub delivers, or "", and its last attempts, newest first.
func (a *App) Webhook(ctx context.Context) (address string, attempts []Attempt, err error) {
	var hook struct {
		URL string `json:"url"`
	}
	if err = send(ctx, a.asApp(), "read the webhook", http.MethodGet, "app/hook/config", nil, &hook); errors.Is(err, ErrNotFound) {
		return "", nil, nil
	}
	if err == nil && hook.URL != "" {
		err = send(ctx, a.asApp(), "list deliveries", http.MethodGet, "app/hook/deliveries?per_page=30", nil, &attempts)
	}
	return hook.URL, attempts, err
}
