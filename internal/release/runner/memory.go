package runner

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// MemoryRef is where a run leaves what spares the next one requests. Without it, the same is learnt from GitHub and the destinations.
const MemoryRef = "refs/chartwright/memory"

// memory is a stored format. Whatever cannot be read of it is learnt again.
type memory struct {
	Shipments []remembered  `json:"shipments"`
	Checks    []check.State `json:"checks"`
}

type remembered struct {
	Destination string         `json:"destination"`
	Chart       string         `json:"chart"`
	Commit      git.OID        `json:"commit"`
	Version     string         `json:"version"`
	Stage       shipment.Stage `json:"stage"`
	Digest      string         `json:"digest,omitempty"`
	Updated     time.Time      `json:"updated"`
}

// recollection is the memory during one run, and its ledger.
type recollection struct {
	publish.MapLedger
	hub    *github.Repo
	git    *git.Repo
	log    logrus.FieldLogger
	checks *check.Cache
	// stored is the ledger as the ref has it.
	stored publish.MapLedger
}

func recall(ctx context.Context, hub *github.Repo, job release.Job) (*recollection, error) {
	repo, err := job.Mirrors.Open(ctx, "memory", hub.Remote())
	if err != nil {
		return nil, err
	}
	data, err := repo.ReadNote(ctx, MemoryRef)
	if _, passing := fault.RetryAfter(err); passing {
		repo.Close()
		return nil, err
	}
	var m memory
	_ = json.Unmarshal(data, &m)
	r := &recollection{hub: hub, git: repo, MapLedger: publish.MapLedger{}, checks: job.Cache.Checks, log: job.Log}
	for _, s := range m.Shipments {
		key := shipment.Key{Repository: hub.ID, Destination: s.Destination, Chart: s.Chart, Commit: s.Commit}
		r.MapLedger[key] = shipment.Record{Key: key, Version: s.Version, Stage: s.Stage, Digest: s.Digest, Updated: s.Updated}
	}
	r.stored, r.checks.Recalled = maps.Clone(r.MapLedger), m.Checks
	return r, nil
}

// Flush implements publish.Buffered.
func (r *recollection) Flush(ctx context.Context) {
	if err := r.keep(ctx); err != nil && ctx.Err() == nil {
		r.log.WithError(err).Warnf("could not write %s, so the next run takes more requests", MemoryRef)
	}
}

// keep writes the memory if it has anything new. Of two runs at once the later one's stays, and the other's is learnt again.
func (r *recollection) keep(ctx context.Context) error {
	m := memory{Checks: r.checks.Met()}
	learnt := slices.ContainsFunc(m.Checks, func(state check.State) bool { return !slices.Contains(r.checks.Recalled, state) })
	if !learnt && maps.Equal(r.MapLedger, r.stored) || r.hub.IsRehearsal() {
		return nil
	}
	for _, s := range r.MapLedger {
		m.Shipments = append(m.Shipments, remembered{s.Destination, s.Chart, s.Commit, s.Version, s.Stage, s.Digest, s.Updated})
	}
	data, err := json.Marshal(m)
	if err == nil {
		err = r.git.WriteNote(ctx, MemoryRef, data, r.hub.Bot.Identity, "Note what needs no second look")
	}
	if err == nil {
		r.stored, r.checks.Recalled = maps.Clone(r.MapLedger), append(r.checks.Recalled, m.Checks...)
	}
	return err
}
