package config

import (
	"fmt"
	"slices"
	"strings"
)

// Accept lets another repository publish into this one.
type Accept struct {
	Repo   RepoName `yaml:"repo" required:"true" doc:"The publishing repository, as OWNER/NAME."`
	ID     int64    `yaml:"id" doc:"Its numeric id, so that a later owner of the name gains nothing."`
	Charts []Glob   `yaml:"charts" required:"true" doc:"The names of the charts that it may publish; globs are allowed."`
	Into   []Place  `yaml:"into" doc:"Where it may write, as BRANCH or BRANCH:DIR. By default the root of gh-pages."`
	// Each of these reaches beyond the publisher's own archives and entries.
	Releases  bool `yaml:"releases" doc:"Let it create tags and releases here, and attach its charts to existing ones."`
	Catalogue bool `yaml:"catalogue" doc:"Let it write the list of charts in README.md and index.html, beside the index."`
	HubFile   bool `yaml:"artifacthub-repo" doc:"Let it write artifacthub-repo.yml beside the index, which says who owns the repository on Artifact Hub."`
}

// Share lets another repository use this one's releases.
type Share struct {
	Repo         RepoName `yaml:"repo" required:"true" short:"true" doc:"The repository that holds the chart, as OWNER/NAME."`
	ID           int64    `yaml:"id" doc:"Its numeric id, so that a later owner of the name gains nothing."`
	Quote        bool     `yaml:"quote" doc:"Let titles, labels and notes of this private repository appear there even if it is public, and in its published charts."`
	EditReleases bool     `yaml:"edit-releases" doc:"Let it add a line about its chart to this repository's releases."`
}

// RepoIdentity is a repository that asks for another's consent. Name must be its
// present name, so that a renamed repository inherits nothing.
type RepoIdentity struct {
	Name RepoName
	ID   int64
}

func (r RepoIdentity) is(name RepoName, id int64) bool {
	return r.Name.Is(name) && (id == 0 || id == r.ID)
}

// Accepts reports whether the publisher may write the chart to the place.
func (f *File) Accepts(publisher RepoIdentity, chart string, place Place) bool {
	return slices.ContainsFunc(f.Accept, func(a Accept) bool {
		into := a.Into
		if len(into) == 0 {
			into = []Place{{DefaultPagesBranch, Root}}
		}
		return a.covers(publisher, chart) && slices.Contains(into, place)
	})
}

func (a Accept) covers(publisher RepoIdentity, chart string) bool {
	return publisher.is(a.Repo, a.ID) && slices.ContainsFunc(a.Charts, func(g Glob) bool { return g.Matches(chart) })
}

// Request is all that a destination asks of one repository.
type Request struct {
	// Places starts with the index's, if the repository holds the index.
	Places                       []Place
	Releases, Catalogue, HubFile bool
}

// Asks returns what the destination needs from one of its Repositories.
func (d Destination) Asks(repo RepoName) Request {
	p := d.Pages
	if p == nil {
		return Request{}
	}
	request := Request{Releases: repo.Is(p.ReleasesRepo())}
	if !repo.Is(p.Repo) {
		return request
	}
	request.Places, request.Catalogue = slices.Compact([]Place{p.Place(), p.archivePlace()}), p.Catalogue
	request.HubFile = p.HubFile != ""
	if p.Sources != nil {
		request.Places = append(request.Places, p.Sources.Place())
	}
	return request
}

// Grants reports whether the publisher may do all that it asks, for the chart.
func (f *File) Grants(publisher RepoIdentity, chart string, request Request) bool {
	// What goes beside an index is granted only for the places of its own entry.
	beside := func(asked bool, allows func(Accept) bool) bool {
		allowing := File{Accept: slices.DeleteFunc(slices.Clone(f.Accept), func(a Accept) bool { return !allows(a) })}
		return !asked || allowing.Accepts(publisher, chart, request.Places[0])
	}
	return !slices.ContainsFunc(request.Places, func(place Place) bool { return !f.Accepts(publisher, chart, place) }) &&
		beside(request.Catalogue, func(a Accept) bool { return a.Catalogue }) && beside(request.HubFile, func(a Accept) bool { return a.HubFile }) &&
		(!request.Releases || slices.ContainsFunc(f.Accept, func(a Accept) bool { return a.Releases && a.covers(publisher, chart) }))
}

// Entry returns the lines that would grant the request.
func (r Request) Entry(publisher RepoIdentity, charts []string) string {
	places := r.Places
	if len(places) == 0 {
		places = []Place{{DefaultPagesBranch, Root}}
	}
	entry := AcceptEntry(publisher, charts, places)
	if r.Releases {
		entry += "\n    releases: true"
	}
	if r.Catalogue {
		entry += "\n    catalogue: true"
	}
	if r.HubFile {
		entry += "\n    artifacthub-repo: true"
	}
	return entry
}

// AcceptEntry returns the lines that would let the publisher write the charts to the places.
func AcceptEntry(publisher RepoIdentity, charts []string, places []Place) string {
	entry := fmt.Sprintf("accept:\n  - repo: %s\n    charts: [%s]", publisher.Name, strings.Join(charts, ", "))
	if slices.Equal(places, []Place{{DefaultPagesBranch, Root}}) {
		return entry
	}
	entry += "\n    into:"
	for _, place := range places {
		entry += fmt.Sprintf("\n      - %q", place)
	}
	return entry
}

// SharedWith returns what the reader was granted, if anything.
func (f *File) SharedWith(reader RepoIdentity) (Share, bool) {
	i := slices.IndexFunc(f.Share, func(s Share) bool { return reader.is(s.Repo, s.ID) })
	if i < 0 {
		return Share{}, false
	}
	return f.Share[i], true
}
