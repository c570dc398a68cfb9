package compat

import (
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// several passes the usual tests for more than one replica, and for a quorum.
const several = 3.0

// closedBranches opens, one at a time, the branches behind an empty value or a small
// count that hold resources or a new demand. Only values that the old chart knew are set.
func (c *comparison) closedBranches() []scenario {
	var edited strings.Builder
	for _, file := range c.changedTemplates() {
		edited.WriteString(c.old.templates[file])
	}
	var demanding, nearChange, others []scenario
	eachNamed(nil, c.old.usage.Values, func(at usage.Path, node *usage.Node) {
		gates := c.next.usage.Gates[at.String()]
		if !gates && !node.Has(usage.Decides) {
			return
		}
		value := c.old.opener(c.full, at)
		if value == nil {
			return
		}
		// The new chart may fairly refuse a made-up text, so that counts only if it names a value to set. A count is real.
		s := scenario{name: code(at) + " set", values: with(c.full, at, value), invented: true, combined: true}
		if value == several {
			s.name, s.choice = s.name+" to "+show(value), at
		}
		switch {
		case gates && !c.old.usage.Gates[at.String()]:
			demanding = append(demanding, s)
		case strings.Contains(edited.String(), "."+at[max(len(at)-2, 0):].String()):
			nearChange = append(nearChange, s)
		default:
			others = append(others, s)
		}
	})
	all := slices.Concat(demanding, nearChange, others)
	if len(all) > c.budget.branches {
		c.skip("Only %d of %d empty values and counts that open a branch were set.", c.budget.branches, len(all))
	}
	return all[:min(len(all), c.budget.branches)]
}

// opener returns what to put in place of an empty value or a small count, and nil for any other.
func (s *side) opener(values Values, at usage.Path) any {
	node, current := s.usage.Values.At(at), s.effective(values, at)
	if parent := shapeOf(s.effective(values, at[:len(at)-1])); parent == scalarShape || parent == listShape {
		return nil
	}
	if count, isNumber := current.(float64); isNumber && count >= 0 && count < several {
		return several
	}
	switch {
	case !blank(current), len(node.Compared) > 0 && !slices.Contains(node.Compared, ""), featureSwitch.MatchString(at.Last()):
		return nil // choices and switches have scenarios of their own
	case node.HasFields():
		return nil // each field is visited in its turn
	case current == nil && node.Has(usage.Dumped) && !node.Has(usage.Ranged):
		return nil // nothing tells its shape
	default:
		return s.placeholder(at)
	}
}

// changedTemplates returns the old chart's templates that the new one edits or drops.
func (c *comparison) changedTemplates() []string {
	before, after := c.old.templates, c.next.templates
	return slices.DeleteFunc(keysOf(before), func(file string) bool { return before[file] == after[file] })
}

// noteSilentTemplates names the changes that no render has shown, so that silence is not taken for safety.
func (c *comparison) noteSilentTemplates(trials []trial) {
	if c.base == nil {
		return // nothing was rendered, and the result says so
	}
	seen := map[string]bool{}
	for _, t := range trials {
		if t.ok() {
			for _, r := range slices.Concat(t.old.resources, t.next.resources) {
				seen[r.file] = true
			}
		}
	}
	silent := slices.DeleteFunc(c.changedTemplates(), func(file string) bool {
		return seen[file] || strings.HasPrefix(path.Base(file), "_") || path.Base(file) == "NOTES.txt"
	})
	if len(silent) > 0 {
		c.skip("These templates changed, but produced nothing with any of the values tried: %s. Add a ci/*-values.yaml file with which they do.", some(silent))
	}
}
