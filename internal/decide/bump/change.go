package bump

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Change is a merged pull request, or a commit that came without one.
type Change struct {
	// Name is how people refer to it, such as "#12". It may be empty.
	Name   string
	Title  string
	URL    string
	Labels []string
	// Body holds its description and its commit's message.
	Body   string
	Author string
	// Commit brought it to its branch, At that time. Both are zero for a change that has not landed.
	Commit string
	At     time.Time
}

func (c Change) subject() string { return strings.TrimSpace(c.Name + " " + c.Title) }

func (c Change) evidence(source Source, level Level, reason string) Evidence {
	e := Evidence{Source: source, Level: level, Detail: reason, URL: c.URL, Subject: c.Name, At: c.At}
	if c.subject() != "" {
		e.Detail = c.subject() + " (" + reason + ")"
	}
	return e
}

// AppEvidence weighs one of the app's changes by its labels, or else by what its author wrote. A label that only
// says what a change is for, as "bug" does, hides no footer: whoever put it on may not have read that far.
func (m Labels) AppEvidence(change Change) (Evidence, bool) {
	labels := change.Labels
	if change.updatesDependency() {
		// There, "major" is the dependency's step.
		labels = slices.DeleteFunc(slices.Clone(labels), func(label string) bool {
			_, configured := m.configured(label)
			return !configured && slices.Contains([]string{"major", "minor", "patch"}, strings.ToLower(label))
		})
	}
	written, isWritten := m.written(change)
	label, level := m.highest(labels)
	if label == "" {
		return written, isWritten
	}
	_, configured := m.configured(label)
	if written.Source == SourceDescription && (level == Breaking || level < Breaking && !configured && m.Choice(label) == None) {
		return written, true
	}
	return change.evidence(SourceLabel, level, fmt.Sprintf("label %q", label)), true
}

// ChartEvidence weighs a change to the chart's packaged files, which is a patch unless it says otherwise.
func (m Labels) ChartEvidence(change Change) Evidence {
	if evidence, ok := m.AppEvidence(change); ok {
		return evidence
	}
	return change.evidence(SourceChart, Patch, "changes the chart")
}

var conventional = regexp.MustCompile(`^\s*([A-Za-z]+)(?:\([^()]*\))?(!)?:\s*\S`)

// written reads a change as a Conventional Commit. Its type is looked up among the configured labels too.
func (m Labels) written(change Change) (Evidence, bool) {
	if footer := change.BreakingFooter(); footer != "" {
		return change.evidence(SourceDescription, Breaking, "BREAKING CHANGE: "+footer), true
	}
	match := conventional.FindStringSubmatch(change.Title)
	if match == nil {
		return Evidence{}, false
	}
	level, known := m.configured(match[1])
	switch {
	case match[2] == "!":
		level = max(level, Breaking)
	case !known:
		if level, known = (map[string]Level{"feat": Minor, "fix": Patch})[strings.ToLower(match[1])]; !known {
			return Evidence{}, false
		}
	}
	return change.evidence(SourceTitle, level, "by its title"), true
}

var (
	footer    = regexp.MustCompile(`^[*_]{0,2}BREAKING[ -]CHANGES?[*_]{0,2}:[*_]{0,2}\s*(.*)$`)
	nextToken = regexp.MustCompile(`^([\w-]+(: | #)|#)`)
	folded    = regexp.MustCompile(`(?is)<details\b.*</details>`)
)

// BreakingFooter returns what the change's author says that it breaks, or "".
func (c Change) BreakingFooter() string {
	if c.updatesDependency() { // it quotes the dependency's own notes
		return ""
	}
	return breakingFooter(c.Body)
}

