package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// The headings of a guide. They are found again in changelogs.
const (
	actionsHeading = "Before you upgrade"
	changesHeading = "Changes"
)

// Kind is Artifact Hub's word for a change. Empty means changed.
type Kind string

// Item is one line of a guide. Its text has code between backticks.
type Item struct {
	Text string
	// Ref names where it comes from, such as #12, and URL leads there.
	Ref, URL string
	Kind     Kind
}

// Piece is a stretch of an item's text.
type Piece struct {
	Text   string
	IsCode bool
}

// Pieces cuts the text at its backticks, for a page.
func (item Item) Pieces() (pieces []Piece) {
	done := 0
	for _, at := range codeSpan.FindAllStringIndex(item.Text, -1) {
		pieces, done = append(pieces, Piece{item.Text[done:at[0]], false}, Piece{item.Text[at[0]+1 : at[1]-1], true}), at[1]
	}
	return append(pieces, Piece{item.Text[done:], false})
}

// Action is what some users must do or know before they upgrade.
type Action struct {
	Item
	// Lead is words of our own that stand in bold before it, and Command is for a shell.
	Lead, Command string
	Breaks        bool
}

// Guide tells a chart's users what an upgrade asks of them, and what it brings.
type Guide struct {
	Actions []Action
	// Quotes holds what the app's notes say of upgrading.
	Quotes []Item
	// Own holds the entries that people wrote for this version.
	Own, Changes []Item
	Values       []compat.ValueChange
	// Fields holds the new fields of CRDs, and Manifests a diff of what the defaults render. Neither is published.
	Fields    []Field
	Manifests string
}

// Field is a new field, with the CRDs that have it.
type Field struct {
	Path string
	In   []string
}

func (m Medium) line(item Item) string {
	return strings.TrimSpace(m.Rich(item.Text)) + m.ref(item.Ref, item.URL)
}

func (m Medium) bullets(mark string, items []Item) []string {
	rows := make([]string, len(items))
	for i, item := range items {
		rows[i] = mark + " " + m.line(item)
	}
	return rows
}

// actions writes a numbered list that goes on from a number.
func (m Medium) actions(actions []Action, after int) []string {
	rows := make([]string, len(actions))
	for i, a := range actions {
		number := fmt.Sprint(after+i+1, ". ")
		if rows[i] = number + m.line(a.Item); a.Lead != "" {
			rows[i] = strings.TrimSpace(number + "**" + a.Lead + "** " + m.line(a.Item))
		}
		if a.Command != "" {
			rows[i] += strings.ReplaceAll("\n"+Block("sh", a.Command), "\n", "\n"+strings.Repeat(" ", len(number)))
		}
	}
	return rows
}

func (m Medium) quotes(quotes []Item) []string {
	rows := make([]string, len(quotes))
	for i, q := range quotes {
		q.Text = `From the app's notes: "` + q.Text + `"`
		rows[i] = "> " + m.line(q) + "\n"
	}
	return rows
}

const valuesHead = "| Value | Change |\n|---|---|"

func (m Medium) valueRows(values []compat.ValueChange) []string {
	rows := make([]string, len(values))
	for i, v := range values {
		rows[i] = fmt.Sprintf("| %s | %s |", Code(v.Path), strings.TrimSpace(m.rich(valueChange(v))))
	}
	return rows
}

func span(s string) string { return "`" + strings.ReplaceAll(clip(s, 120), "`", "'") + "`" }

func valueChange(v compat.ValueChange) string {
	orNone := func(value string) string {
		if value == "" {
			return "none"
		}
		return span(value)
	}
	switch v.Kind {
	case compat.Moved:
		return "Now " + span(v.New)
	case compat.Deprecated:
		return "Still works, and is now " + span(v.New)
	case compat.Removed:
		return "Removed"
	case compat.Changed:
		return orNone(v.Old) + " → " + orNone(v.New)
	default:
		text := "New, optional"
		if v.New != "" {
			text = "New, by default " + span(v.New)
		}
		if v.About != "" {
			text += `: "` + clip(v.About, 160) + `"`
		}
		return text
	}
}

// The budgets keep a guide to about 20 kB.
const (
	actionsBudget = 10_000
	changesBudget = 5000
	valuesBudget  = 5000
)

