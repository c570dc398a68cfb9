package githubsim

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

type accountKind string

const (
	kindUser         accountKind = "User"
	kindBot          accountKind = "Bot"
	kindOrganization accountKind = "Organization"

	noreplyDomain = "@users.noreply.github.com"
	webFlowEmail  = "noreply@github.com"
)

type account struct {
	id      int64
	login   string
	kind    accountKind
	created time.Time
}

// teamName is in lower case.
type teamName struct{ org, slug string }

type team struct {
	id   int64
	name teamName
	// pending has every member, and is true for those who have yet to accept.
	pending map[*account]bool
}

// AddTeamMember puts a user in a team, making the team if need be.
func (s *Server) AddTeamMember(org, slug, login string, pending bool) {
	defer s.lock()()
	s.organization(org)
	name := teamName{strings.ToLower(org), strings.ToLower(slug)}
	if s.teams[name] == nil {
		s.teams[name] = &team{id: s.nextID(), name: name, pending: map[*account]bool{}}
	}
	s.teams[name].pending[s.user(login)] = pending
}

// RemoveTeamMember takes a user out of a team.
func (s *Server) RemoveTeamMember(org, slug, login string) {
	defer s.lock()()
	if t := s.findTeam(org, slug); t != nil {
		delete(t.pending, s.user(login))
	}
}

func (s *Server) findTeam(org, slug string) *team {
	return s.teams[teamName{strings.ToLower(org), strings.ToLower(slug)}]
}

func (s *Server) findAccount(login string) *account { return s.accounts[strings.ToLower(login)] }

func (s *Server) user(login string) *account         { return s.mention(login, kindUser) }
func (s *Server) organization(login string) *account { return s.mention(login, kindOrganization) }

// mention returns an account, making it on first use.
func (s *Server) mention(login string, kind accountKind) *account {
	if a := s.findAccount(login); a != nil {
		return a
	}
	if strings.HasSuffix(login, "[bot]") {
		kind = kindBot
	}
	a := &account{id: s.nextID(), login: login, kind: kind, created: s.stamp()}
	s.accounts[strings.ToLower(login)] = a
	return a
}

// name returns the login, or nothing for a nil account.
func (a *account) name() string {
	if a == nil {
		return ""
	}
	return a.login
}

func (a *account) email() string { return fmt.Sprintf("%d+%s%s", a.id, a.login, noreplyDomain) }

// accountByEmail is how GitHub attributes a commit, so anyone can claim to be anyone.
func (s *Server) accountByEmail(email string) *account {
	if email == webFlowEmail {
		return s.user("web-flow")
	}
	local, isNoreply := strings.CutSuffix(email, noreplyDomain)
	if !isNoreply {
		return nil
	}
	return s.findAccount(local[strings.Index(local, "+")+1:])
}

func (s *Server) signature(a *account) gitdb.Signature {
	return gitdb.Signature{Name: a.login, Email: a.email(), When: s.stamp()}
}

// webFlow is the committer of what GitHub commits on someone's behalf.
func (s *Server) webFlow() gitdb.Signature {
	return gitdb.Signature{Name: "GitHub", Email: webFlowEmail, When: s.stamp()}
}

// identityJSON is the pair of IDs that most resources carry.
type identityJSON struct {
	ID     int64  `json:"id"`
	NodeID string `json:"node_id"`
}

func identity(id int64) identityJSON { return identityJSON{id, fmt.Sprintf("N_%d", id)} }

type userJSON struct {
	identityJSON
	Login             string      `json:"login"`
	Type              accountKind `json:"type"`
	SiteAdmin         bool        `json:"site_admin"`
	GravatarID        string      `json:"gravatar_id"`
	AvatarURL         string      `json:"avatar_url"`
	URL               string      `json:"url"`
	HTMLURL           string      `json:"html_url"`
	FollowersURL      string      `json:"followers_url"`
	FollowingURL      string      `json:"following_url"`
	GistsURL          string      `json:"gists_url"`
	StarredURL        string      `json:"starred_url"`
	SubscriptionsURL  string      `json:"subscriptions_url"`
	OrganizationsURL  string      `json:"organizations_url"`
	ReposURL          string      `json:"repos_url"`
	EventsURL         string      `json:"events_url"`
	ReceivedEventsURL string      `json:"received_events_url"`
}

func (s *Server) userJSON(a *account) *userJSON {
	if a == nil {
		return nil
	}
	login := url.PathEscape(a.login)
	api := s.apiURL() + "/users/" + login
	return &userJSON{
		identityJSON: identity(a.id), Login: a.login, Type: a.kind,
		AvatarURL: s.url + "/avatars/" + login, URL: api, HTMLURL: s.url + "/" + login,
		FollowersURL: api + "/followers", FollowingURL: api + "/following{/other_user}",
		GistsURL: api + "/gists{/gist_id}", StarredURL: api + "/starred{/owner}{/repo}",
		SubscriptionsURL: api + "/subscriptions", OrganizationsURL: api + "/orgs", ReposURL: api + "/repos",
		EventsURL: api + "/events{/privacy}", ReceivedEventsURL: api + "/received_events",
	}
}

func (c *call) getUser() reply {
	a := c.findAccount(c.args[0])
	if a == nil {
		return notFound()
	}
	return ok(struct {
		*userJSON
		Name        null      `json:"name"`
		Company     null      `json:"company"`
		Blog        null      `json:"blog"`
		Location    null      `json:"location"`
		Email       null      `json:"email"`
		Hireable    null      `json:"hireable"`
		Bio         null      `json:"bio"`
		PublicRepos int       `json:"public_repos"`
		PublicGists int       `json:"public_gists"`
		Followers   int       `json:"followers"`
		Following   int       `json:"following"`
		CreatedAt   time.Time `json:"created_at"`
		UpdatedAt   time.Time `json:"updated_at"`
	}{userJSON: c.userJSON(a), CreatedAt: a.created, UpdatedAt: a.created})
}

func (c *call) getTeamMembership() reply {
	org, slug, login := c.args[0], c.args[1], c.args[2]
	if c.who.account == nil {
		return failed(errUnauthenticated())
	}
	if inst := c.who.installation; inst != nil {
		if inst.account != c.findAccount(org) || !c.who.granted(read("members")) {
			return c.forbidden(read("members"))
		}
	}
	t := c.findTeam(org, slug)
	if t == nil {
		return notFound()
	}
	pending, member := t.pending[c.findAccount(login)]
	if !member {
		return notFound()
	}
	state := "active"
	if pending {
		state = "pending"
	}
	return ok(struct {
		URL   string `json:"url"`
		Role  string `json:"role"`
		State string `json:"state"`
	}{c.url + c.req.URL.EscapedPath(), "member", state})
}

type teamJSON struct {
	identityJSON
	Name            string `json:"name"`
	Slug            string `json:"slug"`
	Description     null   `json:"description"`
	Permission      string `json:"permission"`
	Type            string `json:"type"`
	Parent          null   `json:"parent"`
	URL             string `json:"url"`
	HTMLURL         string `json:"html_url"`
	MembersURL      string `json:"members_url"`
	RepositoriesURL string `json:"repositories_url"`
}

func (s *Server) teamJSON(t *team) teamJSON {
	path := "/orgs/" + t.name.org + "/teams/" + t.name.slug
	api := s.apiURL() + path
	return teamJSON{
		identityJSON: identity(t.id), Name: t.name.slug, Slug: t.name.slug, Permission: "pull", Type: "organization",
		URL: api, HTMLURL: s.url + path, MembersURL: api + "/members{/member}", RepositoriesURL: api + "/repos",
	}
}
