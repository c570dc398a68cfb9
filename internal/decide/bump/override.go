package bump

import (
	"fmt"
	"slices"
	"time"
)

// Override is a person's choice of level, or of the very version, over the evidence.
type Override struct {
	Level Level
	// Version, if it is set, takes the place of Level.
	Version Version
	// Auto withdraws the overrides before it, and chooses nothing.
	Auto bool
	// Origin completes "set by", as in "alice's comment".
	Origin string
	URL    string
	// ID tells it from the others on its pull request, and At orders it among them. ID is stored.
	ID string
	At time.Time
	// Seen is the level of the evidence that its author was shown. None stands for the present one.
	Seen Level
	// Items holds the ids of the itemised evidence that they were shown. It is nil if that was
	// not recorded, and Shown may then hold the text that listed the evidence.
	Items []string
	Shown string
}

// Latest returns the override that was made last. Of those made at one time, that is the last in the list.
func Latest(overrides []Override) (latest Override, ok bool) {
	for _, o := range overrides {
		if !ok || !o.At.Before(latest.At) {
			latest, ok = o, true
		}
	}
	return latest, ok && !latest.Auto
}

// Rises reports whether the override leads to a version above floor, as every level does.
func (o Override) Rises(floor Version) bool { return o.Version.IsZero() || o.Version.Above(floor) }

// LevelFrom returns the level that the override amounts to for a chart at a version.
func (o Override) LevelFrom(from Version) Level {
	if o.Version.IsZero() {
		return o.Level
	}
	return from.Step(o.Version)
}

// Covers reports whether the override's author saw a piece of evidence.
func (o Override) Covers(e Evidence) bool {
	if o.Items != nil && e.IsItemised() {
		return slices.Contains(o.Items, e.ID)
	}
	return e.Level <= o.Seen && (o.At.IsZero() || !e.At.After(o.At))
}

// Lapsed reports whether there is evidence that the person did not see, and that asks for more than they chose.
func (o Override) Lapsed(from Version, evidence []Evidence) bool {
	return slices.ContainsFunc(evidence, func(e Evidence) bool {
		return e.Level > Patch && !o.Covers(e) && from.position(e.Level) > from.position(o.LevelFrom(from))
	})
}

// Evidence says what was overridden, and by whom.
func (o Override) Evidence(from Version, over Level) Evidence {
	choice := o.Level.String()
	if !o.Version.IsZero() {
		choice = "version " + o.Version.String()
	}
	detail := fmt.Sprintf("%s set by %s, where the evidence says %s", choice, o.Origin, over)
	return Evidence{Source: SourceOverride, Level: o.LevelFrom(from), Detail: detail, URL: o.URL}
}

// Dismissal is a person's word that one piece of evidence does not apply.
type Dismissal struct{ Evidence, By, Reason string }

// Of returns the evidence as a dismissal leaves it. It still calls for a release, so that the proposal which holds the dismissal stays.
func (d Dismissal) Of(e Evidence) Evidence {
	e.Level, e.Dismissed = min(e.Level, Patch), true
	e.Detail = fmt.Sprintf("dismissed by %s (%s): %s", d.By, d.Reason, e.Detail)
	return e
}
