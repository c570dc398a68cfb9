package inactions

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

const (
	readme       = "charts/controller/README.md"
	withHelmDocs = "generate: [{run: helm-docs, writes: [README.md]}]"
)

func TestProposalLeavesHelmDocsNothingToRegenerate(t *testing.T) {
	testenv.Program(t, "helm-docs")
	a := newActions(t, world.Setting{Config: withKeys(withHelmDocs), Files: world.Files{readme: "Old\n"}})
	wantCurrent := func(branch string) {
		t.Helper()
		a.terminal().Run(fmt.Sprintf("git clone -q -b %s '%s' clone; cd clone; helm-docs; git diff --exit-code", branch, a.Repo.GitDir()))
	}
	pr := a.propose("v0.17.1")
	a.WantIn(pr.File(readme), "Version-0.10.3", `"v0.17.1"`)
	wantCurrent(pr.Info().HeadRef)
	a.wantIdle()

	// The analysis raises the version after the README was first written.
	a.Land("Tidy", a.Renamed())
	a.react()
	a.WantIn(pr.WantVersion("0.11.0").File(readme), "Version-0.11.0", "| count |")
	wantCurrent(pr.Info().HeadRef)

	// The App runs nothing, and undoes nothing.
	head := pr.Info().HeadSHA
	a.serve()
	if pr.WantBody("Not regenerated: README.md, since the App runs no command"); pr.Info().HeadSHA != head {
		t.Error("the App changed the proposal")
	}
	a.stopServing()

	a.release(pr)
	wantCurrent("main")
}

func TestCommandsGetNoSecretAndRunOnNobodyElsesWork(t *testing.T) {
	const script, report = "hack/report.sh", "charts/controller/report.txt"
	a := newActions(t, world.Setting{
		Config: withKeys("generate: [{run: sh ../../hack/report.sh, writes: [report.*]}]"),
		Files:  world.Files{script: "{ env | cut -d= -f1 | sort; grep ^version Chart.yaml; } > report.txt; echo stray > notes.txt; ln -s /etc/hostname report.link\n"},
	})
	a.env = []string{"CHARTWRIGHT_TOKEN=" + a.Sim.PersonalToken(world.Maintainer), "AWS_SECRET_ACCESS_KEY=secret", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=secret"}
	pr := a.propose("v0.18.0").WantBody("What generate did to charts/controller/notes.txt is left out")
	written := pr.File(report)
	a.WantIn(written, "PATH\n", "version: 0.11.0")
	a.WantNotIn(written, "TOKEN", "SECRET", "GITHUB")
	if files, _ := a.Repo.ReadTree(pr.Info().HeadSHA); files["charts/controller/notes.txt"] != nil || files["charts/controller/report.link"] != nil {
		t.Error("it committed what writes does not name, or a link")
	}

	pr.Push(world.Colleague, world.Files{script: "echo changed > report.txt\n", config.Path: withKeys("generate: [{run: echo changed > report.txt, writes: [report.txt]}]")})
	a.react()
	if pr.WantBody("Not regenerated: report.", "commits that are not Chartwright's"); pr.File(report) != written {
		t.Errorf("the report is now %q", pr.File(report))
	}
}

func TestCommandThatWritesOverAPinIsNamed(t *testing.T) {
	const kept, undone = "charts/controller/kept.yaml", "charts/controller/undone.yaml"
	a := newActions(t, world.Setting{
		Config: strings.Replace(withKeys(`generate: [{run: "echo 'more: 1' >> kept.yaml; echo 'tag: v0.17.0 # generated' > undone.yaml", writes: [kept.yaml, undone.yaml]}]`),
			"pins: [", "pins: [kept.yaml:tag, undone.yaml:tag, ", 1),
		Files: world.Files{kept: "tag: v0.17.0\n", undone: "tag: v0.17.0\n"},
	})
	pr := a.propose("v0.18.0").WantBody("generate wrote over the pin undone.yaml:tag")
	a.WantNotIn(pr.Info().Body, "the pin kept.yaml")
	a.WantIn(pr.File(kept), "tag: v0.18.0\nmore: 1\n")
}

func TestCommandThatFailsOpensNoProposal(t *testing.T) {
	a := newActions(t, world.Setting{Config: withKeys(`generate: [{run: "echo '::add-mask::x'; no-such-generator", writes: [README.md]}]`)})
	a.Release("v0.18.0")
	j := a.run()
	j.wantFailure("needs a program that is not on PATH", "no-such-generator")
	a.WantNotIn(j.out, "\n::add-mask")
	a.WantNoProposal()
	a.WantStatus("failure", "no-such-generator")
}

func TestPinsThatInitOffersKeepAHelmDocsReadmeCurrent(t *testing.T) {
	testenv.Program(t, "helm-docs")
	a := newActions(t, world.Setting{})
	a.terminal().Run(fmt.Sprintf(`git clone -q '%s' clone; cd clone; git remote remove origin; helm-docs; rm %s
chartwright init --repository acme/controller; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm Start
chartwright bump charts/controller --configured --offline --app-version v0.18.0; git add -A
grep -q Version-0.11.0 %s; helm-docs; git diff --exit-code`, a.Repo.GitDir(), config.Path, readme))
}

func TestCommandWhoseOutputNeverSettlesIsStopped(t *testing.T) {
	a := newActions(t, world.Setting{Config: withKeys(`generate: [{run: "echo $$ $HOME > stamp.txt", writes: [stamp.txt]}]`)})
	pr := a.propose("v0.18.0")
	a.run().want("add a commit")
	a.run().want("add a commit")
	head := pr.Info().HeadSHA
	a.run()
	if pr.WantSaid("writes another charts/controller/stamp.txt each time"); pr.Info().HeadSHA != head {
		t.Error("it added a third commit")
	}

	a.Push(world.Files{config.Path: withKeys(`generate: [{run: "echo same > stamp.txt", writes: [stamp.txt]}]`)})
	a.react()
	a.WantIn(pr.File("charts/controller/stamp.txt"), "same")
	a.release(pr)
}
