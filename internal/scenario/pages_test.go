package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/index"
)

func TestSubdirectoriesCatalogueAndSourcesEachNeedAGrant(t *testing.T) {
	const places = "    into: [\"gh-pages:stable\", \"gh-pages:stable/packages\", \"main:charts\"]\n"
	w := newWorld(t, setting{
		config:  publishingTo("pages: {repo: acme/helm-charts, dir: stable, archives: packages, catalogue: true, sources: main}"),
		consent: baseConsent + places,
	})
	w.wantStatus("failure", "does not accept this", `"gh-pages:stable/packages"`, "catalogue: true")
	if w.charts.Head("gh-pages") != "" {
		t.Fatal("gh-pages was written")
	}

	w.commit(w.charts, maintainer, "main", files{config.Path: baseConsent + places + "    catalogue: true\n"})
	w.landVersion("0.11.0").wantInstallable(newTerminal(t), "/helm-charts/stable")
	w.read(w.charts, "gh-pages", "stable/packages/controller-0.11.0.tgz")
	w.wantIn(w.read(w.charts, "gh-pages", "stable/README.md"), "0.11.0", "0.10.2", "/helm-charts/stable")
	w.wantIn(w.read(w.charts, "gh-pages", "stable/index.html"), "0.11.0")
	w.wantIn(w.read(w.charts, "main", chartFile), "0.11.0")
	w.wantNoFetch()
}

func TestProtectedBranchGetsOnePullRequest(t *testing.T) {
	w := newWorld(t, setting{config: publishingTo(chartsPages)})
	w.charts.Protect("gh-pages", githubsim.Protection{RequirePullRequest: true})
	first := w.landVersion("0.11.0").wantSaid("is not available", "set pull-request: true")

	w.push(files{config.Path: publishingTo("pages: {repo: acme/helm-charts, pull-request: true}")})
	first.wantSaid("is merged", w.charts.Pulls()[0].Info().URL).wantNotSaid("is not available").wantNotSaid("is published")
	w.wantNoFetch()

	second := w.landVersion("0.12.0")
	offers := w.charts.Pulls()
	if len(offers) != 2 || offers[0].Info().Open {
		t.Fatalf("of %d pull requests, the first is %+v; want it replaced by a second", len(offers), offers[0].Info())
	}
	offer := pull{w, offers[1]}
	offer.close()
	w.resync()
	second.wantSaid("closed without merging")
	w.must(offer.Reopen(maintainer))

	// However long the pull request waited, the site gets its time to build.
	w.later(time.Hour)
	w.charts.SetPagesMode(githubsim.PagesHang)
	offer.merge(githubsim.Squash)
	second.wantNotSaid("users cannot get it").wantNotSaid("is published")
	w.charts.SetPagesMode(githubsim.PagesBuild)
	w.resync()
	w.wantPublished("controller", "0.10.2", "0.11.0", "0.12.0")
	first.wantSaid("is published").wantNotSaid("is merged")
	second.wantInstallable(newTerminal(t), "/helm-charts")
}

func TestIndexPullRequestIsNoProposal(t *testing.T) {
	w := newWorld(t, setting{
		config: strings.Replace(baseConfig, chartsPages, "pages: {repo: acme/controller, pull-request: true}", 1),
		before: func(w *world) { w.repo.EnablePages("gh-pages", "/") },
	})
	pr := w.release("v0.18.0").proposal().approve().wantMerged()
	w.wantStable()
	w.proposal().wantBody("Merging this updates").merge(githubsim.Squash)
	pr.wantSaid("is published")
	w.wantNoProposal()
}

func TestPrivateChartsRepositoryGetsLinesThatWork(t *testing.T) {
	w := newWorld(t, setting{private: true, config: publishingTo("pages: {repo: acme/controller, releases: {}}")})
	w.wantStatus("failure", "acme/controller is private", "releases.mirror")

	pr := w.land("Keep the archives", files{config.Path: publishingTo("pages: {repo: acme/controller, releases: {mirror: true}}"), chartFile: chartYAML("0.11.0", "0.17.0")})
	pr.wantInstallable(newTerminal(t, "GITHUB_TOKEN="+w.sim.PersonalToken(colleague)), "/raw/acme/controller/gh-pages")
}

func TestYankedVersionStaysOut(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal().approve()
	var yanked strings.Builder
	w.must(index.Yank(&yanked, strings.NewReader(w.read(w.charts, "gh-pages", "index.yaml")), "controller", "0.11.0", "loses data", w.sim.Now()))
	w.commit(w.charts, maintainer, "gh-pages", files{"index.yaml": yanked.String()})
	w.quiet()
	w.restartEmpty()
	w.wantPublished("controller", "0.10.2")
	pr.wantNotSaid("is not available")

	w.landVersion("0.11.1")
	w.landVersion("0.11.0").wantSaid("was yanked", "loses data")
	w.wantPublished("controller", "0.10.2", "0.11.1")
	w.wantStatus("")
	w.wantNoFetch()
}

func TestWarningsAreShownAndStopNothing(t *testing.T) {
	w := newWorld(t, setting{})
	// One megabyte under many names makes a large site out of a small repository.
	remote := strings.Replace(w.charts.CloneURL(), "://", "://x-access-token:$TOKEN@", 1)
	newTerminal(t, "TOKEN="+w.sim.PersonalToken(maintainer)).run(fmt.Sprintf(`
		git clone -q -b gh-pages '%s' site && cd site
		blob=$(head -c 1000000 /dev/zero | git hash-object -w --stdin)
		seq 810 | sed "s/^/100644 $blob\tlarge-/" | git update-index --index-info
		git push -q "%s" $(git -c user.name=M -c user.email=m@example.com commit-tree -p HEAD -m Grow $(git write-tree)):gh-pages`, w.charts.GitDir(), remote))

	w.landVersion("0.11.0+1").wantSaid("needs attention", "holds 810 MB").wantSaid("is published")
	warning := w.check(w.push(files{chartFile: chartYAML("0.11.0+2", "0.17.0")}), "chartwright/warning")
	if warning.Conclusion != "neutral" {
		t.Errorf("a push without a pull request got %+v", warning)
	}
	w.wantIn(warning.Summary, "holds 810 MB", "Helm cannot tell which is newer")
	w.wantStatus("")
	w.wantStable()
}
