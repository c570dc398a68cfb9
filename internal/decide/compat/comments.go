package compat

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

var (
	keyLine     = regexp.MustCompile(`^( *)([\w.-]+):(\s|$)`)
	commentLead = regexp.MustCompile(`^[#\s]*(-- +(\(\w+\) +)?|@param +\S+ +(\[[^\]]*\] +)?)?`)
	sentenceEnd = regexp.MustCompile(`[.!?](\s.*)?$`)
)

// commentsIn returns the start of the comment above each key of a values file, by its path.
func commentsIn(text string) map[string]string {
	type level struct {
		indent int
		at     usage.Path
	}
	found, open, comment := map[string]string{}, []level{{-1, nil}}, ""
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "#") {
			// What helm-docs or Bitnami's generator would take comes before other lines.
			lead := commentLead.FindStringSubmatch(trimmed)
			if words := trimmed[len(lead[0]):]; lead[1] != "" || comment == "" && !strings.HasPrefix(words, "@") && !keyLine.MatchString(words) {
				comment = words
			}
			continue
		}
		if match := keyLine.FindStringSubmatch(line); match != nil {
			for open[len(open)-1].indent >= len(match[1]) {
				open = open[:len(open)-1]
			}
			at := open[len(open)-1].at.Child(match[2])
			open, found[at.String()] = append(open, level{len(match[1]), at}), comment
		}
		comment = ""
	}
	return found
}

// commentOn returns the first sentence of the comment on one of the chart's own values.
func (s *side) commentOn(at usage.Path) string {
	comment := s.comments()[at.String()]
	if end := sentenceEnd.FindStringIndex(comment); end != nil {
		comment = comment[:end[0]+1]
	}
	return shorten(comment)
}

// scalarIn reads the value on a line of YAML, and gives nil for anything else.
func scalarIn(text string) any {
	var value any
	if yaml.Unmarshal([]byte(text), &value) != nil {
		return nil
	}
	return jsonTypes(value)
}

func sameType(a, b any) bool { return describe(a) == describe(b) }
