package plan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// pinned is a pin's value cut around the version in it, as in
// "example.com/app:" + "v1.2.3" + "-alpine", or "~> " + "4.54" + "".
type pinned struct {
	before  string
	version bump.Version
	after   string
	ranged  bool
	// plus is how the value spells a version's +, if that shows.
	plus string
}

var (
	digest  = regexp.MustCompile(`^sha(256|512):[0-9a-f]+$`)
	rangeOf = regexp.MustCompile(`^(\s*(?:~>|>=|==?|\^|~)\s*)(v?\d[\w.+-]*)(.*)$`)
	// numbered is a version without its suffix.
	numbered = regexp.MustCompile(`^v?(20\d\d-\d\d-\d\d|\d+(\.\d+)*)`)
)

// splitPin finds the version in a value, which may be the current one. What follows it is a variant of the image, and stays,
// unless it announces a prerelease, or is a rebuild like the current version or the next.
func splitPin(value string, current, next bump.Version) pinned {
	var p pinned
	if match := rangeOf.FindStringSubmatch(value); match != nil {
		p.version, _ = bump.ParseAppVersion(match[2])
		p.before, p.after, p.ranged = match[1], match[3], true
		return p
	}
	if digest.MatchString(value) {
		return p
	}
	value, _, _ = strings.Cut(value, "@sha")
	tag := value
	if colon := strings.LastIndex(value, ":"); colon > strings.LastIndex(value, "/") {
		p.before, tag = value[:colon+1], value[colon+1:]
	} else if strings.Contains(value, "/") {
		p.before, tag = value+":", ""
	}
	if !p.find(tag, current) {
		p.read(tag)
	}
	return p.withRebuild(current).withRebuild(next)
}

// find looks for a version in a tag, in each spelling.
func (p *pinned) find(tag string, v bump.Version) bool {
	for _, plus := range []string{"+", "_", "-"} {
		spelled := v.ForImage(plus).Bare()
		head, tail, found := strings.Cut(tag, spelled)
		name := strings.TrimSuffix(head, "v")
		if v.IsZero() || !found || !standsApart(name, len(name)-1) || !standsApart(tail, 0) {
			continue
		}
		p.before, p.after = p.before+name, tail
		if p.version, _ = bump.ParseAppVersion(head[len(name):] + v.Bare()); strings.Contains(v.String(), "+") {
			p.plus = plus
		}
		return true
	}
	return false
}

func (p *pinned) read(tag string) {
	p.version, _ = bump.ParseAppVersion(tag)
	core := numbered.FindString(tag)
	rest := tag[len(core):]
	if strings.Contains(tag, "+") {
		p.plus = "+"
	}
	if p.version.IsZero() && strings.HasPrefix(rest, "_") || !p.version.IsZero() && strings.HasPrefix(rest, "-") && !p.version.IsCandidate() {
		p.version, _ = bump.ParseAppVersion(core)
		if !p.version.IsZero() {
			p.after = rest
		}
	}
}

// withRebuild takes into the version as much of what follows it as is a rebuild of the model's kind.
func (p pinned) withRebuild(model bump.Version) pinned {
	for end := len(p.after); end > 1 && !p.version.IsRebuild(); end = strings.LastIndexAny(p.after[:end], "-_") {
		if rebuilt, ok := model.RebuiltAs(p.version, p.after[1:end]); ok {
			p.version, p.plus, p.after = rebuilt, p.after[:1], p.after[end:]
			break
		}
	}
	return p
}

// standsApart reports whether text is empty or has a separator at i.
func standsApart(text string, i int) bool {
	return text == "" || strings.ContainsRune("-_", rune(text[i]))
}

// imagePlus is Helm's own stand-in for a + in a tag.
const imagePlus = "_"

// with returns the value with another version. One that held none, such as "latest", takes
// the tag's own style. A range keeps its number of parts, which decides what it admits.
func (p pinned) with(to bump.Version, isTag bool) string {
	if !p.version.IsZero() {
		to = to.StyledLike(p.version)
	}
	if isTag || strings.HasSuffix(p.before, ":") {
		p.plus = cmp.Or(p.plus, imagePlus)
	}
	text := to.ForImage(cmp.Or(p.plus, "+")).String()
	if parts := strings.Count(p.version.String(), ".") + 1; p.ranged && parts < 3 && !to.IsPrerelease() && !strings.Contains(p.before, "=") {
		all := strings.Split(text, ".")
		text = strings.Join(all[:min(parts, len(all))], ".")
	}
	return p.before + text + p.after
}

// Runs reports whether an image's tag is at a version.
func Runs(image string, version bump.Version) bool {
	return !version.IsZero() && splitPin(image, version, version).version.CompareTags(version) == 0
}
