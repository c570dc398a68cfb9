package githubsim_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestPagingAndETags(t *testing.T) {
	w := newWorld(t)
	for i := range 7 {
		check(w.repo.Tag("ann", fmt.Sprint("v", i), "main"))
	}
	first := w.get("tags?per_page=100").want(200, "*.name", "v6,v5,v4,v3,v2")
	contains(t, first.link("next"), fmt.Sprintf("/repositories/%d/tags", w.repo.ID()))
	second := w.get(first.link("next")).want(200, "*.name", "v1,v0")
	equal(t, second.link("next"), "")

	etag := first.header.Get("ETag")
	cached := w.as(w.token, "GET tags", "", "If-None-Match", etag).want(304)
	equal(t, cached.header.Get("X-RateLimit-Remaining"), second.header.Get("X-RateLimit-Remaining"))
	w.as(w.mint(""), "GET tags", "", "If-None-Match", etag).want(200)
	check(w.repo.Tag("ann", "v9", "main"))
	w.as(w.token, "GET tags", "", "If-None-Match", etag).want(200)
}

func TestRenameAndArchive(t *testing.T) {
	w := newWorld(t)
	w.repo.EnablePages("main", "/")
	oldSite, g := w.repo.PagesURL(), w.clone(w.token)
	check(w.repo.Rename("new"))
	w.get(w.get("").want(301).header.Get("Location")).want(200, "full_name", "acme/new")
	w.send("POST git/blobs", `{"content":""}`).want(307)
	w.as("", "GET "+oldSite+"a.txt", "").want(404)
	sha := g.commit("b", "b")
	g.run("push")
	equal(t, w.repo.Head("main"), sha)

	w.repo.SetArchived(true)
	w.send("POST /repos/acme/new/git/blobs", `{"content":""}`).says(403, "archived")
	g.fails("archived", "push")

	must(w.CreateRepo("acme/app", githubsim.RepoOptions{}))
	w.get("contents/a.txt").says(404, "empty")
	w.send("POST git/refs", `{"ref":"refs/heads/x","sha":%q}`, sha).want(409)
}

func TestFaults(t *testing.T) {
	w := newWorld(t)
	p := w.pull("b", "b")
	w.Inject(githubsim.Fault{Method: "POST", Path: "/comments$", Status: 500, Times: 2})
	w.Inject(githubsim.Fault{Method: "POST", Path: "/comments$", Status: 502, AfterEffect: true})
	for i, status := range []int{500, 500, 502, 201} {
		w.send("POST issues/1/comments", `{"body":"hi"}`).want(status)
		equal(t, len(p.Comments()), max(i-1, 0))
	}

	w.Inject(githubsim.Fault{RateLimit: githubsim.PrimaryLimit, RetryAfter: time.Minute})
	primary := w.get("").want(403).header
	equal(t, primary.Get("X-RateLimit-Remaining"), "0")
	if wait := must(strconv.ParseInt(primary.Get("X-RateLimit-Reset"), 10, 64)) - w.Now().Unix(); wait < 30 || wait > 60 {
		t.Errorf("the limit resets in %d s", wait)
	}
	w.Inject(githubsim.Fault{RateLimit: githubsim.SecondaryLimit, Status: 429, RetryAfter: 2 * time.Second, Times: -1})
	w.get("").says(429, "secondary rate limit")
	equal(t, w.get("").want(429).header.Get("Retry-After"), "2")
	w.ClearFaults()

	w.Before("GET", "/pulls/1$", func() { check(p.Close("ann")) })
	w.get("pulls/1").want(200, "state", "closed")
	w.get("pulls/1").want(200)
	requests := w.Requests()
	equal(t, requests[len(requests)-1], githubsim.Request{Method: "GET", Path: "/api/v3/repos/acme/app/pulls/1", Status: 200, Reads: true})
}

