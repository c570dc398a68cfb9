package upstream

import (
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestLockstepTakesTheAppsVersion(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.ChartWith("scheme: lockstep", "changes: at-once")})
	w.Release("v0.18.0").Proposal().WantChart("0.18.0", "0.18.0").Approve()
	w.Land("feat: more", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Proposal().WantChart("0.18.1", "0.18.0").WantBody("runs ahead of its app").Approve()
	w.Release("v0.18.1").Proposal().WantChart("0.18.2", "0.18.1")
	w.Release("v0.19.0").Proposal().WantChart("0.19.0", "0.19.0")
	w.OpenPull(w.Repo, "feat: by hand", nil, world.Files{world.ChartFile: world.ChartYAML("0.18.2", "0.18.0"), "charts/controller/NOTES": "x"}).WantCheck("success")
}

func TestSuffixKeepsTwoVersions(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.ChartWith("scheme: {kind: suffix, label: tf}"), Files: world.Files{world.ChartFile: world.ChartYAML("1.0.0-tf0.17.0", "0.17.0")}})
	w.Release("v0.18.0").Proposal().WantChart("1.0.0-tf0.18.0", "0.18.0").WantBody("--devel", "scheme: metadata").Approve().WantSaid("is published", "--version 1.0.0-tf0.18.0")
	w.Push(world.Files{config.Path: world.ChartWith("scheme: {kind: metadata, label: tf}")})
	w.Release("v0.18.1").Proposal().WantChart("1.0.1+tf0.18.1", "0.18.1").Approve()
	w.WantPublished("controller", "1.0.0-tf0.17.0", "1.0.0-tf0.18.0", "1.0.1+tf0.18.1")
}

func TestChannelGraduates(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.ChartWith("channel: rc")})
	w.Release("v0.18.0-beta9").Proposal().WantChart("0.11.0-rc.1", "0.18.0-beta9").Approve()
	w.Release("v0.18.0-beta10").Proposal().WantChart("0.11.0-rc.2", "0.18.0-beta10").Approve()
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.18.0", Prerelease: true}).Proposal().WantChart("0.11.0-rc.3", "0.18.0").Approve()
	w.WantNoProposal()
	w.Must(w.Repo.EditRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
	w.Proposal().WantChart("0.11.0", "0.18.0").WantBody("no longer a prerelease").Approve()
	w.WantNoProposal()
}

func TestReleaseIsPromotedEditedAndDeleted(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.2", Prerelease: true}).WantNoProposal()
	w.Must(w.Repo.EditRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.17.2"}))
	pr := w.Release("v0.17.1").Proposal().WantChart("0.10.3", "0.17.2")
	w.Must(w.Repo.EditRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.17.2", Body: "## Breaking changes\n- The flag is gone.\n"}))
	w.Proposal().WantChart("0.11.0", "0.17.2")
	w.Must(w.Repo.DeleteRelease(world.Maintainer, "v0.17.2"))
	w.Proposal().WantChart("0.10.3", "0.17.1")
	w.Must(w.Repo.DeleteRelease(world.Maintainer, "v0.17.1"))
	w.WantNoProposal()
	pr.WantBody("nothing left")
}

func TestMaintenanceLineHasItsOwnVersions(t *testing.T) {
	const line = "release/0.10"
	w := world.New(t, world.Setting{Config: world.ChartWith("changes: at-once", "lines: [{branch: "+line+", versions: 0.10.x, app: 0.17.x}]")})
	w.WantStatus("failure", "branch "+line, "is missing")
	w.Must(w.Repo.SetBranch(world.Maintainer, line, w.Repo.Head("main")))
	on := func(base string) world.Pull {
		t.Helper()
		w.Quiet()
		for _, p := range w.Proposals(true) {
			if p.Info().BaseRef == base {
				return p
			}
		}
		t.Fatalf("no proposal for %s: %s", base, w.Status().Summary)
		return world.Pull{}
	}
	// The same patch release is open to both, so the default branch has to leave the line.
	w.Release("v0.17.1")
	on("main").WantChart("0.11.0", "0.17.1").Approve().WantMerged()
	on(line).WantChart("0.10.3", "0.17.1").Approve().WantAnnounced("controller 0.10.3")
	w.Release("v0.18.0").Proposal().WantChart("0.12.0", "0.18.0").Approve()

	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.2", Body: "## Breaking changes\n- Gone.\n"})
	pr := w.Proposal().WantChart("0.10.4", "0.17.2").WantBody("no room in the line").Approve().WantOpen()
	pr.Comment(world.Maintainer, "/bump patch")
	pr.WantAnnounced("controller 0.10.4")
	w.WantPublished("controller", "0.10.2", "0.10.3", "0.10.4", "0.11.0", "0.12.0")

	w.Must(w.Repo.SetBranch(world.Colleague, "stray", w.Repo.Head(line)))
	w.Commit(w.Repo, world.Colleague, "stray", world.Files{world.ChartFile: world.ChartYAML("0.13.0", "0.17.2")})
	stray, err := w.Repo.OpenPull(world.Colleague, githubsim.NewPull{Head: "stray", Base: line, Title: "Stray"})
	w.Must(err)
	w.Quiet()
	w.Pull(stray).WantCheck("failure", "outside 0.10.x")
	w.Pull(stray).Merge(githubsim.Squash)
	w.WantStatus("failure", "0.13.0 is outside")
	w.RestartEmpty()
	w.WantPublished("controller", "0.10.2", "0.10.3", "0.10.4", "0.11.0", "0.12.0")
	w.WantStable()
}

func TestAutomaticApprovalAndMinimumAge(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.Following("{repo: acme/controller, min-age: 1h}", "auto-approve: patch")})
	w.Release("v0.17.1").WantNoProposal()
	w.Later(30 * time.Minute)
	w.Release("v0.17.2").WantNoProposal()
	w.Later(31 * time.Minute)
	pr := w.Proposal().WantChart("0.10.3", "0.17.1").WantBody("v0.17.2", "minimum age")
	w.Later(2 * time.Minute)
	pr.WantAnnounced("controller 0.10.3")

	w.Later(time.Hour)
	pr = w.Proposal()
	pr.Comment(world.Colleague, "/approve cancel")
	w.Later(2 * time.Minute)
	pr.WantOpen().WantSaid("who objected").Approve().WantOpen().Comment(world.Colleague, "/hold cancel")
	pr.WantMerged()

	w.Release("v0.18.0").Later(2 * time.Hour)
	pr = w.Proposal()
	pr.Comment(world.Maintainer, "/bump patch")
	w.Later(2 * time.Minute)
	pr.WantOpen().WantSaid("above auto-approve")
}

