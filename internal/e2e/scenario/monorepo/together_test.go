package monorepo

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

const patchesApproved = "defaults: {auto-approve: patch}\n" + everyChart

func TestProposalThatPeopleWorkedOnIsNotSuperseded(t *testing.T) {
	w := world.New(t, monorepo(patchesApproved, library("1.0.0"), world.Plain("api", needsLibrary("1.0.0")), world.Plain("web", needsLibrary("1.0.0"))))
	w.Land("fix: both", world.Files{"charts/api/NOTES": "x", "charts/web/NOTES": "x"})
	api, web := w.Proposals(true)[0], w.Proposals(true)[1]
	web.Push(world.Colleague, world.Files{"charts/web/UPGRADING.md": "mine\n"})
	w.Pause()
	api.Review(world.Maintainer, "CHANGES_REQUESTED")
	w.Settle()
	w.Land("fix: the note", world.Files{libraryFile: helper("two")})
	api.WantBody("changes to common that are not released")
	w.Later(2 * time.Minute)
	w.Later(2 * time.Minute)
	w.WantPublished("common", "1.0.0", "1.0.1")
	w.WantIn(api.WantOpen().File("charts/api/Chart.yaml"), `version: "1.0.1"`)
	web.Approve().WantAnnounced("web 1.0.1")
	w.WantIn(w.Read(w.Repo, "main", "charts/web/UPGRADING.md"), "mine")
	w.WantPublished("api", "1.0.0")
}

func TestDeclinedLibraryDoesNotShipUnread(t *testing.T) {
	w := world.New(t, monorepo(patchesApproved, library("1.0.0"), world.Plain("api", needsLibrary("1.x.x"))))
	w.Land("fix: the note", world.Files{libraryFile: helper("two")})
	w.Proposal().Close()
	w.Land("fix: api", world.Files{"charts/api/NOTES": "x"})
	w.Later(2 * time.Minute)
	w.Proposal().WantBody("fix: the note").WantSaid("packages unreleased changes to common")
}

func TestSubchartsLevelCountsFromTheVersionThatIsUsed(t *testing.T) {
	s := monorepo(everyChart, world.Plain("db"))
	s.Service = world.OnLoopback
	w := world.New(t, s)
	w.Push(world.Plain("api", "{name: db, version: 1.0.0, repository: '"+w.Charts.PagesURL()+"'}"))
	w.Push(world.Files{"charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 2.0.0\n"})
	w.Proposal().Close()
	w.Land("fix: db", world.Files{"charts/db/NOTES": "x"})
	w.WantIn(w.Proposal().Info().Title, "db 2.0.1 and api 2.0.0")
}

func TestChartThatLeavesAGroupTakesItsBumpAlong(t *testing.T) {
	const b = "charts/b/Chart.yaml"
	w := world.New(t, monorepo("defaults: {group: core}\n"+everyChart, world.Plain("a"), world.Plain("b"), world.Plain("c")))
	w.Land("fix: all", world.Files{"charts/a/NOTES": "a", "charts/b/NOTES": "b", "charts/c/NOTES": "c"})
	pr := w.Proposal()
	pr.Push(world.Colleague, world.Files{b: pr.File(b) + "description: mine\n"})
	w.Push(world.Files{"charts/b/NOTES": "", "charts/c/NOTES": ""})
	w.WantIn(pr.File("charts/c/Chart.yaml"), "version: 1.0.0")
	pr.WantSaid("on hold", "set that back to 1.0.0").Approve().WantOpen()
	pr.Push(world.Colleague, world.Files{b: strings.Replace(pr.File(b), "1.0.1", "1.0.0", 1)})
	pr.WantNotSaid("on hold")
}

func TestChartThatWaitsForADigestLeavesItsGroupToGoOn(t *testing.T) {
	registry := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(registry.Close)
	pinned := strings.Replace(world.ChartWith("group: core"), "values.yaml:image.tag]", "{file: values.yaml, path: image.tag, digest-of: '"+registry.Listener.Addr().String()+"/app'}]\n  - {path: charts/a, group: core}", 1)
	w := world.New(t, world.Setting{Config: pinned, Consent: anyChart, Files: world.Plain("a"), Service: world.OnLoopback})
	w.Release("v0.17.1").Land("fix: a", world.Files{"charts/a/NOTES": "a"})
	w.Proposal().WantBody("Left out", "not in its registry yet").Approve().WantAnnounced("a 1.0.1")
}

func TestRootChartFollowsItsUnpackedSubchart(t *testing.T) {
	w := world.New(t, monorepo("charts: [., charts/sub]\npublish: [pages: acme/helm-charts]\n", world.Plain("sub"),
		world.Files{"Chart.yaml": "apiVersion: v2\nname: root\nversion: 1.0.0\ndependencies: [{name: sub, version: 1.0.0}]\n", ".helmignore": ".github/\n"}))
	w.Land("feat: sub", world.Files{"charts/sub/NOTES": "x"})
	w.Proposal().Approve().WantAnnounced("sub 1.1.0", "root 1.1.0")
	w.WantNoProposal()
}

func TestChosenVersionCountsOnceTheOtherChartIsLeftOut(t *testing.T) {
	w := world.New(t, monorepo("defaults: {group: core}\n"+everyChart, world.Plain("a"), world.Plain("b")))
	w.Push(merged(world.Plain("b", "{name: gone, version: 1.0.0, repository: 'file://../gone'}"), world.Files{"charts/a/NOTES": "a"}))
	pr := w.Proposal().WantBody("Left out")
	pr.WantReactions(pr.Comment(world.Maintainer, "/version 3.0.0"), "+1")
	w.WantIn(pr.File("charts/a/Chart.yaml"), "version: 3.0.0")
	w.WantStable()
}
