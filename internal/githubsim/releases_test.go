package githubsim_test

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func (w *world) upload(release response, name string) response {
	w.t.Helper()
	url, _, _ := strings.Cut(release.get("upload_url"), "{")
	return w.as(w.token, "POST "+url+"?name="+name, "data", "Content-Type", "application/gzip")
}

func TestReleases(t *testing.T) {
	w := newWorld(t)
	w.get("releases/latest").want(404)
	check(w.repo.PublishRelease("ann", githubsim.NewRelease{Tag: "v1"}))
	check(w.repo.PublishRelease("ann", githubsim.NewRelease{Tag: "v2-rc", Prerelease: true}))
	w.send("POST releases", `{"tag_name":"v1"}`).want(422, "errors.0.code", "already_exists")
	w.send("POST releases", `{"tag_name":"v3","body":%q}`, strings.Repeat("x", 125_001)).want(422)
	w.send("POST releases", `{"tag_name":"chart/1","make_latest":"false"}`).want(201)
	w.get("releases/latest").want(200, "tag_name", "v1")
	w.get("releases/tags/chart/1").want(200, "author.login", bot)

	draft := w.send("POST releases", `{"tag_name":"v2","draft":true}`).want(201).get("url")
	w.get(draft).want(200, "published_at", "<nil>")
	w.get("releases/tags/v2").want(404)
	w.get("git/ref/tags/v2").want(404)
	w.get("releases").want(200, "*.tag_name", "v2,chart/1,v2-rc,v1")
	w.as("", "GET releases", "").want(200, "*.tag_name", "chart/1,v2-rc,v1")
	w.send("PATCH "+draft, `{"draft":false}`).want(200)
	w.get("git/ref/tags/v2").want(200, "object.sha", w.root)
	equal(t, w.repo.Releases()[3].Latest, true)
	w.send("DELETE "+draft, "").want(204)

	w.commit("main", ".github/workflows/ci.yaml", "on: push")
	w.send("POST releases", `{"tag_name":"old","target_commitish":%q}`, w.root).want(404)
}

func TestAssetsAndImmutability(t *testing.T) {
	w := newWorld(t)
	w.repo.SetImmutableReleases(true)
	release := w.send("POST releases", `{"tag_name":"c-1+a","draft":true}`).want(201)
	w.Inject(githubsim.Fault{Method: "POST", Path: "/assets$", Status: 502})
	w.upload(release, "c-1%2Ba.tgz").want(502)
	w.upload(release, "c-1%2Ba.tgz").want(422, "errors.0.code", "already_exists")
	starter := w.get(release.get("assets_url")).want(200, "*.state", "starter", "*.size", "0").get("0.url")
	w.send("DELETE "+starter, "").want(204)
	asset := w.upload(release, "c-1%2Ba.tgz").want(201, "name", "c-1+a.tgz", "size", "4")
	w.as("", "GET "+asset.get("browser_download_url"), "").want(404)

	w.send("PATCH "+release.get("url"), `{"draft":false}`).want(200, "immutable", "true")
	w.as("", "GET "+w.get(asset.get("url")).get("browser_download_url"), "").says(200, "data")
	equal(t, w.as(w.token, "GET "+asset.get("url"), "", "Accept", "application/octet-stream").body, "data")
	w.upload(release, "more").says(422, "immutable")
	w.send("DELETE "+asset.get("url"), "").says(422, "immutable")
	w.send("DELETE git/refs/tags/c-1+a", "").says(422, "immutable")
	check(w.repo.DeleteRelease("ann", "c-1+a"))
	w.send("POST releases", `{"tag_name":"c-1+a"}`).says(422, "immutable")
}
