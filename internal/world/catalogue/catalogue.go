// Package catalogue lists a repository's charts for people, in README.md and
// index.html. It follows from the index alone, since several repositories may
// publish into one, and all that an index says is taken for hostile text.
package catalogue

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"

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
	// Sender tells this publisher from others.
	Sender string
}

// listing is what both files show.
type listing struct {
	Title string
	// Add is the command that adds the repository.
	Add    string
	Charts []chartView
	stamp  stamp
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
	// MayBreak is set for a minor step below 1.0.0, which is all that a break takes there.
	Breaking, MayBreak bool
	Guide              notes.Guide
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
	out := listing{Title: c.Title}
	if out.stamp, err = newStamp(c, file); err != nil {
		return listing{}, err
	}
	c.Address.URL = cmp.Or(c.Address.URL, "URL")
	out.Add = c.Address.AddCommand()
	for _, name := range contents.Charts() {
		if records := byChart[name]; len(records) > 0 {
			out.Charts = append(out.Charts, c.describe(name, records))
		}
	}
	return out, nil
}

// worthReading picks, from the highest down, the recent versions, and then two stable
// ones: the first may be the one to install, and each is judged against the next.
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
	stable := slices.DeleteFunc(slices.Clone(order[recent:]), func(i int) bool { return versions[i].IsPrerelease() })
	return append(order[:recent], stable[:min(len(stable), 2)]...)
}

func (c Catalogue) describe(name string, records []index.Record) chartView {
	versions := make([]bump.Version, len(records))
	for i, record := range records {
		versions[i], _ = bump.ParseVersion(record.Version)
	}
	isStable := func(v bump.Version) bool { return !v.IsPrerelease() }
	installed := max(0, slices.IndexFunc(versions, isStable))
	newest := records[installed]
	view := chartView{Name: name, Description: notes.Line(newest.Metadata.Description), Deprecated: newest.Metadata.Deprecated, Newest: newest.Version}
	install := destination.Install{Address: c.Address, Version: destination.Version{Chart: name, Version: newest.Version}, Library: newest.Metadata.Type == "library"}
	view.Language, view.Usage = install.Lines()
	if !install.Library {
		view.Usage = install.FreshCommands()
	}
	for i, record := range records[:min(len(records), max(recent, installed+1))] {
		// Users come to 2.0.0 from the last 1.x, not from its own release candidate.
		var previous bump.Version
		if at := slices.IndexFunc(versions[i+1:], isStable); at >= 0 {
			previous = versions[i+1+at]
		}
		r := release{Version: notes.Line(record.Version), AppVersion: notes.Line(record.Metadata.AppVersion)}
		changes := Changes(record.Metadata)
		if i+1 < len(records) && slices.Equal(changes, Changes(records[i+1].Metadata)) {
			changes = nil // they were left over from the version before
		}
		r.Guide, r.Breaking = notes.FromArtifactHub(changes), isBreaking(previous, versions[i], changes)
		r.MayBreak = strings.HasPrefix(strings.TrimPrefix(record.Version, "v"), "0.") && !previous.IsZero() && previous.Step(versions[i]) == bump.Minor
		if !record.Created.IsZero() {
			r.Date = record.Created.UTC().Format("2006-01-02")
		}
		view.Releases = append(view.Releases, r)
	}
	return view
}
