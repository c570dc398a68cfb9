package publish

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/progress"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/store"
)

// trail is what befell a shipment during the look, for the status pages.
type trail struct {
	err    error
	pushed time.Time
}

func (t *trail) reached(record store.Release) {
	if record.State == store.Pushed {
		t.pushed = record.Updated
	}
}

// Report adds what Look found to the outcome's progress. It asks no server but the database.
func (p *Publisher) Report(ctx context.Context) error {
	for _, c := range p.Repo.Charts {
		if err := cmp.Or(c.Broken, c.Trespass()); err != nil {
			c.Sighting().Publishing = progress.Blocked(err)
		}
	}
	for _, o := range p.allOutlets() {
		records, err := p.Store.Releases(ctx, p.Repo.GitHub.ID, o.settings.Key())
		if err != nil {
			return err
		}
		shipments := map[store.ReleaseKey]*shipment{}
		for _, s := range o.due {
			shipments[s.record.ReleaseKey] = s
		}
		for _, c := range p.Repo.Charts {
			due := c.Due(o.settings)
			for i := max(0, len(due)-progress.MaxReleases); i < len(due); i++ {
				key := store.ReleaseKey{Repository: p.Repo.GitHub.ID, Destination: o.settings.Key(), Chart: c.Name, Commit: due[i].Commit}
				o.sight(c, records[key], shipments[key])
				if sighting := c.Sighting(); i == len(due)-1 && sighting.Publishing.For != progress.Fix {
					sighting.Publishing = cmp.Or(o.waitOf(records[key], shipments[key]), sighting.Publishing)
				}
			}
		}
	}
	return nil
}

// sight notes how far one version has come here. s is nil if it needed no work.
func (o *outlet) sight(c *source.Chart, record store.Release, s *shipment) {
	if s != nil && s.release.Commit != "" && record.State != store.Passed {
		release := c.Sighting().Release(s.record.Version)
		release.Merged = cmp.Or(release.Merged, s.merged())
	}
	d := progress.Destination{Name: progress.Text(o.name()), Digest: record.Digest}
	switch record.State {
	case store.Pushed:
		d.Published = progress.Time(record.Updated)
	case store.Announced:
		d.Served = progress.Time(record.Updated)
	default:
		return
	}
	if s != nil {
		holding := o.holding(s.version())
		d.Digest, d.Yanked = progress.Text(cmp.Or(d.Digest, holding.Digest)), holding.Yanked
		if !s.trail.pushed.IsZero() {
			d.Published = progress.Time(s.trail.pushed)
		}
	}
	release := c.Sighting().Release(record.Version)
	if !slices.ContainsFunc(release.Destinations, func(other progress.Destination) bool { return other.Name == d.Name }) {
		release.Destinations = append(release.Destinations, d)
	}
}

// merged leaves open who merged a proposal, which only the Gate learns.
func (s *shipment) merged() *progress.Merged {
	pull := s.release.Pull
	if pull == nil {
		return &progress.Merged{At: progress.Time(s.due.Time), By: progress.ByPush}
	}
	merged := &progress.Merged{At: progress.Time(pull.Closed), Pull: new(progress.NewPull(pull.Number, pull.Title, pull.URL))}
	if !pull.Ours {
		merged.By = progress.ByButton
	}
	return merged
}

// waitOf returns what a chart's latest version waits for here, which is zero if nothing or if the Gate holds it.
func (o *outlet) waitOf(record store.Release, s *shipment) progress.Waiting {
	switch {
	case s != nil && fault.IsFixable(s.trail.err):
		return progress.Blocked(s.trail.err)
	case record.State == store.Announced, record.State == store.Passed:
		return progress.Waiting{}
	case s == nil, s.trail.err != nil && record.State != store.Pushed:
		return progress.Waiting{For: progress.Retry}
	case record.State == "" && s.chart.Sighting().Publishing.For == progress.Approval:
		return progress.Waiting{}
	}
	return progress.Waiting{For: progress.Site, Detail: progress.Text(o.name())}
}
