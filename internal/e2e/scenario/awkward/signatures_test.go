package awkward

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestBranchThatRequiresSignaturesIsPublishedTo(t *testing.T) {
	w := world.New(t, world.Setting{
		Config:  strings.Replace(world.BaseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, sources: {branch: sources}}", 1),
		Consent: world.BaseConsent + "    into: [gh-pages, \"sources:charts\"]\n",
		Before: func(w *world.World) {
			w.Charts.Protect("gh-pages", githubsim.Protection{SignedCommits: true})
			w.Charts.Protect("sources", githubsim.Protection{Ruleset: true, SignedCommits: true})
		},
	})
	w.Land("Release", world.At("0.11.0", "0.17.0").With(world.Files{"charts/controller/.helmignore": ""})).WantAnnounced("controller 0.11.0")
	w.WantPublished("controller", "0.10.2", "0.11.0")
	w.WantIn(w.Read(w.Charts, "sources", world.ChartFile), "version: 0.11.0")
	if _, err := w.Charts.ReadFile("sources", "charts/controller/.helmignore"); err == nil {
		t.Error("a removed file is still among the sources")
	}
	w.WantStable()
}

func TestPullRequestIntoABranchThatRequiresSignaturesCanBeMerged(t *testing.T) {
	w := world.New(t, world.Setting{
		Config: strings.Replace(world.BaseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, pull-request: true}", 1),
		Before: func(w *world.World) {
			_, err := w.Charts.CommitOrphan(world.Maintainer, "gh-pages", "Start", githubsim.Text(world.Files{".nojekyll": "\n"}))
			w.Must(err)
			w.Charts.Protect("gh-pages", githubsim.Protection{Ruleset: true, SignedCommits: true, RequirePullRequest: true})
		},
	})
	w.Pull(w.Charts.Pulls()[0]).Merge(githubsim.MergeCommit)
	w.WantPublished("controller", "0.10.2")
}
