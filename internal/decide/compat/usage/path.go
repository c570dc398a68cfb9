package usage

import (
	"slices"
	"strconv"
	"strings"
)

// Each stands in a path for every item of a list or every key of a map.
const Each = "*"

// Path leads from the top of the values to one of them.
type Path []string

// Child returns a longer path that shares no memory with p.
func (p Path) Child(key string) Path { return append(slices.Clip(p), key) }

// Last returns the path's last key.
func (p Path) Last() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1]
}

// Within reports whether p is other or lies below it.
func (p Path) Within(other Path) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

// String writes the path as in "ingress.hosts[].name".
func (p Path) String() string {
	var b strings.Builder
	for i, key := range p {
		if key == Each {
			b.WriteString("[]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		if key == "" || strings.ContainsAny(key, ".[]\"' \t\r\n") {
			key = strconv.Quote(key)
		}
		b.WriteString(key)
	}
	return b.String()
}

// Matches reports whether p, in which Each stands for any key, is other or lies above it.
func (p Path) Matches(other Path) bool {
	return len(other) >= len(p) && slices.EqualFunc(p, other[:len(p)], func(a, b string) bool { return a == b || a == Each })
}
