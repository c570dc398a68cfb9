package config

import "fmt"

// Destination is one place where charts are published.
type Destination struct {
	Pages *Pages `yaml:"pages" required:"true" doc:"A branch that GitHub Pages serves."`
}

// Pages is a chart repository on a git branch.
type Pages struct {
	Repo    RepoName `yaml:"repo" required:"true" short:"true" doc:"The charts repository, as OWNER/NAME."`
	Branch  Branch   `yaml:"branch" doc:"The branch that holds index.yaml. By default gh-pages."`
	Dir     Dir      `yaml:"dir" doc:"The directory of index.yaml and the archives. By default the root."`
	URL     WebURL   `yaml:"url" doc:"The public URL of that directory. It makes entries absolute; by default they are relative, and GitHub is asked for the URL."`
	Sources *Sources `yaml:"sources" doc:"Also push each released chart's files to a branch of the charts repository."`
}

// Sources is where released charts are kept unpacked.
type Sources struct {
	Branch Branch `yaml:"branch" required:"true" short:"true" doc:"The branch, such as main."`
	Dir    Dir    `yaml:"dir" doc:"The parent of each chart's directory. By default charts."`
}

// Place returns the directory that holds the index.
func (p *Pages) Place() Place { return Place{p.Branch, p.Dir} }

// Place returns the directory that holds each chart's directory.
func (s *Sources) Place() Place { return Place{s.Branch, s.Dir} }

// Key identifies the destination across edits of its other settings.
func (p *Pages) Key() string { return "pages:" + p.Repo.Key() + ":" + p.Place().String() }

func (p *Pages) setDefaults() { p.Branch, p.Dir = DefaultPagesBranch, Root }

func (s *Sources) setDefaults() { s.Dir = "charts" }

// Key identifies the destination across edits of its other settings.
func (d Destination) Key() string { return d.Pages.Key() }

// Repositories returns the GitHub repositories that the destination writes to.
func (d Destination) Repositories() []RepoName { return []RepoName{d.Pages.Repo} }

func checkDestinations(destinations []Destination, list string, failAt func(place, problem string)) {
	seen := map[string]bool{}
	for i, destination := range destinations {
		place, pages := fmt.Sprintf("%s[%d].pages", list, i), destination.Pages
		if seen[pages.Key()] {
			failAt(place, "repeats an earlier destination; remove it")
		}
		seen[pages.Key()] = true
		if pages.Sources != nil && pages.Sources.Branch == pages.Branch {
			failAt(place+".sources", "names the branch that holds the index; name another, such as main")
		}
	}
}
