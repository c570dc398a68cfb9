package bump_test

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

func TestChangeIsReadAsItsAuthorMeantIt(t *testing.T) {
	const fix, footer = "fix: tighten", "BREAKING CHANGE: clients are refused."
	labelled := func(labels ...string) []string { return labels }
	for name, c := range map[string]struct {
		change bump.Change
		labels bump.Labels
		want   bump.Level
		detail string
	}{
		"a footer":                        {change: bump.Change{Title: fix, Body: "Why.\n\n" + footer}, want: bump.Breaking, detail: "clients are refused."},
		"with a dash, in bold, with CRLF": {change: bump.Change{Title: fix, Body: "**BREAKING-CHANGE:** two\r\nlines\r\nRefs: #1\r\n"}, want: bump.Breaking, detail: "two lines)"},
		"under a plain title":             {change: bump.Change{Title: "Tighten", Body: footer}, want: bump.Breaking},
		"beside a label of purpose":       {change: bump.Change{Title: fix, Body: footer, Labels: labelled("bug")}, want: bump.Breaking},
		"beside a label that chooses":     {change: bump.Change{Title: fix, Body: footer, Labels: labelled("semver:patch")}, want: bump.Patch},
		"a template's none":               {change: bump.Change{Title: fix, Body: "BREAKING CHANGE: none"}, want: bump.Patch},
		"a template's empty field":        {change: bump.Change{Title: fix, Body: "BREAKING CHANGE:\n\n## Tests\nAll pass."}, want: bump.Patch},
		"in a comment":                    {change: bump.Change{Title: fix, Body: "<!--\n" + footer + "\n-->"}, want: bump.Patch},
		"in code":                         {change: bump.Change{Title: fix, Body: "```\n" + footer + "\n```"}, want: bump.Patch},
		"in a quote":                      {change: bump.Change{Title: fix, Body: "> " + footer}, want: bump.Patch},
		"in a dependency's notes":         {change: bump.Change{Title: fix, Body: footer, Author: "renovate[bot]"}, want: bump.Patch},

		"a dependency's major":        {change: bump.Change{Title: "Bump x", Labels: labelled("dependencies", "major")}, want: bump.Patch},
		"a bot's major":               {change: bump.Change{Title: "Bump x", Author: "dependabot[bot]", Labels: labelled("Major")}, want: bump.Patch},
		"a scoped label beside it":    {change: bump.Change{Title: "Bump x", Labels: labelled("dependencies", "semver:major")}, want: bump.Major},
		"a configured one beside it":  {change: bump.Change{Title: "Bump x", Labels: labelled("dependencies", "major")}, labels: bump.Labels{"major": bump.Minor}, want: bump.Minor},
		"a major of the chart's own":  {change: bump.Change{Title: "Go stable", Labels: labelled("major")}, want: bump.Major},
		"a title that is mapped":      {change: bump.Change{Title: "feat(ui): add"}, labels: bump.Labels{"feat": bump.Patch}, want: bump.Patch},
		"which does not hide a break": {change: bump.Change{Title: "feat!: drop"}, labels: bump.Labels{"feat": bump.Patch}, want: bump.Breaking},
		"a type of the project's own": {change: bump.Change{Title: "api: add"}, labels: bump.Labels{"api": bump.Minor}, want: bump.Minor},
	} {
		if got := c.labels.ChartEvidence(c.change); got.Level != c.want || !strings.Contains(got.Detail, c.detail) {
			t.Errorf("%s: %s, %q; want %s, with %q", name, got.Level, got.Detail, c.want, c.detail)
		}
	}
}

func TestRevertsCancelOut(t *testing.T) {
	const title, revert = "feat!: rename", `Revert "feat!: rename"`
	first := bump.Change{Name: "#1", Title: title, Commit: "abcdef0123", URL: "https://github.example/acme/app/pull/1"}
	for name, c := range map[string]struct {
		later []bump.Change
		want  string
	}{
		"by number":              {[]bump.Change{{Name: "#2", Title: "Revert it", Body: "Reverts acme/app#1"}}, ""},
		"by commit":              {[]bump.Change{{Name: "#2", Title: "revert: it", Body: "This reverts commit abcdef0."}}, ""},
		"by title alone":         {[]bump.Change{{Name: "#2", Title: revert + " (#2)"}}, ""},
		"the latest by title":    {[]bump.Change{{Name: "#2", Title: title}, {Name: "#3", Title: revert}}, "#1"},
		"another repository's":   {[]bump.Change{{Name: "#2", Title: revert, Body: "Reverts other/app#1"}}, "#1 #2"},
		"another number":         {[]bump.Change{{Name: "#2", Title: revert, Body: "Reverts #11"}}, "#1 #2"},
		"a mention is no revert": {[]bump.Change{{Name: "#2", Title: "docs: explain", Body: "Reverts #1 if you like"}}, "#1 #2"},
		"a reverted revert":      {[]bump.Change{{Name: "#2", Title: revert, Body: "Reverts #1"}, {Name: "#3", Title: "Revert that", Body: "Reverts #2"}}, "#1"},
	} {
		standing, _ := bump.Standing(append([]bump.Change{first}, c.later...))
		var names []string
		for _, change := range standing {
			names = append(names, change.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: %q stand, want %q", name, got, c.want)
		}
	}
}
