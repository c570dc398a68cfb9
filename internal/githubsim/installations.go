package githubsim

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

const maxTokenRepos = 500

type installation struct {
	id      int64
	account *account
	// selected holds lower-case names, so that a repository can be chosen before
	// it exists. It is nil when the installation covers them all.
	selected    map[string]bool
	permissions permissions
	created     time.Time
	suspended   time.Time
}

func (i *installation) covers(r *Repo) bool {
	return i.account == r.owner && (i.selected == nil || i.selected[strings.ToLower(r.name)])
}

func (i *installation) selection() string {
	if i.selected == nil {
		return "all"
	}
	return "selected"
}

// Install installs the App on the named repositories ("name" or "owner/name"),
// or on all of the owner's, present and future. A later call adds to an earlier one.
func (s *Server) Install(owner string, repos ...string) {
	defer s.lock()()
	inst := s.installationOf(owner)
	isNew := inst == nil
	if isNew {
		inst = &installation{
			account: s.organization(owner), id: s.nextID(), selected: map[string]bool{},
			permissions: s.appPermissions(), created: s.stamp(),
		}
		s.installations = append(s.installations, inst)
	}
	before := filter(s.repos, inst.covers)
	if len(repos) == 0 {
		inst.selected = nil
	} else if inst.selected != nil {
		for _, name := range repos {
			inst.selected[strings.ToLower(path.Base(name))] = true
		}
	}
	if isNew {
		s.emitInstallation(inst, "created")
		return
	}
	added := filter(s.repos, func(r *Repo) bool { return inst.covers(r) && !slices.Contains(before, r) })
	s.emitSelection(inst, "added", added, nil)
}

// Deselect takes repositories out of an installation, which then covers only the rest of those it had.
func (s *Server) Deselect(owner string, repos ...string) {
	defer s.lock()()
	inst := s.installationOf(owner)
	if inst == nil {
		return
	}
	before := filter(s.repos, inst.covers)
	inst.selected = map[string]bool{}
	for _, r := range before {
		inst.selected[strings.ToLower(r.name)] = true
	}
	for _, name := range repos {
		delete(inst.selected, strings.ToLower(path.Base(name)))
	}
	s.emitSelection(inst, "removed", nil, slices.DeleteFunc(before, inst.covers))
}

// SetAppPermissions replaces what an installation may do, for example
// {"contents": "read"}; metadata stays readable. Existing tokens lose what was
// taken away and gain nothing. It panics if the App is not installed.
func (s *Server) SetAppPermissions(owner string, p map[string]string) {
	defer s.lock()()
	inst := s.mustBeInstalled(owner)
	inst.permissions = permissions{"metadata": levelRead}
	for name, l := range p {
		inst.permissions[name] = level(l)
	}
	s.emitInstallation(inst, "new_permissions_accepted")
}

// Uninstall removes an installation, if there is one, and revokes its tokens.
func (s *Server) Uninstall(owner string) {
	defer s.lock()()
	inst := s.installationOf(owner)
	if inst == nil {
		return
	}
	s.emitInstallation(inst, "deleted")
	s.installations = slices.DeleteFunc(s.installations, func(i *installation) bool { return i == inst })
	maps.DeleteFunc(s.tokens, func(_ string, t *token) bool { return t.installation == inst })
}

// Suspend blocks an installation's tokens and webhooks, or lifts that. It panics if the App is not installed.
func (s *Server) Suspend(owner string, on bool) {
	defer s.lock()()
	inst := s.mustBeInstalled(owner)
	if on {
		inst.suspended = s.stamp()
		s.emitInstallation(inst, "suspend")
	} else {
		inst.suspended = time.Time{}
		s.emitInstallation(inst, "unsuspend")
	}
}

func (s *Server) installationOf(owner string) *installation {
	return find(s.installations, func(i *installation) bool { return strings.EqualFold(i.account.login, owner) })
}

func (s *Server) mustBeInstalled(owner string) *installation {
	inst := s.installationOf(owner)
	if inst == nil {
		panic("githubsim: the App is not installed on " + owner)
	}
	return inst
}

func (r *Repo) installation() *installation {
	return find(r.s.installations, func(i *installation) bool { return i.covers(r) })
}

