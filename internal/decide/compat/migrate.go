package compat

import (
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// ValuesFile is a user's file, which a migration edits.
type ValuesFile interface {
	Values() Values
	// Move gives a value another key. If it cannot, it says why and changes nothing.
	Move(from, to usage.Path) error
}

// Migration is what an upgrade means for one values file.
type Migration struct {
	// Affected is set if its user must do something.
	Affected bool      `json:"affected"`
	Findings []Finding `json:"findings"`
	Moved    []Step    `json:"moved"`
	Manual   []Task    `json:"manual"`
	// Differences is a diff from what the old chart renders with the file to what the new one does with the migrated file.
	Differences string   `json:"differences,omitempty"`
	NotChecked  []string `json:"notChecked,omitempty"`
}

// Step is a key that was moved.
type Step struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Task is a key that was left as it is, and needs a person.
type Task struct {
	Key string `json:"key"`
	Why string `json:"why"`
}

// unit is a part of a user's values that is moved, or left, as a whole.
type unit struct {
	at    usage.Path
	value any
	// to is nil unless it has a new key. why is set if it needs a person.
	to  usage.Path
	why string
}

type migration struct {
	*comparison
	file     ValuesFile
	original Values
	units    []unit
	result   Migration
}

// Migrate moves each key of a file that is proved to have another, and says what is left to do.
func Migrate(in Input, file ValuesFile) Migration {
	m := &migration{comparison: newComparison(in), file: file, original: overlay(nil, file.Values()), result: Migration{Moved: []Step{}, Manual: []Task{}}}
	general := m.compare(in)
	for _, key := range keysOf(m.original) {
		m.split(usage.Path{key}, m.original[key])
	}
	// Those that are ruled out from the start are no context for the rest.
	context := m.migrated()
	for i, why := range inParallel(m.units, func(u unit) string { return m.doubt(u, context) }) {
		m.units[i].why = why
	}
	for _, key := range keysOf(m.original) {
		m.rewrite(usage.Path{key})
	}
	m.findRefused()
	for _, u := range m.units {
		if u.why != "" {
			m.result.Manual = append(m.result.Manual, Task{u.at.String(), u.why})
		}
	}
	m.weigh(in, general)
	return m.result
}

// split goes into a map for as long as the keys in it fare differently.
func (m *migration) split(at usage.Path, value any) {
	deeper := func(other usage.Path) bool { return len(other) > len(at) && other[:len(at)].Matches(at) }
	way, moves := moveOf(m.moves, at)
	isTree := moves && m.old.usage.Values.At(at).HasFields() && !m.old.usage.Values.At(at).Has(usage.Whole)
	if len(table(value)) > 0 && (isTree || slices.ContainsFunc(m.reported, deeper) || slices.ContainsFunc(m.verdicts, func(v verdict) bool { return deeper(v.pattern) && v.isLost() }) ||
		slices.ContainsFunc(m.moves, func(other move) bool { return deeper(other.from) })) && (!moves || !way.to.Within(way.from) || len(way.from) < len(at)) {
		for _, key := range keysOf(table(value)) {
			m.split(at.Child(key), table(value)[key])
		}
		return
	}
	u := unit{at: at, value: value}
	// A value that has moved into itself, as image has to image.repository, is there already if it is a map.
	if isDone := moves && way.to.Within(way.from) && (len(at) > len(way.from) || shapeOf(value) == mapShape); moves && !isDone {
		if u.to = way.target(at); way.reshaped && len(at) == len(way.from) {
			u.why = "It is now " + code(u.to) + ", which takes another form. Rewrite it there."
		}
	} else if isDone || !m.isReported(at) && !slices.ContainsFunc(m.verdicts, func(v verdict) bool { return v.isLost() && v.pattern.Matches(at) }) {
		return
	} else if m.next.usage.Values.At(at) == nil && !m.isLostAs(at) {
		return
	}
	m.units = append(m.units, u)
}

// isLostAs reports whether the old chart read a key, and not only the new one, as it does a key that has moved there.
func (m *migration) isLostAs(at usage.Path) bool {
	return m.old.usage.Values.Reads(at) || !m.next.usage.Values.Reads(at)
}

// migrated returns the values with each unit at its new key, and without those that have none or need a person.
func (m *migration) migrated() Values {
	values := m.original
	for _, u := range m.units {
		if u.to != nil || u.why != "" || !m.next.usage.Values.Reads(u.at) || slices.ContainsFunc(m.removed, func(gone usage.Path) bool { return gone.Matches(u.at) }) {
			values = pruning(values, u.at)
		}
	}
	for _, u := range m.units {
		if _, taken := find(values, u.to...); u.to != nil && u.why == "" && !taken {
			values = with(values, u.to, u.value)
		}
	}
	return values
}

// pruning is omitting, with the maps that this leaves empty.
func pruning(values Values, at usage.Path) Values {
	for values = omitting(values, at); len(at) > 1 && len(table(dig(values, at[:len(at)-1]...))) == 0; {
		at = at[:len(at)-1]
		values = omitting(values, at)
	}
	return values
}

// doubt tries the user's own value in both charts, and says why it needs a person, if it does.
func (m *migration) doubt(u unit, migrated Values) string {
	if u.why != "" {
		return u.why
	}
	place := u.at
	if u.to != nil {
		place = u.to
	}
	own := func(s *side, values Values, at usage.Path) effect {
		run := Run{Experiment: true}
		values, _ = s.satisfy(with(values, at, u.value), run)
		if on, isSwitch := u.value.(bool); isSwitch {
			return effectOf(s.renderAs(with(values, at, !on), run), s.renderOnce(values, run))
		}
		after := s.renderOnce(values, run)
		before := s.renderAs(pruning(values, at), run)
		if !before.ok() && after.ok() { // it is required, so all that shows it counts
			before = &outcome{}
		}
		return effectOf(before, after)
	}
	old, next := own(m.old, m.original, u.at), own(m.next, migrated, place)
	isDefault := equal(dig(m.next.Defaults, place...), u.value)
	switch {
	case u.to == nil && (next.refusal != nil && !next.void || old.changes() && !next.changes() && !isDefault || old.changes() && m.garbles(u, old, next)):
		return m.findingOn(u.at)
	case u.to == nil:
		return ""
	case next.refusal != nil && !next.void:
		return "It is now " + code(u.to) + ", where the new chart refuses this value. Rewrite it there."
	case !m.next.usage.Values.Reads(u.to) && m.old.usage.Values.Reads(u.at) && (old.changes() || !equal(dig(m.old.Defaults, u.at...), u.value)):
		return "The keys beside it have moved, but the new chart does not read " + code(u.to) + ". " + removeIt
	case old.changes() && !next.changes() && !next.void && !isDefault:
		return "Its new key is " + code(u.to) + ", but with your values it would do nothing there. See what else that needs."
	case m.garbles(u, old, next):
		return "Its new key is " + code(u.to) + ", but this value would not give the same there. Rewrite it."
	}
	return ""
}

// garbles reports whether the new chart spoils a value: a name gets more around it, a template is not expanded, or a map is printed as Go does.
func (m *migration) garbles(u unit, old, next effect) bool {
	shows := func(e effect, word string) bool {
		return slices.ContainsFunc(e.gained, func(f fact) bool { return strings.Contains(f.text, word) })
	}
	word, isText := u.value.(string)
	leads := func(e effect) bool {
		return slices.ContainsFunc(e.gained, func(f fact) bool {
			// An image with no registry is Docker Hub's.
			if host, _, _ := strings.Cut(word, "/"); !strings.ContainsAny(host, ".:") {
				f.text = strings.TrimPrefix(f.text, "docker.io/")
			}
			return referenceKey.MatchString(f.key()) && strings.HasPrefix(f.text, word)
		})
	}
	return isText && word != "" && leads(old) && !leads(next) && shows(next, word) || shows(next, "{{") && !shows(old, "{{") || shows(next, "map[") && !shows(old, "map[")
}

func (m *migration) findingOn(at usage.Path) string {
	for _, other := range m.reported {
		for _, rule := range []Rule{ValueRemoved, ValueReshaped, ValuesRejected} {
			if f, found := m.findings[entry{rule, shorten(other.String())}]; found && other.Matches(at) && (len(other) == len(at) || len(m.outermost(other)) == 0) {
				return f.Detail
			}
		}
	}
	return "The new chart no longer takes this, and no other key is known to. " + removeIt
}

// rewrite moves a map whole if all its keys move, and else looks at each.
func (m *migration) rewrite(at usage.Path) {
	var inside []*unit
	for i, u := range m.units {
		if u.at.Within(at) {
			inside = append(inside, &m.units[i])
		}
	}
	if len(inside) == 1 && len(inside[0].at) == len(at) {
		m.carry(inside[0], at)
		return
	}
	tree, isTree := moveOf(m.moves, at)
	if isTree && len(inside) > 0 && !slices.ContainsFunc(inside, func(u *unit) bool { return u.to == nil || u.why != "" }) && m.file.Move(at, tree.target(at)) == nil {
		m.result.Moved = append(m.result.Moved, Step{at.String(), tree.target(at).String()})
		for _, u := range inside {
			m.carry(u, tree.target(u.at))
		}
		return
	}
	for _, key := range keysOf(table(dig(m.original, at...))) {
		if len(inside) > 0 {
			m.rewrite(at.Child(key))
		}
	}
}

// carry takes a unit from where it stands now to its new key. Into a map that the file has already, it goes key by key.
func (m *migration) carry(u *unit, now usage.Path) {
	if u.to == nil || u.why != "" || slices.Equal(now, u.to) {
		return
	}
	from, to := []usage.Path{now}, []usage.Path{u.to}
	if there := table(dig(m.file.Values(), u.to...)); there != nil && len(table(u.value)) > 0 && !u.to.Within(now) {
		from, to = nil, nil
		for _, key := range keysOf(table(u.value)) {
			if _, taken := there[key]; taken {
				u.why = "It is now " + code(u.to) + ", and the file sets " + code(u.to.Child(key)) + " already. Keep one of the two."
				return
			}
			from, to = append(from, now.Child(key)), append(to, u.to.Child(key))
		}
	}
	for i := range from {
		if err := m.file.Move(from[i], to[i]); err != nil {
			u.why = "It is now " + code(u.to) + ". Move it yourself (" + err.Error() + ")."
			return
		}
	}
	m.result.Moved = append(m.result.Moved, Step{u.at.String(), u.to.String()})
}

// settled returns the file's values without the keys that need a person.
func (m *migration) settled() Values {
	values := m.file.Values()
	for _, u := range m.units {
		if _, set := find(values, u.at...); set && u.why != "" {
			values = pruning(values, u.at)
		}
	}
	return values
}

// findRefused hands over each key that the new schema refuses.
func (m *migration) findRefused() {
	const most = 50
	for range most {
		values := m.settled()
		refusal := m.next.render(values).refusal
		if refusal == nil || refusal.Missing {
			return
		}
		at := refusal.Value
		for _, set := find(values, at...); len(at) > 0 && !set; _, set = find(values, at...) {
			at = at[:len(at)-1] // an item of a list
		}
		if len(at) == 0 {
			return
		}
		m.units = append(m.units, unit{at: at, why: "The new chart's values schema refuses this. Remove it, or rewrite it as the new values.yaml shows."})
	}
}
