package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/testenv"
)

// wantReleases expects exactly these releases, oldest first, each as its tag, its marks and its assets.
func (w *world) wantReleases(repo *githubsim.Repo, want ...string) {
	w.Helper()
	var got []string
	for _, release := range repo.Releases() {
		line := release.Tag + map[bool]string{true: " draft"}[release.Draft] + map[bool]string{true: " latest"}[release.Latest]
		for _, asset := range release.Assets {
			line += " " + asset.Name
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		w.Fatalf("the releases are %q, want %q; the branch's check says: %s", got, want, w.status().Summary)
	}
}

func TestReleasesInAnotherRepositoryNeedItsGrant(t *testing.T) {
	var store *githubsim.Repo
	w := newWorld(t, setting{
		config: publishingTo("pages: {repo: acme/helm-charts, releases: acme/downloads}"),
		before: func(w *world) {
			store = w.newRepo("acme/downloads", false)
			store.SetImmutableReleases(true)
			w.commit(store, maintainer, "main", files{config.Path: baseConsent})
		},
	})
	w.wantStatus("failure", "acme/downloads does not accept this", "releases: true")
	w.wantReleases(store)
	if w.charts.Head("gh-pages") != "" {
		t.Fatal("gh-pages was written")
	}

	w.commit(store, maintainer, "main", files{config.Path: baseConsent + "    releases: true\n"})
	w.quiet()
	// An upload is cut off, and then the release is made but its entry is not.
	w.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: `/assets$`, Status: http.StatusBadGateway})
	w.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: pushPath, Status: http.StatusBadGateway})
	pr := w.landVersion("0.11.0")
	w.resync()
	pr.wantInstallable(newTerminal(t), "/helm-charts")
	w.wantReleases(store, "controller-0.10.2 latest controller-0.10.2.tgz", "controller-0.11.0 controller-0.11.0.tgz")
	w.wantIn(w.read(w.charts, "gh-pages", "index.yaml"), store.Releases()[1].Assets[0].URL)
	w.wantNoFetch()
}

func TestRefusalTellsNothingOfAPrivateRepository(t *testing.T) {
	w := newWorld(t, setting{config: publishingTo("pages: {repo: acme/helm-charts, releases: acme/secret}")})
	absent := w.status().Summary
	w.commit(w.newRepo("acme/secret", true), maintainer, "main", files{config.Path: "falcon: true\n"})
	w.resync()
	w.wantStatus("failure", "acme/secret does not accept this")
	if present := w.status().Summary; present != absent {
		t.Errorf("without the repository the check says\n%s\nand with it\n%s", absent, present)
	}
}

func TestManifestsAreRenderedInTheSandbox(t *testing.T) {
	w := newWorld(t, setting{config: publishingTo("pages: {repo: acme/controller, releases: {manifests: true}}")})
	const flood = `{{ repeat 40000000 "#" }}`
	w.land("Run away", files{chartFile: chartYAML("0.11.0", "0.17.0"), extraFile: flood}).wantSaid("is not available", "MiB of output")

	w.wantReleases(w.repo, "v0.17.0 latest", "controller-0.10.2 controller-0.10.2.tgz controller-0.10.2.yaml")
	w.wantIn(string(w.repo.Releases()[1].Assets[1].Data), "image: example.com/controller:v0.17.0")
}

// releaseAsChartReleaser leaves what that tool does: a release with Helm's own
// archive, and an index on gh-pages that points to it. It returns the index.
func (w *world) releaseAsChartReleaser() string {
	const tag, archive = "controller-0.10.2", "controller-0.10.2.tgz"
	u, helm := newTerminal(w.T), testenv.Program(w.T, "helm")
	u.run(fmt.Sprintf("git clone -q '%s' clone; mkdir out; '%s' package clone/charts/controller -d out", w.repo.GitDir(), helm))
	w.must(w.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: tag}))
	user, err := github.NewUser(w.sim.URL(), w.sim.PersonalToken(maintainer), w.sim.Now)
	w.must(err)
	repo, err := user.Open(w.Context(), "acme/controller")
	w.must(err)
	release, err := repo.ReleaseByTag(w.Context(), tag)
	w.must(err)
	asset, err := repo.UploadAsset(w.Context(), release, archive, []byte(u.run("cat out/"+archive)))
	w.must(err)
	index := u.run(fmt.Sprintf("'%s' repo index out --url '%s'; cat out/index.yaml", helm, strings.TrimSuffix(asset.URL, "/"+archive)))
	_, err = w.repo.CommitOrphan(maintainer, "gh-pages", "Update index.yaml", githubsim.Text(files{"index.yaml": index, "README.md": "By hand\n"}))
	w.must(err)
	w.repo.EnablePages("gh-pages", "/")
	return index
}

func TestSwitchFromChartReleaser(t *testing.T) {
	var old string
	w := newWorld(t, setting{config: "# not yet\n", before: func(w *world) { old = w.releaseAsChartReleaser() }})
	site := w.repo.Head("gh-pages")
	// That tool lets a chart change under a version that is out.
	w.land("Edit without a bump", files{extraFile: configMap("extra")})
	adoption := w.land("Switch", files{config.Path: strings.Replace(baseConfig, chartsPages, "pages: {repo: acme/controller, releases: {}}", 1)})
	if w.repo.Head("gh-pages") != site || len(adoption.said()) > 0 {
		t.Fatalf("the adopted version was not left alone; the App said %q", adoption.said())
	}

	proposal := w.release("v0.18.0").proposal()
	w.pause()
	proposal.merge(githubsim.Squash)
	w.land("A later edit", files{"main.go": "package main // later\n"})
	w.settle()
	proposal.wantInstallable(newTerminal(t), "/acme/controller").wantInstallable(newTerminal(t), "/acme/controller", "--version 0.10.2")

	// The app keeps "latest", and the chart's tag is on the commit that was packaged.
	w.wantReleases(w.repo, "v0.17.0", "controller-0.10.2 controller-0.10.2.tgz", "v0.18.0 latest", "controller-0.11.0 controller-0.11.0.tgz")
	if log, _ := w.repo.Log("controller-0.11.0"); log[0].SHA != proposal.Info().MergeCommit {
		t.Errorf("the tag is on %q", log[0].Message)
	}
	_, entry, _ := strings.Cut(old, "  controller:\n")
	entry, _, _ = strings.Cut(entry, "generated:")
	w.wantIn(w.read(w.repo, "gh-pages", "index.yaml"), entry, "/releases/download/controller-0.11.0/controller-0.11.0.tgz")
	if tree, _ := w.repo.ReadTree("gh-pages"); len(tree) != 2 || string(tree["README.md"]) != "By hand\n" {
		t.Errorf("gh-pages holds %q", tree)
	}
	w.wantNoProposal()
	w.wantNoFetch()
}
