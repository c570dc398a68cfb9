package notes

import (
	"fmt"

	"github.com/chartwright/chartwright/internal/decide/bump"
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
	// File and Line are where the version stands.
	File string `json:"file"`
	Line int    `json:"line"`
}

// Check returns the summary of the check on a pull request.
func (c Commands) Check(verdicts []Verdict, configuration []error) string {
	var sections []string
	for _, problem := range configuration {
		sections = append(sections, Problem("### ❌ Configuration", problem)+"\n")
	}
	budget := (maxBodyBytes - 20_000) / max(len(verdicts), 1)
	for _, failed := range []bool{true, false} {
		for _, v := range verdicts {
			if v.Failed == failed {
				sections = append(sections, c.verdict(v, budget)+"\n")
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

func (c Commands) verdict(v Verdict, budget int) string {
	var out page
	out.add("### %s %s", map[bool]string{true: "❌", false: "✅"}[v.Failed], Text(v.Chart))
	out.add("%s", Block("text", v.Outcome))
	for _, warning := range v.Warnings {
		out.add("⚠️ %s", Text(warning))
	}
	if v.Basis != "" {
		out.add("%s", Text(v.Basis))
	}
	out.addRows(evidenceHead, evidenceRows(v.Evidence), budget)
	out.addRows("Lint:", bullets(v.Lint), min(budget, 3000))
	out.addRows("Not checked:", bullets(v.NotChecked), 2000)
	if v.Failed && v.Level > bump.Patch {
		out.add("Someone who may approve can overrule the evidence with %s, or one piece of it with %s.", c.code("bump LEVEL"), c.code("dismiss ID REASON"))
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
