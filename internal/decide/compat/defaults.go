package compat

import (
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// ChangeKind says what happened to a value.
type ChangeKind string

// The kinds of change.
const (
	Added      ChangeKind = "added"
	Removed    ChangeKind = "removed"
	Changed    ChangeKind = "changed"
	Moved      ChangeKind = "moved"
	Deprecated ChangeKind = "deprecated"
)

// ValueChange is a row of a release's table of values.
type ValueChange struct {
	Path string
	Kind ChangeKind
	// Old and New are defaults as one line of JSON, shortened, and empty where there is none. For a value with a new key, New is that key.
	Old, New string
	// About is the first sentence of a new value's comment.
	About string
}

type defaultChange struct {
	at        usage.Path
	old, next any
}

// changedDefaults returns the keys that both charts have, with different defaults. The app's version is left out.
func (c *comparison) changedDefaults(at usage.Path, old, next any) (changes []defaultChange) {
	if shapeOf(old) == mapShape && shapeOf(next) == mapShape {
		freeForm := len(at) > 0 && c.next.usage.Values.Covers(at.Child(markerKey))
		for _, key := range keysOf(table(old), table(next)) {
			a, inOld := table(old)[key]
			b, inNew := table(next)[key]
			child := at.Child(key)
			if readByBoth := c.old.usage.Values.Reads(child) && c.next.usage.Values.Reads(child); inOld && inNew || readByBoth && (freeForm || c.old.usage.Values.At(child) != nil) {
				changes = append(changes, c.changedDefaults(child, a, b)...)
			}
		}
		return changes
	}
	was, is := strings.TrimPrefix(c.old.AppVersion, "v"), strings.TrimPrefix(c.next.AppVersion, "v")
	followsApp := was != "" && was != is && strings.ReplaceAll(textOf(old), was, is) == textOf(next)
	if equal(old, next) || followsApp || (old == nil || next == nil) && blank(old) && blank(next) {
		return nil
	}
	return []defaultChange{{at, old, next}}
}

// checkDefaults names each changed default that changes what is rendered.
func (c *comparison) checkDefaults() {
	c.defaults = slices.DeleteFunc(c.changedDefaults(nil, c.old.Defaults, c.next.Defaults), func(d defaultChange) bool {
		_, moved := moveOf(c.moves, d.at)
		return moved || d.old == nil && slices.ContainsFunc(c.moves, func(m move) bool { return m.to.Matches(d.at) })
	})
	if len(c.defaults) > c.budget.knobs {
		c.skip("Only %d of %d changed defaults were tried.", c.budget.knobs, len(c.defaults))
	}
	tried := c.defaults[:min(len(c.defaults), c.budget.knobs)]
	for i, shows := range inParallel(tried, c.shows) {
		if d := tried[i]; shows && !c.isReported(d.at) {
			c.add(DefaultChanged, d.at.String(), "The default changes from %s to %s. To keep the old one, set it in your values.", shown(d.old), shown(d.next))
		}
	}
}

// shows reports whether the new chart renders otherwise with a value's old default, where the value counts.
func (c *comparison) shows(d defaultChange) bool {
	if c.base == nil || blank(d.old) && blank(d.next) {
		return false
	}
	k := c.next.knobAbove(d.at)
	if k.node == nil {
		return false
	}
	return slices.ContainsFunc(c.next.contexts(k, d.at[:len(k.pattern)], omitting(c.base, d.at), omitting(c.full, d.at)), func(context Values) bool {
		run := c.next.glance(d.at)
		context, _ = c.next.satisfy(context, run)
		return effectOf(c.next.renderAs(context, run), c.next.renderOnce(with(context, d.at, d.old), run)).changes()
	})
}

// knobAbove returns the innermost value on the way to a path that the templates use.
func (s *side) knobAbove(at usage.Path) (k knob) {
	node, pattern := s.usage.Values, usage.Path{}
	for _, key := range at {
		if node.Child(key) == nil {
			key = usage.Each
		}
		if node, pattern = node.Child(key), pattern.Child(key); node != nil && len(node.Needs) > 0 {
			k = knob{pattern: pattern, node: node}
		}
	}
	return k
}

func shown(value any) string {
	if value == nil {
		return "none"
	}
	return code(brief(value))
}

// brief writes a value as people would in YAML.
func brief(value any) string {
	if word, isText := value.(string); isText && word != "" && equal(scalarIn(word), word) && !strings.Contains(word, "\n") {
		return shorten(word)
	}
	if value == nil {
		return ""
	}
	return show(value)
}

// valueChanges returns the values that have moved, are gone, have another default or are new, in that order.
func (c *comparison) valueChanges() (rows []ValueChange) {
	for _, m := range c.outermost(nil) {
		kind := map[bool]ChangeKind{false: Moved, true: Deprecated}[m.deprecated]
		rows = append(rows, ValueChange{Path: anyKey(m.from), Kind: kind, New: anyKey(m.to)})
	}
	for _, at := range c.removed {
		if _, moved := moveOf(c.moves, at); !moved && len(c.outermost(at)) == 0 {
			rows = append(rows, ValueChange{Path: at.String(), Kind: Removed})
		}
	}
	// A value that has left a map which moved is easy to miss.
	for _, v := range c.verdicts {
		m, moved := moveOf(c.moves, v.pattern)
		inRemoved := slices.ContainsFunc(c.removed, func(at usage.Path) bool {
			return v.pattern.Within(at) && len(at) < len(v.pattern) && len(c.outermost(at)) > 0
		})
		if v.isLost() && inRemoved && (!moved || len(m.from) < len(v.pattern) && !c.next.usage.Values.Reads(m.target(v.pattern))) && len(c.outermost(v.pattern)) == 0 {
			rows = append(rows, ValueChange{Path: v.pattern.String(), Kind: Removed})
		}
	}
	for _, d := range c.defaults {
		rows = append(rows, ValueChange{Path: d.at.String(), Kind: Changed, Old: brief(d.old), New: brief(d.next)})
	}
	for _, at := range c.added {
		rows = append(rows, c.newValues(at)...)
	}
	return rows
}

// newValues spells a small new map out, and leaves out what has only moved there.
func (c *comparison) newValues(at usage.Path) (rows []ValueChange) {
	const most = 4
	if slices.ContainsFunc(c.moves, func(m move) bool { return m.to.Matches(at) }) {
		return nil
	}
	keys := slices.DeleteFunc(keysBelow(c.next.usage.Values.At(at), nil), func(key string) bool { return key == usage.Each })
	for _, key := range keys {
		rows = append(rows, c.newValues(at.Child(key))...)
	}
	value := dig(c.next.Defaults, at...)
	if len(keys) > 0 && len(rows) <= most && shapeOf(value) != listShape {
		return rows
	}
	row := ValueChange{Path: at.String(), Kind: Added, About: c.next.commentOn(at)}
	if !blank(value) && shapeOf(value) != mapShape {
		row.New = brief(value)
	}
	return []ValueChange{row}
}

// anyKey writes a path through a map of any keys as ports.*.name.
func anyKey(at usage.Path) string { return strings.ReplaceAll(at.String(), "[]", ".*") }