type installationJSON struct {
	ID                  int64       `json:"id"`
	Account             *userJSON   `json:"account"`
	AppID               int64       `json:"app_id"`
	AppSlug             string      `json:"app_slug"`
	TargetID            int64       `json:"target_id"`
	TargetType          accountKind `json:"target_type"`
	RepositorySelection string      `json:"repository_selection"`
	Permissions         permissions `json:"permissions"`
	Events              []string    `json:"events"`
	AccessTokensURL     string      `json:"access_tokens_url"`
	RepositoriesURL     string      `json:"repositories_url"`
	HTMLURL             string      `json:"html_url"`
	SingleFileName      null        `json:"single_file_name"`
	CreatedAt           time.Time   `json:"created_at"`
	UpdatedAt           time.Time   `json:"updated_at"`
	SuspendedAt         *time.Time  `json:"suspended_at"`
	SuspendedBy         *userJSON   `json:"suspended_by"`
}

func (s *Server) installationJSON(i *installation) installationJSON {
	out := installationJSON{
		ID: i.id, Account: s.userJSON(i.account), AppID: appID, AppSlug: appSlug,
		TargetID: i.account.id, TargetType: i.account.kind, RepositorySelection: i.selection(),
		Permissions: i.permissions, Events: s.appEvents(),
		AccessTokensURL: fmt.Sprintf("%s/app/installations/%d/access_tokens", s.apiURL(), i.id),
		RepositoriesURL: s.apiURL() + "/installation/repositories",
		HTMLURL:         fmt.Sprintf("%s/settings/installations/%d", s.url, i.id),
		CreatedAt:       i.created, UpdatedAt: i.created, SuspendedAt: orNull(i.suspended),
	}
	if out.SuspendedAt != nil {
		out.SuspendedBy = out.Account
	}
	return out
}

func (c *call) listInstallations() reply {
	return ok(each(page(c, c.installations), c.installationJSON))
}

func (c *call) getRepoInstallation() reply {
	inst := c.repo.installation()
	if inst == nil {
		return notFound()
	}
	return ok(c.installationJSON(inst))
}

func (c *call) listInstallationRepos() reply {
	if c.who.installation == nil {
		return failed(refuse(http.StatusForbidden,
			"You must authenticate with an installation access token in order to list repositories for an installation."))
	}
	repos := filter(c.repos, c.who.reaches)
	return ok(struct {
		TotalCount          int        `json:"total_count"`
		RepositorySelection string     `json:"repository_selection"`
		Repositories        []repoJSON `json:"repositories"`
	}{len(repos), c.who.installation.selection(), each(page(c, repos), (*Repo).json)})
}

func (c *call) createToken() reply {
	inst := find(c.installations, func(i *installation) bool { return i.id == c.id() })
	if inst == nil {
		return notFound()
	}
	if !inst.suspended.IsZero() {
		return failed(errSuspended())
	}
	var in struct {
		Repositories  []string    `json:"repositories"`
		RepositoryIDs []int64     `json:"repository_ids"`
		Permissions   permissions `json:"permissions"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	t := &token{installation: inst, permissions: maps.Clone(inst.permissions), expires: c.stamp().Add(time.Hour)}
	if len(in.Permissions) > 0 {
		t.permissions = permissions{"metadata": levelRead}
	}
	for name, l := range in.Permissions {
		if !inst.permissions.allow(need{name, l}) {
			return failed(unprocessable("The permissions requested are not granted to this installation."))
		}
		t.permissions[name] = l
	}
	covered := filter(c.repos, inst.covers)
	for _, name := range in.Repositories {
		t.repos = append(t.repos, find(covered, func(r *Repo) bool { return strings.EqualFold(r.name, name) }))
	}
	for _, id := range in.RepositoryIDs {
		t.repos = append(t.repos, find(covered, func(r *Repo) bool { return r.id == id }))
	}
	if slices.Contains(t.repos, nil) || len(t.repos) > maxTokenRepos {
		return failed(unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation."))
	}
	selection := inst.selection()
	if t.repos != nil {
		selection = "selected"
	}
	// Shaped like GitHub's newer tokens: long, with dots, dashes and underscores.
	secret := fmt.Sprintf("ghs_%d_eyJ%s.%s-%s.%s_%s", appID, rand.Text(), rand.Text(), rand.Text(), rand.Text(), rand.Text())
	t.account, t.lag = c.bot, c.tokenLag
	c.tokens[secret] = t
	return created(struct {
		Token               string      `json:"token"`
		ExpiresAt           time.Time   `json:"expires_at"`
		Permissions         permissions `json:"permissions"`
		RepositorySelection string      `json:"repository_selection"`
		Repositories        []repoJSON  `json:"repositories,omitempty"`
	}{secret, t.expires, t.permissions, selection, each(t.repos, (*Repo).json)})
}
