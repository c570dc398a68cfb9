package cli

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
)

// copiedFrom returns the app's files that a chart's present copies came from, which tell whose original is gone.
// The app's present tag says so for certain. Without it, the chart's own history has to do.
func (c *console) copiedFrom(ctx context.Context, chart *source.Chart, appDir string, app plan.Feed, next map[string]int64) ([]string, error) {
	if app.Current.IsZero() {
		return nil, nil
	}
	if files, found, err := filesAtTag(ctx, appDir, app.Tags(app.Current)); found || err != nil {
		return files, err
	}
	own, err := fs.Sub(chart.Repo.Work, chart.Dir)
	if err != nil {
		return nil, err
	}
	sizes, err := fileSizes(own)
	if err != nil {
		return nil, err
	}
	var originals, unsure []string
	for _, file := range slices.Sorted(maps.Keys(sizes)) {
		for _, rule := range chart.Copy {
			original, fits := rule.Original(file)
			if _, stays := next[original]; !fits || stays {
				continue
			}
			copied, err := cameWithApp(ctx, chart, path.Join(chart.Dir, file))
			if err != nil {
				return nil, err
			}
			if copied {
				originals = append(originals, original)
			} else {
				unsure = append(unsure, path.Join(chart.Dir, file))
			}
		}
	}
	if len(unsure) > 0 {
		c.warn("these files stay, though they may be copies whose original is gone: %s. To tell, --app-dir must be a clone that has the tag of %s too", strings.Join(unsure, ", "), app.Current)
	}
	return originals, nil
}

// filesAtTag lists a clone's files at the first of the tags that it has.
func filesAtTag(ctx context.Context, dir string, tags []string) (files []string, found bool, err error) {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return nil, false, nil // a plain directory has no tags
	}
	clone, err := git.OpenCheckout(ctx, dir)
	if err != nil {
		return nil, false, err
	}
	defer clone.Close()
	for _, tag := range tags {
		if commit := clone.Resolve(ctx, "refs/tags/"+tag); commit != "" {
			files, err = clone.Paths(ctx, commit)
			return files, true, err
		}
	}
	return nil, false, nil
}

// cameWithApp reports whether a file was added by a commit that moved the chart's app, as a copy is.
func cameWithApp(ctx context.Context, c *source.Chart, file string) (bool, error) {
	if c.IsNew() {
		return false, nil
	}
	repo := c.Repo.Git
	log, err := repo.Log(ctx, "", c.Repo.Tip.Commit, file)
	added := slices.IndexFunc(log, func(r git.Revision) bool { return len(r.Changes) == 1 && r.Changes[0].Old.ID == "" })
	if added < 0 || err != nil {
		return false, err
	}
	commit, err := repo.ReadCommit(ctx, log[added].Commit)
	if err != nil || len(commit.Parents) == 0 {
		return false, err
	}
	before, errBefore := c.IdentityAt(ctx, commit.Parents[0])
	after, errAfter := c.IdentityAt(ctx, commit.ID)
	return errBefore == nil && errAfter == nil && before.AppVersion != after.AppVersion, nil
}
