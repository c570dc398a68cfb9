package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/world/image"
)

// flagFacts is a chart's upstreams as the command line tells them.
type flagFacts struct {
	tag, notes string
	labels     []string
	// upstreams holds tags by repository, and digests digests by image.
	upstreams, digests map[string]string
	appDir             string
	// copied finds the app's files that the chart's present copies came from. It is nil without a configuration.
	copied func(ctx context.Context, app plan.Feed, next map[string]int64) ([]string, error)
}

func bareTag(tag string) string { return strings.TrimPrefix(strings.TrimSpace(tag), "refs/tags/") }

// Releases implements planner.Upstreams.
func (f flagFacts) Releases(_ context.Context, of plan.Feed) (plan.Listing, error) {
	release := bump.Release{Tag: bareTag(f.tag), Notes: f.notes}
	if !of.IsApp() {
		release = bump.Release{}
		for name, tag := range f.upstreams {
			if of.Repo.Is(config.RepoName(name)) {
				release.Tag = bareTag(tag)
			}
		}
	}
	if release.Tag == "" {
		return plan.Listing{}, nil
	}
	return plan.Listing{Releases: []bump.Release{release}}, nil
}

// AppChanges implements planner.Upstreams. Each label stands for a pull request.
func (f flagFacts) AppChanges(_ context.Context, app plan.Span) (changes []bump.Change, gap string, err error) {
	if !app.Moves() {
		return nil, "", nil
	}
	for _, label := range f.labels {
		changes = append(changes, bump.Change{Labels: []string{label}})
	}
	return changes, "", nil
}

// Lacking implements planner.Upstreams. A person who names a release wants the chart's changes with it.
func (flagFacts) Lacking(context.Context, plan.Feed, []bump.Change) ([]bump.Change, error) {
	return nil, nil
}

// AppFiles implements planner.Upstreams.
func (f flagFacts) AppFiles(ctx context.Context, app plan.Feed) (files planner.AppFiles, err error) {
	if f.appDir == "" {
		return files, errors.New("the chart copies files from its app; give --app-dir, a checkout of the app at its tag")
	}
	dir := os.DirFS(f.appDir)
	files.Read = func(file string) ([]byte, error) { return fs.ReadFile(dir, file) }
	if files.Sizes, err = fileSizes(dir); err != nil {
		return files, fmt.Errorf("--app-dir %s: %w", f.appDir, err)
	}
	files.Present, err = f.copied(ctx, app, files.Sizes)
	return files, err
}

// fileSizes returns the size of each regular file.
func fileSizes(files fs.FS) (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			sizes[name] = info.Size()
		}
		return err
	})
}

// Digest implements planner.Upstreams.
func (f flagFacts) Digest(_ context.Context, name string) (string, error) {
	digest := f.digests[name]
	if _, err := image.Parse(name + "@" + digest); digest == "" || err != nil {
		return "", errors.New("give its image's digest as --digest " + name + "=sha256:…")
	}
	return digest, nil
}
