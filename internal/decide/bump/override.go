package bump

import (
	"fmt"
	"time"
)

// Override is a person's choice of level, or of the very version, over the evidence.
type Override struct {
	Level Level
	// Version, if it is set, takes the place of Level.
	Version Version
	// Origin completes "set by", as in "alice's comment".
	Origin string
	URL    string
	// ID tells it from the others on its pull request, and At orders it among them. ID is stored.
	ID string
	At time.Time
	// Seen is the level of the evidence that its author was shown. None stands for the present one.
	Seen Level
}

// Latest returns the override that was made last. Of those made at one time, that is the last in the list.
func Latest(overrides []Override) (latest Override, ok bool) {
	for _, o := range overrides {
		if !ok || !o.At.Before(latest.At) {
			latest, ok = o, true
		}
	}
	return latest, ok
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

// Lapsed reports whether evidence has arrived that is higher than what the
// person saw, and asks for more than they chose.
func (o Override) Lapsed(from Version, seen, now Level) bool {
	return now > seen && from.position(now) > from.position(o.LevelFrom(from))
}

// Evidence says what was overridden, and by whom.
func (o Override) Evidence(from Version, over Level) Evidence {
	choice := o.Level.String()
	if !o.Version.IsZero() {
		choice = "version " + o.Version.String()
	}
	detail := fmt.Sprintf("%s set by %s, where the evidence says %s", choice, o.Origin, over)
	return Evidence{SourceOverride, o.LevelFrom(from), detail, o.URL}
}
