package scenario

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// wantLeftAlone checks that nothing is retried, and that nothing is asked about the name.
func (w *world) wantLeftAlone(name string) {
	w.Helper()
	w.resync()
	w.logs.Reset()
	before := len(w.sim.Requests())
	w.later(time.Hour)
	for _, r := range w.sim.Requests()[before:] {
		if strings.Contains(r.Path+"/", name+"/") {
			w.Errorf("the App still asks %v", r)
		}
	}
	for _, entry := range w.logs.AllEntries() {
		if entry.Message == "will look again" {
			w.Errorf("the App still retries: %v", entry.Data)
		}
	}
}

func (w *world) hasMirror() bool {
	w.must(w.running.TidyMirrors(w.Context()))
	_, err := os.Stat(filepath.Join(w.data, "git", fmt.Sprintf("source-%d.git", w.repo.ID())))
	return err == nil
}

func TestRepositoryThatLeavesIsLeftAloneUntilItReturns(t *testing.T) {
	for name, c := range map[string]struct{ leave, back func(*world) }{
		"suspended":   {func(w *world) { w.sim.Suspend("acme", true) }, func(w *world) { w.sim.Suspend("acme", false) }},
		"uninstalled": {func(w *world) { w.sim.Uninstall("acme") }, func(w *world) { w.sim.Install("acme") }},
		"deselected":  {func(w *world) { w.sim.Deselect("acme", "controller") }, func(w *world) { w.sim.Install("acme", "controller") }},
		"archived":    {func(w *world) { w.repo.SetArchived(true) }, func(w *world) { w.repo.SetArchived(false) }},
		"transferred": {func(w *world) { w.must(w.repo.Transfer(colleague)) }, func(w *world) { w.must(w.repo.Transfer("acme")) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setting{private: true})
			if !w.hasMirror() {
				t.Fatal("there is no mirror to begin with")
			}
			w.sim.SetDeliveries(githubsim.Drop)
			c.leave(w)
			w.release("v0.18.0").wantLeftAlone("acme/controller")
			if w.hasMirror() {
				t.Error("its mirror is kept")
			}

			w.sim.SetDeliveries(githubsim.Deliver)
			c.back(w)
			w.proposal()
		})
	}
}

func TestUnheardReinstallationLosesNoDelivery(t *testing.T) {
	w := newWorld(t, setting{private: true})
	w.sim.SetDeliveries(githubsim.Drop)
	w.sim.Uninstall("acme")
	w.sim.Install("acme")
	w.sim.SetDeliveries(githubsim.Deliver)
	w.release("v0.18.0").proposal()
}

func TestMovedRepositoryGoesOnUnderItsNewName(t *testing.T) {
	for name, move := range map[string]func(*githubsim.Repo) error{
		"acme/operator":      func(r *githubsim.Repo) error { return r.Rename("operator") },
		"partner/controller": func(r *githubsim.Repo) error { return r.Transfer("partner") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setting{service: serveAnyOwner, before: func(w *world) {
				w.newRepo("partner/other", false)
				w.sim.Install("partner")
			}})
			w.release("v0.18.0").proposal().approve()

			w.pause()
			w.must(move(w.repo))
			w.commit(w.charts, maintainer, "main", files{config.Path: strings.ReplaceAll(baseConsent, "acme/controller", name)})
			w.commit(w.repo, maintainer, "main", files{config.Path: strings.ReplaceAll(baseConfig, "acme/controller", name)})
			w.settle()
			w.wantOneRelease()
			w.wantLeftAlone("acme/controller")
			w.release("v0.18.1").proposal().approve().wantSaid("is published")
		})
	}
}

func TestRepositoryListIsReadConditionally(t *testing.T) {
	w := newWorld(t, setting{})
	w.resync()
	before := len(w.sim.Requests())
	w.resync()
	if !slices.ContainsFunc(w.sim.Requests()[before:], func(r githubsim.Request) bool {
		return strings.HasSuffix(r.Path, "/installation/repositories") && r.Status == http.StatusNotModified
	}) {
		t.Errorf("the list was sent again: %v", w.sim.Requests()[before:])
	}
}

func TestMergeJoinsTheQueueWithTheApprovedHead(t *testing.T) {
	w := newWorld(t, setting{})
	w.repo.Protect("main", githubsim.Protection{MergeQueue: true, RequiredReviews: 1})
	pr := w.openPull(w.repo, "Change", nil, files{"main.go": "package app\n"})
	app, err := github.NewApp(github.Options{URL: w.sim.URL(), AppID: w.sim.App().ID, PrivateKey: w.sim.App().PrivateKey, Now: w.sim.Now})
	w.must(err)
	defer app.Close()
	repo, err := app.Open(w.Context(), "acme/controller")
	w.must(err)
	merge := func() error {
		return repo.Merge(w.Context(), pr.Number(), git.OID(pr.Info().HeadSHA), config.Squash, "Change", "")
	}
	wantRefused := func(reason string) {
		t.Helper()
		err := merge()
		if refusal, refused := errors.AsType[*github.Refusal](err); !refused || !strings.Contains(refusal.Message, reason) || errors.Is(err, github.ErrQueued) || pr.Queued() {
			t.Fatalf("got %v, want a refusal for %q", err, reason)
		}
	}
	wantRefused("review")
	w.must(pr.Review(maintainer, "APPROVED", ""))

	w.sim.Inject(githubsim.Fault{Path: `/merge-async$`, Status: http.StatusNotFound})
	wantRefused("merge queue")
	w.sim.Before(http.MethodPut, `/merge-async$`, func() { w.commit(w.repo, colleague, pr.Info().HeadRef, files{"late": "push"}) })
	wantRefused("was modified")
	w.sim.Before(http.MethodPut, `/merge-async$`, func() { w.must(pr.SetDraft(colleague, true)) })
	wantRefused("not ready")
	w.must(pr.SetDraft(colleague, false))

	for range 2 {
		if err := merge(); !errors.Is(err, github.ErrQueued) || !pr.Queued() {
			t.Fatalf("got %v, want it queued", err)
		}
	}
	pr.merge(githubsim.Squash).wantMerged()
}
