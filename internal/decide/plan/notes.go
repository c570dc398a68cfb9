package plan

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

// guide returns what users are told, without people's own entries.
func (p Plan) guide(quotable bool) notes.Guide {
	s, b := p.Selection, p.baseline()
	span := s.Spans(b.Chart)[0]
	sources := notes.Sources{
		Upgrade:  notes.Upgrade{Chart: p.Chart, From: p.From().String(), To: p.Version.To, Home: s.Home},
		Releases: span.Gained(), Quotable: quotable, AppChanges: b.AppChanges, Evidence: p.Evidence, Labels: s.Labels,
	}
	sources.Changes, _ = bump.Standing(b.Changes)
	if span.Falls() {
		sources.Downgrade = span.fall().Detail
	}
	for i := range p.inputs.Baselines {
		for _, report := range p.Analysis.Reports[i] {
			for _, f := range report.Without(s.Silences).Findings {
				isIt := func(other compat.Finding) bool { return other.Rule == f.Rule && other.Subject == f.Subject }
				dismissed := func(e bump.Evidence) bool { return e.Dismissed && e.Rule == string(f.Rule) && e.About == f.Subject }
				if !slices.ContainsFunc(sources.Findings, isIt) && !slices.ContainsFunc(p.Evidence, dismissed) && (i == 0 || f.Level > bump.Patch) {
					sources.Findings = append(sources.Findings, f)
				}
			}
		}
	}
	for _, report := range p.Analysis.Reports[0] {
		sources.Values = append(sources.Values, slices.DeleteFunc(slices.Clone(report.Values), func(v compat.ValueChange) bool { return v.Kind == compat.Changed && s.isPinned(v.Path) })...)
		sources.Manifests += report.Manifests
	}
	return notes.NewGuide(sources)
}

// isPinned reports whether a pin sets one of the chart's values.
func (r Request) isPinned(value string) bool {
	return slices.ContainsFunc(r.Pins, func(pin config.Pin) bool {
		return path.Clean(string(pin.File)) == "values.yaml" && pin.Path.String() == value
	})
}

// section returns the changelog's entry. It is dated by the last thing that went into it, so that it is the same tomorrow.
func (p Plan) section() notes.Section {
	var date time.Time
	for _, e := range p.Evidence {
		if e.At.After(date) {
			date = e.At
		}
	}
	if released := p.Selection.App.Arriving().Published; released.After(date) {
		date = released
	}
	return notes.Section{Version: p.Version.To, Date: cmp.Or(date, p.Selection.Now), Released: p.Floor, Base: string(p.inputs.Changelog.Data), Worded: p.inputs.KeepChangelog}
}

// applyChangelog writes nothing for a draft, whose notes are not known yet.
func (p Plan) applyChangelog(file string, data []byte) []byte {
	if p.published == nil || file != p.inputs.Changelog.Path {
		return data
	}
	section := p.section()
	section.Guide = *p.published
	return []byte(section.Into(string(data)))
}
