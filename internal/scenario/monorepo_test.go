package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/netguard"
	"github.com/chartwright/chartwright/internal/server"
	"github.com/chartwright/chartwright/internal/testenv"
)

const (
	anyChart    = "accept:\n  - {repo: acme/controller, charts: ['*']}\n"
	everyChart  = "charts: ['charts/**']\npublish: [pages: acme/helm-charts]\n"
	libraryFile = "charts/lib/common/templates/_labels.tpl"
)

func helper(text string) string { return `{{ define "common.note" }}` + text + "{{ end }}\n" }

func library(version string) files {
	return files{"charts/lib/common/Chart.yaml": "apiVersion: v2\nname: common\ntype: library\nversion: " + version + "\n", libraryFile: helper("one")}
}

// plain is a chart at 1.0.0 in charts/NAME, with these lines of dependencies.
func plain(name string, needs ...string) files {
	metadata, note := "apiVersion: v2\nname: "+name+"\nversion: 1.0.0\n", "none"
	if len(needs) > 0 {
		metadata += "dependencies:\n  - " + strings.Join(needs, "\n  - ") + "\n"
	}
	if strings.Contains(metadata, "name: common") {
		note = `{{ include "common.note" . }}`
	}
	return files{
		"charts/" + name + "/Chart.yaml":        metadata,
		"charts/" + name + "/templates/cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  note: " + note + "\n",
	}
}

func needsLibrary(constraint string) string {
	return fmt.Sprintf("{name: common, version: %q, repository: 'file://../lib/common'}", constraint)
}

