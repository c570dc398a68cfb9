package source

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
)

// Line returns a maintenance branch of the repository, which is still to be loaded.
func (r *Repository) Line(branch config.Branch) *Repository {
	line := &Repository{
		GitHub: r.GitHub, Git: r.Git, Config: r.Config.ForLines(), Branch: string(branch), Main: r,
		Now: r.Now, Memory: r.Memory, configs: r.configs, configured: r.configured,
	}
	if r.Log != nil {
		line.Log = r.Log.WithField("branch", branch)
	}
	return line
}

// Absorb takes over what the look at a maintenance branch left.
func (r *Repository) Absorb(line *Repository) {
	for _, err := range line.Outcome.Errors {
		r.Fail(fmt.Errorf("branch %s: %w", line.Branch, err))
	}
	r.Outcome.Again = r.Outcome.Again || line.Outcome.Again
	r.Outcome.WakeBy(line.Outcome.Wake)
	r.absorbProgress(line)
}

// Locate finds the charts that this branch releases, in any revision of it.
func (r *Repository) Locate(revision fs.FS) (matches []config.Match, unmatched []error, err error) {
	if r.Main == nil {
		return r.Config.Locate(revision)
	}
	return r.Config.LocateOn(revision, config.Branch(r.Branch))
}

// Numbering returns how the chart is numbered on this branch.
func (c *Chart) Numbering() bump.Numbering { return c.Match.Numbering(config.Branch(c.Repo.Branch)) }

// onMain returns the versions that the default branch has set, if this is another.
func (c *Chart) onMain() []Setting {
	if main := c.Repo.Main; main != nil && main.Chart(c.Name) != nil {
		return main.Chart(c.Name).Settings
	}
	return nil
}

// dueOnLine leaves out what the branch shares with the default one, and what is outside its
// line. The configuration is on another branch, so only dates tell which versions came before it.
func (c *Chart) dueOnLine(since Moment) []Due {
	var due []Due
	for i, setting := range c.Settings {
		if slices.ContainsFunc(c.onMain(), func(s Setting) bool { return s.Commit == setting.Commit }) {
			break
		}
		next := Due{Setting: setting, Repeated: c.repeats(i)}
		if setting.Time.Before(since.Time) {
			next.Adopted = &setting.Moment
		}
		if c.trespass(setting) == nil {
			due = append(due, next)
		}
		if next.Adopted != nil {
			break
		}
	}
	slices.Reverse(due)
	return due
}

// trespass says why a setting is not this branch's to release, if it is not. The default
// branch keeps the versions that it took before the configuration gave them to a line.
func (c *Chart) trespass(setting Setting) error {
	err := c.Numbering().Owns(setting.Version)
	if err == nil || c.Repo.Main != nil {
		return err
	}
	i := slices.IndexFunc(c.Repo.configs, func(past configRevision) bool { return past.age > setting.age })
	if i < 0 {
		return nil
	}
	for _, then := range c.Repo.configs[i].file.Charts {
		if slices.ContainsFunc(c.dirs, then.Path.Matches) {
			return then.Numbering(config.Branch(c.Repo.Branch)).Owns(setting.Version)
		}
	}
	return nil
}

// Trespass says that the chart's version belongs to another branch, if it does.
func (c *Chart) Trespass() error {
	if len(c.Settings) == 0 {
		return nil
	}
	if err := c.trespass(c.Settings[0]); err != nil {
		return fault.Fixable("%s: %w, so it is not published; set another, or correct lines in %s", c.File(), err, config.Path)
	}
	return nil
}
