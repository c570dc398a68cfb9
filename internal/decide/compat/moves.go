package compat

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// Proof says how a value's new key is known.
type Proof string

// The proofs.
const (
	// Rendered means that the old key in the old chart and the new key in the new one make the same change.
	Rendered Proof = "rendered"
	// Stated means that a message in one of the charts names both.
	Stated Proof = "stated"
)

// Move is a value that has a new key. Keys are written as a pin's path is.
type Move struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Proof Proof  `json:"proof"`
	// Deprecated is set if the old key still works, and Reshaped if the new one takes another form.
	Deprecated bool `json:"deprecated,omitempty"`
	Reshaped   bool `json:"reshaped,omitempty"`
	// Witness is set for the move that was itself rendered, and not for those that follow from it.
	Witness *Witness `json:"-"`
}

// Witness is the values that gave the same change: each chart's without the key, and with it.
type Witness struct{ OldWithout, Old, NewWithout, New Values }

// move is a Move whose paths may have usage.Each in them, which stands for the same key in both.
type move struct {
	from, to             usage.Path
	proof                Proof
	deprecated, reshaped bool
	// old and next are the settings that gave the same change.
	old, next setting
}

// target returns where a move takes a path that lies in it.
func (m move) target(at usage.Path) usage.Path {
	var keys []string
	for i, key := range m.from {
		if key == usage.Each {
			keys = append(keys, at[i])
		}
	}
	to := slices.Clone(m.to)
	for i, key := range to {
		if key == usage.Each && len(keys) > 0 {
			to[i], keys = keys[0], keys[1:]
		}
	}
	return append(to, at[len(m.from):]...)
}

// moveOf returns the closest move that a path lies in.
func moveOf(moves []move, at usage.Path) (found move, ok bool) {
	for _, m := range moves {
		if m.from.Matches(at) && (!ok || len(m.from) > len(found.from) || len(m.from) == len(found.from) && !slices.Contains(m.from, usage.Each)) {
			found, ok = m, true
		}
	}
	return found, ok
}

// findMoves looks for the new key of each value that is lost, or no longer offered.
func (c *comparison) findMoves() {
	statements := c.statements()
	sought := slices.DeleteFunc(slices.Clone(c.verdicts), func(v verdict) bool {
		return !v.isLost() && (v.fate != kept || !c.withdrawn(v.knob) && !slices.ContainsFunc(statements, func(m move) bool { return v.pattern.Within(m.from) }))
	})
	var heirs []heir
	if len(sought) > 0 {
		heirs = c.heirs(sought)
	}
	for _, m := range inParallel(sought, func(v verdict) move { return c.successor(v, heirs, statements) }) {
		if m.to != nil {
			c.moves = append(c.moves, m)
		}
	}
	for _, m := range statements {
		if !slices.ContainsFunc(c.moves, func(known move) bool { return known.from.Matches(m.from) && len(known.from) == len(m.from) }) {
			c.moves = append(c.moves, m)
		}
	}
	c.moves = append(c.moves, c.treeMoves()...)
	slices.SortStableFunc(c.moves, func(a, b move) int { return slices.Compare(a.from, b.from) })
}

// heir is a knob of the new chart that may have taken another's place.
type heir struct {
	reading
	trace trace
}

// heirs returns what the new chart does with the values that it reads differently, and with the maps beside those that are sought.
func (c *comparison) heirs(sought []verdict) (all []heir) {
	parents := map[string]bool{}
	for _, v := range sought {
		parents[v.pattern[:len(v.pattern)-1].String()] = true
	}
	knobs := slices.DeleteFunc(slices.Clone(c.next.knobs()), func(k knob) bool {
		isNeighbour := parents[k.pattern[:len(k.pattern)-1].String()] && k.node.Has(usage.Dumped|usage.Ranged)
		isAlike := c.next.readAlike(k, c.old) && usage.NeedAlike(k.node, c.old.usage.Values.At(k.pattern))
		return isAlike && !isNeighbour || !c.next.offers(k.pattern) || slices.ContainsFunc(sought, func(v verdict) bool { return slices.Equal(v.pattern, k.pattern) })
	})
	for _, r := range c.turnAll(c.next, knobs) {
		if r.changes() {
			all = append(all, heir{r, r.trace()})
		}
	}
	return all
}

