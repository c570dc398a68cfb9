package plan

import (
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

func (p Plan) notes(quotable bool) notes.Changes {
	s := p.Selection
	b := p.baseline()
	span := s.Spans(b.Chart)[0]
	sources := notes.Sources{Releases: span.Gained(), Quotable: quotable, Evidence: p.Evidence, Labels: s.Labels}
	sources.Changes, _ = bump.Standing(b.Changes)
	if span.Falls() {
		sources.Downgrade = span.fall().Detail
	}
	for _, report := range p.Analysis.Reports[0] {
		sources.Values = append(sources.Values, report.Values...)
	}
	return notes.NewChanges(sources)
}

// applyChangelog writes nothing for a draft, whose notes are not known yet.
func (p Plan) applyChangelog(file string, data []byte) []byte {
	changelog := p.inputs.Changelog
	if p.published == nil || file != changelog.Path {
		return data
	}
	// A section that a person has already written for the version to come is renamed, and otherwise kept.
	section := notes.Section{Version: p.Version.To, Changes: *p.published, Released: p.Floor}
	section.KeepText = p.inputs.KeepChangelog || section.Pending(string(changelog.Data))
	return []byte(section.Into(string(data)))
}
