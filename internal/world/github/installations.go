package github

import (
	"context"
	"errors"
	"slices"
	"strings"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// Serves reports whether the operator allows the account to use this service.
func (a *App) Serves(ctx context.Context, account string) (bool, error) {
	if len(a.owners) == 0 {
		if _, _, err := a.Identify(ctx); err != nil {
			return false, err
		}
	}
	return a.MayServe(account), nil
}

// MayServe is Serves without a request. It is true while the App's owner is not known.
func (a *App) MayServe(account string) bool {
	owners := a.owners
	if len(owners) == 0 {
		a.mu.Lock()
		owners = []string{a.owner}
		a.mu.Unlock()
	}
	return slices.ContainsFunc(owners, func(o string) bool {
		return o == AnyOwner || o == "" && len(a.owners) == 0 || strings.EqualFold(o, account)
	})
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
		repos    []config.RepoIdentity
		failures []error
		listers  = map[int64]*token{}
		listedBy = map[string]int64{}
	)
	for _, installation := range installations {
		served, err := a.Serves(ctx, installation.GetAccount().GetLogin())
		if err != nil {
			return nil, err
		}
		if !served || installation.SuspendedAt != nil {
			continue
		}
		// An ETag holds only for the token that got it.
		id := installation.GetID()
		listers[id] = former[id]
		if listers[id] == nil {
			listers[id] = &token{app: a, installation: id, scope: scope{Permissions: permissions{"metadata": "read"}}}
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
	a.listers = listers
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
