package edit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

var (
	textLine      = regexp.MustCompile(`[^\r\n]*(?:\r\n?|\n|$)`)
	markerComment = regexp.MustCompile(`(?:#|//|/\*|--|;)[ \t]*chartwright:[ \t]*([\w./]+(?:-+[\w./]+)*)`)
	dottedWord    = regexp.MustCompile(`v?20\d\d--?[01]\d--?[0-3]\d\b|[0-9A-Za-z]+(?:\.[0-9][0-9A-Za-z]*)*`)
	versionCore   = regexp.MustCompile(`^v?(?:\d+(?:\.\d+){1,2}|\d{4}--?\d\d--?\d\d)$`)
	longCore      = regexp.MustCompile(`^v?\d+(?:\.\d+){3}$`)
	// A badge's URL doubles the hyphen.
	versionSuffix = regexp.MustCompile(`^((?:--?(?i:alpha|beta|rc|preview|pre|dev|next|canary|nightly|snapshot)(?:-?\d+)?(?:\.\d+)*)?(?:\+[0-9A-Za-z]+(?:\.\d+)*)?)(?:[^0-9A-Za-z]|$)`)
)

func matchLayer(pattern *regexp.Regexp) layer {
	return func(text string) ([]value, error) {
		var dropped []int // where the text with LF lacks a CR
		for i := range len(text) {
			if strings.HasPrefix(text[i:], "\r\n") {
				dropped = append(dropped, i-len(dropped))
			}
		}
		original := func(offset int) int {
			before, _ := slices.BinarySearch(dropped, offset)
			return offset + before
		}
		var values []value
		for _, match := range pattern.FindAllStringSubmatchIndex(strings.ReplaceAll(text, "\r\n", "\n"), maxValues+1) {
			if len(match) > 2 {
				match = match[2:]
			}
			groups := slices.Collect(slices.Chunk(match, 2))
			slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
			end := -1
			for _, group := range groups {
				if group[0] >= max(end, 0) && group[1] > end {
					values, end = append(values, plain(text, original(group[0]), original(group[1]))), group[1]
				}
			}
		}
		if len(values) == 0 {
			return nil, fault.Fixable("text that matches `%s`: %w", pattern, ErrNotFound)
		}
		return values, nil
	}
}

func markerLayer(name string) layer {
	return func(text string) ([]value, error) {
		var values []value
		waiting := 0 // the line of a marker that has no version beside it
		for i, line := range textLine.FindAllStringIndex(text, -1) {
			marked, rest := false, text[line[0]:line[1]]
			rest = markerComment.ReplaceAllStringFunc(rest, func(comment string) string {
				marked = marked || markerComment.FindStringSubmatch(comment)[1] == name
				return strings.Repeat(" ", len(comment))
			})
			if !marked && waiting == 0 {
				continue
			}
			spans := versions(rest, versionCore)
			if len(spans) == 0 {
				spans = versions(rest, longCore) // beside a shorter version, it would be an address
			}
			if len(spans) == 0 && waiting != 0 {
				break
			}
			waiting = 0
			if len(spans) == 0 {
				waiting = i + 1
			}
			for _, span := range spans {
				values = append(values, plain(text, line[0]+span[0], line[0]+span[1]))
			}
		}
		if waiting != 0 {
			return nil, fault.Fixable("line %d: neither this line nor the next holds a version such as 1.2.3; move the comment \"chartwright: %s\" to one", waiting, name)
		}
		if len(values) == 0 {
			return nil, fault.Fixable("the comment \"chartwright: %s\": %w", name, ErrNotFound)
		}
		return values, nil
	}
}

// versions applies the rule that Place.Marker states.
func versions(line string, core *regexp.Regexp) (spans [][2]int) {
	end := 0
	for _, word := range dottedWord.FindAllStringIndex(line, -1) {
		if word[0] < end || !core.MatchString(line[word[0]:word[1]]) {
			continue
		}
		end = word[1] + len(versionSuffix.FindStringSubmatch(line[word[1]:])[1])
		spans = append(spans, [2]int{word[0], end})
	}
	return spans
}
