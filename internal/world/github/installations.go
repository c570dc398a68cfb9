package github

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

// ErrNoOwners means that nothing says whose installations to serve.
var ErrNoOwners = errors.New("an enterprise owns the App, so there is no one account to serve; name its organisations with --owners")

// Serves reports whether the operator allows the account to use this service.
func (a *App) Serves(ctx context.Context, account string) (bool, error) {
	if len(a.owners) == 0 {
		if _, owner, err := a.Identify(ctx); err != nil || owner == "" {
			return false, cmp.Or(err, ErrNoOwners)
		}
	}
	return a.MayServe(account), nil
}

// MayServe is Serves without a request. It is true while GitHub has not been asked who owns the App.
func (a *App) MayServe(account string) bool {
	if len(a.owners) > 0 {
		return slices.ContainsFunc(a.owners, func(o string) bool { return o == AnyOwner || strings.EqualFold(o, account) })
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.slug == "" || a.owner != "" && strings.EqualFold(a.owner, account)
}

// IsSelf reports whether a login is known to be the App's. It makes no request.
func (a *App) IsSelf(login string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.slug != "" && login == a.slug+"[bot]"
}

// Repositories lists the repositories of every installation that is served, and drops the
// tokens of all others. An installation that cannot be listed gives an error beside the others' repositories.
func (a *App) Repositories(ctx context.Context) ([]config.RepoIdentity, error) {
	installations, err := all[*gh.Installation](ctx, a.asApp(), "list installations", "app/installations", nil)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	former := a.listers
	a.mu.Unlock()
	var (
		repos     []config.RepoIdentity
		failures  []error
		suspended []progress.Suspension
		listers   = map[int64]*token{}
		listedBy  = map[string]int64{}
	)
	for _, installation := range installations {
		served, err := a.Serves(ctx, installation.GetAccount().GetLogin())
		if err != nil {
			return nil, err
		}
		if served && installation.SuspendedAt != nil {
			suspended = append(suspended, progress.Suspension{Account: installation.GetAccount().GetLogin(), Since: installation.SuspendedAt.Time, URL: installation.GetHTMLURL()})
		}
		if !served || installation.SuspendedAt != nil {
			continue
		}
		// An ETag holds only for the token that got it.
		id := installation.GetID()
		listers[id] = former[id]
		if listers[id] == nil {
			listers[id] = &token{app: a, installation: id, probe: "installation/repositories?per_page=1", scope: scope{Permissions: permissions{"metadata": "read"}}}
		}
		for page, err := range pages[gh.ListRepositories](ctx, a.as(listers[id]), "list repositories", "installation/repositories", nil) {
			if !errors.Is(err, ErrNotInstalled) {
				failures = append(failures, err)
			}
			for _, repo := range page.Repositories {
				name := config.RepoName(repo.GetFullName())
				listedBy[name.Key()] = id
				if !repo.GetArchived() {
					repos = append(repos, config.RepoIdentity{Name: name, ID: repo.GetID()})
				}
			}
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.listers, a.suspended = listers, suspended
	for id := range a.limits {
		if id > 0 && listers[id] == nil {
			delete(a.limits, id)
		}
	}
	if err := errors.Join(failures...); err != nil {
		return repos, err
	}
	for _, key := range a.access.Keys() {
		if known, ok := a.access.Peek(key); ok && known.read.installation != listedBy[key] {
			a.access.Remove(key)
		}
	}
	return repos, nil
}

// Suspended returns the installations that Repositories last passed over for that reason.
func (a *App) Suspended() []progress.Suspension {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.suspended
}

// ForgetOwner drops the tokens for an account's repositories, whose installation has changed.
func (a *App) ForgetOwner(account string) {
	for _, key := range a.access.Keys() {
		if strings.EqualFold(config.RepoName(key).Owner(), account) {
			a.access.Remove(key)
		}
	}
}

// Allowance is what GitHub last said of an installation's primary rate limit.
type Allowance struct {
	Installation int64
	Remaining    int
}

// Allowances returns those of the installations that have made a request in their present hour.
func (a *App) Allowances() (allowances []Allowance) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, limit := range a.limits {
		if remaining, known := limit.left(); known && id > 0 {
			allowances = append(allowances, Allowance{id, remaining})
		}
	}
	return allowances
}
