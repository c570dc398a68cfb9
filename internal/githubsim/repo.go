package githubsim

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

var repoName = regexp.MustCompile(`^[\w.-]+$`)

type role int

const (
	roleNone role = iota
	roleRead
	roleTriage
	roleWrite
	roleMaintain
	roleAdmin
)

func roleNames() []string { return []string{"none", "read", "triage", "write", "maintain", "admin"} }

// RepoOptions configure a new repository.
type RepoOptions struct {
	Private bool
	// DefaultBranch defaults to main.
	DefaultBranch string
}

// Repo is a repository.
type Repo struct {
	s     *Server
	id    int64
	owner *account
	git   *gitdb.Repository

	name            string
	defaultBranch   string
	private         bool
	archived        bool
	isFork          bool
	refusesTokens   bool
	created, pushed time.Time
	roles           map[*account]role
	mergeMethods    []MergeMethod
	protections     map[string]Protection
	activity        []*activity

	pulls            []*Pull
	labels           []*label
	slowMergeability bool
	listsLag         bool
	checkRuns        []*checkRun
	checkSuites      []*checkSuite
	workflows        []*workflow
	actions          *Actions
	workflowEvents   []WorkflowEvent
	statuses         []*commitStatus

	releases          []*release
	chosenLatest      *release
	immutableReleases bool
	retiredTags       map[string]bool

	site      *site
	pagesMode PagesMode
	// domain is the address that the API gives for the site, if that is not its own.
	domain string
}

// CreateRepo makes an empty repository, given as "owner/name". A new owner is an organisation.
func (s *Server) CreateRepo(fullName string, o RepoOptions) (*Repo, error) {
	defer s.lock()()
	owner, name, _ := strings.Cut(fullName, "/")
	if !repoName.MatchString(owner) {
		return nil, fmt.Errorf("%q is not of the form owner/name", fullName)
	}
	r, err := s.addRepo(s.organization(owner), name, o, nil)
	if err != nil {
		return nil, err
	}
	r.emitRepository(r.owner, "created", nil)
	return r, nil
}

func (s *Server) addRepo(owner *account, name string, o RepoOptions, shared *gitdb.Objects) (*Repo, error) {
	if err := s.checkRepoName(owner, name); err != nil {
		return nil, err
	}
	r := &Repo{
		s: s, id: s.nextID(), owner: owner, name: name,
		defaultBranch: cmp.Or(o.DefaultBranch, "main"), private: o.Private, isFork: shared != nil,
		created: s.stamp(), pushed: s.stamp(), mergeMethods: allMergeMethods(),
		roles: map[*account]role{}, protections: map[string]Protection{}, retiredTags: map[string]bool{},
	}
	var err error
	if r.git, err = gitdb.Create(filepath.Join(s.dir, fmt.Sprintf("%d.git", r.id)), r.defaultBranch, shared); err != nil {
		return nil, err
	}
	s.repos = append(s.repos, r)
	return r, nil
}

func (s *Server) checkRepoName(owner *account, name string) error {
	if !repoName.MatchString(name) {
		return fmt.Errorf("%q is not a repository name", name)
	}
	if r, renamed := s.findRepo(owner.login + "/" + name); r != nil && !renamed {
		return fmt.Errorf("%s already exists", r.fullName())
	}
	return nil
}

// findRepo follows a rename, unless the old name has been taken again.
func (s *Server) findRepo(fullName string) (r *Repo, renamed bool) {
	r = find(s.repos, func(r *Repo) bool { return strings.EqualFold(r.fullName(), fullName) })
	if r != nil {
		return r, false
	}
	r = s.redirects[strings.ToLower(fullName)]
	return r, r != nil
}

