package notes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
)

// Diff returns the text of the diff command: the level, the guide, and then the rules that it rests on.
func Diff(report compat.Report, u Upgrade) string {
	summary := map[bump.Level]string{
		bump.None:  "the charts are the same.",
		bump.Patch: "nothing was found that users must act on.",
		bump.Minor: "nothing was found that breaks an upgrade.",
	}[report.Level]
	if report.Level >= bump.Breaking {
		summary = "the upgrade is not safe for everyone."
	}
	var (
		out page
		g   Guide
	)
	out.add("%s: %s", report.Level, summary)
	if g.AddFindings(report.Findings, report.Values, u); g.Markdown(InFile, 2) != "" {
		out.add("%s", g.Markdown(InFile, 2))
	}
	if report.Manifests != "" {
		out.add("## What the default values render differently\n\n%s", Block("diff", Printable(placeholders.Replace(report.Manifests))))
	}
	rows := make([]string, len(report.Findings))
	for i, f := range report.Findings {
		if rows[i] = findingRow(f); f.Rule == compat.ContentChanged {
			rows[i] += "  " + Line(f.Detail)
		}
	}
	out.addRows("## Findings, with the names of their rules\n", rows, maxBodyBytes)
	return withGaps(&out, report.NotChecked)
}

func findingRow(f compat.Finding) string {
	return fmt.Sprintf("%-8s  %s  [%s]", f.Level, Line(f.Subject), f.Rule)
}

func withGaps(out *page, gaps []string) string {
	for _, gap := range gaps {
		out.add("not checked: %s", Line(gap))
	}
	return out.String() + "\n"
}

// Migration returns the text of migrate-values.
func Migration(file string, m compat.Migration, written bool, u Upgrade) string {
	var out page
	if m.Affected {
		out.add("This upgrade asks something of %s.", Line(file))
	} else {
		out.add("Nothing was found that this upgrade asks of %s.", Line(file))
	}
	var moved, manual []string
	for _, step := range m.Moved {
		moved = append(moved, "- "+Code(step.From)+" → "+Code(step.To))
	}
	for _, task := range m.Manual {
		manual = append(manual, "- "+Code(task.Key)+": "+Line(task.Why))
	}
	out.addRows(map[bool]string{true: "## Moved\n", false: "## To be moved\n"}[written], moved, maxBodyBytes)
	out.addRows("## Left as it is, for you to change\n", manual, maxBodyBytes)
	// The lists above have all that there is to say of those keys.
	told := []compat.Rule{compat.ValueRemoved, compat.ValueReshaped, compat.SchemaNarrowed}
	findings := slices.DeleteFunc(slices.Clone(m.Findings), func(f compat.Finding) bool { return slices.Contains(told, f.Rule) })
	var g Guide
	g.AddFindings(findings, nil, u)
	for _, f := range findings {
		if f.Rule == compat.DefaultChanged {
			g.Changes = append(g.Changes, Item{Text: span(f.Subject) + ": " + f.Detail})
		}
	}
	if text := g.Markdown(InFile, 2); text != "" {
		out.add("%s", text)
	}
	if m.Differences != "" {
		out.add("## What is still rendered differently\n\n```diff\n%s\n```", strings.TrimSpace(Printable(placeholders.Replace(m.Differences))))
	}
	return withGaps(&out, m.NotChecked)
}
