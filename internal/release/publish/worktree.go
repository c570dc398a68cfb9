package publish

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// committed returns the commit that set the version which a work tree's chart has. Its Commit is empty if none has.
func committed(c *source.Chart) history.VersionChange {
	if last := c.History.Last(); last.Version.String() == c.Version.String() {
		return last
	}
	return history.VersionChange{Version: c.Version}
}

// revision reads a chart as its version is to be published: from the commit that set it, with uncommitted edits laid over that.
func (l *Local) revision(ctx context.Context, c *source.Chart) (inspect.Revision, error) {
	files, dir, err := l.readFiles(ctx, c)
	if err != nil {
		return inspect.Revision{}, err
	}
	l.files[c.Name] = files
	revision, err := inspect.Read(ctx, l.Repo, files, dir)
	if err != nil {
		return revision, err
	}
	// Only a dependency that this very run publishes is not downloaded: no address serves it yet.
	revision.StandIns = nil
	for _, name := range l.Repo.Graph.Below(c.Name, depgraph.AnyEdge) {
		if other := l.packer.packages[packageKey{name, committed(l.Repo.Chart(name)).Commit}]; other != nil && other.archive != nil && other.lint.Hold.IsZero() {
			revision.StandIns = append(revision.StandIns, other.revision.Source)
		}
	}
	return revision, l.mustNotHoldOutput(revision.Source)
}

// readFiles returns the repository to package a chart from, and its directory there.
func (l *Local) readFiles(ctx context.Context, c *source.Chart) (files fs.FS, dir string, err error) {
	v, change := presentVersion(c), committed(c)
	switch {
	case l.Repo.Tip == nil:
		return l.Repo.Work, c.Dir, nil
	case change.Commit == "":
		l.Warn("no commit has %s, so it is packaged from the work tree; commit it, since its release and its tag point at the last commit", v)
		return l.Repo.Work, c.Dir, nil
	case l.Clone.IsCut(ctx, change.Commit):
		l.Warn("the clone is too shallow to find the commit that set %s, so it is packaged from the work tree, with any later changes; %s", v, git.Deepen)
		l.commits[c.Name] = l.Repo.Tip.Commit
		return l.Repo.Work, c.Dir, nil
	}
	commit, err := l.releaseCommit(ctx, c, change)
	if err != nil {
		return nil, "", err
	}
	l.commits[c.Name] = commit
	if _, dir, err = c.At(ctx, commit); err != nil {
		return nil, "", err
	}
	files, err = l.rewound(ctx, c, commit)
	return files, dir, err
}

// releaseCommit asks GitHub only if it matters: if later commits changed the chart, which may be those of the same pull request.
func (l *Local) releaseCommit(ctx context.Context, c *source.Chart, change history.VersionChange) (git.OID, error) {
	if same, err := c.Same(ctx, change.Commit, l.Repo.Tip.Commit); same || err != nil || l.Hub == nil {
		return change.Commit, err
	}
	hub, err := l.Hub()
	if err == nil {
		l.Repo.GitHub = hub
		defer func() { l.Repo.GitHub = nil }()
		var release source.Release
		if release, err = c.Release(ctx, change); err == nil {
			return release.Commit, nil
		}
	}
	if hold.Of(err).IsZero() {
		l.Warn("not checked whether a pull request brought %s in several commits: %v", presentVersion(c), err)
	}
	return change.Commit, nil
}

