package scenario

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const patchesApproved = "defaults: {auto-approve: patch}\n" + everyChart

func TestProposalThatPeopleWorkedOnIsNotSuperseded(t *testing.T) {
	w := newWorld(t, monorepo(patchesApproved, library("1.0.0"), plain("api", needsLibrary("1.0.0")), plain("web", needsLibrary("1.0.0"))))
	w.land("fix: both", files{"charts/api/NOTES": "x", "charts/web/NOTES": "x"})
	api, web := w.proposals(true)[0], w.proposals(true)[1]
	web.push(colleague, files{"charts/web/UPGRADING.md": "mine\n"})
	w.pause()
	api.review(maintainer, "CHANGES_REQUESTED")
	w.settle()
	w.land("fix: the note", files{libraryFile: helper("two")})
	api.wantBody("changes to common that are not released")
	w.later(2 * time.Minute)
	w.later(2 * time.Minute)
	w.wantPublished("common", "1.0.0", "1.0.1")
	w.wantIn(api.wantOpen().file("charts/api/Chart.yaml"), `version: "1.0.1"`)
	web.approve().wantAnnounced("web 1.0.1")
	w.wantIn(w.read(w.repo, "main", "charts/web/UPGRADING.md"), "mine")
	w.wantPublished("api", "1.0.0")
}

func TestDeclinedLibraryDoesNotShipUnread(t *testing.T) {
	w := newWorld(t, monorepo(patchesApproved, library("1.0.0"), plain("api", needsLibrary("1.x.x"))))
	w.land("fix: the note", files{libraryFile: helper("two")})
	w.proposal().close()
	w.land("fix: api", files{"charts/api/NOTES": "x"})
	w.later(2 * time.Minute)
	w.proposal().wantBody("fix: the note").wantSaid("packages unreleased changes to common")
}

func TestSubchartsLevelCountsFromTheVersionThatIsUsed(t *testing.T) {
	s := monorepo(everyChart, plain("db"))
	s.service = onLoopback
	w := newWorld(t, s)
	w.push(plain("api", "{name: db, version: 1.0.0, repository: '"+w.charts.PagesURL()+"'}"))
	w.push(files{"charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 2.0.0\n"})
	w.proposal().close()
	w.land("fix: db", files{"charts/db/NOTES": "x"})
	w.wantIn(w.proposal().Info().Title, "db 2.0.1 and api 2.0.0")
}

func TestChartThatLeavesAGroupTakesItsBumpAlong(t *testing.T) {
	const b = "charts/b/Chart.yaml"
	w := newWorld(t, monorepo("defaults: {group: core}\n"+everyChart, plain("a"), plain("b"), plain("c")))
	w.land("fix: all", files{"charts/a/NOTES": "a", "charts/b/NOTES": "b", "charts/c/NOTES": "c"})
	pr := w.proposal()
	pr.push(colleague, files{b: pr.file(b) + "description: mine\n"})
	w.push(files{"charts/b/NOTES": "", "charts/c/NOTES": ""})
	w.wantIn(pr.file("charts/c/Chart.yaml"), "version: 1.0.0")
	pr.wantSaid("on hold", "set that back to 1.0.0").approve().wantOpen()
	pr.push(colleague, files{b: strings.Replace(pr.file(b), "1.0.1", "1.0.0", 1)})
	pr.wantNotSaid("on hold")
}

func TestChartThatWaitsForADigestLeavesItsGroupToGoOn(t *testing.T) {
	registry := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(registry.Close)
	pinned := strings.Replace(chartWith("group: core"), "values.yaml:image.tag]", "{file: values.yaml, path: image.tag, digest-of: '"+registry.Listener.Addr().String()+"/app'}]\n  - {path: charts/a, group: core}", 1)
	w := newWorld(t, setting{config: pinned, consent: anyChart, files: plain("a"), service: onLoopback})
	w.release("v0.17.1").land("fix: a", files{"charts/a/NOTES": "a"})
	w.proposal().wantBody("Left out", "not in its registry yet").approve().wantAnnounced("a 1.0.1")
}

func TestRootChartFollowsItsUnpackedSubchart(t *testing.T) {
	w := newWorld(t, monorepo("charts: [., charts/sub]\npublish: [pages: acme/helm-charts]\n", plain("sub"),
		files{"Chart.yaml": "apiVersion: v2\nname: root\nversion: 1.0.0\ndependencies: [{name: sub, version: 1.0.0}]\n", ".helmignore": ".github/\n"}))
	w.land("feat: sub", files{"charts/sub/NOTES": "x"})
	w.proposal().approve().wantAnnounced("sub 1.1.0", "root 1.1.0")
	w.wantNoProposal()
}
