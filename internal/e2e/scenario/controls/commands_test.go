package controls

import (
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestReleaseSendsOutWhatWaitsForTheApp(t *testing.T) {
	w := world.Stable(t)
	fix := w.OpenPull(w.Repo, "fix: a typo", nil, world.Readme("Words"))
	w.Quiet()
	fix.WantCheck("success", "waits for the app's next release", "/chartwright release")
	fix.Merge(githubsim.Squash).Comment(world.Outsider, "/release")
	fix.WantSaid("`outsider`: commands here count only")
	w.WantNoProposal()

	w.Resync()
	w.Sim.SetDeliveries(githubsim.Drop)
	asked := fix.Comment(world.Maintainer, "/chartwright release")
	w.Resync()
	w.Settle()
	fix.WantReactions(asked, "+1")
	pr := w.Proposal().WantChart("1.2.1", "0.17.0")
	w.Sim.Advance(5 * 24 * time.Hour)
	w.RestartEmpty()
	pr.WantOpen().Approve().WantMerged().Comment(world.Maintainer, "/release")
	pr.WantSaid("no changes that wait")

	w.Sim.Advance(time.Minute)
	w.Land("fix: another", world.Readme("More words"))
	w.WantNoProposal()
	w.WantStable()
}

func TestReleaseOnAnOpenPullRequestTakesEffectAtItsMerge(t *testing.T) {
	w := world.Stable(t)
	fix := w.OpenPull(w.Repo, "fix: a typo", nil, world.Readme("Words"))
	fix.Comment(world.Maintainer, "/release")
	fix.WantSaid("Once this is merged")
	w.Later(5 * 24 * time.Hour)
	w.WantNoProposal()
	fix.Merge(githubsim.Squash)
	w.Proposal().Close()
	w.Land("fix: another", world.Readme("More words"))
	w.WantNoProposal()

	other := w.AppChange("fix: the code")
	other.WantReactions(other.Comment(world.Maintainer, "/release"))
	other.Comment(world.Maintainer, "/chartwright release")
	other.WantSaid("changes no chart")
}

func TestAppTakesAnOlderReleaseFirst(t *testing.T) {
	w := world.Stable(t)
	pr := w.Release("v0.17.1").ReleaseBreaking("v0.18.0").Proposal()
	pr.Push(world.Colleague, world.Files{world.ChartFile: world.ChartYAML("2.0.0", "0.17.1")})
	pr.WantChart("2.0.0", "0.18.0").WantSaid("set `appVersion` to `0.17.1`", "/app VERSION")

	pr.Comment(world.Maintainer, "/app 0.17.1")
	pr.Comment(world.Maintainer, "/app v0.17.5")
	pr.WantChart("1.2.1", "0.17.1").WantSaid("It can take `v0.18.0`, `v0.17.1`").WantBody("chosen to go first")
	pr.Comment(world.Maintainer, "/app auto")
	pr.WantChart("2.0.0", "0.18.0").Comment(world.Maintainer, "/app v0.17.1")
	pr.Approve().WantMerged()
	w.Proposal().WantChart("2.0.0", "0.18.0")
}

func TestEvidenceIsDismissedAndAnOverrideWithdrawn(t *testing.T) {
	w := world.Stable(t, "changelog: true", world.Automatic)
	w.AppChange("refactor!: rename an internal Go package")
	pr := w.ReleaseBreaking("v0.17.1").Proposal()
	pr.Comment(world.Maintainer, "/version 5.0.0")
	pr.WantVersion("5.0.0").Comment(world.Maintainer, "/bump auto")
	pr.WantVersion("2.0.0")

	title, notes := w.EvidenceID(pr.Info().Body, "internal Go package"), w.EvidenceID(pr.Info().Body, "--legacy")
	pr.Comment(world.Outsider, "/dismiss "+notes+" I say so")
	pr.Comment(world.Maintainer, "/dismiss "+notes)
	pr.Comment(world.Maintainer, "/dismiss abcdef no such thing")
	pr.Comment(world.Maintainer, "/dismiss "+title+" users never import it")
	pr.WantVersion("2.0.0").WantSaid("and then the reason").WantSaid("No evidence here has the id `abcdef`")

	pr.Comment(world.Maintainer, "/dismiss `"+notes+"` the chart never set that flag")
	pr.WantVersion("1.2.1").WantBody("dismissed by maintainer (the chart never set that flag)").WantNeedsPerson("was dismissed")
	w.WantNotIn(pr.File("charts/controller/CHANGELOG.md"), "--legacy", "internal Go package", "Breaking")
	pr.Approve().WantSaid("is published").WantNotSaid("known to break")
}

func TestYankNeedsAnApproverAReasonAndConsent(t *testing.T) {
	w := world.Stable(t)
	pr := w.Release("v0.17.1").Proposal()
	pr.Comment(world.Maintainer, "/yank too early")
	pr.WantSaid("Only a merged pull request").Approve().Comment(world.Outsider, "/yank I dislike it")
	pr.Comment(world.Maintainer, "/chartwright yank")
	pr.Comment(world.Maintainer, "/chartwright help")
	pr.WantSaid("`/yank` takes the reason").WantSaid("After `/chartwright` comes")

	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: strings.Replace(world.BaseConsent, "[controller]", "[other]", 1)})
	pr.Comment(world.Maintainer, "/yank it crashes")
	pr.WantSaid("is not yanked from", "does not accept this")
	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent})
	w.RestartEmpty()
	w.WantPublished("controller", "1.2.0", "1.2.1")

	pr.Comment(world.Maintainer, "/yank it crashes: @all <b>")
	pr.WantSaid("**controller 1.2.1** is yanked from")
	w.WantIn(w.Index().Annotations["chartwright.yanked/controller/1.2.1"], "it crashes: @all <b>")
	w.RestartEmpty()
	w.WantPublished("controller", "1.2.0")

	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent + "    into: [gh-pages, \"gh-pages:mirror\"]\n"})
	w.Land("Add a mirror", world.Files{config.Path: world.BaseConfig + "  - pages: {repo: acme/helm-charts, dir: mirror}\n"}).WantSaid("it was yanked from")
	w.WantStable()
}
