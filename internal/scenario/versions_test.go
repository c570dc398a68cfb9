package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// chartWith is the usual configuration with more keys for its chart.
func chartWith(keys ...string) string {
	return strings.Replace(baseConfig, "    pins:", "    "+strings.Join(keys, "\n    ")+"\n    pins:", 1)
}

func following(app string, keys ...string) string {
	return strings.Replace(chartWith(append(keys, "#")...), "app: acme/controller", "app: "+app, 1)
}

func TestLockstepTakesTheAppsVersion(t *testing.T) {
	w := newWorld(t, setting{config: chartWith("scheme: lockstep", "changes: at-once")})
	w.release("v0.18.0").proposal().wantChart("0.18.0", "0.18.0").approve()
	w.land("feat: more", files{extraFile: configMap("extra")})
	w.proposal().wantChart("0.18.1", "0.18.0").wantBody("runs ahead of its app").approve()
	w.release("v0.18.1").proposal().wantChart("0.18.2", "0.18.1")
	w.release("v0.19.0").proposal().wantChart("0.19.0", "0.19.0")
	w.openPull(w.repo, "feat: by hand", nil, files{chartFile: chartYAML("0.18.2", "0.18.0"), "charts/controller/NOTES": "x"}).wantCheck("success")
}

func TestSuffixKeepsTwoVersions(t *testing.T) {
	w := newWorld(t, setting{config: chartWith("scheme: {kind: suffix, label: tf}"), files: files{chartFile: chartYAML("1.0.0-tf0.17.0", "0.17.0")}})
	w.release("v0.18.0").proposal().wantChart("1.0.0-tf0.18.0", "0.18.0").wantBody("--devel", "scheme: metadata").approve().wantSaid("is published", "--version 1.0.0-tf0.18.0")
	w.push(files{config.Path: chartWith("scheme: {kind: metadata, label: tf}")})
	w.release("v0.18.1").proposal().wantChart("1.0.1+tf0.18.1", "0.18.1").approve()
	w.wantPublished("controller", "1.0.0-tf0.17.0", "1.0.0-tf0.18.0", "1.0.1+tf0.18.1")
}

