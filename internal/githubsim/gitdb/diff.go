package gitdb

import (
	"bytes"
	"slices"
	"strings"
)

// Change is one file that differs between two trees.
type Change struct {
	Path string
	// OldPath is set when the file moved with its content unchanged.
	OldPath  string
	Old, New Entry
}

// Diff returns the files that differ, by path. A move is a removal and an addition.
func Diff(from, to *Tree) []Change {
	before, after := from.List(), to.List()
	var changes []Change
	for path, entry := range after {
		if before[path] != entry {
			changes = append(changes, Change{Path: path, Old: before[path], New: entry})
		}
	}
	for path, entry := range before {
		if _, kept := after[path]; !kept {
			changes = append(changes, Change{Path: path, Old: entry})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// DiffWithMoves is Diff, with a removal and an addition of the same content joined.
func DiffWithMoves(from, to *Tree) []Change {
	changes := Diff(from, to)
	removed := map[Entry]string{}
	for _, c := range changes {
		if c.New == (Entry{}) {
			removed[c.Old] = c.Path
		}
	}
	moved := map[string]bool{}
	for i, c := range changes {
		if path, ok := removed[c.New]; ok && c.Old == (Entry{}) && !moved[path] {
			changes[i].OldPath, changes[i].Old, moved[path] = path, c.New, true
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return moved[c.Path] })
}

// CountLines returns how many lines a change adds and removes. A line that only
// moved within the file counts as neither, and neither do those of a binary file.
func (o *Objects) CountLines(c Change) (added, removed int) {
	balance := map[string]int{}
	for sign, entry := range map[int]Entry{-1: c.Old, +1: c.New} {
		// An absent file and a submodule have no blob, and so no lines.
		data, _ := o.Blob(entry.SHA)
		if isBinary(data) {
			return 0, 0
		}
		for line := range bytes.Lines(data) {
			balance[string(line)] += sign
		}
	}
	for _, n := range balance {
		added, removed = added+max(n, 0), removed+max(-n, 0)
	}
	return added, removed
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }
