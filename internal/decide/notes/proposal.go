package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/text"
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
	Guide           Guide
	// AppURL leads to the notes of the app's release.
	AppURL string
	// Weight is the level of the evidence, whatever was chosen over it.
	Weight bump.Level
	// Approvals is how many it needs, unless it is Automatic.
	Approvals int
	Automatic bool
	Commands  Commands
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
	app := ""
	if p.AppFrom != p.AppTo {
		app = fmt.Sprintf("\n| App | %s | **%s**%s |", cmp.Or(Text(p.AppFrom), "none"), Text(p.AppTo), OnGitHub.ref(map[bool]string{true: "notes"}[p.AppURL != ""], p.AppURL))
	}
	out.add("| | Published | Proposed |\n|---|---|---|\n| %s | %s | **%s** (%s) |%s", Text(p.Chart), Text(p.From), Text(p.To), p.Level, app)
	out.add("%s\n%s", p.why(), p.waitingFor())
	p.addAlerts(&out)
	p.addDetails(&out, 2)
	c := p.Commands
	out.add("%s · %s · %s · %s · close to decline", c.code("approve"), c.code("bump LEVEL"), c.code("version X.Y.Z"), c.code("hold"))
	return out.String()
}

// why gives only the evidence that decides.
func (p Proposal) why() string {
	var deciding []bump.Evidence
	for _, e := range p.Evidence {
		switch {
		case e.Source == bump.SourceOverride && p.Weight > p.Level:
			return fmt.Sprintf("⚠️ **Why %s:** %s. Users are still warned.", Text(p.To), evidenceText(e))
		case e.Source == bump.SourceOverride:
			return fmt.Sprintf("**Why %s:** %s.", Text(p.To), evidenceText(e))
		case e.Level == p.Weight && (e.Rule != string(compat.ContentChanged) || len(deciding) == 0):
			deciding = append(deciding, e)
		}
	}
	why := "it was asked for"
	if len(deciding) > 0 {
		why = reason(deciding[0])
	}
	if breaks := slices.DeleteFunc(slices.Clone(p.Guide.Actions), func(a Action) bool { return !a.Breaks }); p.Weight == bump.Breaking && len(breaks) > 0 {
		why = text.Count(len(breaks), "breaking change", "breaking changes") + ", listed below"
	} else if len(deciding) > 1 {
		why += fmt.Sprintf(", and %s of that level", text.Count(len(deciding)-1, "more change", "more changes"))
	}
	if p.Level == bump.Breaking && strings.HasPrefix(strings.TrimPrefix(p.To, "v"), "0.") {
		why += ". Below 1.0.0, a break raises the minor"
	}
	return strings.TrimSpace(fmt.Sprintf("**Why %s:** %s. %s", Text(p.To), why, Text(p.Basis)))
}

// reason says a piece of evidence as a clause, without the words that only its table needs.
func reason(e bump.Evidence) string {
	if e.Source == bump.SourceAnalysis {
		f := compat.Finding{Rule: compat.Rule(e.Rule), Subject: e.About}
		says := map[compat.Rule]string{
			compat.ValueAdded: "the value %s is new", compat.ResourceAdded: "%s is new", compat.CRDExtended: "%s is new", compat.DefaultChanged: "the default of %s changes",
			compat.RBACWidened: "%s grants more", compat.CRDFilesChanged: "%s changes", compat.ContentChanged: "the chart's files have changed%.0s",
		}[f.Rule]
		return Rich(fmt.Sprintf(cmp.Or(says, "something changes for users of %s"), cmp.Or(subjectOf(f), "the chart")))
	}
	if e.Source == bump.SourceApp {
		e.Detail = strings.Replace(e.Detail, "the app's ", "the app takes a ", 1)
	}
	e.Detail = strings.TrimSuffix(strings.TrimSuffix(e.Detail, " (by its title)"), " (changes the chart)")
	return evidenceText(e)
}

func (p Proposal) waitingFor() string {
	text := "**Waiting for:** one " + p.Commands.code("approve")
	if p.Approvals > 1 {
		text = fmt.Sprintf("**Waiting for:** %s from %d people", p.Commands.code("approve"), p.Approvals)
	}
	if p.Automatic {
		text += ", unless `auto-approve` covers it"
	}
	return text + "." + p.accepted()
}

func (p Proposal) accepted() (text string) {
	for _, d := range p.Destinations[:min(len(p.Destinations), 10)] {
		if d == (Destination{Name: d.Name}) {
			text += fmt.Sprintf(" ✅ %s accepts it.", Code(d.Name))
		}
	}
	if len(p.Destinations) == 0 {
		return " No destination is configured, so merging publishes nothing."
	}
	return text
}