func TestContents(t *testing.T) {
	w := newWorld(t)
	must(w.repo.Commit("ann", "feature/x", "Add", githubsim.Files{
		"d/f": {Data: []byte("hello")}, "d/in": {Link: "f"}, "d/out": {Link: "../../f"}, "big": {Data: make([]byte, 1<<20+1)},
	}))
	w.get("contents/d/f").want(404)
	w.get("contents/d/f?ref=feature/x").want(200, "content", "aGVsbG8=\n")
	w.get("contents/d/in?ref=feature/x").want(200, "type", "file", "content", "aGVsbG8=\n")
	w.get("contents/d/out?ref=feature/x").want(200, "type", "symlink", "target", "../../f")
	w.get("contents/d?ref=feature/x").want(200, "*.name", "f,in,out")
	w.get("contents/big?ref=feature/x").want(200, "encoding", "none", "content", "")
	equal(t, w.as(w.token, "GET contents/d/f?ref=feature/x", "", "Accept", "application/vnd.github.raw").body, "hello")
}

func TestHistoryAndActivity(t *testing.T) {
	w := newWorld(t)
	var shas []string
	for i := range 6 {
		shas = append(shas, w.commit("feature/x", "n", strconv.Itoa(i)))
	}
	w.get("commits/feature/x").want(200, "sha", shas[5], "author.login", "ann", "files.*.status", "modified")
	w.get("commits/"+shas[0][:8]).want(200, "sha", shas[0])
	w.get("commits/missing").want(422)
	w.get("compare/main...feature/x").want(200, "status", "ahead", "commits.*.sha", strings.Join(shas, ","), "files.*.filename", "n")
	w.get("compare/main...feature/x?page=2").want(200, "commits.*.sha", shas[5], "total_commits", "6", "files", "<nil>")
	w.get("compare/feature/x...main").want(200, "status", "behind")
	must(w.repo.CommitOrphan("ann", "gh-pages", "Start", nil))
	w.get("compare/main...gh-pages").says(404, "No common ancestor")

	check(w.repo.SetBranch("bob", "feature/x", shas[0]))
	check(w.repo.DeleteBranch("bob", "feature/x"))
	first := w.get("activity?ref=feature/x").want(200,
		"*.activity_type", "branch_deletion,force_push,push,push,push", "1.actor.login", "bob", "1.before", shas[5], "1.after", shas[0])
	second := w.get(first.link("next")).want(200, "*.activity_type", "push,push,branch_creation")
	equal(t, w.get(second.link("prev")).body, first.body)
}

func TestGitData(t *testing.T) {
	w := newWorld(t)
	base := w.get("git/commits/" + w.root).want(200).get("tree.sha")
	blob := w.send("POST git/blobs", `{"content":"aGk=","encoding":"base64"}`).want(201).get("sha")
	tree := w.send("POST git/trees", `{"base_tree":%q,"tree":[
		{"path":"d/b","mode":"100755","sha":%q},{"path":"d.c","mode":"100644","content":"c"},{"path":"a.txt","mode":"100644","sha":null}]}`,
		base, blob).want(201, "tree.*.path", "d,d.c").get("sha")
	w.send("POST git/trees", `{"tree":[{"path":"only","mode":"100644","content":""}]}`).want(201, "tree.*.path", "only")
	w.send("POST git/trees", `{"tree":[{"path":"../x","mode":"100644","content":""}]}`).want(422)

	signed := w.send("POST git/commits", `{"message":"m","tree":%q,"parents":[%q]}`, tree, w.root).
		want(201, "verification.verified", "true", "author.name", bot).get("sha")
	unsigned := w.send("POST git/commits", `{"message":"m","tree":%q,"parents":[%q],"author":{"name":"n","email":"e@example.com"}}`, tree, w.root).
		want(201, "verification.verified", "false").get("sha")

	w.send("POST git/refs", `{"ref":"refs/heads/x/y","sha":%q}`, signed).want(201)
	w.get("git/trees/x/y").want(200, "tree.*.path", "d,d.c")
	w.get("git/trees/x/y?recursive=1").want(200, "tree.*.path", "d,d.c,d/b", "tree.2.size", "2")
	w.send("POST git/refs", `{"ref":"refs/heads/x/y","sha":%q}`, signed).says(422, "already exists")
	w.send("POST git/refs", `{"ref":"refs/heads/x","sha":%q}`, signed).want(422)
	equal(t, must(w.repo.ReadTree("x/y")), map[string][]byte{"d/b": []byte("hi"), "d.c": []byte("c")})
	equal(t, must(w.repo.Log("x/y"))[0].Verified, true)
	w.send("PATCH git/refs/heads/x/y", `{"sha":%q}`, unsigned).says(422, "not a fast forward")
	w.send("PATCH git/refs/heads/x/y", `{"sha":%q,"force":true}`, unsigned).want(200)
	w.get("git/ref/heads/x/y").want(200, "object.sha", unsigned)
	w.get("git/matching-refs/heads/x").want(200, "*.ref", "refs/heads/x/y")
	w.send("DELETE git/refs/heads/x/y", "").want(204)
	w.get("git/ref/heads/x/y").want(404)
	w.send("POST git/refs", `{"ref":"refs/heads/x","sha":%q}`, signed).want(201)
	workTree{t, w.repo.GitDir()}.run("fsck", "--strict")
}

