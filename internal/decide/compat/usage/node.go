// Package usage works out which values a chart's templates read, and how, without
// running them. Unlike a render, it sees every branch.
package usage

// Use is a set of things that templates do with a value.
type Use uint16

// The uses.
const (
	Tested      Use = 1 << iota // in a condition, or given a default
	Printed                     // as text
	Dumped                      // serialised with all that lies below it
	Escaped                     // passed to where it cannot be followed
	Ranged                      // looped over
	Keyed                       // looped over with its keys, as a map is
	Listed                      // passed to a function that takes only lists
	KindChecked                 // asked for its type, so it may take several
	Decides                     // in a condition or loop that resources, selectors or claims depend on
	Hides                       // Decides, and some of those show only when it is off
	Templated                   // given to tpl

	// Whole are the uses that read everything below a value too.
	Whole = Printed | Dumped | Escaped
)

// Node is a value that the templates name. A nil Node is one that they do not.
type Node struct {
	Uses     Use
	Children map[string]*Node
	// Compared lists the strings that the value is tested against.
	Compared []string
	// KeyOf holds the maps in which the value is looked up.
	KeyOf []Path
	// Needs holds, for a few of its uses, what the conditions around them ask.
	Needs [][]Want
	// Beside holds what must hold of the other values in a condition that tests it, so that it decides.
	Beside []Want

	sites   []site
	readers []string
}

// Has reports whether the value has any of the uses.
func (n *Node) Has(uses Use) bool { return n != nil && n.Uses&uses != 0 }

// Child returns the node under exactly that key.
func (n *Node) Child(key string) *Node {
	if n == nil {
		return nil
	}
	return n.Children[key]
}

// HasFields reports whether the templates name any key below the value.
func (n *Node) HasFields() bool {
	return n != nil && (len(n.Children) > 1 || len(n.Children) == 1 && n.Children[Each] == nil)
}

// At returns the node at exactly that path.
func (n *Node) At(path Path) *Node {
	for _, key := range path {
		n = n.Child(key)
	}
	return n
}

// Covers reports whether a value may be read without being named: as part of one
// that is used whole, or through a loop or a computed key.
func (n *Node) Covers(path Path) bool { return n.covers(path, false) }

func (n *Node) covers(path Path, guessed bool) bool {
	if n == nil || len(path) == 0 {
		return n != nil && guessed
	}
	return n.Has(Whole) || n.Child(path[0]).covers(path[1:], guessed) ||
		path[0] != Each && n.Child(Each).covers(path[1:], true)
}

// Reads reports whether a value is named or covered.
func (n *Node) Reads(path Path) bool { return n.At(path) != nil || n.Covers(path) }

func (n *Node) ensure(path Path) *Node {
	for _, key := range path {
		if n.Children[key] == nil {
			if n.Children == nil {
				n.Children = map[string]*Node{}
			}
			n.Children[key] = &Node{}
		}
		n = n.Children[key]
	}
	return n
}

// Guard is a call of required or fail.
type Guard struct {
	// Message is the fixed start of what it says.
	Message string
	// Values are those that it depends on, the nearest first.
	Values []Path
}

// Usage is what a chart's templates do.
type Usage struct {
	Values *Node
	Guards []Guard
	// Gates holds, by path, the values in the conditions around a call of required or fail.
	Gates map[string]bool
	// Defined lists the named templates of the chart itself, without its subcharts'.
	Defined []string
	// LooksUp holds the templates that call lookup, themselves or through those that they include.
	LooksUp map[string]bool
	// Refuses holds those that call fail or required, likewise.
	Refuses map[string]bool
	// Broken is set if a template does not parse, so that what it reads is unknown.
	Broken bool

	// callers holds the templates that include each one.
	callers map[string][]string
}