// rewound returns the work tree without what was committed to a chart after a commit. It starts from the work tree
// and not from the commit, so that what git does not hold stays: ignored files, submodules and what filters wrote.
func (l *Local) rewound(ctx context.Context, c *source.Chart, commit git.OID) (fs.FS, error) {
	v, head := presentVersion(c), l.Repo.Tip.Commit
	_, packagedThen, err := c.Inputs(ctx, commit)
	if err != nil {
		return nil, err
	}
	roots, packagedNow, err := c.Inputs(ctx, head)
	if err != nil {
		return nil, err
	}
	inChart := func(file string) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return source.Within(root, file) })
	}
	if l.uncommitted == nil {
		changed, err := l.Clone.Changed(ctx, head)
		if err != nil {
			return nil, err
		}
		l.uncommitted = append([]string{}, changed...)
	}
	later, err := l.Repo.Git.Diff(ctx, commit, head)
	if err != nil {
		return nil, err
	}
	var worked []string
	if work, err := chart.Read(l.Repo.Work, c.Dir); err == nil {
		worked = work.Paths()
	}
	holdsPackaged := func(name string) bool {
		return slices.ContainsFunc(worked, func(file string) bool { return file == name || source.Within(name, file) })
	}
	files, leftOut := source.NewOverlay(l.Repo.Work), false
	for _, change := range later {
		isPackaged := packagedThen(change.Path) || packagedNow(change.Path)
		if change.Old.Mode == git.ModeSubmodule {
			if (holdsPackaged(change.Path) || isPackaged && change.New.Mode != git.ModeSubmodule) && l.Clone.SubmoduleAt(ctx, change.Path) != change.Old.ID {
				return nil, fault.Fixable("the submodule %s has changed since %s got its number; run git checkout %s and git submodule update --init --recursive, or raise the version", change.Path, v, commit.Short())
			}
			continue
		}
		if !isPackaged && !inChart(change.Path) {
			continue
		}
		leftOut = leftOut || isPackaged
		if err := l.rewind(ctx, files, change, isPackaged && slices.Contains(l.uncommitted, change.Path)); errors.Is(err, git.ErrConflict) {
			return nil, fault.Fixable("%s has uncommitted edits that rest on commits made after %s got its number, so they cannot be laid over that version; undo them, or raise the version", change.Path, v)
		} else if err != nil {
			return nil, err
		}
	}
	if leftOut {
		l.Warn("%s is packaged from commit %s, which set that version; later changes to the chart wait for its next one", v, commit.Short())
	}
	edited := slices.DeleteFunc(slices.Clone(l.uncommitted), func(file string) bool { return !packagedNow(file) && !holdsPackaged(file) })
	if len(edited) > 0 && worked != nil {
		l.Warn("%s includes uncommitted edits to %s", v, strings.Join(edited, ", "))
	}
	return files, nil
}

// rewind puts a file back as it was before a change. If it is edited, what was done to it since the change is done to that.
func (l *Local) rewind(ctx context.Context, files source.Overlay, change git.Change, edited bool) (err error) {
	var old []byte
	if change.Old.ID != "" {
		if old, err = l.Repo.Git.ReadBlob(ctx, change.Old.ID); err != nil {
			return err
		}
		if chart.IsLFSPointer(old) {
			if old, err = l.Clone.Filtered(ctx, change.Old.ID, change.Path); err != nil {
				return fault.Fixable("%s: Git LFS does not give the file as this version had it; run git lfs fetch --all (%w)", change.Path, err)
			}
		}
		old = append([]byte{}, old...)
	}
	mode := fs.FileMode(0o644)
	if change.Old.Mode == git.ModeSymlink {
		mode = fs.ModeSymlink | 0o777
	}
	if !edited {
		files.Set(change.Path, old, mode)
		return nil
	}
	work, err := fs.ReadFile(l.Repo.Work, change.Path)
	if !change.Old.IsFile() || !change.New.IsFile() || errors.Is(err, fs.ErrNotExist) {
		return nil // the work tree's own file, or its removal, stands
	} else if err != nil {
		return err
	}
	committed, err := l.Repo.Git.ReadBlob(ctx, change.New.ID)
	if err != nil {
		return err
	}
	merged, err := l.Repo.Git.MergeText(ctx, committed, old, work)
	files.Set(change.Path, append([]byte{}, merged...), mode)
	return err
}

// mustNotHoldOutput keeps a chart from carrying its own earlier archives.
func (l *Local) mustNotHoldOutput(src *chart.Source) error {
	for _, d := range l.Repo.Config.Publish {
		if d.Directory == nil {
			continue
		}
		if index := path.Join(string(d.Directory.Path), "index.yaml"); slices.Contains(src.Paths(), index) {
			return fault.Fixable("%s would be packaged into the chart; add its directory to %s", index, path.Join(src.Dir, ".helmignore"))
		}
	}
	return nil
}
