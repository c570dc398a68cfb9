package source

import (
	"context"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/plan"
)

// Release is a version with the commit to package for it.
type Release struct {
	Version bump.Version
	Commit  git.OID
	// Pull is nil if the version was pushed without one.
	Pull *github.Pull
}

// Release finds the commit to package for a setting: the last one of the pull
// request that brought it. ok is unset for a version that only a commit in the
// middle of a rebased pull request had.
func (c *Chart) Release(ctx context.Context, setting Setting) (release Release, ok bool, err error) {
	release = Release{Version: setting.Version, Commit: setting.Commit}
	if release.Pull, err = c.Repo.PullFor(ctx, setting.Commit, setting.Time); err != nil {
		return Release{}, false, err
	}
	if release.Pull == nil || release.Pull.MergeCommit == setting.Commit {
		return release, true, nil
	}
	release.Commit = release.Pull.MergeCommit
	final, err := c.IdentityAt(ctx, release.Commit)
	if fault.IsFixable(err) {
		return release, true, nil // packaging it will say what is wrong
	}
	return release, final.Version.String() == setting.Version.String(), err
}

// IdentityAt reads Chart.yaml at a commit that was fetched.
func (c *Chart) IdentityAt(ctx context.Context, commit git.OID) (plan.Identity, error) {
	snapshot, dir, err := c.At(ctx, commit)
	if err != nil {
		return plan.Identity{}, err
	}
	object, err := snapshot.Object(path.Join(dir, "Chart.yaml"))
	if err != nil {
		return plan.Identity{}, err
	}
	return c.Repo.identity(ctx, c.File(), object)
}

// Highest returns the highest version that the release branch ever had, so that a revert never reuses
// a number. On a maintenance branch only its line counts, with what the default branch took of it.
func (c *Chart) Highest(ctx context.Context) (bump.Version, error) {
	highest := c.Settings[0].Version
	line := c.Numbering().Line
	for _, setting := range c.onMain() {
		if setting.Version.Within(line) && setting.Version.Above(highest) {
			highest = setting.Version
		}
	}
	for _, setting := range slices.SortedFunc(slices.Values(c.Settings), func(a, b Setting) int { return b.Version.Compare(a.Version) }) {
		if !setting.Version.Above(highest) {
			break
		}
		if line != nil && !setting.Version.Within(line) {
			continue
		}
		if _, ok, err := c.Release(ctx, setting); ok || err != nil {
			return setting.Version, err
		}
	}
	return highest, nil
}

// configRevision is a valid configuration of the past. file is nil while there was none.
type configRevision struct {
	Moment
	age  int
	file *config.File
}

// readConfigs passes over invalid revisions, so that a typo and its repair do not restart the count of versions.
func (r *Repository) readConfigs(revisions []revision) {
	for _, rev := range revisions {
		if rev.data == nil {
			return
		}
		if file, err := config.Parse(config.Path, rev.data); err == nil {
			r.configs = append(r.configs, configRevision{Moment{rev.commit, rev.time}, rev.age, file})
		}
	}
}

// Due is a version that a destination should have.
type Due struct {
	Setting
	// Adopted is the commit that configured the chart and the destination, if this version was set before it.
	Adopted *Moment
	// Repeated is set if the chart had this very version before.
	Repeated bool
}

// Due returns the versions that a destination should have, oldest first: from
// the one that was current when the chart and the destination were configured.
func (c *Chart) Due(destination config.Destination) []Due {
	since := configRevision{Moment: Moment{Commit: c.Repo.Tip.Commit}, age: -1}
	for _, past := range c.Repo.configs {
		same := func(d config.Destination) bool { return d.Key() == destination.Key() }
		onBranch := c.Repo.Main == nil || slices.Contains(past.file.Branches(), config.Branch(c.Repo.Branch))
		if !onBranch || !slices.ContainsFunc(c.dirs, past.file.Covers) || !slices.ContainsFunc(past.file.Publish, same) {
			break
		}
		since = past
	}
	if c.Repo.Main != nil {
		return c.dueOnLine(since.Moment)
	}
	var due []Due
	for i, setting := range c.Settings {
		due = append(due, Due{Setting: setting, Repeated: c.repeats(i)})
		if setting.age >= since.age {
			if setting.age > since.age {
				due[i].Adopted = &since.Moment
			}
			break
		}
	}
	slices.Reverse(due)
	return slices.DeleteFunc(due, func(d Due) bool { return c.trespass(d.Setting) != nil })
}

// repeats reports whether the chart had a setting's version before.
func (c *Chart) repeats(i int) bool {
	return slices.ContainsFunc(c.Settings[i+1:], func(s Setting) bool { return s.Version.String() == c.Settings[i].Version.String() })
}
