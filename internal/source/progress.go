package source

import (
	"slices"

	"github.com/chartwright/chartwright/internal/progress"
)

// Sighting returns the place for what this look sees of a chart.
func (c *Chart) Sighting() *progress.Sighting {
	report, key := &c.Repo.Outcome.Progress, progress.Key{Branch: c.Repo.lineName(), Name: progress.Text(c.Name)}
	if known := report.Charts[key]; known != nil {
		return known
	}
	sighting := &progress.Sighting{}
	for _, setting := range c.Settings {
		if version := setting.Version.String(); len(sighting.Versions) < progress.MaxReleases && !slices.Contains(sighting.Versions, version) {
			sighting.Versions = append(sighting.Versions, version)
		}
	}
	if report.Charts == nil {
		report.Charts = map[progress.Key]*progress.Sighting{}
	}
	if c.Name != "" {
		report.Charts[key] = sighting
	}
	return sighting
}

func (r *Repository) lineName() string {
	if r.Main == nil {
		return ""
	}
	return r.Branch
}

// BeginReport says that the configuration was read, so that charts on no branch of it are gone.
func (r *Repository) BeginReport() {
	report := &r.Outcome.Progress
	report.Repository, report.Branches = r.GitHub.Party(), map[string]bool{}
	if r.Config == nil {
		return
	}
	report.Branches[""] = false
	for _, branch := range r.Config.Branches() {
		report.Branches[string(branch)] = false
	}
}

// EndReport says that each of this branch's charts has its sighting.
func (r *Repository) EndReport() {
	if r.Outcome.Progress.Branches == nil {
		r.Outcome.Progress.Branches = map[string]bool{}
	}
	r.Outcome.Progress.Branches[r.lineName()] = r.Complete
}

func (r *Repository) absorbProgress(line *Repository) {
	report := &r.Outcome.Progress
	if report.Branches == nil {
		return
	}
	if report.Charts == nil {
		report.Charts = map[progress.Key]*progress.Sighting{}
	}
	report.Branches[line.Branch] = line.Outcome.Progress.Branches[line.Branch]
	for key, sighting := range line.Outcome.Progress.Charts {
		report.Charts[key] = sighting
	}
}
