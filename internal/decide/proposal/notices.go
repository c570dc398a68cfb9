package proposal

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

const raisedPrefix = "raised "

// rise returns the level that some chart's evidence has risen to since the description was written, or None. If the
// head has moved too and nobody has spoken, no approval can outlast that, and there is nothing to tell.
func (s State) rise() (level bump.Level) {
	if s.Pull == nil || s.Moved && len(s.Discussion.Comments)+len(s.Discussion.Reviews) == 0 {
		return bump.None
	}
	marker := s.marker()
	for _, c := range s.Charts {
		if before := marker.Of(c.Plan.Chart, c.Plan.Chart == s.Group.Lead).Evidence; before != bump.None && c.Plan.Weight > before {
			level = max(level, c.Plan.Weight)
		}
	}
	return level
}

// raisedAt returns when people were last told of a rise. That is a comment's time, since anyone with write access can edit a marker.
func (s State) raisedAt() (last time.Time) {
	if s.rise() != bump.None {
		return s.Now
	}
	for topic, remark := range s.Discussion.Said {
		if strings.HasPrefix(string(topic), raisedPrefix) && remark.At.After(last) {
			last = remark.At
		}
	}
	return last
}

// notices returns the comments that tell of what the next description would otherwise change in silence. They come before it, so that a crash loses none.
func (s State) notices(text Text) (actions []Action) {
	if level := s.rise(); level != bump.None {
		actions = append(actions, Say{forge.Topic(fmt.Sprint(raisedPrefix, text.Marker.Rises)), notes.Raised(level)})
	}
	for _, c := range s.Charts {
		if o := c.Plan.Override; c.Plan.Lapsed && !s.Discussion.Said.Has(topicLapsed(*o)) {
			actions = append(actions, Say{topicLapsed(*o), notes.Lapsed(*o)})
		}
		if written := c.WrittenApp; written.Commit != "" && written.Version != c.Plan.AppVersion.To && !s.Discussion.Said.Has(written.topic(c)) {
			actions = append(actions, Say{written.topic(c), s.commands().AppReset(written.Commit.Short(), written.Version, c.Plan.AppVersion.To)})
		}
	}
	for _, label := range s.RefusedLabels {
		actions = append(actions, Say{forge.Topic("reply " + label.ID), notes.LabelNotAllowed(label.Login, label.Name, s.Config.Approval)})
	}
	for _, topic := range slices.Sorted(maps.Keys(s.Discussion.Said)) {
		ofHead := strings.HasPrefix(string(topic), queuedPrefix) || strings.HasPrefix(string(topic), failedPrefix)
		if topic == topicDeclined || ofHead && !strings.HasSuffix(string(topic), string(s.Pull.Head)) {
			actions = append(actions, Say{Topic: topic})
		}
	}
	return actions
}

func topicLapsed(o bump.Override) forge.Topic { return forge.Topic("lapsed " + o.ID) }

// WrittenApp is an appVersion that a person committed to a proposal.
type WrittenApp struct {
	Commit  forge.OID
	Version string
}

func (w WrittenApp) topic(c Chart) forge.Topic {
	return forge.Topic(fmt.Sprintf("app %s %s", c.Plan.Chart, w.Commit))
}

// RefusedLabel is a level label from someone who may not approve.
type RefusedLabel struct{ ID, Login, Name string }

func lines(text string) []string {
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
}

func textSum(text string) string {
	sum := sha256.Sum256([]byte(strings.Join(lines(text), "\n")))
	return fmt.Sprintf("%x", sum[:4])
}

// kept returns what people have added to a description, now or earlier.
func (s State) kept(next Text) string {
	head, _, _ := strings.Cut(notes.KeptHead, "\n")
	written, earlier, _ := strings.Cut(strings.Join(lines(s.Pull.Body), "\n"), head)
	for _, line := range lines(notes.KeptHead)[1:] {
		earlier = strings.TrimPrefix(strings.TrimSpace(earlier), line)
	}
	return strings.TrimSpace(strings.TrimSpace(earlier) + "\n\n" + s.added(lines(written), next))
}

// added returns the lines that the App did not write. Those above or below its text are known by its hash, and others by the next text's lacking them.
func (s State) added(present []string, next Text) string {
	marker := s.marker()
	present = slices.DeleteFunc(present, func(line string) bool { return strings.HasPrefix(line, MarkerStart) })
	if !marker.IsLost() && (marker.Text == "" || marker.Text == textSum(strings.Join(present, "\n"))) {
		return ""
	}
	const longest = 100
	for n := 1; n < min(len(present), longest) && marker.Text != ""; n++ {
		if end := len(present) - n; marker.Text == textSum(strings.Join(present[:end], "\n")) {
			return strings.TrimSpace(strings.Join(present[end:], "\n"))
		} else if marker.Text == textSum(strings.Join(present[n:], "\n")) {
			return strings.TrimSpace(strings.Join(present[:n], "\n"))
		}
	}
	ours := lines(next.Notes)
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(present, func(line string) bool { return slices.Contains(ours, line) }), "\n"))
}