// addAlerts adds what holds the release, and what an approver must not miss.
func (p Proposal) addAlerts(out *page) {
	var rows []string
	for _, hold := range p.Holds[:min(len(p.Holds), 5)] {
		rows = append(rows, fmt.Sprintf("- ❌ It is held: %s.", Text(hold)))
	}
	for _, warning := range p.Warnings[:min(len(p.Warnings), 5)] {
		rows = append(rows, "- ⚠️ "+Text(warning))
	}
	if p.Lapsed != nil {
		rows = append(rows, "- ⚠️ "+Lapsed(*p.Lapsed))
	}
	out.addRows("", rows, 5000)
	if p.Unpackable != "" {
		out.add("❌ The chart cannot be packaged:\n%s", Block("text", clip(p.Unpackable, 2000)))
	}
	out.addRows("", destinationRows(p.Destinations), 6000)
}

// addDetails adds the guide, and then what is never published.
func (p Proposal) addDetails(out *page, depth int) {
	if guide := p.Guide.Markdown(OnGitHub, depth); guide != "" {
		out.add("%s", guide)
	}
	for _, part := range p.Guide.folded() {
		if out.Len()+len(part) < maxBodyBytes/2 {
			out.add("%s", part)
		}
	}
	heading := strings.Repeat("#", depth) + " "
	out.addRows(heading+"The install check\n", bullets(p.Findings), 3000)
	out.addRows(heading+"Not analysed\n", bullets(p.NotChecked), 2000)
	out.addRows(heading+"Releases not followed\n", skipRows(p.Skipped), 2000)
	var evidence page
	evidence.addRows(evidenceHead, evidenceRows(p.Evidence), min(12_000, maxBodyBytes-1000-out.Len()))
	if bump.Highest(p.Evidence) >= bump.Breaking {
		evidence.add("If a piece of evidence does not apply, comment %s.", p.Commands.code("dismiss ID REASON"))
	}
	out.add("%s", fold("All evidence, with rule names", evidence.String()))
}

const evidenceHead = "| Level | Source | Evidence | ID |\n|---|---|---|---|"

// evidenceRows leaves out that the analysis has found nothing, if there is anything else.
func evidenceRows(evidence []bump.Evidence) []string {
	if len(evidence) > 1 {
		evidence = slices.DeleteFunc(slices.Clone(evidence), func(e bump.Evidence) bool { return e.Rule == string(compat.ContentChanged) })
	}
	rows := make([]string, len(evidence))
	for i, e := range evidence {
		id := ""
		if e.ID != "" && (e.Level > bump.Patch || e.Capped) {
			id = Code(e.ID) + " "
		}
		rows[i] = fmt.Sprintf("| %s | %s | %s | %s|", e.Level, e.Source, evidenceText(e), id)
	}
	return rows
}

func evidenceText(e bump.Evidence) string {
	if address := linkAddress(e.URL); address != "" {
		return fmt.Sprintf("[%s](%s)", Rich(e.Detail), address)
	}
	return Rich(e.Detail)
}

// Shows reports whether a text that the App wrote lists a piece of evidence. An earlier release may have worded a finding otherwise.
func Shows(text string, e bump.Evidence) bool {
	if strings.Contains(text, Rich(e.Detail)) || strings.Contains(text, Text(e.Detail)) {
		return true
	}
	return e.Rule != "" && slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
		return strings.HasPrefix(line, fmt.Sprintf("| %s | %s | %s: ", e.Level, e.Source, Text(e.About))) && strings.HasSuffix(strings.TrimSpace(line), "("+e.Rule+") |")
	})
}

func skipRows(skipped []bump.Skip) []string {
	rows := make([]string, len(skipped))
	for i, skip := range skipped {
		rows[i] = fmt.Sprintf("- %s: %s.", Code(skip.Tag), Text(skip.Reason))
	}
	return rows
}

// destinationRows has none for a destination that simply accepts the release.
func destinationRows(destinations []Destination) (rows []string) {
	for _, d := range destinations {
		switch {
		case d.Refusal != "":
			rows = append(rows, fmt.Sprintf("❌ %s will not accept it:\n%s\n", Code(d.Name), Block("text", d.Refusal)))
		case d.Down != "":
			rows = append(rows, fmt.Sprintf("⏳ %s cannot be read, so this version is not known to be right for its users:\n%s\n", Code(d.Name), Block("text", d.Down)))
		case d.Warning != "":
			rows = append(rows, fmt.Sprintf("⚠️ %s accepts it, but:\n%s\n", Code(d.Name), Block("text", d.Warning)))
		}
	}
	return rows
}