// Markdown returns what is published, under headings of a depth.
func (g Guide) Markdown(m Medium, depth int) string {
	var out page
	heading := strings.Repeat("#", min(depth, 6)) + " "
	if len(g.Actions)+len(g.Quotes) > 0 {
		out.add("%s", heading+actionsHeading)
		out.addRows("", m.actions(g.Actions, 0), actionsBudget)
		out.addRows("", m.quotes(g.Quotes), 1500)
	}
	if len(g.Own)+len(g.Changes)+len(g.Values) > 0 {
		out.add("%s", heading+changesHeading)
		out.addRows("", m.bullets("-", slices.Concat(g.Own, g.Changes)), changesBudget)
		out.addRows(valuesHead, m.valueRows(g.Values), valuesBudget)
	}
	return out.String()
}

func fold(summary, body string) string {
	return fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n\n</details>", summary, body)
}

// folded returns the parts that few readers want.
func (g Guide) folded() (parts []string) {
	if len(g.Fields) > 0 {
		var table page
		rows := make([]string, len(g.Fields))
		for i, f := range g.Fields {
			rows[i] = fmt.Sprintf("| %s | %s |", Code(f.Path), codeList(f.In))
		}
		table.addRows("| Field | In |\n|---|---|", rows, 3000)
		parts = append(parts, fold(text.Count(len(rows), "new field", "new fields")+" in CRDs", table.String()))
	}
	if g.Manifests != "" {
		parts = append(parts, fold("What the default values render differently", Block("diff", placeholders.Replace(g.Manifests))))
	}
	return parts
}

// The starts of those of Artifact Hub's entries that are actions.
const (
	BreakingPrefix = "Breaking: "
	ActionPrefix   = actionsHeading + ": "
)

// maxHubChanges keeps the annotation small, since it is copied into the index with every version.
const maxHubChanges = 20

// ArtifactHub returns the value of the annotation artifacthub.io/changes.
func (g Guide) ArtifactHub() string {
	var items []Item
	for _, a := range g.Actions {
		switch lead, _ := strings.CutPrefix(a.Lead, "Breaking, "); {
		case !a.Breaks:
			a.Text = ActionPrefix + strings.TrimSpace(lead+" "+a.Text)
		case strings.HasPrefix(a.Lead, "Breaking") && lead != "in the app:":
			a.Text = BreakingPrefix + a.Text
		default:
			a.Text = BreakingPrefix + strings.Replace(lead, "app:", "app,", 1) + " " + a.Text
		}
		items = append(items, a.Item)
	}
	items = slices.Concat(items, g.Own, g.Changes)
	for _, v := range g.Values {
		kind := map[compat.ChangeKind]Kind{compat.Added: "added", compat.Removed: "removed", compat.Deprecated: "deprecated"}[v.Kind]
		items = append(items, Item{Text: span(v.Path) + ": " + valueChange(v), Kind: kind})
	}
	if len(items) > maxHubChanges {
		items = append(items[:maxHubChanges-1], Item{Text: fmt.Sprintf("%d more changes", len(items)-maxHubChanges+1)})
	}
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintf(&out, "- kind: %s\n  description: %s\n", cmp.Or(item.Kind, "changed"), edit.Inline(Line(item.Text)))
		if linkAddress(item.URL) != "" {
			fmt.Fprintf(&out, "  links:\n    - name: %s\n      url: %s\n", edit.Inline(cmp.Or(Line(item.Ref), "GitHub")), edit.Inline(item.URL))
		}
	}
	return out.String()
}

// FromArtifactHub makes a guide of the annotation's entries again.
func FromArtifactHub(entries []Item) (g Guide) {
	for _, item := range entries {
		if text, breaks := strings.CutPrefix(item.Text, BreakingPrefix); breaks {
			item.Text = text
			g.Actions = append(g.Actions, Action{Item: item, Lead: "Breaking:", Breaks: true})
		} else if item.Text, breaks = strings.CutPrefix(item.Text, ActionPrefix); breaks {
			g.Actions = append(g.Actions, Action{Item: item})
		} else {
			g.Changes = append(g.Changes, item)
		}
	}
	return g
}
