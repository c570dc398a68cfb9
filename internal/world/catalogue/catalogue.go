// Package catalogue lists a repository's charts for people, in README.md and
// index.html. It follows from the index alone, since several repositories may
// publish into one, and all that an index says is taken for hostile text.
package catalogue

import (
	"cmp"
	"io"
	"regexp"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// recent is how many versions of each chart are shown.
const recent = 5

// Catalogue describes one chart repository.
type Catalogue struct {
	Title string
	// Address has no URL if that is unknown.
	Address destination.Address
}

// listing is what both files show.
type listing struct {
	Title string
	// Add is the command that adds the repository.
	Add    string
	Charts []chartView
}

type chartView struct {
	Name, Description string
	Deprecated        bool
	// Newest is the version to install, and Usage, in Language, how.
	Newest, Language, Usage string
	Releases                []release
}

type release struct {
	Version, AppVersion, Date string
	Breaking                  bool
	Changes                   []Change
}

// Names go into commands and anchors, so a chart with any other is left out.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]{0,249}$`)

func (c Catalogue) list(file io.ReadSeeker) (listing, error) {
	contents, err := index.Read(file, worthReading)
	if err != nil {
		return listing{}, err
	}
	byChart := map[string][]index.Record{}
	for _, record := range contents.Records {
		if record.Metadata != nil && record.Invalid == nil && plainName.MatchString(record.Chart) {
			byChart[record.Chart] = append(byChart[record.Chart], record)
		}
	}
	c.Address.URL = cmp.Or(c.Address.URL, "URL")
	out := listing{Title: c.Title, Add: c.Address.AddCommand()}
	for _, name := range contents.Charts() {
		if records := byChart[name]; len(records) > 0 {
			out.Charts = append(out.Charts, c.describe(name, records))
		}
	}
	return out, nil
}

// worthReading picks, from the highest down, the recent versions, and then the
// one that the last of them is judged against.
func worthReading(texts []string) []int {
	versions := make([]bump.Version, len(texts))
	var order []int
	for i, text := range texts {
		var err error
		if versions[i], err = bump.ParseVersion(text); err == nil {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return versions[b].Compare(versions[a]) })
	order = slices.CompactFunc(order, func(a, b int) bool { return texts[a] == texts[b] })
	if len(order) <= recent {
		return order
	}
	stable := slices.IndexFunc(order[recent:], func(i int) bool { return !versions[i].IsPrerelease() })
	return append(order[:recent], order[recent+max(stable, 0)])
}

func (c Catalogue) describe(name string, records []index.Record) chartView {
	versions := make([]bump.Version, len(records))
	for i, record := range records {
		versions[i], _ = bump.ParseVersion(record.Version)
	}
	isStable := func(v bump.Version) bool { return !v.IsPrerelease() }
	newest := records[max(0, slices.IndexFunc(versions, isStable))]
	view := chartView{Name: name, Description: notes.Line(newest.Metadata.Description), Deprecated: newest.Metadata.Deprecated, Newest: newest.Version}
	install := destination.Install{Address: c.Address, Version: destination.Version{Chart: name, Version: newest.Version}, Library: newest.Metadata.Type == "library"}
	view.Language, view.Usage = install.Lines()
	if !install.Library {
		view.Usage = install.Command()
	}
	for i, record := range records[:min(len(records), recent)] {
		// Users come to 2.0.0 from the last 1.x, not from its own release candidate.
		var previous bump.Version
		if at := slices.IndexFunc(versions[i+1:], isStable); at >= 0 {
			previous = versions[i+1+at]
		}
		r := release{Version: notes.Line(record.Version), AppVersion: notes.Line(record.Metadata.AppVersion), Changes: Changes(record.Metadata)}
		r.Breaking = isBreaking(previous, versions[i], r.Changes)
		if !record.Created.IsZero() {
			r.Date = record.Created.UTC().Format("2006-01-02")
		}
		view.Releases = append(view.Releases, r)
	}
	return view
}
