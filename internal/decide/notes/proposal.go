package notes

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Proposal is what a release pull request shows.
type Proposal struct {
	Chart          string
	Level          bump.Level
	From, To       string
	AppFrom, AppTo string
	// Basis says what the evidence is counted from, if that needs saying.
	Basis    string
	Evidence []bump.Evidence
	// Lapsed is an override that new evidence has ended.
	Lapsed       *bump.Override
	Skipped      []bump.Skip
	Destinations []Destination
	// Unpackable says why the chart cannot be packaged, if it cannot.
	Unpackable string
	// Holds says what else keeps it from being merged, and Warnings what does not.
	Holds, Warnings []string
	Findings        []string
	NotChecked      []string
	Changes         Changes
	Commands        Commands
}

// Destination says beforehand whether a destination will take the release.
type Destination struct {
	Name string
	// Refusal is why it will not, which holds the merge.
	Refusal string
	// Warning is why users would not get the release all the same.
	Warning string
	// Down is why it cannot be read, which holds the merge too.
	Down string
}

// Commands writes comment commands as a repository takes them.
type Commands struct{ RequirePrefix bool }

func (c Commands) code(command string) string {
	if c.RequirePrefix {
		return "`/chartwright " + command + "`"
	}
	return "`/" + command + "`"
}

// Title returns the default title.
func (p Proposal) Title() string {
	if p.AppFrom != p.AppTo {
		return fmt.Sprintf("Release chart %s %s (app %s)", p.Chart, p.To, p.AppTo)
	}
	return fmt.Sprintf("Release chart %s %s", p.Chart, p.To)
}

// Body returns the pull request's description.
func (p Proposal) Body() string {
	var out page
	out.add("Releases chart **%s** %s → **%s** (%s).", Text(p.Chart), Code(p.From), Code(p.To), p.Level)
	switch {
	case p.AppFrom == "" && p.AppTo != "":
		out.add("The app's version is set to %s.", Code(p.AppTo))
	case p.AppFrom != p.AppTo:
		out.add("The app moves from %s to %s.", Code(p.AppFrom), Code(p.AppTo))
	}
	out.add("Comment %s to merge and publish it, or close it to decline. To choose another version, comment %s or %s.",
		p.Commands.code("approve"), p.Commands.code("bump LEVEL"), p.Commands.code("version X.Y.Z"))
	out.add("%s", p.details())
	return out.String()
}

func (p Proposal) details() string {
	var out page
	for _, hold := range p.Holds[:min(len(p.Holds), 5)] {
		out.add("❌ It is held: %s.", Text(hold))
	}
	for _, warning := range p.Warnings[:min(len(p.Warnings), 5)] {
		out.add("⚠️ %s", Text(warning))
	}
	if notes := p.Changes.Markdown(4); notes != "" {
		out.add("### Release notes\n\n%s", notes)
	}
	out.add("### Why %s", p.Level)
	if p.Basis != "" {
		out.add("%s", Text(p.Basis))
	}
	out.addRows(evidenceHead, evidenceRows(p.Evidence), 12_000)
	if bump.Highest(p.Evidence) >= bump.Breaking {
		out.add("If a piece of evidence does not apply, comment %s.", p.Commands.code("dismiss ID REASON"))
	}
	out.addRows("The upgrade analysis did not check everything:", bullets(p.NotChecked), 2000)
	if p.Lapsed != nil {
		out.add("%s", Lapsed(*p.Lapsed))
	}
	out.addRows("### Releases not followed", skipRows(p.Skipped), 2000)

	out.add("### Publishing")
	if p.Unpackable != "" {
		out.add("❌ The chart cannot be packaged:\n%s", Block("text", p.Unpackable))
	}
	if len(p.Destinations) == 0 {
		out.add("No destination is configured, so merging publishes nothing.")
	}
	out.addRows("", destinationRows(p.Destinations), 6000)
	out.addRows("### Lint", bullets(p.Findings), 3000)
	return out.String()
}

const evidenceHead = "| Level | Source | Evidence | ID |\n|---|---|---|---|"

func evidenceRows(evidence []bump.Evidence) []string {
	rows := make([]string, len(evidence))
	for i, e := range evidence {
		id := ""
		if e.ID != "" && (e.Level > bump.Patch || e.Capped) {
			id = Code(e.ID) + " "
		}
		rows[i] = fmt.Sprintf("| %s | %s | %s | %s|", e.Level, e.Source, Link(e.Detail, e.URL), id)
	}
	return rows
}

// Shows reports whether a text that the App wrote lists a piece of evidence.
func Shows(text string, e bump.Evidence) bool { return strings.Contains(text, Text(e.Detail)) }

func skipRows(skipped []bump.Skip) []string {
	rows := make([]string, len(skipped))
	for i, skip := range skipped {
		rows[i] = fmt.Sprintf("- %s: %s.", Code(skip.Tag), Text(skip.Reason))
	}
	return rows
}

func destinationRows(destinations []Destination) []string {
	rows := make([]string, len(destinations))
	for i, d := range destinations {
		switch {
		case d.Refusal != "":
			rows[i] = fmt.Sprintf("❌ %s will not accept it:\n%s\n", Code(d.Name), Block("text", d.Refusal))
		case d.Down != "":
			rows[i] = fmt.Sprintf("⏳ %s cannot be read, so this version is not known to be right for its users:\n%s\n", Code(d.Name), Block("text", d.Down))
		case d.Warning != "":
			rows[i] = fmt.Sprintf("⚠️ %s accepts it, but:\n%s\n", Code(d.Name), Block("text", d.Warning))
		default:
			rows[i] = fmt.Sprintf("✅ %s accepts it.\n", Code(d.Name))
		}
	}
	return rows
}
