package source

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
)

// Untouched reports whether the chart's own files are certainly those of its last version, without reading them.
func (c *Chart) Untouched(ctx context.Context) (bool, error) {
	if !c.contained() || c.Dependencies == config.KeepDependencies && slices.ContainsFunc(c.Repo.Graph.Edges(c.Name), isLocal) {
		return false, nil
	}
	then, err := c.Repo.snapshot(ctx, c.Settings[0].Commit)
	if err != nil {
		return false, err
	}
	tree, err := then.Object(c.Dir)
	return tree.ID == c.tree, err
}

// OwnChanges is Changes without those to the charts that it follows, which count once they get a version.
func (c *Chart) OwnChanges(ctx context.Context) ([]bump.Change, error) {
	if untouched, err := c.Untouched(ctx); untouched || err != nil {
		return nil, err
	}
	var others []string
	if c.Dependencies != config.KeepDependencies {
		others = c.Repo.Graph.Below(c.Name, isLocal)
	}
	return c.changes(ctx, func(file string) bool {
		return slices.ContainsFunc(others, func(name string) bool {
			other := c.Repo.Chart(name)
			return other.Holds(file) && (!other.Holds(c.Dir) || !c.Holds(file))
		})
	})
}

// Changes returns the pull requests and lone commits that changed the packaged
// files since the chart's last version, oldest first.
func (c *Chart) Changes(ctx context.Context) ([]bump.Change, error) {
	return c.changes(ctx, func(string) bool { return false })
}

func (c *Chart) changes(ctx context.Context, ignores func(file string) bool) ([]bump.Change, error) {
	r := c.Repo
	if same, err := c.Same(ctx, c.Settings[0].Commit, r.Tip.Commit); same || err != nil {
		return nil, err
	}
	last, _, err := c.Release(ctx, c.Settings[0])
	if err != nil {
		return nil, err
	}
	if same, err := c.Same(ctx, last.Commit, r.Tip.Commit); same || err != nil {
		return nil, err
	}
	log, err := c.log(ctx, last.Commit, ignores)
	if err != nil {
		return nil, err
	}
	var changes []bump.Change
	for _, entry := range slices.Backward(log) {
		change := bump.Change{Name: entry.Commit.Short(), Title: entry.Subject}
		if r.GitHub != nil {
			change.URL = r.GitHub.CommitURL(entry.Commit)
		}
		pull, err := r.PullFor(ctx, entry.Commit, entry.Time)
		if err != nil {
			return nil, err
		}
		if pull != nil {
			change = pull.Change(fmt.Sprintf("#%d", pull.Number))
		}
		if !slices.ContainsFunc(changes, func(c bump.Change) bool { return c.Name == change.Name }) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// log returns the commits after since that touch a file which is packaged then or now, and is not exempt.
func (c *Chart) log(ctx context.Context, since git.OID, ignores func(string) bool) ([]git.Revision, error) {
	rootsThen, then, err := c.Inputs(ctx, since)
	if err != nil {
		return nil, err
	}
	rootsNow, now, err := c.Inputs(ctx, c.Repo.Tip.Commit)
	if err != nil {
		return nil, err
	}
	log, err := c.Repo.Git.Log(ctx, since, c.Repo.Tip.Commit, append(rootsThen, rootsNow...)...)
	return slices.DeleteFunc(log, func(entry git.Revision) bool {
		return !slices.ContainsFunc(entry.Changes, func(change git.Change) bool {
			return (then(change.Path) || now(change.Path)) && !c.Exempts(change.Path) && !ignores(change.Path)
		})
	}), err
}

// Inputs returns the directories that packaging reads at a commit, and a test
// for the files that decide the archive. Of a chart that cannot be read, every file does.
func (c *Chart) Inputs(ctx context.Context, commit git.OID) (roots []string, decides func(file string) bool, err error) {
	roots = []string{c.Dir}
	src, err := c.Read(ctx, commit)
	if fault.IsFixable(err) {
		return roots, c.Holds, nil
	}
	if err != nil {
		return roots, c.Holds, err
	}
	files := src.Paths()
	roots = []string{src.Dir}
	for _, file := range files {
		if !slices.ContainsFunc(roots, func(root string) bool { return Within(root, file) }) {
			roots = append(roots, path.Dir(file))
		}
	}
	return roots, func(file string) bool {
		_, packaged := slices.BinarySearch(files, file)
		return packaged || file == path.Join(src.Dir, ".helmignore")
	}, nil
}
