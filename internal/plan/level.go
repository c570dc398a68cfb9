package plan

import (
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
)

// Add takes further evidence into account.
func (p *Plan) Add(evidence ...bump.Evidence) {
	p.Evidence = append(p.Evidence, evidence...)
	slices.SortStableFunc(p.Evidence, func(a, b bump.Evidence) int { return int(b.Level - a.Level) })
	p.setLevel(bump.Highest(p.Evidence))
}

// Override lets a person's choice stand over the evidence. A chosen version must be above Floor.
func (p *Plan) Override(o bump.Override) {
	p.Evidence, p.chosen = slices.Insert(p.Evidence, 0, o.Evidence(p.Floor, p.Level)), true
	p.setLevel(o.LevelFrom(p.Floor))
	if !o.Version.IsZero() {
		p.Version.To, p.Caution = o.Version.StyledLike(p.Floor).String(), ""
	}
}

func (p *Plan) setLevel(level bump.Level) {
	p.Level, p.Version.To, p.AppVersion.To, p.Caution = level, p.Version.From, p.AppVersion.From, ""
	if level == bump.None {
		return
	}
	step := bump.Step{Level: level, App: p.state.app, Preview: p.App.Preview, Chosen: p.chosen}
	if target, moves := p.App.Target(); moves {
		if step.App = target.Version; !p.state.app.IsZero() {
			step.App = step.App.StyledLike(p.state.app)
		}
		p.AppVersion.To = step.App.String()
	}
	for _, e := range p.Evidence {
		// That the analysis sees some change is no news when the app moves.
		if !slices.Contains(p.appEvidence, e) && (e.Source != bump.SourceAnalysis || e.Level > bump.Patch) {
			step.Own = max(step.Own, e.Level)
		}
	}
	next := p.req.Numbering.Next(p.Floor, step)
	p.Version.To, p.Caution = next.String(), p.req.Numbering.Caution(p.Floor, next, step)
}

// Objection says why the planned version must not be released as it stands, if it must not.
func (p *Plan) Objection() error {
	next, _ := bump.ParseVersion(p.Version.To)
	numbering := p.req.Numbering
	if p.Level == bump.None {
		return nil
	}
	if err := numbering.Owns(next); err != nil {
		return err
	}
	if numbering.OnChannel(next) && p.Floor.IsPrerelease() && !p.Floor.IsCandidate() && !p.chosen {
		return fmt.Errorf("%s has no room for the suffix of %s, which would be lost; remove the channel, or choose a level to drop the suffix", next, p.Floor)
	}
	if numbering.Line != nil && !p.chosen && p.Level >= bump.Breaking && bump.Understates(p.Floor, next, p.Level) {
		return fmt.Errorf("a %s change has no room in the line %s; take it back, or choose a lower level", p.Level, numbering.Line)
	}
	return nil
}
