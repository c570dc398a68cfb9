package service

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

func TestRepositoryThatLeavesIsLeftAloneUntilItReturns(t *testing.T) {
	for name, c := range map[string]struct{ leave, back func(*world.World) }{
		"suspended":   {func(w *world.World) { w.Sim.Suspend("acme", true) }, func(w *world.World) { w.Sim.Suspend("acme", false) }},
		"uninstalled": {func(w *world.World) { w.Sim.Uninstall("acme") }, func(w *world.World) { w.Sim.Install("acme") }},
		"deselected":  {func(w *world.World) { w.Sim.Deselect("acme", "controller") }, func(w *world.World) { w.Sim.Install("acme", "controller") }},
		"archived":    {func(w *world.World) { w.Repo.SetArchived(true) }, func(w *world.World) { w.Repo.SetArchived(false) }},
		"transferred": {func(w *world.World) { w.Must(w.Repo.Transfer(world.Colleague)) }, func(w *world.World) { w.Must(w.Repo.Transfer("acme")) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t, world.Setting{Private: true})
			if !w.HasMirror() {
				t.Fatal("there is no mirror to begin with")
			}
			w.Sim.SetDeliveries(githubsim.Drop)
			c.leave(w)
			w.Release("v0.18.0").WantLeftAlone("acme/controller")
			if w.HasMirror() {
				t.Error("its mirror is kept")
			}

			w.Sim.SetDeliveries(githubsim.Deliver)
			c.back(w)
			w.Proposal()
		})
	}
}

func TestUnheardReinstallationLosesNoDelivery(t *testing.T) {
	w := world.New(t, world.Setting{Private: true})
	w.Sim.SetDeliveries(githubsim.Drop)
	w.Sim.Uninstall("acme")
	w.Sim.Install("acme")
	w.Sim.SetDeliveries(githubsim.Deliver)
	w.Release("v0.18.0").Proposal()
}

func TestMovedRepositoryGoesOnUnderItsNewName(t *testing.T) {
	for name, move := range map[string]func(*githubsim.Repo) error{
		"acme/operator":      func(r *githubsim.Repo) error { return r.Rename("operator") },
		"partner/controller": func(r *githubsim.Repo) error { return r.Transfer("partner") },
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t, world.Setting{Service: serveAnyOwner, Before: func(w *world.World) {
				w.NewRepo("partner/other", false)
				w.Sim.Install("partner")
			}})
			w.Release("v0.18.0").Proposal().Approve()

			w.Pause()
			w.Must(move(w.Repo))
			w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: strings.ReplaceAll(world.BaseConsent, "acme/controller", name)})
			w.Commit(w.Repo, world.Maintainer, "main", world.Files{config.Path: strings.ReplaceAll(world.BaseConfig, "acme/controller", name)})
			w.Settle()
			w.WantOneRelease()
			w.WantLeftAlone("acme/controller")
			w.Release("v0.18.1").Proposal().Approve().WantSaid("is published")
		})
	}
}

func TestRepositoryListIsReadConditionally(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Resync()
	before := len(w.Sim.Requests())
	w.Resync()
	if !slices.ContainsFunc(w.Sim.Requests()[before:], func(r githubsim.Request) bool {
		return strings.HasSuffix(r.Path, "/installation/repositories") && r.Status == http.StatusNotModified
	}) {
		t.Errorf("the list was sent again: %v", w.Sim.Requests()[before:])
	}
}

func TestMergeJoinsTheQueueWithTheApprovedHead(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Repo.Protect("main", githubsim.Protection{MergeQueue: true, RequiredReviews: 1})
	pr := w.OpenPull(w.Repo, "Change", nil, world.Files{"main.go": "package app\n"})
	app, err := github.NewApp(github.Options{URL: w.Sim.URL(), AppID: w.Sim.App().ID, PrivateKey: w.Sim.App().PrivateKey, Now: w.Sim.Now})
	w.Must(err)
	defer app.Close()
	repo, err := app.Open(w.Context(), "acme/controller")
	w.Must(err)
	pull, err := repo.Pull(w.Context(), pr.Number())
	w.Must(err)
	merge := func() error {
		pull.Head = git.OID(pr.Info().HeadSHA)
		return repo.Merge(w.Context(), pull, config.Squash, "Change", "")
	}
	wantRefused := func(reason string) {
		t.Helper()
		err := merge()
		if refusal, refused := errors.AsType[*github.Refusal](err); !refused || !strings.Contains(refusal.Message, reason) || errors.Is(err, github.ErrQueued) || pr.Queued() {
			t.Fatalf("got %v, want a refusal for %q", err, reason)
		}
	}
	wantRefused("review")
	w.Must(pr.Pull.Review(world.Maintainer, "APPROVED", ""))

	w.Sim.Inject(githubsim.Fault{Path: githubsim.GraphQLPath, Status: http.StatusNotFound})
	wantRefused("merge queue")
	w.Sim.Before(http.MethodPost, githubsim.GraphQLPath, func() { w.Commit(w.Repo, world.Colleague, pr.Info().HeadRef, world.Files{"late": "push"}) })
	if err := merge(); !errors.Is(err, github.ErrHeadMoved) || pr.Queued() {
		t.Fatalf("got %v, want a refusal because the head moved", err)
	}
	w.Sim.Before(http.MethodPost, githubsim.GraphQLPath, func() { w.Must(pr.SetDraft(world.Colleague, true)) })
	wantRefused("not ready")
	w.Must(pr.SetDraft(world.Colleague, false))

	for range 2 {
		if err := merge(); !errors.Is(err, github.ErrQueued) || !pr.Queued() {
			t.Fatalf("got %v, want it queued", err)
		}
	}
	pr.Merge(githubsim.Squash).WantMerged()
}
