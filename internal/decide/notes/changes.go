package notes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
)

// Sources is what a guide is made from.
type Sources struct {
	Upgrade Upgrade
	// Releases holds the app's releases in the range, lowest first.
	Releases []bump.Release
	// Downgrade says that the app goes back instead, if it does.
	Downgrade string
	// Quotable is unset if nothing but the version of the app may be told.
	Quotable bool
	// Changes holds the chart's, and AppChanges the app's.
	Changes, AppChanges []bump.Change
	Evidence            []bump.Evidence
	// Findings leaves out those that are silenced or dismissed.
	Findings  []compat.Finding
	Values    []compat.ValueChange
	Manifests string
	Labels    bump.Labels
}

const inTheApp = "Breaking, in the app:"

// NewGuide puts a guide together, in which each fact stands once.
func NewGuide(s Sources) (g Guide) {
	g.Manifests = s.Manifests
	s.addAppNotes(&g)
	for _, e := range s.Evidence {
		if moved := e.Source == bump.SourceDependency || e.Source == bump.SourceUpstream; moved && !e.Breaks() && !e.Dismissed {
			g.Changes = append(g.Changes, Item{Text: capitalised(e.Detail), Ref: details(e.URL), URL: e.URL})
		}
		if e.Breaks() && e.Source != bump.SourceAnalysis && (e.Source != bump.SourceNotes || !s.Quotable) {
			s.addBreak(&g, e)
		}
	}
	for _, change := range s.Changes {
		e := s.Labels.ChartEvidence(change)
		if text, isNews := headline(change.Title); isNews && !e.Breaks() && !s.isDismissed(e) {
			kind := map[bump.Level]Kind{bump.Patch: "fixed", bump.Minor: "added"}[e.Level]
			if e.Source == bump.SourceChart {
				kind = ""
			}
			g.Changes = append(g.Changes, Item{text, change.Name, change.URL, kind})
		}
	}
	g.AddFindings(s.Findings, s.Values, s.Upgrade)
	return g
}

func details(url string) string {
	if url == "" {
		return ""
	}
	return "details"
}

func (s Sources) isDismissed(e bump.Evidence) bool {
	return slices.ContainsFunc(s.Evidence, func(d bump.Evidence) bool { return d.Dismissed && d.Source == e.Source && d.Subject == e.Subject })
}

var markdownLink = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)

func (s Sources) addAppNotes(g *Guide) {
	if s.Downgrade != "" && !slices.ContainsFunc(s.Evidence, func(e bump.Evidence) bool { return e.Breaks() && e.Detail == s.Downgrade }) {
		g.Changes = append(g.Changes, Item{Text: capitalised(s.Downgrade)})
	}
	if len(s.Releases) == 0 {
		return
	}
	newest := s.Releases[len(s.Releases)-1]
	if !s.Quotable {
		g.Changes = append(g.Changes, Item{Text: updatesApp + newest.Version.String()})
		return
	}
	update := Item{Text: updatesApp + newest.Tag, URL: newest.URL}
	if newest.URL != "" {
		update.Ref = "notes"
	}
	var passed []string
	for i, release := range slices.Backward(s.Releases) {
		if i < len(s.Releases)-1 {
			passed = append(passed, release.Tag)
		}
		if advice := upgradeAdvice(release.Notes); advice != "" {
			g.Quotes = append(g.Quotes, Item{Text: advice, Ref: release.Tag, URL: release.URL})
		}
		if e, _ := bump.NotesEvidence(release); s.isDismissed(e) {
			continue
		}
		for _, text := range bump.BreakingChanges(release.Notes) {
			text, _ = headline(markdownLink.ReplaceAllString(text, "$1"))
			if !slices.ContainsFunc(g.Actions, func(a Action) bool { return a.Text == text }) {
				g.Actions = append(g.Actions, Action{Item: Item{Text: text, Ref: release.Tag, URL: release.URL}, Lead: inTheApp, Breaks: true})
			}
		}
	}
	if len(passed) > 0 {
		update.Text += ", which includes " + spans(passed)
	}
	g.Changes = append(g.Changes, update)
}

