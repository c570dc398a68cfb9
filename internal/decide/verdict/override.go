package verdict

import (
	"fmt"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

// OverrideTopic is that of the App's reply to an override on a person's pull request. The App has no
// description of its own there, so the topic records the evidence that the override was made over.
func OverrideTopic(o bump.Override, seen bump.Level) forge.Topic {
	return forge.Topic(fmt.Sprintf("override %s over %s", o.ID, seen))
}

// Seen returns the level that an override was made over, or None if the App has not replied to it yet.
func Seen(o bump.Override, said map[forge.Topic]bool) bump.Level {
	for seen := bump.Patch; seen <= bump.Major; seen++ {
		if said[OverrideTopic(o, seen)] {
			return seen
		}
	}
	return bump.None
}

// LabelOverrules reports whether a label lowers the evidence knowingly. One that came before the check
// reported, or while it has not, is a guess, which the check exists to correct.
func LabelOverrules(label bump.Override, evidence bump.Level, reported time.Time) bool {
	return label.Level < evidence && !reported.IsZero() && label.At.After(reported)
}