// breakingFooter returns the first paragraph of a BREAKING CHANGE footer, or "". Code, quotes, comments and a template's "none" hold none.
func breakingFooter(body string) string {
	var (
		words        []string
		open, fenced bool
	)
	for line := range strings.Lines(folded.ReplaceAllString(htmlComment.ReplaceAllString(body, ""), "")) {
		line = strings.TrimRight(line, " \t\r\n")
		match := footer.FindStringSubmatch(line)
		switch {
		case open && len(words) > 0 && (line == "" || nextToken.MatchString(line) || match != nil || fence.MatchString(line)):
			if text := strings.Join(words, " "); !saysNothing.MatchString(text) {
				return text
			}
			words, open, fenced = nil, false, fence.MatchString(line)
		case fence.MatchString(line):
			fenced = !fenced
		case fenced:
		case match != nil:
			words, open = strings.Fields(match[1]), true
		case open && strings.HasPrefix(line, "#"):
			open = false // a template's empty field, before its next heading
		case open:
			words = append(words, strings.Fields(line)...)
		}
	}
	if text := strings.Join(words, " "); !saysNothing.MatchString(text) {
		return text
	}
	return ""
}

var (
	dependencyLabel = regexp.MustCompile(`(?i)(^|[:/ -])(dependenc(y|ies)|deps|renovate)$`)
	dependencyBot   = regexp.MustCompile(`(?i)(dependabot|renovate)[\w-]*(\[bot\]|-?bot)`)
)

func (c Change) updatesDependency() bool {
	return dependencyBot.MatchString(c.Author) || slices.ContainsFunc(c.Labels, dependencyLabel.MatchString)
}

var (
	revertTitle   = regexp.MustCompile(`(?i)^\s*(\w+(\([^()]*\))?:\s*)?revert\b`)
	revertedTitle = regexp.MustCompile(`(?i)revert\s+"(.+)"`)
	revertedPull  = regexp.MustCompile(`(?im)^(?:this )?reverts\s+([\w.-]+/[\w.-]+)?#(\d+)\b`)
	revertedID    = regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{7,64})\b`)
	pullSuffix    = regexp.MustCompile(`\s*\(#\d+\)$`)
)

// IsRevert reports whether the change says that it takes another back.
func (c Change) IsRevert() bool { return revertTitle.MatchString(c.Title) }

func (c Change) reverts(other Change) bool {
	pulls, commits := revertedPull.FindAllStringSubmatch(c.Body, -1), revertedID.FindAllStringSubmatch(c.Body, -1)
	for _, match := range pulls {
		inRepository := match[1] == "" || other.URL == "" || strings.Contains(strings.ToLower(other.URL), "/"+strings.ToLower(match[1])+"/")
		if inRepository && (strings.HasSuffix(other.Name, "#"+match[2]) || strings.HasSuffix(other.Title, "(#"+match[2]+")")) {
			return true
		}
	}
	if slices.ContainsFunc(commits, func(match []string) bool { return strings.HasPrefix(other.Commit, match[1]) }) {
		return true
	}
	// A squashed revert may keep nothing but its title.
	quoted := revertedTitle.FindStringSubmatch(c.Title)
	return len(pulls) == 0 && quoted != nil && pullSuffix.ReplaceAllString(quoted[1], "") == pullSuffix.ReplaceAllString(other.Title, "")
}

// Standing takes out the changes that a later one reverts, with those reverts. A revert that is reverted leaves its
// target in place. The changes are oldest first. For each pair it returns a patch, since the revert may not be whole.
func Standing(changes []Change) (standing []Change, pairs []Evidence) {
	gone := make([]bool, len(changes))
	for i, revert := range slices.Backward(changes) {
		if gone[i] || !revert.IsRevert() {
			continue
		}
		for j, target := range slices.Backward(changes[:i]) {
			if !gone[j] && revert.reverts(target) {
				gone[i], gone[j] = true, true
				pairs = append(pairs, Evidence{Source: SourceChart, Level: Patch, Detail: fmt.Sprintf("%s is reverted by %s", target.Name, revert.Name), URL: revert.URL})
				if !revertedPull.MatchString(revert.Body) && !revertedID.MatchString(revert.Body) {
					break // a title names only the latest that has it
				}
			}
		}
	}
	for i, change := range changes {
		if !gone[i] {
			standing = append(standing, change)
		}
	}
	return standing, pairs
}
