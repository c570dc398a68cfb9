package plan

import (
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
)

// pinned is a pin's value cut around the version in it, as in
// "example.com/app:" + "v1.2.3" + "-alpine".
type pinned struct {
	before  string
	version bump.Version
	after   string
}

// splitPin finds the version in a value. What follows the app's current
// version is a variant of the image, and stays.
func splitPin(value string, current bump.Version) pinned {
	var p pinned
	tag := value
	if colon := strings.LastIndex(value, ":"); colon > strings.LastIndex(value, "/") {
		p.before, tag = value[:colon+1], value[colon+1:]
	} else if strings.Contains(value, "/") {
		p.before, tag = value+":", ""
	}
	if start := strings.Index(tag, current.Bare()); !current.IsZero() && start >= 0 {
		head, tail := tag[:start], tag[start+len(current.Bare()):]
		name := strings.TrimSuffix(head, "v")
		if standsApart(name, len(name)-1) && standsApart(tail, 0) {
			p.before, p.after, tag = p.before+name, tail, head[len(name):]+current.Bare()
		}
	}
	p.version, _ = bump.ParseVersion(tag)
	return p
}

// standsApart reports whether text is empty or has a separator at i.
func standsApart(text string, i int) bool {
	return text == "" || strings.ContainsRune("-_", rune(text[i]))
}

// with returns the value with another version. One that held none, such as "latest", takes the tag's own style.
func (p pinned) with(to bump.Version) string {
	if !p.version.IsZero() {
		to = to.StyledLike(p.version)
	}
	return p.before + to.String() + p.after
}
