package githubsim

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

type repoJSON struct {
	identityJSON
	Name            string    `json:"name"`
	FullName        string    `json:"full_name"`
	Owner           *userJSON `json:"owner"`
	Private         bool      `json:"private"`
	Visibility      string    `json:"visibility"`
	Fork            bool      `json:"fork"`
	Archived        bool      `json:"archived"`
	Disabled        bool      `json:"disabled"`
	DefaultBranch   string    `json:"default_branch"`
	CreatedAt       time.Time `json:"created_at"`
	UpdatedAt       time.Time `json:"updated_at"`
	PushedAt        time.Time `json:"pushed_at"`
	URL             string    `json:"url"`
	HTMLURL         string    `json:"html_url"`
	CloneURL        string    `json:"clone_url"`
	GitURL          string    `json:"git_url"`
	SSHURL          string    `json:"ssh_url"`
	SVNURL          string    `json:"svn_url"`
	MirrorURL       null      `json:"mirror_url"`
	Description     null      `json:"description"`
	Homepage        null      `json:"homepage"`
	Language        null      `json:"language"`
	License         null      `json:"license"`
	HasPages        bool      `json:"has_pages"`
	HasIssues       bool      `json:"has_issues"`
	HasProjects     bool      `json:"has_projects"`
	HasWiki         bool      `json:"has_wiki"`
	HasDownloads    bool      `json:"has_downloads"`
	HasDiscussions  bool      `json:"has_discussions"`
	Size            int       `json:"size"`
	Forks           int       `json:"forks"`
	ForksCount      int       `json:"forks_count"`
	StargazersCount int       `json:"stargazers_count"`
	Watchers        int       `json:"watchers"`
	WatchersCount   int       `json:"watchers_count"`
	OpenIssues      int       `json:"open_issues"`
	OpenIssuesCount int       `json:"open_issues_count"`
	repoLinksJSON
}

func (r *Repo) json() repoJSON {
	visibility := "public"
	if r.private {
		visibility = "private"
	}
	web := r.htmlURL()
	location := strings.TrimPrefix(web, "http://") + ".git"
	return repoJSON{
		identityJSON: identity(r.id), Name: r.name, FullName: r.fullName(), Owner: r.s.userJSON(r.owner),
		Private: r.private, Visibility: visibility, Fork: r.isFork, Archived: r.archived,
		DefaultBranch: r.defaultBranch, CreatedAt: r.created, UpdatedAt: r.created, PushedAt: r.pushed,
		URL: r.apiURL(), HTMLURL: web, CloneURL: web + ".git", SVNURL: web,
		GitURL: "git://" + location, SSHURL: "ssh://git@" + location,
		HasPages: r.site != nil, HasIssues: true, repoLinksJSON: repoLinks(r.apiURL()),
	}
}

func (c *call) getRepo() reply {
	out := struct {
		repoJSON
		SubscribersCount int   `json:"subscribers_count"`
		NetworkCount     int   `json:"network_count"`
		AllowMergeCommit *bool `json:"allow_merge_commit,omitempty"`
		AllowSquashMerge *bool `json:"allow_squash_merge,omitempty"`
		AllowRebaseMerge *bool `json:"allow_rebase_merge,omitempty"`
	}{repoJSON: c.repo.json()}
	if c.who.holds(c.repo, write("contents")) {
		allows := func(m MergeMethod) *bool { return new(slices.Contains(c.repo.mergeMethods, m)) }
		out.AllowMergeCommit, out.AllowSquashMerge, out.AllowRebaseMerge = allows(MergeCommit), allows(Squash), allows(Rebase)
	}
	return ok(out)
}

func (c *call) getPermission() reply {
	a := c.findAccount(c.args[0])
	if a == nil {
		return failed(refuse(http.StatusNotFound, "%s is not a user", c.args[0]))
	}
	held := c.repo.roleOf(a)
	if !c.repo.private && a.kind == kindUser {
		held = max(held, roleRead)
	}
	// The older field knows neither triage nor maintain.
	legacy := held
	if held == roleTriage || held == roleMaintain {
		legacy--
	}
	name := roleNames()[held]
	if held == roleNone {
		name = ""
	}
	type flagsJSON struct {
		Pull     bool `json:"pull"`
		Triage   bool `json:"triage"`
		Push     bool `json:"push"`
		Maintain bool `json:"maintain"`
		Admin    bool `json:"admin"`
	}
	type collaboratorJSON struct {
		*userJSON
		RoleName    string    `json:"role_name"`
		Permissions flagsJSON `json:"permissions"`
	}
	flags := flagsJSON{held >= roleRead, held >= roleTriage, held >= roleWrite, held >= roleMaintain, held >= roleAdmin}
	return ok(struct {
		Permission string           `json:"permission"`
		RoleName   string           `json:"role_name"`
		User       collaboratorJSON `json:"user"`
	}{roleNames()[legacy], name, collaboratorJSON{c.userJSON(a), name, flags}})
}
