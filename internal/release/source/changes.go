package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Untouched reports whether the chart's own files at the tip are certainly those of its last version, without reading them.
func (c *Chart) Untouched(ctx context.Context) (bool, error) {
	if c.IsNew() {
		return true, nil
	}
	if !c.contained() || c.Dependencies == config.KeepDependencies && slices.ContainsFunc(c.Repo.Graph.Edges(c.Name), depgraph.LocalEdge) {
		return false, nil
	}
	then, err := c.Repo.Snapshot(ctx, c.History.Last().Commit)
	if err != nil {
		return false, err
	}
	tree, err := then.Object(c.Dir)
	return tree.ID == c.tree, err
}

// Changes returns the pull requests and lone commits that changed the packaged files since the chart's
// last version, oldest first. Those to the charts that it follows are left out: they count once they get a version.
func (c *Chart) Changes(ctx context.Context) ([]bump.Change, error) {
	r := c.Repo
	if untouched, err := c.Untouched(ctx); untouched || err != nil {
		return nil, err
	}
	if same, err := c.Same(ctx, c.History.Last().Commit, r.Tip.Commit); same || err != nil {
		return nil, err
	}
	last, err := c.LastCommit(ctx)
	if err != nil {
		return nil, err
	}
	if same, err := c.Same(ctx, last, r.Tip.Commit); same || err != nil {
		return nil, err
	}
	return c.changesBetween(ctx, last, r.Tip.Commit)
}

// ChangesBetween is Changes from any commit up to a later one, or else to the tip. The proposals that gave the chart its versions are left out.
func (c *Chart) ChangesBetween(ctx context.Context, since, until git.OID) ([]bump.Change, error) {
	changes, err := c.changesBetween(ctx, since, cmp.Or(until, c.Repo.Tip.Commit))
	return slices.DeleteFunc(changes, func(change bump.Change) bool {
		return slices.ContainsFunc(c.History.Versions, func(set history.VersionChange) bool {
			pull := c.Repo.pulls[set.Commit]
			return pull != nil && pull.Ours && string(pull.MergeCommit) == change.Commit
		})
	}), err
}

func (c *Chart) changesBetween(ctx context.Context, since, tip git.OID) (changes []bump.Change, err error) {
	log, err := c.log(ctx, since, tip)
	if err != nil {
		return nil, err
	}
	for _, entry := range slices.Backward(log) {
		brought, err := c.broughtBy(ctx, entry)
		if err != nil {
			return nil, err
		}
		for _, change := range brought {
			if i := slices.IndexFunc(changes, func(c bump.Change) bool { return c.Name == change.Name }); i >= 0 {
				changes[i].Body += "\n\n" + change.Body // each commit of a rebased pull request may have a footer
			} else {
				changes = append(changes, change)
			}
		}
	}
	return changes, nil
}

// broughtBy returns what a commit of the release branch stands for: its pull request, as GitHub
// or else as a merge commit's message tells it; the commits of any other merge; or itself.
func (c *Chart) broughtBy(ctx context.Context, entry git.Revision) ([]bump.Change, error) {
	r := c.Repo
	pull, err := r.PullFor(ctx, entry.Commit, entry.Time)
	if err != nil {
		return nil, err
	}
	commit, err := r.Git.ReadCommit(ctx, entry.Commit)
	if err != nil {
		return nil, err
	}
	_, body, _ := strings.Cut(commit.Message, "\n")
	if pull != nil {
		change := pull.Change(fmt.Sprintf("#%d", pull.Number))
		change.Body += "\n\n" + body
		return []bump.Change{change}, nil
	}
	change := bump.Change{Name: entry.Commit.Short(), Title: entry.Subject, Body: body, Author: entry.AuthorEmail, Commit: string(entry.Commit), At: entry.Time}
	if r.GitHub != nil {
		change.URL = r.GitHub.CommitURL(entry.Commit)
	}
	if !entry.Merge {
		return []bump.Change{change}, nil
	}
	if merged, ok := forge.MergedPull(commit.Message); ok {
		change.Name, change.Title = merged.Name, merged.Title
		return []bump.Change{change}, nil
	}
	merged, err := c.changesBetween(ctx, commit.Parents[0], commit.Parents[1])
	if len(merged) > 0 && strings.HasPrefix(entry.Subject, "Merge ") {
		return merged, err // git wrote that subject, and it says nothing
	}
	return append(merged, change), err
}

// isFollowed reports whether a file belongs to another chart that this one follows and takes from its directory.
func (c *Chart) isFollowed(file string) bool {
	return c.Dependencies != config.KeepDependencies && slices.ContainsFunc(c.Repo.Graph.Below(c.Name, depgraph.LocalEdge), func(name string) bool {
		other := c.Repo.Chart(name)
		return other.Has(file) && (!other.Has(c.Dir) || !c.Has(file))
	})
}

// ChangedBy reports whether going from a commit to other files changes what is packaged,
// by more than exempt files. paths holds what differs between the two.
func (c *Chart) ChangedBy(ctx context.Context, from git.OID, next *chart.Source, paths []string) (bool, error) {
	if before, err := c.Fingerprint(ctx, from); before == next.Fingerprint() || err != nil {
		return false, err
	}
	_, before, err := c.Inputs(ctx, from)
	now := config.Match{Dir: next.Dir, Chart: c.Chart}
	return slices.ContainsFunc(paths, func(file string) bool {
		_, after := slices.BinarySearch(next.Paths(), file)
		return (after || before(file)) && !now.Exempts(file)
	}), err
}

// log returns the commits after since that touch a file which is packaged then or now, and is not exempt.
func (c *Chart) log(ctx context.Context, since, tip git.OID) ([]git.Revision, error) {
	rootsThen, then, err := c.Inputs(ctx, since)
	if err != nil {
		return nil, err
	}
	rootsNow, now, err := c.Inputs(ctx, tip)
	if err != nil {
		return nil, err
	}
	log, err := c.Repo.Git.Log(ctx, since, tip, append(rootsThen, rootsNow...)...)
	return slices.DeleteFunc(log, func(entry git.Revision) bool {
		return !slices.ContainsFunc(entry.Changes, func(change git.Change) bool {
			return (then(change.Path) || now(change.Path)) && !c.Exempts(change.Path) && !c.isFollowed(change.Path)
		})
	}), err
}

// Inputs returns the directories that packaging reads at a commit, and a test
// for the files that decide the archive. Of a chart that cannot be read, every file does.
func (c *Chart) Inputs(ctx context.Context, commit git.OID) (roots []string, decides func(file string) bool, err error) {
	roots = []string{c.Dir}
	src, err := c.Read(ctx, commit)
	if fault.IsFixable(err) {
		return roots, c.Has, nil
	}
	if err != nil {
		return roots, c.Has, err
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
