package notes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/edit"
)

// Item is one line of release notes, as plain text.
type Item struct {
	Text, URL string
	// Kind is Artifact Hub's: added, changed, fixed or removed. Empty means changed.
	Kind string
}

// Changes is the release notes of one chart version.
type Changes struct {
	Breaking, App, Dependencies, Chart, Values []Item
}

// Sources is what release notes are made from.
type Sources struct {
	// Releases holds the app's releases in the range, lowest first.
	Releases []bump.Release
	// Downgrade says that the app goes back instead, if it does.
	Downgrade string
	// Quotable is unset if nothing but the version of the app may be told.
	Quotable bool
	Changes  []bump.Change
	Evidence []bump.Evidence
	Values   []compat.ValueChange
	Labels   bump.Labels
}

// NewChanges puts release notes together.
func NewChanges(s Sources) Changes {
	var (
		c         Changes
		dismissed []bump.Evidence
	)
	for _, e := range s.Evidence {
		if e.Dismissed {
			dismissed = append(dismissed, e)
			continue
		}
		moved := e.Source == bump.SourceDependency || e.Source == bump.SourceUpstream
		if moved {
			c.Dependencies = append(c.Dependencies, Item{Text: e.Detail, URL: e.URL})
		}
		own := moved || e.Source == bump.SourceAnalysis || e.Detail == s.Downgrade || slices.ContainsFunc(s.Changes, func(change bump.Change) bool { return change.URL == e.URL })
		if e.Breaks() && e.Source != bump.SourceNotes && (own || s.Quotable) {
			c.Breaking = append(c.Breaking, Item{Text: e.Detail, URL: e.URL})
		} else if e.Breaks() && !s.Quotable {
			c.Breaking = append(c.Breaking, Item{Text: "The app has breaking changes."})
		}
	}
	isDismissed := func(e bump.Evidence) bool {
		return slices.ContainsFunc(dismissed, func(d bump.Evidence) bool { return d.Source == e.Source && d.Subject == e.Subject })
	}
	if s.Downgrade != "" {
		c.App = append(c.App, Item{Text: strings.ToUpper(s.Downgrade[:1]) + s.Downgrade[1:]})
	}
	for i, release := range slices.Backward(s.Releases) {
		if !s.Quotable {
			if i == len(s.Releases)-1 {
				c.App = append(c.App, Item{Text: "Update the app to " + release.Version.String()})
			}
			continue
		}
		c.App = append(c.App, Item{Text: "Update the app to " + release.Tag, URL: release.URL})
		if e, _ := bump.NotesEvidence(release); isDismissed(e) {
			continue
		}
		for _, text := range bump.BreakingChanges(release.Notes) {
			c.Breaking = append(c.Breaking, Item{Text: release.Tag + ": " + markdownLink.ReplaceAllString(text, "$1"), URL: release.URL})
		}
	}
	c.Breaking = slices.Compact(c.Breaking)
	for _, change := range s.Changes {
		if isDismissed(s.Labels.ChartEvidence(change)) {
			continue
		}
		e, _ := s.Labels.AppEvidence(change)
		kind := map[bump.Level]string{bump.Patch: "fixed", bump.Minor: "added"}[e.Level]
		c.Chart = append(c.Chart, Item{fmt.Sprintf("%s (%s)", change.Title, change.Name), change.URL, kind})
	}
	for _, value := range s.Values {
		text := map[compat.ChangeKind]string{
			compat.Added:   fmt.Sprintf("New value %s, by default %s", value.Path, value.New),
			compat.Removed: fmt.Sprintf("Value %s is no longer among the defaults", value.Path),
			compat.Changed: fmt.Sprintf("Value %s is now %s, not %s", value.Path, value.New, value.Old),
		}[value.Kind]
		c.Values = append(c.Values, Item{Text: text, Kind: string(value.Kind)})
	}
	return c
}

var markdownLink = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)

// Markdown returns the notes under headings of a depth, in at most about 20 kB.
func (c Changes) Markdown(depth int) string {
	var out page
	for _, section := range []struct {
		title  string
		items  []Item
		budget int
	}{{"Breaking changes", c.Breaking, 8000}, {"App", c.App, 3000}, {"Dependencies", c.Dependencies, 2000}, {"Chart", c.Chart, 4000}, {"Values", c.Values, 3000}} {
		rows := make([]string, len(section.items))
		for i, item := range section.items {
			rows[i] = "- " + Link(item.Text, item.URL)
		}
		out.addRows(strings.Repeat("#", depth)+" "+section.title+"\n", rows, section.budget)
	}
	return out.String()
}

// maxHubChanges keeps the annotation small, since it is copied into the index with every version.
const maxHubChanges = 20

// ArtifactHub returns the value of the annotation artifacthub.io/changes.
func (c Changes) ArtifactHub() string {
	items := slices.Concat(c.Breaking, c.App, c.Dependencies, c.Chart, c.Values)
	for i := range c.Breaking {
		items[i].Text = "Breaking: " + items[i].Text
	}
	if len(items) > maxHubChanges {
		items = append(items[:maxHubChanges-1], Item{Text: fmt.Sprintf("%d more changes", len(items)-maxHubChanges+1)})
	}
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintf(&out, "- kind: %s\n  description: %s\n", cmp.Or(item.Kind, "changed"), edit.Inline(Line(item.Text)))
		if item.URL != "" {
			fmt.Fprintf(&out, "  links:\n    - name: GitHub\n      url: %s\n", edit.Inline(item.URL))
		}
	}
	return out.String()
}
