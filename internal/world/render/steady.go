package render

import (
	"regexp"
	"slices"
	"strings"
)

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
