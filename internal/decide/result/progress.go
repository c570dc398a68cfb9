package result

import (
	"cmp"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// Progress returns what the status pages are to show.
func (r Result) Progress() progress.Report {
	report := progress.Report{Repository: r.Repository, Branches: r.Branches, Charts: map[progress.Key]*progress.ChartReport{}}
	if r.Invalid != nil {
		report.Invalid = r.blocked(r.Invalid)
	}
	proposals := map[progress.Key]*Proposal{}
	for i, p := range r.Proposals {
		for _, name := range p.Charts {
			proposals[progress.Key{Branch: p.Line, Name: name}] = &r.Proposals[i]
		}
	}
	byKey := map[progress.Key]*progress.ChartReport{}
	for _, c := range r.Charts {
		if c.Name != "" {
			byKey[c.Key] = r.report(c, proposals[c.Key])
			report.Charts[progress.Key{Branch: c.Branch, Name: progress.Text(c.Name)}] = byKey[c.Key]
		}
	}
	for _, s := range r.Shipments {
		if chart := byKey[s.Chart]; chart != nil {
			s.addTo(chart, r.shipping(s))
		}
	}
	return report
}

// report says where the chart's next release stands. p is nil if no proposal has it.
func (r Result) report(c Chart, p *Proposal) *progress.ChartReport {
	report := &progress.ChartReport{}
	for _, version := range c.Versions {
		if len(report.Versions) < progress.MaxReleases && !slices.Contains(report.Versions, version.String()) {
			report.Versions = append(report.Versions, version.String())
		}
	}
	if c.Broken != nil {
		report.Publishing = r.blocked(c.Broken)
		return report
	}
	report.Surveyed, report.Decided, report.App = c.Plan.Chart != "" || c.Err == nil, c.Err == nil, lag(c.Plan)
	open := p != nil && p.Pull != nil && c.Plan.Moves()
	switch {
	case c.Err != nil:
		report.Proposing = r.blocked(c.Err)
	case open, p != nil && len(p.Holds) > 0:
		report.Proposing = p.waiting()
	default:
		report.Proposing = r.resting(c.Plan.Selection)
	}
	// A merge whose reply was lost is an error, and its approval is on record all the same.
	if open && (c.Err == nil || p.Decision != nil && p.Decision.Approved()) {
		pull := progress.NewPull(p.Pull.Number, p.Pull.Title, p.Pull.URL)
		proposed := &progress.Proposed{At: progress.Time(p.Pull.Created), Pull: pull, Level: c.Plan.Level, Evidence: progress.Evidence(c.Plan.Evidence)}
		if p.Decision != nil && p.Decision.Approved() {
			proposed.Approvers, proposed.Automatic = p.Decision.Approvers, p.Decision.Automatic
		}
		report.Next, report.Decided = &progress.Next{Version: c.Plan.Version.To, Pull: pull}, true
		report.Release(c.Plan.Version.To).Proposed = proposed
	}
	return report
}

// lag tells no more of an app that may not be quoted than a proposal would: the version to move to.
func lag(p plan.Plan) *progress.Lag {
	app := p.Selection.App
	if app.Upstream == nil {
		return nil
	}
	current := progress.Text(cmp.Or(p.Selection.Chart.AppVersion, app.Current.String()))
	lag := &progress.Lag{Current: current, Newest: current}
	if app.Secret {
		if target, moves := app.Target(); moves {
			lag.Newest = target.Version.StyledLike(app.Current).String()
		}
		return lag
	}
	ahead := app.Ahead()
	lag.Behind = new(len(ahead))
	for _, release := range ahead {
		lag.Newest, lag.URL = release.Version.StyledLike(app.Current).String(), progress.Link(release.URL)
		if at := progress.Time(release.Published); !at.IsZero() && (lag.Since.IsZero() || at.Before(lag.Since)) {
			lag.Since = at
		}
	}
	return lag
}

// addTo notes how far the version has come. A problem at one destination is not hidden by a wait at another.
func (s Shipment) addTo(chart *progress.ChartReport, waiting progress.Waiting) {
	record := s.Record
	if s.Latest && chart.Publishing.For != progress.Fix {
		chart.Publishing = cmp.Or(waiting, chart.Publishing)
	}
	if s.Merged != nil && (record.Stage != shipment.Passed || s.Withheld != nil) {
		if release := chart.Release(record.Version); s.Merged.TellsMoreThan(release.Merged) {
			release.Merged = s.Merged
		}
	}
	d := progress.Destination{Name: progress.Text(s.Destination), Digest: record.Digest, Address: progress.Text(s.Address), Install: progress.Text(s.Install)}
	switch record.Stage {
	case shipment.Pushed:
		d.Published = progress.Time(record.Updated)
	case shipment.Announced:
		d.Served = progress.Time(record.Updated)
	default:
		if release := chart.Release(record.Version); !slices.ContainsFunc(release.Missing, func(m progress.Miss) bool { return m.Name == d.Name }) {
			release.Missing = append(release.Missing, s.miss(waiting)...)
		}
		return
	}
	if s.Presence != nil {
		d.Digest, d.Yanked = progress.Text(cmp.Or(d.Digest, s.Presence.Digest)), s.Presence.Yanked
	}
	if !s.Pushed.IsZero() {
		d.Published = progress.Time(s.Pushed)
	}
	release := chart.Release(record.Version)
	if !slices.ContainsFunc(release.Destinations, func(other progress.Destination) bool { return other.Name == d.Name }) {
		release.Destinations = append(release.Destinations, d)
	}
}

// miss says why the destination lacks the version, unless it has it from another commit.
func (s Shipment) miss(waiting progress.Waiting) []progress.Miss {
	if s.Presence != nil && s.Presence.Held {
		return nil
	}
	miss := progress.Miss{Name: progress.Text(s.Destination), Never: s.Record.Stage.IsFinal() || s.Hold.Reason == hold.Replaced}
	if s.Withheld != nil {
		miss.Reason = progress.Text(s.Withheld.Error())
	} else if waiting.Detail != miss.Name {
		miss.Reason = waiting.Detail
	}
	return []progress.Miss{miss}
}
