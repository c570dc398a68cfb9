package notes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// Verdict is what the check finds for one changed chart.
type Verdict struct {
	Chart string `json:"chart"`
	Dir   string `json:"dir"`
	// From is empty for a new chart.
	From string `json:"from"`
	To   string `json:"to"`
	// Level is what the change needs, and Needs the lowest version that gives it.
	Level      bump.Level      `json:"level"`
	Needs      string          `json:"needs,omitempty"`
	Evidence   []bump.Evidence `json:"evidence"`
	NotChecked []string        `json:"notChecked,omitempty"`
	// Basis says what the evidence is counted from, if that needs saying. Warnings holds what fails nothing.
	Basis    string   `json:"basis,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Lint holds the findings of the install check and of Helm's lint that fail nothing.
	Lint []string `json:"lint,omitempty"`
	// Outcome is a sentence that says how it stands and, if Failed, what to do.
	Outcome string `json:"outcome"`
	Failed  bool   `json:"failed"`
	// Releases is set if the change itself sets the version.
	Releases bool `json:"-"`
	// File and Line are where the version stands.
	File string `json:"file"`
	Line int    `json:"line"`
}

// CheckTitle gives the verdict on the chart that matters most: one that fails, or else the one with the highest level.
func CheckTitle(verdicts []Verdict) string {
	v := slices.MaxFunc(verdicts, func(a, b Verdict) int {
		rank := func(v Verdict) int { return map[bool]int{true: 100}[v.Failed] + int(v.Level) }
		return rank(a) - rank(b)
	})
	var title string
	switch {
	case v.Failed && v.Level > bump.None && v.Needs != "" && strings.Contains(v.Outcome, "to "+v.Needs):
		title = fmt.Sprintf("%s: %s, and needs version %s", v.Chart, v.Level, v.Needs)
	case v.Failed:
		title = v.Chart + " cannot be released like this"
	case v.Releases && v.Level > bump.None:
		title = fmt.Sprintf("%s: %s, and merging releases %s", v.Chart, v.Level, v.To)
	case v.Releases:
		title = fmt.Sprintf("%s: merging releases %s", v.Chart, v.To)
	case v.Level == bump.None:
		title = v.Chart + ": no release is needed"
	default:
		title = fmt.Sprintf("%s: %s, the next release will be %s", v.Chart, v.Level, v.Needs)
	}
	if len(verdicts) > 1 {
		title += fmt.Sprintf(" (and %s)", text.Count(len(verdicts)-1, "more chart", "more charts"))
	}
	if slices.ContainsFunc(verdicts, func(v Verdict) bool { return len(v.Warnings) > 0 }) {
		title += "; there is a warning"
	}
	return clip(Line(title), 200)
}

// Check returns the summary of the check on a pull request.
func (c Commands) Check(verdicts []Verdict, configuration []error) string {
	overrule := fmt.Sprintf("Someone who may approve can overrule the evidence with %s, or one piece of it with %s.", c.code("bump LEVEL"), c.code("dismiss ID REASON"))
	return checkText(verdicts, configuration, overrule)
}

// CheckSummary is Check for the command, which reads no comment.
func CheckSummary(verdicts []Verdict) string {
	return checkText(verdicts, nil, "To overrule the evidence, give the command `--level`, or silence a rule in the configuration.")
}

func checkText(verdicts []Verdict, configuration []error, overrule string) string {
	var sections []string
	for _, problem := range configuration {
		sections = append(sections, Problem("### ❌ Configuration", problem)+"\n")
	}
	budget := (maxBodyBytes - 20_000) / max(len(verdicts), 1)
	for _, failed := range []bool{true, false} {
		for _, v := range verdicts {
			if v.Failed == failed {
				sections = append(sections, v.text(budget, overrule)+"\n")
			}
		}
	}
	if len(sections) == 0 {
		return "No chart has changed."
	}
	var out page
	out.addRows("", sections, maxBodyBytes)
	return out.String()
}

func (v Verdict) text(budget int, overrule string) string {
	var out page
	out.add("### %s %s", map[bool]string{true: "❌", false: "✅"}[v.Failed], Text(v.Chart))
	out.add("%s", Block("text", v.Outcome))
	for _, warning := range v.Warnings {
		out.add("⚠️ %s", Text(warning))
	}
	if v.Basis != "" {
		out.add("%s", Text(v.Basis))
	}
	own := slices.DeleteFunc(slices.Clone(v.Evidence), func(e bump.Evidence) bool { return e.Waiting })
	if waiting := slices.DeleteFunc(slices.Clone(v.Evidence), func(e bump.Evidence) bool { return !e.Waiting }); len(waiting) > 0 {
		out.addRows("From this pull request:\n\n"+evidenceHead, evidenceRows(own), budget/2)
		out.addRows("Already waiting for a release:\n\n"+evidenceHead, evidenceRows(waiting), budget/2)
	} else {
		out.addRows(evidenceHead, evidenceRows(own), budget)
	}
	out.addRows("Lint:", bullets(v.Lint), min(budget, 3000))
	out.addRows("Not checked:", bullets(v.NotChecked), 2000)
	if v.Failed && v.Level > bump.Patch {
		out.add("%s", overrule)
	}
	return out.String()
}

// Overruled records an override on a person's pull request.
func Overruled(origin string, chosen, evidence bump.Level) string {
	return fmt.Sprintf("The check now asks for a %s bump, by %s, where the evidence says %s. That lapses if other evidence arrives that asks for more.", chosen, Text(origin), evidence)
}

// ReleaseLink returns the line that points from an app's release to its chart.
func ReleaseLink(chart, version, repositoryURL, pullURL string) string {
	return fmt.Sprintf("Helm chart: %s, from %s", Link(chart+" "+version, pullURL), Code(repositoryURL))
}

// ForkNotChecked is the check that a run gives a fork's pull request.
const ForkNotChecked = "This run's token can write, so it renders no chart from a fork. `chartwright check` does that, in the job that has no such token. " +
	"Whatever is merged is weighed again before it is published."