// Fork copies the branches and tags to a repository of the same name. A new
// owner is a user. As on GitHub, a commit of either can be fetched from both.
func (r *Repo) Fork(owner string) (*Repo, error) {
	defer r.s.lock()()
	o := RepoOptions{Private: r.private, DefaultBranch: r.defaultBranch}
	fork, err := r.s.addRepo(r.s.user(owner), r.name, o, r.git.Objects)
	if err != nil {
		return nil, err
	}
	for _, name := range append(r.git.RefNames(headsPrefix), r.git.RefNames(tagsPrefix)...) {
		if err := fork.git.SetRef(name, r.git.Ref(name)); err != nil {
			return nil, err
		}
	}
	fork.emitRepository(fork.owner, "created", nil)
	return fork, nil
}

// ID returns the repository's ID, which survives a rename.
func (r *Repo) ID() int64 { return r.id }

// FullName returns "owner/name".
func (r *Repo) FullName() string {
	defer r.s.lock()()
	return r.fullName()
}

// CloneURL returns the URL for git, without credentials.
func (r *Repo) CloneURL() string {
	defer r.s.lock()()
	return r.htmlURL() + ".git"
}

// GitDir returns the bare repository's directory, for reading only.
func (r *Repo) GitDir() string { return r.git.Dir() }

// Grant gives a user a role: read, triage, write, maintain, admin, or none to
// take it away. It panics on any other.
func (r *Repo) Grant(login, roleName string) {
	defer r.s.lock()()
	i := slices.Index(roleNames(), roleName)
	if i < 0 {
		panic(fmt.Sprintf("githubsim: role %q is not one of %q", roleName, roleNames()))
	}
	r.roles[r.s.user(login)] = role(i)
}

// Rename changes the name within the same owner. The API and git redirect from the old one; Pages does not.
func (r *Repo) Rename(name string) error {
	defer r.s.lock()()
	if err := r.s.checkRepoName(r.owner, name); err != nil {
		return err
	}
	old := r.name
	if inst := r.installation(); inst != nil && inst.selected != nil {
		delete(inst.selected, strings.ToLower(old))
		inst.selected[strings.ToLower(name)] = true
	}
	r.s.redirects[strings.ToLower(r.fullName())] = r
	r.name = name
	r.emitRepository(r.owner, "renamed", &changesJSON{Repository: &renameJSON{fromJSON{old}}})
	return nil
}

// Transfer gives the repository to an account that exists. The API and git redirect from the old name.
func (r *Repo) Transfer(owner string) error {
	defer r.s.lock()()
	to := r.s.findAccount(owner)
	if to == nil {
		return errNotFound()
	}
	if err := r.s.checkRepoName(to, r.name); err != nil {
		return err
	}
	var change transferJSON
	change.From.User = r.s.userJSON(r.owner)
	r.s.redirects[strings.ToLower(r.fullName())] = r
	r.owner = to
	r.emitRepository(to, "transferred", &changesJSON{Owner: &change})
	return nil
}

// RefuseTokens puts the repository behind its owner's IP allow list, which turns away whoever has logged in, but not the public.
func (r *Repo) RefuseTokens() {
	defer r.s.lock()()
	r.refusesTokens = true
}

// SetArchived makes the repository read-only to the API and git, or writable again.
func (r *Repo) SetArchived(archived bool) {
	defer r.s.lock()()
	r.archived = archived
	action := "unarchived"
	if archived {
		action = "archived"
	}
	r.emitRepository(r.owner, action, nil)
}

func (r *Repo) fullName() string { return r.owner.login + "/" + r.name }
func (r *Repo) htmlURL() string  { return r.s.url + "/" + r.fullName() }
func (r *Repo) apiURL() string   { return r.s.apiURL() + "/repos/" + r.fullName() }

func (r *Repo) roleOf(a *account) role {
	if a == r.owner {
		return roleAdmin
	}
	return r.roles[a]
}

// association is deliberately no guide to what someone may do.
func (r *Repo) association(a *account) string {
	switch {
	case a == r.owner:
		return "OWNER"
	case r.roleOf(a) > roleNone:
		return "COLLABORATOR"
	default:
		return "NONE"
	}
}