const updatesApp = "Update the app to "

// addBreak says in a user's words what a piece of evidence says, unless the app's notes have.
func (s Sources) addBreak(g *Guide, e bump.Evidence) {
	a := Action{Item: Item{Text: capitalised(e.Detail), Ref: details(e.URL), URL: e.URL}, Lead: "Breaking:", Breaks: true}
	isIt := func(c bump.Change) bool { return c.Name == e.Subject && c.URL == e.URL }
	changes := slices.Concat(s.Changes, s.AppChanges)
	i := slices.IndexFunc(changes, isIt)
	ofChart := i >= 0 && i < len(s.Changes)
	switch {
	case e.Source == bump.SourceDependency || e.Source == bump.SourceUpstream || e.Detail == s.Downgrade:
	case !ofChart && !s.Quotable:
		a.Item, a.Lead = Item{Text: "Read its notes."}, inTheApp
	case i >= 0:
		a.Text, _ = headline(changes[i].Title)
		if a.Ref, a.Lead = changes[i].Name, inTheApp; ofChart {
			a.Lead = inTheChart
		}
		if slices.ContainsFunc(g.Actions, func(known Action) bool { return Says(known.Text, a.Item) }) {
			return
		}
		if footer := changes[i].BreakingFooter(); footer != "" {
			a.Text = strings.TrimSuffix(a.Text, ".") + ": " + footer
		}
	case e.Source == bump.SourceApp && slices.ContainsFunc(g.Actions, func(known Action) bool { return known.Lead == inTheApp }):
		return // its notes say more
	case e.Source == bump.SourceApp:
		a.Text, a.Lead = strings.Replace(e.Detail, "the app's ", "It takes a ", 1)+". Read its notes.", inTheApp
	}
	if !slices.Contains(g.Actions, a) {
		g.Actions = append(g.Actions, a)
	}
}

// Says reports whether a text has an item already: by its number, or by its words.
func Says(text string, item Item) bool {
	if number := strings.TrimPrefix(item.Ref, "#"); number != item.Ref && regexp.MustCompile(`(#|/pull/|/issues/)\x{200b}?`+regexp.QuoteMeta(number)+`\b`).MatchString(text) {
		return true
	}
	return strings.Contains(letters(text), letters(item.Text)) && letters(item.Text) != ""
}

var notLetter = regexp.MustCompile(`[^\pL\pN]+`)

func letters(text string) string { return strings.ToLower(notLetter.ReplaceAllString(text, "")) }

var (
	commitType   = regexp.MustCompile(`^\s*(feat|fix|chore|docs|ci|test|tests|style|refactor|perf|build)(\([^()]*\))?!?:\s*`)
	housekeeping = regexp.MustCompile(`(?i)^\s*(docs|ci|tests?|style)(\([^()]*\))?:|\b(changelog|readme|typos?)\b`)
)

// headline returns a title without its type, and whether it is of any interest to users.
func headline(title string) (text string, isNews bool) {
	return capitalised(commitType.ReplaceAllString(title, "")), !housekeeping.MatchString(title)
}

var aboutUpgrading = regexp.MustCompile(`(?i)^\W*(upgrad(e|ing)( (notes?|guide|instructions))?|migrat(ion|ing)( (notes?|guide))?|before (you )?upgrad\w+|action required)\W*$`)

// upgradeAdvice returns the first paragraph under a heading on upgrading.
func upgradeAdvice(notes string) string {
	if lower := strings.ToLower(notes); !strings.Contains(lower, "upgrad") && !strings.Contains(lower, "migrat") && !strings.Contains(lower, "action required") {
		return ""
	}
	doc := readMarkdown(notes)
	for i, b := range doc.blocks[:max(len(doc.blocks)-1, 0)] {
		if next := doc.blocks[i+1]; b.depth > 0 && aboutUpgrading.MatchString(b.text) && next.depth == 0 {
			return clip(Line(next.text), 400)
		}
	}
	return ""
}