func TestChannelGraduates(t *testing.T) {
	w := newWorld(t, setting{config: chartWith("channel: rc")})
	w.release("v0.18.0-beta9").proposal().wantChart("0.11.0-rc.1", "0.18.0-beta9").approve()
	w.release("v0.18.0-beta10").proposal().wantChart("0.11.0-rc.2", "0.18.0-beta10").approve()
	w.releaseWith(githubsim.NewRelease{Tag: "v0.18.0", Prerelease: true}).proposal().wantChart("0.11.0-rc.3", "0.18.0").approve()
	w.wantNoProposal()
	w.must(w.repo.EditRelease(maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
	w.proposal().wantChart("0.11.0", "0.18.0").wantBody("no longer a prerelease").approve()
	w.wantNoProposal()
}

func TestReleaseIsPromotedEditedAndDeleted(t *testing.T) {
	w := newWorld(t, setting{})
	w.releaseWith(githubsim.NewRelease{Tag: "v0.17.2", Prerelease: true}).wantNoProposal()
	w.must(w.repo.EditRelease(maintainer, githubsim.NewRelease{Tag: "v0.17.2"}))
	pr := w.release("v0.17.1").proposal().wantChart("0.10.3", "0.17.2")
	w.must(w.repo.EditRelease(maintainer, githubsim.NewRelease{Tag: "v0.17.2", Body: "## Breaking changes\n- The flag is gone.\n"}))
	w.proposal().wantChart("0.11.0", "0.17.2")
	w.must(w.repo.DeleteRelease(maintainer, "v0.17.2"))
	w.proposal().wantChart("0.10.3", "0.17.1")
	w.must(w.repo.DeleteRelease(maintainer, "v0.17.1"))
	w.wantNoProposal()
	pr.wantBody("nothing left")
}

func TestMaintenanceLineHasItsOwnVersions(t *testing.T) {
	const line = "release/0.10"
	w := newWorld(t, setting{config: chartWith("changes: at-once", "lines: [{branch: "+line+", versions: 0.10.x, app: 0.17.x}]")})
	w.wantStatus("failure", "branch "+line, "is missing")
	w.must(w.repo.SetBranch(maintainer, line, w.repo.Head("main")))
	on := func(base string) pull {
		t.Helper()
		w.quiet()
		for _, p := range w.proposals(true) {
			if p.Info().BaseRef == base {
				return p
			}
		}
		t.Fatalf("no proposal for %s: %s", base, w.status().Summary)
		return pull{}
	}
	// The same patch release is open to both, so the default branch has to leave the line.
	w.release("v0.17.1")
	on("main").wantChart("0.11.0", "0.17.1").approve().wantMerged()
	on(line).wantChart("0.10.3", "0.17.1").approve().wantAnnounced("controller 0.10.3")
	w.release("v0.18.0").proposal().wantChart("0.12.0", "0.18.0").approve()

	w.releaseWith(githubsim.NewRelease{Tag: "v0.17.2", Body: "## Breaking changes\n- Gone.\n"})
	pr := w.proposal().wantChart("0.10.4", "0.17.2").wantBody("no room in the line").approve().wantOpen()
	pr.comment(maintainer, "/bump patch")
	pr.wantAnnounced("controller 0.10.4")
	w.wantPublished("controller", "0.10.2", "0.10.3", "0.10.4", "0.11.0", "0.12.0")

	w.must(w.repo.SetBranch(colleague, "stray", w.repo.Head(line)))
	w.commit(w.repo, colleague, "stray", files{chartFile: chartYAML("0.13.0", "0.17.2")})
	stray, err := w.repo.OpenPull(colleague, githubsim.NewPull{Head: "stray", Base: line, Title: "Stray"})
	w.must(err)
	w.quiet()
	pull{w, stray}.wantCheck("failure", "outside 0.10.x")
	pull{w, stray}.merge(githubsim.Squash)
	w.wantStatus("failure", "0.13.0 is outside")
	w.restartEmpty()
	w.wantPublished("controller", "0.10.2", "0.10.3", "0.10.4", "0.11.0", "0.12.0")
	w.wantStable()
}

func TestAutomaticApprovalAndMinimumAge(t *testing.T) {
	w := newWorld(t, setting{config: following("{repo: acme/controller, min-age: 1h}", "auto-approve: patch")})
	w.release("v0.17.1").wantNoProposal()
	w.later(30 * time.Minute)
	w.release("v0.17.2").wantNoProposal()
	w.later(31 * time.Minute)
	pr := w.proposal().wantChart("0.10.3", "0.17.1").wantBody("v0.17.2", "minimum age")
	w.later(2 * time.Minute)
	pr.wantAnnounced("controller 0.10.3")

	w.later(time.Hour)
	pr = w.proposal()
	pr.comment(colleague, "/approve cancel")
	w.later(2 * time.Minute)
	pr.wantOpen().wantSaid("This needs an", "cancelled").approve().wantMerged()

	w.release("v0.18.0").later(2 * time.Hour)
	pr = w.proposal()
	pr.comment(maintainer, "/bump patch")
	w.later(2 * time.Minute)
	pr.wantOpen().wantSaid("above auto-approve")
}

func TestAutomaticApprovalCoversOnlyTheAppsCommits(t *testing.T) {
	for name, email := range map[string]func(*world) string{
		"a person's":               func(*world) string { return "c@example.com" },
		"with the App's addresses": func(*world) string { return "$(git log -1 --format=%ae)" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setting{config: chartWith("auto-approve: patch")})
			pr := w.release("v0.17.1").proposal()
			remote := strings.Replace(w.repo.CloneURL(), "://", "://x:$TOKEN@", 1)
			newTerminal(t, "TOKEN="+w.sim.PersonalToken(colleague)).run(`git clone -q -b chartwright/controller ` + w.repo.GitDir() + ` . 2>&1
				echo mine > other && git add other && git -c user.name=C -c user.email="` + email(w) + `" commit -qm Mine && git push -q "` + remote + `" HEAD`)
			w.quiet()
			w.later(2 * time.Minute)
			pr.wantOpen().wantSaid("This needs an")
		})
	}
}

func TestDefaultBranchKeepsOutOfALine(t *testing.T) {
	w := newWorld(t, setting{config: chartWith("auto-approve: patch", "lines: [{branch: old, versions: 0.10.x}]")})
	w.must(w.repo.SetBranch(maintainer, "old", w.repo.Head("main")))
	w.release("v0.17.1").later(2 * time.Minute)
	w.proposal().wantSaid("step of controller to 0.11.0 is above auto-approve")
	w.push(files{chartFile: chartYAML("0.10.3", "0.17.0")})
	w.wantStatus("failure", "0.10.3 is in 0.10.x")
	w.wantPublished("controller", "0.10.2")
}

func TestChartsTagIsNeverTakenForTheApps(t *testing.T) {
	w := newWorld(t, setting{config: following("{repo: acme/controller, prefix: controller-}", "tag: true"), files: files{chartFile: chartYAML("0.20.0", "0.17.0")}})
	w.wantIn(w.check(w.repo.Head("main"), "chartwright/release tag").Summary, "would take the tag controller-0.20.0")
	w.look()
	w.wantNoProposal()
}