// candidate is a key to try a lost value under.
type candidate struct {
	to usage.Path
	setting
	promise float64
	// known is its effect, if the heir was tried just so.
	known *effect
}

const (
	// enough is the share of two traces that must agree. The rest is what else has changed in the release.
	enough        = 0.5
	maxSuccessors = 4
)

// successor tries a value under each likely key, and returns the one under which it does most nearly the same.
func (c *comparison) successor(v verdict, heirs []heir, statements []move) move {
	want := v.trace()
	stated, isStated := moveOf(statements, v.at)
	best, bestScore, bestPromise, tied, isExact := move{}, 0.0, 0.0, false, false
	for _, try := range c.candidates(v, want, heirs) {
		if try.promise < bestPromise && isExact && !isStated {
			break
		}
		var e effect
		t := try.setting
		if try.known != nil {
			e = *try.known
		} else {
			t, e = c.next.testSatisfied(t)
		}
		share, sameOwner := likeness(want, traceOf(e, v.value))
		alike := nameLikeness(v.pattern, try.to)
		// Another resource has the same fields for another purpose, unless it takes the place of the first and the key is named alike too.
		if share < enough || !sameOwner && (alike < enough || !c.replaces(e, v.effect)) {
			continue
		}
		// So has another volume or port.
		exact, _ := likeness(exactTrace(v.effect, v.value), exactTrace(e, v.value))
		if exact < enough && alike < enough {
			continue
		}
		score := (share+exact)/2 + alike/2
		if sameOwner {
			score++
		}
		if isStated && slices.Equal(stated.target(v.at), t.at) {
			score += 2
		}
		if tied = tied && score <= bestScore || score == bestScore; score > bestScore {
			best, bestScore = move{from: v.pattern, to: try.to, proof: Rendered, deprecated: !v.isLost(), reshaped: !equal(t.value, v.value), old: v.setting, next: t}, score
			bestPromise, isExact = try.promise, exact == 1 && sameOwner
		}
	}
	if tied || isStated && len(stated.from) == len(v.at) && best.to != nil && !slices.Equal(stated.target(v.at), best.next.at) {
		return move{} // the chart's own word stands
	}
	// A key of a map can stand for any only if the new path has room for it.
	if best.to != nil && slices.Contains(best.from, usage.Each) != slices.Contains(best.to, usage.Each) {
		if best.to = best.next.at; slices.Contains(best.from, usage.Each) {
			best.from = v.at
		}
	}
	return best
}

// replaces reports whether one effect is on resources that only the new chart has, and the other on those that only the old one had.
func (c *comparison) replaces(next, old effect) bool {
	within := func(e effect, s *side) bool {
		return slices.ContainsFunc(slices.Concat(e.gained, e.lost), func(f fact) bool { return s.seen[f.owner] })
	}
	return !within(next, c.old) && !within(old, c.next)
}

func (c *comparison) candidates(v verdict, want trace, heirs []heir) (all []candidate) {
	for _, h := range heirs {
		share, _ := likeness(want, h.trace)
		if share > 0 || strings.EqualFold(v.pattern.Last(), h.pattern.Last()) && !featureSwitch.MatchString(h.pattern.Last()) {
			alike := nameLikeness(v.pattern, h.pattern)
			for _, at := range placesLike(v, h) {
				try := candidate{to: h.pattern, setting: setting{at, shapedLike(v.value, h.value), c.next.rebound(h, at)}, promise: share + alike/2}
				if slices.Equal(at, h.at) && equal(try.value, h.value) {
					try.known = &h.effect
				}
				all = append(all, try)
			}
		}
		if keys := keysIn(v, h); keys != nil && share == 0 {
			if to := slices.Concat(h.pattern, keys); nameLikeness(v.pattern, to) >= enough {
				all = append(all, candidate{to, setting{slices.Concat(h.at, keys), v.value, h.context}, enough + nameLikeness(v.pattern, to)/2, nil})
			}
		}
	}
	all = slices.DeleteFunc(all, func(try candidate) bool { return slices.Equal(try.at, v.at) })
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.promise, a.promise) })
	return all[:min(len(all), maxSuccessors)]
}

