package notes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// versionHeading matches "## 1.2.3", "## [v1.2.3] - date" and the like.
var versionHeading = regexp.MustCompile(`^(#{1,3})\s+(?:[Vv]ersion\s+)?\[?(v?\d+\.\d+[\w.+-]*)`)

// Section is a changelog's entry for the version to come.
type Section struct {
	Version string
	Changes Changes
	// Released is the highest version that is out. A section above it is this one, as it was written before.
	Released bump.Version
	// KeepText renames such a section and leaves its text, which a person wrote.
	KeepText bool
}

// Into returns a changelog with the section before every released one. Its encoding and its other bytes stay.
func (s Section) Into(changelog string) string {
	src := []byte(changelog)
	return string(text.Rewrite(src, []byte(s.insert(string(text.Decode(src))))))
}

func (s Section) insert(changelog string) string {
	eol := "\n"
	if strings.Contains(changelog, "\r\n") {
		eol = "\r\n"
	}
	if strings.TrimSpace(changelog) == "" {
		changelog = "# Changelog" + eol
	}
	lines := slices.Collect(strings.Lines(changelog))
	start, end, depth := s.locate(lines)
	if start < end && s.KeepText {
		at := versionHeading.FindStringSubmatchIndex(lines[start])
		lines[start] = lines[start][:at[4]] + s.Version + lines[start][at[5]:]
	} else {
		section := strings.Repeat("#", depth) + " " + s.Version + "\n\n" + s.Changes.Markdown(depth+1) + "\n"
		if end < len(lines) {
			section += "\n"
		}
		if start > 0 && strings.TrimSpace(lines[start-1]) != "" {
			section = "\n" + section
			if !strings.HasSuffix(lines[start-1], "\n") {
				section = "\n" + section
			}
		}
		lines = slices.Replace(lines, start, end, strings.ReplaceAll(section, "\n", eol))
	}
	return strings.Join(lines, "")
}

// Pending reports whether a changelog has a section for a version that is not out.
func (s Section) Pending(changelog string) bool {
	start, end, _ := s.locate(slices.Collect(strings.Lines(string(text.Decode([]byte(changelog))))))
	return start < end
}

// locate returns the lines of the pending section, which are none at the place for it if it is missing.
func (s Section) locate(lines []string) (start, end, depth int) {
	start, depth = -1, 2
	fenced := false
	for i, line := range lines {
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		}
		match := versionHeading.FindStringSubmatch(line)
		if match == nil || fenced {
			continue
		}
		if start >= 0 {
			return start, i, depth
		}
		start, depth = i, len(match[1])
		if version, _ := bump.ParseVersion(match[2]); !version.Above(s.Released) {
			return i, i, depth
		}
	}
	if start < 0 {
		start = len(lines)
	}
	return start, len(lines), depth
}
