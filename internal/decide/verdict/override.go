package verdict

import (
	"fmt"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

const (
	overridePrefix = "override "
	itemsMark      = " items:"
)

// OverrideTopic is that of the App's reply to an override on a person's pull request. The App has no
// description of its own there, so the topic records the evidence that the override was made over.
func OverrideTopic(o bump.Override, seen []bump.Evidence) forge.Topic {
	return forge.Topic(fmt.Sprintf("%s%s over %s%s%s", overridePrefix, o.ID, bump.Highest(seen), itemsMark, strings.Join(bump.Items(seen), "")))
}

// Seen returns an override with the evidence that it was made over. Its Seen stays None if the App has not replied to it yet.
func Seen(o bump.Override, said forge.Said) bump.Override {
	for topic := range said {
		if rest, isReply := strings.CutPrefix(string(topic), overridePrefix+o.ID+" over "); isReply {
			level, items, itemised := strings.Cut(rest, itemsMark)
			o.Seen, _ = bump.ParseLevel(level)
			if itemised {
				o.Items = bump.SplitIDs(items)
			}
		}
	}
	return o
}

// WasOverridden reports whether the App has taken an override on a person's pull request.
func WasOverridden(said forge.Said) bool {
	for topic, remark := range said {
		if strings.HasPrefix(string(topic), overridePrefix) && !remark.ByOther {
			return true
		}
	}
	return false
}

// LabelOverrules reports whether a label lowers the evidence knowingly. One that came before the check
// reported, or while it has not, is a guess, which the check exists to correct.
func LabelOverrules(label bump.Override, evidence bump.Level, reported time.Time) bool {
	return label.Level < evidence && !reported.IsZero() && label.At.After(reported)
}
