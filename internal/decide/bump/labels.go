package bump

import (
	"regexp"
	"strings"
)

// Labels maps label names to levels, over the default spellings. Case does not matter.
type Labels map[string]Level

var labelScope = regexp.MustCompile(`^(semver|release|version|bump|kind|type)\s*[:/-]\s*`)

// Level returns the level that a label stands for.
func (m Labels) Level(label string) (level Level, mapped bool) {
	if level, mapped := m.configured(label); mapped {
		return level, true
	}
	name := labelScope.ReplaceAllString(strings.ToLower(strings.TrimSpace(label)), "")
	switch strings.NewReplacer(" ", "-", "_", "-").Replace(name) {
	case "major":
		return Major, true
	case "breaking", "breaking-change", "breaking-changes":
		return Breaking, true
	case "minor", "feature", "feat", "enhancement":
		return Minor, true
	case "patch", "bug", "bugfix", "fix":
		return Patch, true
	}
	return None, false
}

func (m Labels) configured(label string) (Level, bool) {
	for name, level := range m {
		if strings.EqualFold(name, label) {
			return level, true
		}
	}
	return None, false
}

// highest returns the label with the highest level, or "" if none is mapped.
func (m Labels) highest(labels []string) (string, Level) {
	best, bestLevel := "", None
	for _, label := range labels {
		if level, mapped := m.Level(label); mapped && (best == "" || level > bestLevel) {
			best, bestLevel = label, level
		}
	}
	return best, bestLevel
}

// Choice returns the level that a label chooses over the evidence. Only one
// that names a level does: "bug" says what a change is for, not how far it reaches.
func (m Labels) Choice(label string) Level {
	name := labelScope.ReplaceAllString(strings.ToLower(strings.TrimSpace(label)), "")
	level, _ := m.Level(label)
	if !strings.Contains(name, level.String()) {
		return None
	}
	return level
}
