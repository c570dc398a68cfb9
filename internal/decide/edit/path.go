package edit

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Path names one value in a YAML, JSON or HCL document.
type Path struct{ steps []step }

type step struct {
	key     string
	index   int
	isIndex bool
	// anyCase is set for a field of a struct, which Helm finds in any letter case.
	anyCase bool
}

var (
	bareKey   = regexp.MustCompile(`^[^\s.\[\]"']+`)
	quotedKey = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'[^']*')`)
	listIndex = regexp.MustCompile(`^\[(\d{1,9})\]`)
)

// Key is the path of a top-level field of a Chart.yaml or a lock. Like Helm, it takes any letter case.
func Key(name string) Path { return Path{[]step{{key: name, anyCase: true}}} }

// DependencyKey is Key for a field of one of the dependencies.
func DependencyKey(index int, name string) Path {
	return Path{[]step{{key: "dependencies", anyCase: true}, {index: index, isIndex: true}, {key: name, anyCase: true}}}
}

// IsZero reports whether the path names nothing.
func (p Path) IsZero() bool { return len(p.steps) == 0 }

// ParsePath reads a path such as image.tag, images[0].tag or annotations."a.b/c".
func ParsePath(s string) (Path, error) {
	var p Path
	for rest := s; rest != "" || len(p.steps) == 0; {
		next, after, ok := cutStep(rest, len(p.steps) == 0)
		if !ok {
			return Path{}, fault.Fixable(`cannot read the path %q at character %d; write it like image.tag, images[0].tag or annotations."a.b/c"`,
				s, len(s)-len(rest)+1)
		}
		p.steps, rest = append(p.steps, next), after
	}
	return p, nil
}

func cutStep(s string, first bool) (next step, rest string, ok bool) {
	if m := listIndex.FindStringSubmatch(s); m != nil {
		index, err := strconv.Atoi(m[1])
		return step{index: index, isIndex: true}, s[len(m[0]):], err == nil
	}
	s, dotted := strings.CutPrefix(s, ".")
	if !dotted && !first {
		return step{}, "", false
	}
	if quoted := quotedKey.FindString(s); quoted != "" {
		if quoted[0] == '\'' {
			return step{key: quoted[1 : len(quoted)-1]}, s[len(quoted):], true
		}
		key, err := strconv.Unquote(quoted)
		return step{key: key}, s[len(quoted):], err == nil
	}
	key := bareKey.FindString(s)
	return step{key: key}, s[len(key):], key != ""
}

// String returns the path in the form that ParsePath reads.
func (p Path) String() string {
	var b strings.Builder
	for i, s := range p.steps {
		if s.isIndex {
			b.WriteString("[" + strconv.Itoa(s.index) + "]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		if s.key != "" && bareKey.FindString(s.key) == s.key {
			b.WriteString(s.key)
		} else {
			b.WriteString(strconv.Quote(s.key))
		}
	}
	return b.String()
}