// shapedLike makes a list of a single value, or the reverse, where the heir takes that.
func shapedLike(value, model any) any {
	switch {
	case value == marker && equal(model, []any{marker}):
		return model
	case model == marker && equal(value, []any{marker}):
		return model
	}
	return value
}

// placesLike returns an heir's places for a lost value, which keeps its key in a map, and whose name may have become a key.
func placesLike(v verdict, h heir) []usage.Path {
	i := slices.Index(h.pattern, usage.Each)
	switch {
	case i < 0:
		return []usage.Path{h.at}
	case slices.Contains(v.pattern, usage.Each):
		return []usage.Path{move{from: v.pattern, to: h.pattern}.target(v.at)}
	}
	places := h.places[:min(len(h.places), maxSuccessors)]
	if named := len(v.at) - (len(h.pattern) - i); named > 0 && slices.Equal(v.at[named+1:], h.pattern[i+1:]) && slices.Equal(v.at[:named], h.pattern[:min(named, i)]) {
		return append([]usage.Path{slices.Concat(h.at[:i], v.at[named:])}, places...)
	}
	return places
}

// rebound returns an heir's context for another of its places.
func (s *side) rebound(h heir, at usage.Path) Values {
	i := slices.Index(h.pattern, usage.Each)
	if i < 0 || slices.Equal(at, h.at) {
		return h.context
	}
	context := h.context
	if item, set := find(context, h.at[:i+1]...); set {
		context = with(omitting(context, h.at[:i+1]), at[:i+1], item)
	}
	return context
}

// keysIn returns the keys under which a free-form map would put a value where a lost one went.
func keysIn(v verdict, h heir) usage.Path {
	if len(table(h.value)) != 1 || table(h.value)[markerKey] != marker {
		return nil
	}
	for _, landing := range h.gained {
		prefix, suffix, inField := strings.Cut(landing.field, markerKey)
		for _, f := range v.gained {
			rest, below := strings.CutPrefix(f.field, prefix)
			if rest, fits := strings.CutSuffix(rest, suffix); inField && below && fits && rest != "" {
				rest, _, _ = strings.Cut(rest, fieldMark+markerKey)
				rest, _, _ = strings.Cut(rest, "[")
				return strings.Split(rest, fieldMark)
			}
		}
	}
	return nil
}

