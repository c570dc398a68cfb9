package githubsim_test

import (
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestAppCredentials(t *testing.T) {
	w := newWorld(t)
	w.as(w.jwt(), "GET /app", "").want(200, "slug", "chartwright", "owner.login", "acme")
	w.as(w.jwt(), "GET installation", "").want(200, "account.login", "acme")
	w.get("/users/chartwright%5Bbot%5D").want(200, "type", "Bot")
	w.get("/users/nobody").want(404)

	w.as(w.signJWT(w.App().ID, time.Hour), "GET /app", "").says(401, "too far in the future")
	w.as(w.signJWT(w.App().ID, -time.Second), "GET /app", "").want(401)
	w.as(w.signJWT(1, time.Minute), "GET /app", "").want(401)
	w.as(w.jwt()+"x", "GET /app", "").want(401)
	w.get("/app").want(401)
	w.as(w.jwt(), "GET pulls", "").want(401)
}

func TestTokensEnd(t *testing.T) {
	w := newWorld(t)
	w.Advance(59 * time.Minute)
	w.get("").want(200)
	w.Advance(time.Minute)
	w.get("").says(401, "Bad credentials")

	w.token = w.mint("")
	w.ExpireTokens()
	w.get("").want(401)

	w.token = w.mint("")
	w.Suspend("acme", true)
	w.get("").says(403, "suspended")
	w.requestToken("").want(403)
	w.Suspend("acme", false)
	w.get("").want(200)
	w.Uninstall("acme")
	w.get("").want(401)
	w.as(w.jwt(), "GET installation", "").want(404)
}

func TestTokensOnlyNarrow(t *testing.T) {
	w := newWorld(t)
	must(w.CreateRepo("acme/secret", githubsim.RepoOptions{Private: true}))
	must(w.CreateRepo("other/public", githubsim.RepoOptions{}))
	w.get("/installation/repositories").want(200, "repositories.*.name", "app,secret")
	w.get("/repos/acme/secret").want(200, "allow_squash_merge", "true")
	w.get("/repos/other/public").want(200, "allow_squash_merge", "<nil>")
	w.send("POST /repos/other/public/git/blobs", `{"content":""}`).want(403)
	w.requestToken(`{"repositories":["public"]}`).want(422)
	w.requestToken(`{"permissions":{"statuses":"write"}}`).want(422)

	narrow := w.mint(`{"repositories":["app"],"permissions":{"contents":"read"}}`)
	w.as(narrow, "GET /repos/acme/secret", "").want(404)
	w.as(narrow, "GET /orgs/acme/teams/x/memberships/ann", "").want(403)
	denied := w.as(narrow, "POST git/blobs", `{"content":""}`).want(403, "message", "Resource not accessible by integration")
	equal(t, denied.header.Get("X-Accepted-GitHub-Permissions"), "contents=write")

	w.as("", "GET tags", "").want(200)
	w.as("", "GET collaborators/ann/permission", "").want(401)
	w.as("", "GET /repos/acme/secret", "").want(404)

	w.SetAppPermissions("acme", map[string]string{"contents": "read"})
	w.get("/repos/acme/secret/pulls").want(403)
	w.Deselect("acme", "secret")
	w.get("/repos/acme/secret").want(404)
	w.Install("acme", "acme/secret")
	w.get("/installation/repositories").want(200, "total_count", "2")
}

func TestRolesAndTeams(t *testing.T) {
	w := newWorld(t)
	for role, legacy := range map[string]string{"triage": "read", "write": "write", "maintain": "write", "admin": "admin"} {
		w.repo.Grant("ann", role)
		w.get("collaborators/ann/permission").want(200, "permission", legacy, "role_name", role, "user.permissions.triage", "true")
	}
	w.repo.Grant("ann", "write")
	w.as(w.PersonalToken("ann"), "POST git/blobs", `{"content":""}`).want(201)
	w.as(w.PersonalToken("eve"), "POST git/blobs", `{"content":""}`).want(403)
	w.get("collaborators/eve/permission").want(200, "permission", "read")

	w.AddTeamMember("acme", "release", "ann", false)
	w.AddTeamMember("acme", "release", "bob", true)
	w.get("/orgs/acme/teams/release/memberships/ann").want(200, "state", "active")
	w.get("/orgs/acme/teams/release/memberships/bob").want(200, "state", "pending")
	w.RemoveTeamMember("acme", "release", "ann")
	w.get("/orgs/acme/teams/release/memberships/ann").want(404)
}
