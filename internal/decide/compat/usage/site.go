package usage

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"text/template/parse"
)

// Two readers are no templates: the text that tpl is given, and Helm itself.
const (
	tplText = ""
	helm    = "*"
)

const maxNeeds = 3

// site is a line of a template, whatever its spacing.
type site uint64

var seed = maphash.MakeSeed()

func siteAt(text string, at parse.Pos) site {
	start := min(int(at), len(text))
	end := start + max(strings.Index(text[start:], "}}"), 0)
	rest, _, _ := strings.Cut(text[end:], "\n")
	var line maphash.Hash
	line.SetSeed(seed)
	for _, c := range []byte(text[strings.LastIndexByte(text[:start], '\n')+1 : end+len(rest)]) {
		if c > ' ' && c != '-' && c != '$' {
			_ = line.WriteByte(c)
		}
	}
	return site(line.Sum64())
}

// note records where some values are read.
func (a *analyser) note(paths []Path) {
	for _, p := range paths {
		n := a.usage.Values.ensure(p)
		if i, known := slices.BinarySearch(n.sites, a.site); !known {
			n.sites = slices.Insert(n.sites, i, a.site)
		}
	}
}

// noteUse records on what a use depends, and whose output it can change.
func (a *analyser) noteUse(n *Node, uses Use) {
	if !slices.Contains(n.readers, a.current) {
		n.readers = append(n.readers, a.current)
	}
	// The uses that put a value into the output come first.
	same := func(other []Want) bool { return slices.EqualFunc(other, a.wanted, Want.equal) }
	switch {
	case slices.ContainsFunc(n.Needs, same):
	case uses&Whole != 0 && !n.Has(Whole):
		n.Needs = slices.Insert(n.Needs[:min(len(n.Needs), maxNeeds-1)], 0, slices.Clone(a.wanted))
	case len(n.Needs) < maxNeeds:
		n.Needs = append(n.Needs, slices.Clone(a.wanted))
	}
}

// noteBeside tells each value of a condition what is asked of the others.
func (a *analyser) noteBeside(together []Want) {
	for _, own := range together {
		n := a.usage.Values.At(own.Path)
		for _, other := range together {
			if n != nil && own.Path != nil && other.Path != nil && !other.equal(own) && !slices.ContainsFunc(n.Beside, other.equal) {
				n.Beside = append(n.Beside, other)
			}
		}
	}
}

// ReadAlike reports whether two charts read a value in the same lines.
func ReadAlike(a, b *Node) bool {
	return a != nil && b != nil && a.Uses == b.Uses && slices.Equal(a.sites, b.sites)
}

// NeedAlike reports whether two charts read a value under the same conditions.
func NeedAlike(a, b *Node) bool {
	return slices.EqualFunc(a.Needs, b.Needs, func(x, y []Want) bool { return slices.EqualFunc(x, y, Want.equal) })
}

// ShareALine reports whether two values are read side by side.
func ShareALine(a, b *Node) bool {
	return a != nil && b != nil && slices.ContainsFunc(a.sites, func(s site) bool { return slices.Contains(b.sites, s) })
}

// Reach returns the names of the templates whose output a value can change, or false if that may be any.
func (u Usage) Reach(at Path) (names []string, known bool) {
	reached := map[string]bool{}
	var visit func(n *Node, rest Path)
	visit = func(n *Node, rest Path) {
		for _, reader := range n.readers {
			reached[reader] = true
			u.addCallers(reached, reader)
		}
		for key, child := range n.Children {
			if len(rest) == 0 {
				visit(child, nil)
			} else if key == rest[0] || key == Each {
				visit(child, rest[1:])
			}
		}
	}
	visit(u.Values, at)
	return slices.Sorted(maps.Keys(reached)), !reached[helm]
}