// locked adds the lock that holds the one dependency at 1.0.0.
func locked(t testing.TB, f files, name, dependency, repository string) files {
	lock := fmt.Sprintf("dependencies:\n- name: %s\n  repository: %s\n  version: 0.0.1\ndigest: sha256:0\ngenerated: \"2020-01-01T00:00:00Z\"\n", dependency, repository)
	fresh, err := chart.Relock([]byte(f["charts/"+name+"/Chart.yaml"]), []byte(lock), map[string]string{dependency: "1.0.0"}, time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	f["charts/"+name+"/Chart.lock"] = string(fresh)
	return f
}

func merged(sets ...files) files {
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func monorepo(configuration string, sets ...files) setting {
	return setting{bare: true, config: configuration, consent: anyChart, files: merged(sets...)}
}

// onLoopback lets charts download from, and wait for, the test's own servers.
func onLoopback(o *server.Options) { o.Network, _ = netguard.ParsePolicy([]string{"127.0.0.1"}) }

var announcement = regexp.MustCompile(`\*\*(\S+ \S+)\*\* is published`)

// announced returns "CHART VERSION" for each announcement, in order.
func (p pull) announced() (versions []string) {
	for _, said := range p.said() {
		if match := announcement.FindStringSubmatch(said); match != nil {
			versions = append(versions, match[1])
		}
	}
	return versions
}

func (p pull) wantAnnounced(versions ...string) {
	p.w.Helper()
	if got := p.announced(); !slices.Equal(got, versions) {
		p.w.Fatalf("announced %q, want %q; the App said:\n%s\n%s", got, versions, strings.Join(p.said(), "\n"), p.w.status().Summary)
	}
}

func TestLibraryChangeCarriesItsDependants(t *testing.T) {
	w := newWorld(t, monorepo("defaults: {changelog: true, tag: true}\n"+everyChart, library("1.0.0"), plain("other"),
		locked(t, plain("api", needsLibrary("1.0.0")), "api", "common", "file://../lib/common"),
		plain("all", "{name: api, version: ^1.0.0, repository: 'file://../api'}")))
	w.land("feat: another note", files{libraryFile: helper("two")})
	pr := w.proposal().wantBody("Releases 3 charts", "its library common moves to 1.1.0")
	w.wantIn(pr.Info().Title, "common 1.1.0 and 2 more")
	w.wantIn(pr.file("charts/api/Chart.yaml"), "version: 1.0.1\n", `version: "1.1.0"`)
	w.wantIn(pr.file("charts/all/Chart.yaml"), "version: ^1.0.1")
	w.wantIn(pr.file("charts/api/CHANGELOG.md"), "## 1.0.1", "common moves to 1.1.0")
	pr.wantCheck("success", "is proposed")
	w.wantStable()

	pr.comment(maintainer, "/bump major")
	w.wantIn(pr.file("charts/api/Chart.yaml"), "version: 1.0.1\n", `version: "2.0.0"`)
	w.wantIn(pr.file("charts/api/Chart.lock"), "version: 2.0.0")
	pr.push(colleague, files{"charts/api/Chart.yaml": strings.Replace(pr.file("charts/api/Chart.yaml"), "1.0.1", "1.5.0", 1)})
	w.wantIn(pr.file("charts/all/Chart.yaml"), "version: 1.1.0\n", "version: ^1.5.0")

	pr.approve().wantMerged().wantAnnounced("common 2.0.0", "api 1.5.0", "all 1.1.0")
	w.wantPublished("other", "1.0.0")
	if inner := w.pulled("all", "1.1.0").Dependencies()[0].Dependencies()[0]; inner.Metadata.Version != "2.0.0" {
		t.Errorf("the umbrella holds common %s", inner.Metadata.Version)
	}
	w.wantIn(w.read(w.repo, "api-1.5.0", "charts/api/Chart.yaml"), "version: 1.5.0")
	w.wantNoProposal()
	w.wantStable()

	u := newTerminal(t)
	u.run("git clone -q -b main " + w.repo.GitDir() + " clone && " + testenv.Program(t, "helm") + " dependency build clone/charts/api")
}

func TestDependantThatDownloadsItsLibraryWaitsUntilThatIsServed(t *testing.T) {
	s := monorepo(everyChart, library("1.0.0"))
	s.service = onLoopback
	w := newWorld(t, s)
	site := strings.TrimSuffix(w.charts.PagesURL(), "/")
	w.push(locked(t, plain("api", "{name: common, version: ~1.0.0, repository: '"+site+"'}"), "api", "common", site))
	w.wantPublished("api", "1.0.0")

	w.land("fix: the note", files{libraryFile: helper("two")})
	pr := w.proposal()
	w.wantNotIn(pr.Info().Body, "❌", "could not be analysed")
	pr.wantCheck("success", "api", "is proposed")
	w.charts.SetPagesMode(githubsim.PagesHang)
	pr.approve().wantMerged().wantAnnounced()
	w.wantPublished("common", "1.0.0", "1.0.1")
	w.wantPublished("api", "1.0.0")
	pr.wantNotSaid("not available")

	w.charts.SetPagesMode(githubsim.PagesBuild)
	pr.comment(maintainer, "/retry")
	pr.wantAnnounced("common 1.0.1", "api 1.0.1")
	if inner := w.pulled("api", "1.0.1").Dependencies()[0]; inner.Metadata.Version != "1.0.1" {
		t.Errorf("api holds common %s", inner.Metadata.Version)
	}
	w.wantNoProposal()
}

func TestDeclinedLibraryLeavesItsDependantsAlone(t *testing.T) {
	w := newWorld(t, monorepo(everyChart, library("1.0.0"), plain("api", needsLibrary("1.x.x")), plain("web", needsLibrary("1.0.0"))))
	w.land("fix: api", files{"charts/api/README.md": "Read me.\n"})
	own := w.proposal()
	w.land("fix: the note", files{libraryFile: helper("two")})
	joint := w.proposal().wantBody("Releases 3 charts", "fix: api")
	own.wantBody(fmt.Sprintf("now part of #%d", joint.Number()))
	joint.close()
	w.wantNoProposal()
	w.restartEmpty()
	w.wantNoProposal()

	// A version that a person gives the library is followed like one of ours.
	w.push(merged(library("2.0.0"), files{libraryFile: helper("two")}))
	pr := w.proposal().wantBody("Releases 2 charts")
	w.wantIn(pr.file("charts/api/Chart.yaml"), `"2.x.x"`)
	pr.close()
	w.wantNoProposal()
	w.must(pr.Reopen(maintainer))
	w.proposal().approve().wantAnnounced("api 1.0.1", "web 1.0.1")
}

func TestGroupSharesAProposalAndLeavesOutWhatIsBroken(t *testing.T) {
	grouped := "defaults: {group: core}\ncharts: [{path: charts/solo, group: null}, 'charts/*']\npublish: [pages: acme/helm-charts]\n"
	w := newWorld(t, monorepo(grouped, plain("a"), plain("b"), plain("c"), plain("solo")))
	w.land("fix: all", files{"charts/a/NOTES": "a", "charts/b/NOTES": "b", "charts/c/values.schema.json": "{", "charts/solo/NOTES": "s"})
	open := w.proposals(true)
	if len(open) != 2 || open[1].Info().HeadRef != "chartwright/group.core" {
		t.Fatalf("%d proposals are open", len(open))
	}
	pr := open[1].wantBody("Releases 2 charts", "Left out", "values.schema.json")
	w.wantStatus("failure", "chart c", "valid JSON")
	pr.comment(maintainer, "/version 3.0.0")
	pr.wantSaid("Several charts move here")
	pr.comment(maintainer, "/bump minor")
	pr.approve().wantAnnounced("a 1.1.0", "b 1.1.0")

	w.land("fix: c", files{"charts/c/values.schema.json": "{}"})
	w.proposals(true)[1].approve().wantAnnounced("c 1.0.1")
}

func TestCircleOfDependenciesIsNamed(t *testing.T) {
	w := newWorld(t, monorepo(everyChart, plain("a"), plain("b"), plain("other")))
	from := func(name string) string {
		return "{name: " + name + ", version: 1.0.0, repository: 'https://acme.github.io/helm-charts'}"
	}
	w.push(merged(plain("a", from("b")), plain("b", from("a")), files{"charts/other/NOTES": "new"}))
	w.wantStatus("failure", "charts/a/Chart.yaml", "circle (a -> b -> a)")
	w.proposal().approve().wantAnnounced("other 1.0.1")
}

func TestChartsComeAndGo(t *testing.T) {
	w := newWorld(t, setting{config: strings.Replace(baseConfig, "publish:", "  - charts/*\npublish:", 1), consent: anyChart, files: plain("old")})
	w.push(plain("new"))
	w.wantPublished("new", "1.0.0")

	w.push(files{"charts/old/NOTES": "changed"})
	pr := w.proposal()
	w.push(files{"charts/old/Chart.yaml": plain("renamed")["charts/renamed/Chart.yaml"]})
	w.wantPublished("renamed", "1.0.0")
	pr.wantBody("nothing left")
	w.push(files{"charts/old/Chart.yaml": "", "charts/old/NOTES": "", "charts/old/templates/cm.yaml": ""})
	w.wantPublished("old", "1.0.0")
	w.wantNoProposal()

	// Deprecating does not wait for the app, and ends the following of it.
	w.push(files{chartFile: chartYAML("0.10.2", "0.17.0") + "deprecated: true\n"})
	w.proposal().approve().wantAnnounced("controller 0.10.3")
	if !w.pulled("controller", "0.10.3").Metadata.Deprecated {
		t.Error("the last version is not deprecated")
	}
	w.release("v0.18.0").wantNoProposal()
	w.push(files{config.Path: everyChart})
	w.wantStable()
}

func TestAmendedCommitIsAPersonsWork(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.17.1").proposal()
	remote := strings.Replace(w.repo.CloneURL(), "://", "://x:$TOKEN@", 1)
	newTerminal(t, "TOKEN="+w.sim.PersonalToken(colleague)).run(`git clone -q -b chartwright/controller ` + w.repo.GitDir() + ` . 2>&1
		echo mine > charts/controller/NOTES && git add charts && git -c user.name=C -c user.email=c@example.com commit -q --amend --no-edit
		git push -qf "` + remote + `" HEAD`)
	w.release("v0.18.0")
	w.wantIn(pr.wantChart("0.11.0", "0.18.0").file("charts/controller/NOTES"), "mine")
}
