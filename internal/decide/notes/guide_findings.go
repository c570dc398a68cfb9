package notes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// Upgrade is two versions of a chart, as commands name them.
type Upgrade struct {
	Chart, From, To string
	// Home is a registry's or a repository's URL, or the repository's name in Helm. It may be empty.
	Home string
	// Sides, if it is set, names both charts in place of all that.
	Sides []string
}

var plainWord = regexp.MustCompile(`^[\w./:%+@][\w./:%+@-]*$`)

// ShellWord quotes a word of a command where a shell needs that.
func ShellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (u Upgrade) migrateCommand() string {
	sides := u.Sides
	if chart := cmp.Or(u.Home, "REPOSITORY") + "/" + u.Chart + "@"; sides == nil {
		sides = []string{chart + u.From, chart + u.To}
	}
	return fmt.Sprintf("chartwright migrate-values %s %s --values values.yaml", ShellWord(sides[0]), ShellWord(sides[1]))
}

func (u Upgrade) crdsCommand() string {
	chart := ShellWord(cmp.Or(u.Home, "REPOSITORY") + "/" + u.Chart)
	if strings.HasPrefix(u.Home, "http") && strings.Contains(u.Home, "://") {
		chart = ShellWord(u.Chart) + " --repo " + ShellWord(u.Home)
	}
	if chart += " --version " + ShellWord(u.To); u.Sides != nil && u.Home == "" {
		chart = ShellWord(u.Sides[1])
	}
	return "helm show crds " + chart + " | kubectl apply --server-side --force-conflicts -f -"
}

// madeUp holds the names that only the analysis uses.
var madeUp = strings.NewReplacer("release-name-", "", "release-namespace", "NAMESPACE", "release-name", "RELEASE", "chartwrightkey", "KEY")

var placeholders = strings.NewReplacer("release-name-", "RELEASE-", "release-namespace", "NAMESPACE", "release-name", "RELEASE")

var objectSubject = regexp.MustCompile(`^([A-Z][A-Za-z]+)/(?:[^/ ]+/)?(\S+)(?: (volume .*))?`)

// subjectOf names what a finding is about. It is "" where its detail does so.
func subjectOf(f compat.Finding) string {
	subject := madeUp.Replace(f.Subject)
	switch match := objectSubject.FindStringSubmatch(subject); {
	case slices.Contains([]compat.Rule{compat.ReuseValuesFails, compat.SubchartFails, compat.KubeVersionNarrowed, compat.ChartTypeChanged}, f.Rule):
		return ""
	case match != nil && match[3] != "":
		return fmt.Sprintf("The volume %s of %s %s", span(strings.TrimPrefix(match[3], "volume ")), match[1], span(match[2]))
	case match != nil:
		return match[1] + " " + span(match[2])
	}
	return span(subject)
}

func spans(subjects []string) string { return text.List(subjects, 6) }

const inTheChart = "Breaking, in the chart:"

// leads holds the findings that ask for something though they break nothing, in the guide's order.
var leads = []struct {
	rule compat.Rule
	lead string
}{
	{compat.RBACWidened, "New permission:"}, {compat.ClaimGrown, ""}, {compat.ResourceRemoved, ""}, {compat.MountMoved, ""}, {compat.ValueRelocated, ""},
	{compat.ValueTemplated, ""}, {compat.ServerSideApply, ""}, {compat.ReuseValuesFails, ""}, {compat.SubchartFails, ""},
}

// AddFindings puts an analysis into the guide: what breaks first, then the CRDs to apply, then the rest.
func (g *Guide) AddFindings(findings []compat.Finding, values []compat.ValueChange, u Upgrade) {
	of := func(rule compat.Rule) []compat.Finding {
		return slices.DeleteFunc(slices.Clone(findings), func(f compat.Finding) bool { return f.Rule != rule })
	}
	g.Values = values
	g.addLostValues(of(compat.ValueRemoved), u)
	for _, rule := range compat.Rules() {
		if rule.Level >= bump.Breaking && rule.Name != compat.ValueRemoved && rule.Name != compat.CRDNeededFirst {
			g.addAlike(of(rule.Name), Action{Lead: inTheChart, Breaks: true})
		}
	}
	narrowed := slices.ContainsFunc(findings, func(f compat.Finding) bool {
		return f.Level >= bump.Breaking && strings.HasPrefix(string(f.Rule), "crd-")
	})
	g.addCRDs(of(compat.CRDFilesChanged), of(compat.CRDNeededFirst), narrowed, u)
	for _, l := range leads {
		g.addAlike(of(l.rule), Action{Lead: l.lead})
	}
	g.addNews(of(compat.ResourceAdded), of(compat.CRDExtended), of(compat.CRDReworded))
}

