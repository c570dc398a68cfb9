package result

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// Progress returns what the status pages are to show.
func (r Result) Progress() progress.Report {
	report := progress.Report{Repository: r.Repository, Branches: r.Branches, Invalid: r.Invalid, Charts: map[progress.Key]*progress.ChartReport{}}
	proposals := map[progress.Key]*Proposal{}
	for i, p := range r.Proposals {
		for _, name := range p.Charts {
			proposals[progress.Key{Branch: p.Line, Name: name}] = &r.Proposals[i]
		}
	}
	byKey := map[progress.Key]*progress.ChartReport{}
	for _, c := range r.Charts {
		if c.Name != "" {
			byKey[c.Key] = c.report(proposals[c.Key])
			report.Charts[progress.Key{Branch: c.Branch, Name: progress.Text(c.Name)}] = byKey[c.Key]
		}
	}
	for _, s := range r.Shipments {
		if chart := byKey[s.Chart]; chart != nil {
			s.addTo(chart)
		}
	}
	return report
}

func waiting(h hold.Hold) progress.Waiting {
	return progress.Waiting{For: h.Reason.Wait(), Detail: progress.Text(h.Detail)}
}

// blocked returns the wait that an error causes.
func blocked(err error) progress.Waiting {
	w := progress.Blocked(err)
	if h := hold.Of(err); !h.IsZero() {
		w.For = h.Reason.Wait()
	}
	return w
}

// report says where the chart's next release stands. p is nil if no proposal has it.
func (c Chart) report(p *Proposal) *progress.ChartReport {
	report := &progress.ChartReport{}
	for _, version := range c.Versions {
		if len(report.Versions) < progress.MaxReleases && !slices.Contains(report.Versions, version.String()) {
			report.Versions = append(report.Versions, version.String())
		}
	}
	if c.Broken != nil {
		report.Publishing = blocked(c.Broken)
		return report
	}
	report.Surveyed, report.Decided, report.App = c.Plan.Chart != "" || c.Err == nil, c.Err == nil, lag(c.Plan)
	switch {
	case c.Err != nil:
		report.Proposing = blocked(c.Err)
	case p != nil && p.Pull == nil && len(p.Holds) > 0:
		report.Proposing = p.waiting()
	case p == nil || p.Pull == nil:
		report.Proposing = resting(c.Plan.Selection.Holds)
	default:
		pull := progress.NewPull(p.Pull.Number, p.Pull.Title, p.Pull.URL)
		proposed := &progress.Proposed{At: progress.Time(p.Pull.Created), Pull: pull, Level: c.Plan.Level, Evidence: progress.Evidence(c.Plan.Evidence)}
		if p.Decision != nil && p.Decision.Approved() {
			proposed.Approvers, proposed.Automatic = p.Decision.Approvers, p.Decision.Automatic
		}
		report.Next, report.Proposing = &progress.Next{Version: c.Plan.Version.To, Pull: pull}, p.waiting()
		report.Release(c.Plan.Version.To).Proposed = proposed
	}
	return report
}

func (p Proposal) waiting() progress.Waiting {
	if len(p.Holds) == 0 {
		return progress.Waiting{For: progress.Merging}
	}
	h := cmp.Or(hold.Find(p.Holds, hold.ImageMissing), p.Holds[0])
	h.Detail = strings.ReplaceAll(h.Detail, "see the description", "see the proposal")
	return waiting(h)
}

// resting returns what a chart with no proposal waits for.
func resting(holds []hold.Hold) progress.Waiting {
	for _, h := range holds {
		if h.Reason == hold.MinimumAge && !h.Secret {
			return progress.Waiting{For: progress.MinimumAge, Until: progress.Time(h.Until)}
		}
	}
	return waiting(hold.Find(holds, hold.ImageMissing, hold.AppRelease))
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
func (s Shipment) addTo(chart *progress.ChartReport) {
	record := s.Record
	if s.Latest && chart.Publishing.For != progress.Fix {
		chart.Publishing = cmp.Or(s.waiting(), chart.Publishing)
	}
	if s.Merged != nil && record.Stage != shipment.Passed {
		if release := chart.Release(record.Version); release.Merged == nil || release.Merged.By == "" {
			release.Merged = s.Merged
		}
	}
	d := progress.Destination{Name: progress.Text(s.Destination), Digest: record.Digest}
	switch record.Stage {
	case shipment.Pushed:
		d.Published = progress.Time(record.Updated)
	case shipment.Announced:
		d.Served = progress.Time(record.Updated)
	default:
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

// waiting returns what the version waits for at the destination, which is zero if nothing.
func (s Shipment) waiting() progress.Waiting {
	site := progress.Waiting{For: progress.Site, Detail: progress.Text(s.Destination)}
	switch {
	case fault.IsFixable(s.Err):
		return progress.Blocked(s.Err)
	case s.Record.Stage.IsFinal():
		return progress.Waiting{}
	case !s.Hold.IsZero() && s.Hold.Reason.Wait() != progress.Site:
		return waiting(s.Hold)
	case s.Err != nil && s.Record.Stage != shipment.Pushed:
		return progress.Waiting{For: progress.Retry}
	}
	return site
}
