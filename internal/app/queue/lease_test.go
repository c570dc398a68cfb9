package queue

import (
	"context"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestSilentReplicaStopsBeforeItsLookIsTakenOver(t *testing.T) {
	t.Parallel()
	const lease = 3 * time.Second
	url, first, second := testenv.Database(t), make(heldLooks), make(heldLooks)
	silent := startReplica(t, url, Options{Workers: 1, Look: first.look, Lease: lease})
	notify(t, silent, "acme/app")
	look := receive(t, first)
	startReplica(t, url, Options{Workers: 2, Look: second.look, Lease: lease})
	select {
	case <-second:
		t.Fatal("a live replica's look was taken over")
	case <-look.cancelled:
		t.Fatal("a live replica's look was cancelled")
	case <-time.After(lease * 3 / 2):
	}

	silent.Close()
	go silent.river.Stop(t.Context()) //nolint:errcheck // it only keeps this replica from fetching more
	receive(t, second)
	select {
	case <-look.cancelled:
	default:
		t.Error("the first look is still running")
	}
}

func TestLookThatShutdownCutsShortGoesToAnotherReplica(t *testing.T) {
	t.Parallel()
	url, first, second := testenv.Database(t), make(heldLooks), make(heldLooks)
	leaving := startReplica(t, url, Options{Workers: 1, Look: first.look, Lease: time.Hour})
	notify(t, leaving, "acme/app")
	receive(t, first)
	startReplica(t, url, Options{Workers: 1, Look: second.look, Lease: time.Hour})
	over, cancel := context.WithCancel(t.Context())
	cancel()
	must(t, leaving.Drain(over))
	receive(t, second)
}

func TestPostgresRestartLosesNoLook(t *testing.T) {
	t.Parallel()
	server, looks := testenv.StartPostgres(t), make(heldLooks)
	q := startReplica(t, server.URL(), Options{Workers: 2, Look: looks.look, Lease: 3 * time.Second})
	notify(t, q, "acme/app")
	look := receive(t, looks)
	notify(t, q, "acme/app")

	server.Stop()
	look.end <- result.Result{}
	if q.RequestResync(t.Context()) == nil || q.Store.Ping(t.Context()) == nil {
		t.Error("a database that is down gave no error")
	}
	must(t, server.Start())
	receive(t, looks).end <- result.Result{}
	notify(t, q, "acme/other")
	for receive(t, looks).Repository != "acme/other" {
		t.Log("a look was repeated")
	}
}
