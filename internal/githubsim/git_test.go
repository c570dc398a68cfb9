package githubsim_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestShallowBloblessCloneCanPush(t *testing.T) {
	w := newWorld(t)
	w.commit("main", "b", "b")
	w.repo.EnablePages("main", "/")
	g := w.clone(w.token, "--depth=1", "--filter=blob:none")
	// Above a megabyte, git probes first and then sends the pack in chunks.
	noise := make([]byte, 2<<20)
	rand.Read(noise)
	sha := g.commit("noise", string(noise))
	g.run("tag", "-a", "-m", "First", "v1")
	g.run("push", "origin", "main", "v1")

	equal(t, string(must(w.repo.ReadFile("v1", "noise"))) == string(noise), true)
	w.get("activity").want(200, "0.after", sha, "0.actor.login", bot)
	w.get("git/ref/tags/v1").want(200, "object.type", "tag")
	w.get("pages/builds/latest").want(200, "commit", sha)
	g.run("fetch", "--depth=1", "origin", w.root)
	contains(t, g.run("-c", "protocol.version=0", "ls-remote"), sha+"\trefs/tags/v1^{}")
}

func TestLargeFetchRequestIsCompressed(t *testing.T) {
	w := newWorld(t)
	for i := range 40 {
		w.commit(fmt.Sprint("b", i), "n", fmt.Sprint(i))
	}
	equal(t, w.clone(w.token).run("show", "origin/b39:n"), "39")
}

func TestGitChecksCredentials(t *testing.T) {
	w := newWorld(t)
	secret := must(w.CreateRepo("acme/secret", githubsim.RepoOptions{Private: true})).CloneURL()
	narrow := w.mint(`{"repositories":["app"],"permissions":{"contents":"read"}}`)
	g := w.clone(narrow)
	g.fails("403", "push", "origin", "main:x")
	g.run("ls-remote", w.repo.CloneURL())
	g.fails("could not read Username", "push", w.repo.CloneURL(), "main:x")
	g.fails("not found", "ls-remote", withToken(secret, narrow))
	g.run("push", withToken(secret, w.token), "main")
	w.ExpireTokens()
	g.fails("Authentication failed", "ls-remote", withToken(secret, w.token))
}

func TestPushRefusals(t *testing.T) {
	w := newWorld(t)
	g := w.clone(w.token)
	sha := g.commit("b", "b")
	w.repo.Protect("main", githubsim.Protection{RequirePullRequest: true})
	g.fails("GH006", "push")
	g.fails("atomic", "push", "--atomic", "origin", "main", "main:side")
	equal(t, w.repo.Head("side"), "")
	w.repo.Protect("main", githubsim.Protection{Ruleset: true, RequiredChecks: []string{"ci"}})
	g.fails("GH013", "push")
	w.send("PATCH git/refs/heads/main", `{"sha":%q}`, sha).says(422, "is expected")
	w.repo.SetStatus(sha, "ci", "success")
	g.run("push")
	g.fails("force-push", "push", "--force", "origin", w.root+":main")
	g.fails("hidden ref", "push", "origin", "main:refs/pull/1/head")
	w.repo.Protect("main", githubsim.Protection{})

	g.commit("c", "c")
	w.Before("POST", "git-receive-pack", func() { w.commit("main", "raced", "") })
	g.fails("cannot lock ref", "push")
	g.run("push", "origin", "main:side")
	g.run("push", "origin", ":side")
	equal(t, w.repo.Head("side"), "")
	g.commit(".github/workflows/ci.yaml", "on: push")
	g.fails("`workflows` permission", "push", "origin", "main:side")
	equal(t, strings.Fields(g.run("ls-remote", "origin", "main"))[0], w.repo.Head("main"))
}