func TestAutomaticApprovalCoversOnlyTheAppsCommits(t *testing.T) {
	for name, email := range map[string]func(*world.World) string{
		"a person's":               func(*world.World) string { return "c@example.com" },
		"with the App's addresses": func(*world.World) string { return "$(git log -1 --format=%ae)" },
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t, world.Setting{Config: world.ChartWith("auto-approve: patch")})
			pr := w.Release("v0.17.1").Proposal()
			remote := strings.Replace(w.Repo.CloneURL(), "://", "://x:$TOKEN@", 1)
			world.NewTerminal(t, "TOKEN="+w.Sim.PersonalToken(world.Colleague)).Run(`git clone -q -b chartwright/controller ` + w.Repo.GitDir() + ` . 2>&1
				echo mine > other && git add other && git -c user.name=C -c user.email="` + email(w) + `" commit -qm Mine && git push -q "` + remote + `" HEAD`)
			w.Quiet()
			w.Later(2 * time.Minute)
			pr.WantOpen().WantSaid("This needs an")
		})
	}
}

func TestDefaultBranchKeepsOutOfALine(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.ChartWith("auto-approve: patch", "lines: [{branch: old, versions: 0.10.x}]")})
	w.Must(w.Repo.SetBranch(world.Maintainer, "old", w.Repo.Head("main")))
	w.Release("v0.17.1").Later(2 * time.Minute)
	w.Proposal().WantBody("steps on to 0.11.0, since version 0.10.3 is in 0.10.x").WantSaid("step of controller to 0.11.0 is above auto-approve")
	w.Push(world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	w.WantStatus("failure", "0.10.3 is in 0.10.x")
	w.WantPublished("controller", "0.10.2")
}

func TestChartsTagIsNeverTakenForTheApps(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.Following("{repo: acme/controller, prefix: controller-}", "tag: true"), Files: world.Files{world.ChartFile: world.ChartYAML("0.20.0", "0.17.0")}})
	w.WantIn(w.Check(w.Repo.Head("main"), "chartwright/release tag").Summary, "would take the tag controller-0.20.0")
	w.Look()
	w.WantNoProposal()
}

func TestPatternFindsTheLines(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.ChartWith("lines: ['release-*']")})
	for _, branch := range []string{"release-1", "release-notes", "release-0.12.0"} {
		w.Must(w.Repo.SetBranch(world.Maintainer, branch, w.Repo.Head("main")))
	}
	// Those two are no series, and so are someone's work that nobody has approved.
	w.Commit(w.Repo, world.Colleague, "release-notes", world.At("0.11.0", "0.17.0"))
	w.Commit(w.Repo, world.Colleague, "release-0.12.0", world.At("0.12.0", "0.17.0"))
	w.Release("v0.18.0").Proposal().WantChart("0.11.0", "0.18.0").Approve().WantAnnounced("controller 0.11.0")

	pr := w.Release("v0.17.1").Proposal().WantChart("0.10.3", "0.17.1")
	if base := pr.Info().BaseRef; base != "release-1" {
		t.Fatalf("the patch is proposed to %s", base)
	}
	pr.Approve().WantAnnounced("controller 0.10.3")

	// A year on, the line follows the app again only after a commit.
	w.Later(400 * 24 * time.Hour)
	w.Release("v0.17.2").WantNoProposal()
	w.WantPublished("controller", "0.10.2", "0.10.3", "0.11.0")
	w.Commit(w.Repo, world.Maintainer, "release-1", world.Files{"NOTICE": "Still kept\n"})
	w.Quiet()
	w.Proposal().WantChart("0.10.4", "0.17.2")
	w.WantStable()
}