// addLostValues gives a few their own lines. Many get one, since the table has each.
func (g *Guide) addLostValues(lost []compat.Finding, u Upgrade) {
	const few = 3
	rows := func(kind compat.ChangeKind) int {
		return len(slices.DeleteFunc(slices.Clone(g.Values), func(v compat.ValueChange) bool { return v.Kind != kind }))
	}
	moved, first := rows(compat.Moved), len(g.Actions)
	if len(lost) <= few && moved <= few {
		g.addAlike(lost, Action{Lead: inTheChart, Breaks: true})
	} else {
		text := fmt.Sprintf("%d values have new keys or are gone, as the table below shows. What you set under an old key no longer works.", max(moved+rows(compat.Removed), len(lost)))
		g.Actions = append(g.Actions, Action{Item: Item{Text: text}, Lead: inTheChart, Breaks: true})
	}
	if moved > 0 && len(g.Actions) > first {
		g.Actions[first].Command = u.migrateCommand()
	}
}

// addAlike gives one line to the findings of a rule that say the same, and one to all past the first few.
func (g *Guide) addAlike(findings []compat.Finding, model Action) {
	const most = 4
	var details []string
	subjects := map[string][]string{}
	for _, f := range findings {
		detail := madeUp.Replace(f.Detail)
		if len(subjects[detail]) == 0 && len(details) == most {
			detail = ""
		}
		if len(subjects[detail]) == 0 && detail != "" {
			details = append(details, detail)
		}
		if subject := subjectOf(f); !slices.Contains(subjects[detail], subject) {
			subjects[detail] = append(subjects[detail], subject)
		}
	}
	for _, detail := range details {
		if model.Text = strings.TrimPrefix(spans(subjects[detail])+": "+detail, ": "); len(subjects[detail]) > 1 {
			model.Text = "Each of " + model.Text
		}
		g.Actions = append(g.Actions, model)
	}
	if rest := subjects[""]; len(rest) > 0 {
		model.Text = "Much the same goes for " + spans(rest) + "."
		g.Actions = append(g.Actions, model)
	}
}

func (g *Guide) addCRDs(files, needed []compat.Finding, narrowed bool, u Upgrade) {
	if len(files)+len(needed) == 0 {
		return
	}
	a := Action{Lead: "Apply the CRDs first.", Command: u.crdsCommand(), Breaks: len(needed) > 0}
	if a.Text = "Helm does not upgrade them."; len(files) > 0 {
		a.Text = fmt.Sprintf("Helm does not upgrade them, and %s in `crds/` changed.", text.Count(len(files), "file", "files"))
	}
	switch {
	case len(needed) > 0:
		a.Text += " The upgrade fails without them, since " + subjectOf(needed[0]) + " is of a kind that is new to the release."
	case !narrowed:
		a.Text += " No field is lost or narrowed."
	}
	g.Actions = append(g.Actions, a)
}

// addNews lists what is new and asks for nothing.
func (g *Guide) addNews(resources, extensions, reworded []compat.Finding) {
	var always, optional, definitions, unchanged []string
	for _, f := range resources {
		if strings.HasPrefix(f.Detail, "With ") {
			optional = append(optional, subjectOf(f))
		} else {
			always = append(always, subjectOf(f))
		}
	}
	for _, f := range extensions {
		crd, path, isField := strings.Cut(f.Subject, " ")
		plural, _, _ := strings.Cut(crd, ".")
		switch i := slices.IndexFunc(g.Fields, func(known Field) bool { return known.Path == path }); {
		case !isField || !strings.Contains(crd, "/"):
			definitions = append(definitions, span(f.Subject))
		case i < 0:
			g.Fields = append(g.Fields, Field{path, []string{plural}})
		case !slices.Contains(g.Fields[i].In, plural):
			g.Fields[i].In = append(g.Fields[i].In, plural)
		}
	}
	for _, f := range reworded {
		unchanged = append(unchanged, span(f.Subject))
	}
	add := func(format string, names []string, kind Kind) {
		if len(names) > 0 {
			g.Changes = append(g.Changes, Item{Text: fmt.Sprintf(format, spans(names)), Kind: kind})
		}
	}
	add("New by default: %s", always, "added")
	add("New, and optional: %s", optional, "added")
	add("New CRDs, or versions of them: %s", definitions, "added")
	add("Only descriptions or metadata change in the CRD %s, which need not be applied", unchanged, "")
}