var wordInKey = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+|\d+`)

// nameLikeness is above 1 for the same last key, and otherwise the share of their words that two keys have in common. It only chooses what to try, and breaks ties.
func nameLikeness(a, b usage.Path) float64 {
	share := func(x, y string) float64 {
		first, second := wordInKey.FindAllString(x, -1), wordInKey.FindAllString(y, -1)
		common := 0
		for _, word := range first {
			if slices.ContainsFunc(second, func(other string) bool { return strings.EqualFold(word, other) }) {
				common++
			}
		}
		return 2 * float64(common) / float64(max(len(first)+len(second), 1))
	}
	whole := share(strings.Join(a, " "), strings.Join(b, " "))
	if strings.EqualFold(a.Last(), b.Last()) && !featureSwitch.MatchString(a.Last()) {
		return 1 + whole/4
	}
	return whole
}

// treeMoves finds the maps that are gone, and most of whose values have gone to one other.
func (c *comparison) treeMoves() (trees []move) {
	tried := map[string]bool{}
	for _, m := range c.moves {
		from, to := m.from, m.to
		for len(from) > 1 && len(to) > 1 && from.Last() == to.Last() {
			from, to = from[:len(from)-1], to[:len(to)-1]
			tree := move{from: from, to: to, proof: m.proof, deprecated: m.deprecated}
			if from.Last() == usage.Each || tried[from.String()+" "+to.String()] || to.Within(from) || from.Within(to) || c.next.hasDefault(from) && !m.deprecated {
				continue
			}
			tried[from.String()+" "+to.String()] = true
			agree, all := 0, 0
			for _, v := range c.below(from) {
				own, moved := moveOf(c.moves, v.at)
				if v.fate != untold {
					all++
				}
				if v.fate != untold && moved && slices.Equal(own.target(v.at), tree.target(v.at)) {
					agree++
				}
			}
			known := slices.ContainsFunc(c.moves, func(other move) bool { return slices.Equal(other.from, from) })
			if !known && 2*agree > all && !c.keepsSomeOf(from, m.deprecated) {
				trees = append(trees, tree)
			}
		}
	}
	return trees
}

// keepsSomeOf reports whether a value in a map stays where it is.
func (c *comparison) keepsSomeOf(at usage.Path, deprecated bool) bool {
	return slices.ContainsFunc(c.old.knobs(), func(k knob) bool {
		if !k.pattern.Within(at) || !c.next.usage.Values.At(k.pattern).Has(usage.Whole|usage.Ranged) {
			return false
		}
		_, moved := moveOf(c.moves, k.pattern)
		isLeftover := slices.ContainsFunc(c.verdicts, func(v verdict) bool { return v.fate != kept && slices.Equal(v.pattern, k.pattern) })
		return !isLeftover && (!deprecated || !moved)
	})
}

// publicMoves spells each move out for the keys that the old chart's maps have by default.
func (c *comparison) publicMoves() []Move {
	all := []Move{}
	for _, m := range c.moves {
		for _, from := range c.old.placesOf(m.from) {
			if closest, _ := moveOf(c.moves, from); slices.Equal(closest.from, m.from) {
				public := Move{From: from.String(), To: m.target(from).String(), Proof: m.proof, Deprecated: m.deprecated, Reshaped: m.reshaped}
				if slices.Equal(from, m.old.at) {
					public.Witness = &Witness{m.old.without(), m.old.values(), m.next.without(), m.next.values()}
				}
				all = append(all, public)
			}
		}
	}
	return all
}

func (s *side) placesOf(pattern usage.Path) []usage.Path {
	i := slices.Index(pattern, usage.Each)
	if i < 0 {
		return []usage.Path{pattern}
	}
	var places []usage.Path
	for _, key := range keysOf(table(dig(s.Defaults, pattern[:i]...))) {
		if key != usage.Each {
			places = append(places, s.placesOf(slices.Concat(pattern[:i].Child(key), pattern[i+1:]))...)
		}
	}
	return places
}

// outermost returns the moves at or below a path that no other implies.
func (c *comparison) outermost(at usage.Path) (moves []move) {
	for _, m := range c.moves {
		outer, inTree := moveOf(moves, m.from)
		if (m.from.Within(at) || at.Matches(m.from)) && (!inTree || !slices.Equal(outer.target(m.from), m.to)) {
			moves = append(moves, m)
		}
	}
	return moves
}

const removeIt = "Remove it from your values, and check that you do not depend on what it did."

// remedy says where a lost value went, or else what is left to do.
func (c *comparison) remedy(at usage.Path, otherwise string) string {
	moves := c.outermost(at)
	if m, inTree := moveOf(c.moves, at); inTree && len(m.from) < len(at) && len(moves) == 0 && c.next.usage.Values.At(m.target(at)) != nil {
		moves = []move{{from: at, to: m.target(at)}}
	}
	switch {
	case len(moves) == 0:
		return otherwise
	case len(moves[0].from) == len(at) && moves[0].reshaped:
		return "If you set it, rewrite it as " + code(moves[0].to) + "."
	case len(moves[0].from) == len(at) && len(moves) > 1:
		return "If you set it, move it to " + code(moves[0].to) + ", where some of its keys have new names."
	case len(moves[0].from) == len(at):
		return "If you set it, move it to " + code(moves[0].to) + "."
	}
	var steps []string
	for _, m := range moves {
		steps = append(steps, code(m.from)+" to "+code(m.to))
	}
	return "If you set them, move " + listed(steps) + "."
}
