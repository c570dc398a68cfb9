package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxFindings    = 200
	maxMessageSize = 4 << 10
)

// Severity says how much a finding matters. Only Error fails a lint.
type Severity int

// The severities, in rising order.
const (
	Info Severity = iota
	Warning
	Error
)

func (s Severity) String() string {
	switch s {
	case Info:
		return "info"
	case Warning:
		return "warning"
	default:
		return "error"
	}
}

// Finding is one result of a lint. Path is within the chart.
type Finding struct {
	Severity      Severity
	Path, Message string
}

func hasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// tidy orders findings, the worst first, and bounds their number and size.
func tidy(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	findings = slices.Compact(findings)
	if more := len(findings) - maxFindings; more > 0 {
		findings = append(findings[:maxFindings], Finding{Info, chartFile, fmt.Sprintf("%d more findings are left out", more)})
	}
	for i, f := range findings {
		if len(f.Message) > maxMessageSize {
			findings[i].Message = strings.ToValidUTF8(f.Message[:maxMessageSize], "") + "…"
		}
	}
	return findings
}

var unorderedList = regexp.MustCompile(`(additional properties |these dependencies: )(.*?)( not allowed|\n|$)`)

// steady sorts the lists that Helm and the schema validator print in the order of a Go map.
func steady(message string) string {
	message = unorderedList.ReplaceAllStringFunc(message, func(match string) string {
		parts := unorderedList.FindStringSubmatch(match)
		names := strings.Split(strings.ReplaceAll(parts[2], ", ", ","), ",")
		slices.Sort(names)
		return parts[1] + strings.Join(names, ", ") + parts[3]
	})
	return strings.Join(sortOutline(strings.Split(strings.TrimSpace(message), "\n"), ""), "\n")
}

// sortOutline sorts each run of "- at …" items, and likewise the items nested in them.
func sortOutline(lines []string, indent string) []string {
	var out []string
	for len(lines) > 0 {
		var items []string
		for len(lines) > 0 && strings.HasPrefix(lines[0], indent+"- at ") {
			end := 1
			for end < len(lines) && strings.HasPrefix(lines[end], indent+" ") {
				end++
			}
			items = append(items, strings.Join(append(lines[:1:1], sortOutline(lines[1:end], indent+"  ")...), "\n"))
			lines = lines[end:]
		}
		if len(items) == 0 {
			items, lines = lines[:1], lines[1:]
		}
		slices.Sort(items)
		out = append(out, items...)
	}
	return out
}