func TestChecks(t *testing.T) {
	w := newWorld(t)
	const output = `"output":{"title":"t","summary":%q,"annotations":[{"path":"a","start_line":2,"end_line":2,"annotation_level":"warning","message":"m"}]}`
	run := w.send("POST check-runs", `{"name":"ours","head_sha":%q,`+output+`}`, w.root, "first").want(201, "status", "queued").get("url")
	w.send("PATCH "+run, `{"conclusion":"success",`+output+`}`, "second").want(200, "status", "completed")
	w.send("PATCH "+run, `{`+output+`}`, strings.Repeat("x", 65_535)).want(200, "output.annotations_count", "3")
	w.offContract <- true
	w.send("PATCH "+run, `{`+output+`}`, strings.Repeat("x", 65_536)).want(422)
	equal(t, w.repo.CheckRuns(w.root)[0].Annotations[2], githubsim.Annotation{Path: "a", Line: 2, Level: "warning", Message: "m"})

	w.repo.SetCheck(w.root, "ci", "completed", "failure")
	w.repo.SetCheck(w.root, "ci", "in_progress", "")
	w.repo.SetCheck(w.root, "ci", "completed", "success")
	w.get("commits/main/check-runs").want(200, "check_runs.*.conclusion", "success,success")
	w.get(fmt.Sprint("commits/main/check-runs?app_id=", w.App().ID)).want(200, "check_runs.*.name", "ours")
	theirs := w.get("commits/main/check-runs?check_name=ci&filter=all").want(200, "check_runs.*.conclusion", "success,failure")
	w.send("PATCH "+theirs.get("check_runs.0.url"), `{"conclusion":"failure"}`).want(403)

	w.get("commits/main/status").want(200, "state", "pending", "total_count", "0")
	w.repo.SetStatus(w.root, "lint", "error")
	w.get("commits/main/status").want(200, "state", "failure")
	w.repo.SetStatus(w.root, "lint", "success")
	w.get("commits/main/status").want(200, "state", "success", "total_count", "1")
}

func TestPages(t *testing.T) {
	w := newWorld(t)
	site := func(file string) response { return w.as("", "GET "+w.repo.PagesURL()+file, "") }
	w.get("pages").want(404)
	w.repo.EnablePages("gh-pages", "/docs")
	w.get("pages").want(200, "status", "<nil>", "html_url", w.repo.PagesURL(), "source.path", "/docs")
	w.commit("gh-pages", "docs/_x", "hidden")
	site("_x").want(404)
	w.commit("gh-pages", "docs/.nojekyll", "")
	site("_x").says(200, "hidden")
	site("../a.txt").want(404)
	w.commit("gh-pages", "docs/index.html", "one")

	for mode, status := range map[githubsim.PagesMode]string{githubsim.PagesFail: "errored", githubsim.PagesHang: "building"} {
		w.repo.SetPagesMode(mode)
		sha := w.commit("gh-pages", "docs/index.html", status)
		w.get("pages/builds/latest").want(200, "status", status, "commit", sha)
		site("").says(200, "one")
	}
	w.repo.SetPagesMode(githubsim.PagesOnRequest)
	w.commit("gh-pages", "docs/two", "two")
	site("two").want(404)
	w.send("POST pages/builds", "").want(201)
	site("two").says(200, "two")
	w.repo.DisablePages()
	site("two").want(404)
}
