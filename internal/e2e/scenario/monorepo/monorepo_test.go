package monorepo

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/chart"
)

const (
	anyChart    = "accept:\n  - {repo: acme/controller, charts: ['*']}\n"
	everyChart  = "charts: ['charts/**']\npublish: [pages: acme/helm-charts]\n"
	libraryFile = "charts/lib/common/templates/_labels.tpl"
)

func helper(text string) string { return `{{ define "common.note" }}` + text + "{{ end }}\n" }

func library(version string) world.Files {
	return world.Files{"charts/lib/common/Chart.yaml": "apiVersion: v2\nname: common\ntype: library\nversion: " + version + "\n", libraryFile: helper("one")}
}

func needsLibrary(constraint string) string {
	return fmt.Sprintf("{name: common, version: %q, repository: 'file://../lib/common'}", constraint)
}

// locked adds the lock that holds the one dependency at 1.0.0.
func locked(t testing.TB, f world.Files, name, dependency, repository string) world.Files {
	lock := fmt.Sprintf("dependencies:\n- name: %s\n  repository: %s\n  version: 0.0.1\ndigest: sha256:0\ngenerated: \"2020-01-01T00:00:00Z\"\n", dependency, repository)
	fresh, err := chart.Relock([]byte(f["charts/"+name+"/Chart.yaml"]), []byte(lock), map[string]string{dependency: "1.0.0"}, time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	f["charts/"+name+"/Chart.lock"] = string(fresh)
	return f
}

func merged(sets ...world.Files) world.Files {
	all := world.Files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func monorepo(configuration string, sets ...world.Files) world.Setting {
	return world.Setting{Bare: true, Config: configuration, Consent: anyChart, Files: merged(sets...)}
}

func TestLibraryChangeCarriesItsDependants(t *testing.T) {
	w := world.New(t, monorepo("defaults: {changelog: true, tag: true}\n"+everyChart, library("1.0.0"), world.Plain("other"),
		locked(t, world.Plain("api", needsLibrary("1.0.0")), "api", "common", "file://../lib/common"),
		world.Plain("all", "{name: api, version: ^1.0.0, repository: 'file://../api'}")))
	w.Land("feat: another note", world.Files{libraryFile: helper("two")})
	pr := w.Proposal().WantBody("Releases 3 charts", "its library common moves to 1.1.0")
	w.WantIn(pr.Info().Title, "common 1.1.0 and 2 more")
	w.WantIn(pr.File("charts/api/Chart.yaml"), "version: 1.0.1\n", `version: "1.1.0"`)
	w.WantIn(pr.File("charts/all/Chart.yaml"), "version: ^1.0.1")
	w.WantIn(pr.File("charts/api/CHANGELOG.md"), "## 1.0.1", "common moves to 1.1.0")
	pr.WantCheck("success", "is proposed")
	w.WantStable()

	pr.Comment(world.Maintainer, "/bump major")
	w.WantIn(pr.File("charts/api/Chart.yaml"), "version: 1.0.1\n", `version: "2.0.0"`)
	w.WantIn(pr.File("charts/api/Chart.lock"), "version: 2.0.0")
	pr.Push(world.Colleague, world.Files{"charts/api/Chart.yaml": strings.Replace(pr.File("charts/api/Chart.yaml"), "1.0.1", "1.5.0", 1)})
	w.WantIn(pr.File("charts/all/Chart.yaml"), "version: 1.1.0\n", "version: ^1.5.0")

	pr.Approve().WantMerged().WantAnnounced("common 2.0.0", "api 1.5.0", "all 1.1.0")
	w.WantPublished("other", "1.0.0")
	if inner := w.Pulled("all", "1.1.0").Dependencies()[0].Dependencies()[0]; inner.Metadata.Version != "2.0.0" {
		t.Errorf("the umbrella holds common %s", inner.Metadata.Version)
	}
	w.WantIn(w.Read(w.Repo, "api-1.5.0", "charts/api/Chart.yaml"), "version: 1.5.0")
	w.WantNoProposal()
	w.WantStable()

	u := world.NewTerminal(t)
	u.Run("git clone -q -b main " + w.Repo.GitDir() + " clone && " + testenv.Program(t, "helm") + " dependency build clone/charts/api")
}

func TestDependantThatDownloadsItsLibraryWaitsUntilThatIsServed(t *testing.T) {
	s := monorepo(everyChart, library("1.0.0"))
	s.Service = world.OnLoopback
	w := world.New(t, s)
	site := strings.TrimSuffix(w.Charts.PagesURL(), "/")
	w.Push(locked(t, world.Plain("api", "{name: common, version: ~1.0.0, repository: '"+site+"'}"), "api", "common", site))
	w.WantPublished("api", "1.0.0")

	w.Land("fix: the note", world.Files{libraryFile: helper("two")})
	pr := w.Proposal()
	w.WantNotIn(pr.Info().Body, "❌", "could not be analysed")
	pr.WantCheck("success", "api", "is proposed")
	w.Charts.SetPagesMode(githubsim.PagesHang)
	pr.Approve().WantMerged().WantAnnounced()
	w.WantPublished("common", "1.0.0", "1.0.1")
	w.WantPublished("api", "1.0.0")
	pr.WantNotSaid("not available")

	w.Charts.SetPagesMode(githubsim.PagesBuild)
	pr.Comment(world.Maintainer, "/retry")
	pr.WantAnnounced("common 1.0.1", "api 1.0.1")
	if inner := w.Pulled("api", "1.0.1").Dependencies()[0]; inner.Metadata.Version != "1.0.1" {
		t.Errorf("api holds common %s", inner.Metadata.Version)
	}
	w.WantNoProposal()
}

func TestDeclinedLibraryLeavesItsDependantsAlone(t *testing.T) {
	w := world.New(t, monorepo(everyChart, library("1.0.0"), world.Plain("api", needsLibrary("1.x.x")), world.Plain("web", needsLibrary("1.0.0"))))
	w.Land("fix: api", world.Files{"charts/api/README.md": "Read me.\n"})
	own := w.Proposal()
	w.Land("fix: the note", world.Files{libraryFile: helper("two")})
	joint := w.Proposal().WantBody("Releases 3 charts", "fix: api")
	own.WantBody(fmt.Sprintf("now part of #%d", joint.Number()))
	joint.Close()
	w.WantNoProposal()
	w.RestartEmpty()
	w.WantNoProposal()

	// A version that a person gives the library is followed like one of ours.
	w.Push(merged(library("2.0.0"), world.Files{libraryFile: helper("two")}))
	pr := w.Proposal().WantBody("Releases 2 charts")
	w.WantIn(pr.File("charts/api/Chart.yaml"), `"2.x.x"`)
	pr.Close()
	w.WantNoProposal()
	w.Must(pr.Reopen(world.Maintainer))
	w.Proposal().Approve().WantAnnounced("api 1.0.1", "web 1.0.1")
}

func TestGroupSharesAProposalAndLeavesOutWhatIsBroken(t *testing.T) {
	grouped := "defaults: {group: core}\ncharts: [{path: charts/solo, group: null}, 'charts/*']\npublish: [pages: acme/helm-charts]\n"
	w := world.New(t, monorepo(grouped, world.Plain("a"), world.Plain("b"), world.Plain("c"), world.Plain("solo")))
	w.Land("fix: all", world.Files{"charts/a/NOTES": "a", "charts/b/NOTES": "b", "charts/c/values.schema.json": "{", "charts/solo/NOTES": "s"})
	open := w.Proposals(true)
	if len(open) != 2 || open[1].Info().HeadRef != "chartwright/group.core" {
		t.Fatalf("%d proposals are open", len(open))
	}
	pr := open[1].WantBody("Releases 2 charts", "Left out", "values.schema.json")
	w.WantStatus("failure", "chart c", "valid JSON")
	pr.Comment(world.Maintainer, "/version 3.0.0")
	pr.WantSaid("Several charts move here")
	pr.Comment(world.Maintainer, "/bump minor")
	pr.Approve().WantAnnounced("a 1.1.0", "b 1.1.0")

	w.Land("fix: c", world.Files{"charts/c/values.schema.json": "{}"})
	w.Proposals(true)[1].Approve().WantAnnounced("c 1.0.1")
}

func TestCircleOfDependenciesIsNamed(t *testing.T) {
	w := world.New(t, monorepo(everyChart, world.Plain("a"), world.Plain("b"), world.Plain("other")))
	from := func(name string) string {
		return "{name: " + name + ", version: 1.0.0, repository: 'https://acme.github.io/helm-charts'}"
	}
	w.Push(merged(world.Plain("a", from("b")), world.Plain("b", from("a")), world.Files{"charts/other/NOTES": "new"}))
	w.WantStatus("failure", "charts/a/Chart.yaml", "circle (a -> b -> a)")
	w.Proposal().Approve().WantAnnounced("other 1.0.1")
}

func TestChartsComeAndGo(t *testing.T) {
	w := world.New(t, world.Setting{Config: strings.Replace(world.BaseConfig, "publish:", "  - charts/*\npublish:", 1), Consent: anyChart, Files: world.Plain("old")})
	w.Push(world.Plain("new"))
	w.WantPublished("new", "1.0.0")

	w.Push(world.Files{"charts/old/NOTES": "changed"})
	pr := w.Proposal()
	w.Push(world.Files{"charts/old/Chart.yaml": world.Plain("renamed")["charts/renamed/Chart.yaml"]})
	w.WantPublished("renamed", "1.0.0")
	pr.WantBody("nothing left")
	w.Push(world.Files{"charts/old/Chart.yaml": "", "charts/old/NOTES": "", "charts/old/templates/cm.yaml": ""})
	w.WantPublished("old", "1.0.0")
	w.WantNoProposal()

	// Deprecating does not wait for the app, and ends the following of it.
	w.Push(world.Files{world.ChartFile: world.ChartYAML("0.10.2", "0.17.0") + "deprecated: true\n"})
	w.Proposal().Approve().WantAnnounced("controller 0.10.3")
	if !w.Pulled("controller", "0.10.3").Metadata.Deprecated {
		t.Error("the last version is not deprecated")
	}
	w.Release("v0.18.0").WantNoProposal()
	w.Push(world.Files{config.Path: everyChart})
	w.WantStable()
}

func TestAmendedCommitIsAPersonsWork(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.17.1").Proposal()
	remote := strings.Replace(w.Repo.CloneURL(), "://", "://x:$TOKEN@", 1)
	world.NewTerminal(t, "TOKEN="+w.Sim.PersonalToken(world.Colleague)).Run(`git clone -q -b chartwright/controller ` + w.Repo.GitDir() + ` . 2>&1
		echo mine > charts/controller/NOTES && git add charts && git -c user.name=C -c user.email=c@example.com commit -q --amend --no-edit
		git push -qf "` + remote + `" HEAD`)
	w.Release("v0.18.0")
	w.WantIn(pr.WantChart("0.11.0", "0.18.0").File("charts/controller/NOTES"), "mine")
}
