package compat

import (
	"reflect"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// ChangeKind says what happened to a default value.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
	Changed ChangeKind = "changed"
)

// ValueChange is a change to the default values. A whole subtree that comes or goes is one change.
type ValueChange struct {
	Path string
	Kind ChangeKind
	// Old and New are one line of JSON each, shortened; empty on the side that lacks the value.
	Old, New string
}

func valueChanges(at usage.Path, old, next Values) []ValueChange {
	var changes []ValueChange
	for _, key := range keysOf(old, next) {
		path := at.Child(key)
		a, inOld := old[key]
		b, inNew := next[key]
		switch {
		case !inOld:
			changes = append(changes, ValueChange{Path: path.String(), Kind: Added, New: show(b)})
		case !inNew:
			changes = append(changes, ValueChange{Path: path.String(), Kind: Removed, Old: show(a)})
		case shapeOf(a) == mapShape && shapeOf(b) == mapShape:
			changes = append(changes, valueChanges(path, table(a), table(b))...)
		case !reflect.DeepEqual(a, b):
			changes = append(changes, ValueChange{Path: path.String(), Kind: Changed, Old: show(a), New: show(b)})
		}
	}
	return changes
}
