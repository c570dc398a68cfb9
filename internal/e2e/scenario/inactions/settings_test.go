package inactions

import (
	"fmt"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
)

func TestRefusalNamesTheSetting(t *testing.T) {
	t.Run("pull requests", func(t *testing.T) {
		a := newActions(t, world.Setting{})
		a.Repo.SetActions(githubsim.Actions{})
		a.Release("v0.18.0")
		a.run().wantFailure("/acme/controller/settings/actions", "Allow GitHub Actions to create and approve pull requests")
		a.WantStatus("failure", "Allow GitHub Actions")
		a.Repo.SetActions(githubsim.Actions{OpensPulls: true})
		a.run().want("open a proposal")
		a.WantStatus("success")
	})
	t.Run("Pages", func(t *testing.T) {
		a := newActions(t, world.Setting{})
		a.Repo.DisablePages()
		a.run().wantFailure("GitHub Pages is off", "/settings/pages")
		a.Repo.EnablePages("gh-pages", "/")
		a.run().want("done: announce controller 0.10.2")
	})
	t.Run("teams", func(t *testing.T) {
		a := newActions(t, world.Setting{Config: toItself + "approval: {teams: [acme/owners]}\n"})
		pr := a.propose("v0.18.0").Approve()
		a.run().wantFailure("approval.teams names acme/owners", "approval.users")
		pr.WantOpen().WantSaid("approval.teams")
	})
	t.Run("merge queue", func(t *testing.T) {
		a := newActions(t, world.Setting{})
		pr := a.propose("v0.18.0")
		a.Repo.Protect("main", githubsim.Protection{MergeQueue: true})
		a.passCI(pr)
		pr.Approve()
		a.react()
		if pr.WantSaid("Add this pull request to the merge queue"); pr.Queued() {
			t.Fatal("it joined the queue, where it would get no CI")
		}
		group, err := a.Repo.RequestMergeGroup(pr.Pull)
		a.Must(err)
		a.react()
		a.WantCheck(group, "success")
		_, err = pr.Pull.Merge(githubsim.QueueBot, "")
		a.Must(err)
		a.react()
		pr.WantAnnounced("controller 0.11.0")
	})
	t.Run("no configuration", func(t *testing.T) {
		a := newActions(t, world.Setting{})
		a.Push(world.Files{config.Path: ""})
		a.run().wantFailure("branch main has no .github/chartwright.yaml")
	})
	t.Run("invalid configuration", func(t *testing.T) {
		a := newActions(t, world.Setting{})
		a.Push(world.Files{config.Path: toItself + "colour: red\n"})
		a.WantIn(a.run().out, `::error file=.github/chartwright.yaml,line=7,title=Chartwright::unknown key "colour"`)
	})
}

// Each is needed, and its lack is named.
func TestEachMissingPermissionIsNamed(t *testing.T) {
	for _, name := range []string{"contents", "pull-requests", "checks", "statuses", "actions"} {
		t.Run(name, func(t *testing.T) {
			a := newActions(t, world.Setting{Private: true})
			want := fmt.Sprintf("add `%s: %s`", name, a.granted[name])
			a.granted[name] = map[string]string{"write": "read"}[a.granted[name]]
			a.Release("v0.18.0")
			j := a.run()
			if j.status == 0 {
				pr := a.Proposal()
				a.passCI(pr)
				pr.Approve()
				j = a.run()
			}
			j.wantFailure(want)
		})
	}
}

func TestForkIsNotRenderedBesideTheToken(t *testing.T) {
	a := newActions(t, world.Setting{})
	a.run().want()
	fork, err := a.Repo.Fork(world.Outsider)
	a.Must(err)
	a.Commit(fork, world.Outsider, "topic", a.Renamed())
	opened, err := a.Repo.OpenPull(world.Outsider, githubsim.NewPull{Head: "topic", From: fork, Title: "Rename"})
	a.Must(err)
	own := a.OpenPull(a.Repo, "Rename", nil, a.Renamed())
	a.run().want()
	a.WantNotIn(a.Pull(opened).WantCheck("neutral", "renders no chart from a fork").Summary, "replicas")
	own.WantCheck("success", "replicas")
	a.wantIdle()
}

// forge pushes to a proposal as any workflow could: with the same token, name and trailer as a run.
func (a *actions) forge(pr world.Pull, script string) {
	a.Helper()
	log, err := a.Repo.Log(pr.Info().HeadSHA)
	a.Must(err)
	a.terminal().Run(fmt.Sprintf(`git clone -q -b %s %s clone; cd clone
git config user.name '%s'; git config user.email "$(git log -1 --format=%%ae %s)"
%s
git add -A; git commit -q -m Release -m '%s'; git push -q`, pr.Info().HeadRef, a.pushURL(), githubsim.ActionsBot, log[0].SHA, script, github.Trailer))
}

func TestAutomaticApprovalRestsOnRecomputing(t *testing.T) {
	a := newActions(t, world.Setting{Config: withKeys(world.Automatic)})
	pr := a.propose("v0.17.1")
	a.forge(pr, "echo 'package evil' > main.go; echo 'replicas: 9' >> "+world.ValuesFile)
	a.passCI(pr)
	a.react().want("add a commit to #1")
	a.passCI(pr)
	a.react()
	pr.WantMerged().WantChart("0.10.3", "0.17.1")
	if a.Read(a.Repo, "main", "main.go") != "package main\n" || a.Read(a.Repo, "main", world.ValuesFile) != world.ValuesYAML("v0.17.1") {
		t.Error("what another workflow pushed was merged")
	}
}

func TestUpdateThatBringsMoreThanTheBaseVoidsTheApproval(t *testing.T) {
	for name, smuggled := range map[string]string{"only the base": "", "more": "echo 'package evil' > main.go; git config user.email someone@example.com"} {
		t.Run(name, func(t *testing.T) {
			a := newActions(t, world.Setting{})
			pr := a.propose("v0.18.0").Approve()
			a.Push(world.Files{"README.md": "News\n"})
			a.forge(pr, "git merge -q --no-commit --no-ff origin/main\n"+smuggled)
			a.passCI(pr)
			a.react()
			if merged := pr.Info().Merged; merged != (smuggled == "") {
				t.Errorf("merged: %t; it said %q", merged, pr.Said())
			}
		})
	}
}

func TestAnotherBotsAnnouncementLetsNothingOut(t *testing.T) {
	w := world.Stable(t)
	w.Pause()
	pr := w.OpenPull(w.Repo, "Tidy", nil, w.Renamed().With(world.Files{world.ChartFile: world.ChartYAML("1.2.1", "0.17.0")}))
	_, err := pr.Pull.Merge("renovate[bot]", githubsim.Squash)
	w.Must(err)
	w.Sim.Advance(time.Minute)
	_, err = pr.Pull.Comment("echo[bot]", "<!-- chartwright:published controller 1.2.1 acme/helm-charts -->\nAs you say.")
	w.Must(err)
	w.Settle()
	w.WantPublished("controller", "1.2.0")
}
