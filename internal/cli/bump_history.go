package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/image"
	"github.com/chartwright/chartwright/internal/plan"
)

// told is a plan's history as the command line tells it. The zero value says that nothing happened.
type told struct {
	tag, notes string
	labels     []string
	levels     bump.Labels
	// upstreams holds tags by repository, and digests digests by image.
	upstreams, digests map[string]string
	appDir             string
}

func (t told) Releases(_ context.Context, of plan.Feed) ([]bump.Release, error) {
	release := bump.Release{Tag: t.tag, Notes: t.notes}
	if !of.IsApp {
		release = bump.Release{}
		for name, tag := range t.upstreams {
			if of.Repo.Is(config.RepoName(name)) {
				release.Tag = tag
			}
		}
	}
	if release.Tag = strings.TrimPrefix(strings.TrimSpace(release.Tag), "refs/tags/"); release.Tag == "" {
		return nil, nil
	}
	return []bump.Release{release}, nil
}

func (t told) AppEvidence(_ context.Context, _ bump.Version, selected bump.Selection) ([]bump.Evidence, error) {
	var evidence []bump.Evidence
	for _, label := range t.labels {
		if e, ok := t.levels.AppEvidence(bump.Change{Labels: []string{label}}); ok {
			evidence = append(evidence, e)
		}
	}
	if e, ok := bump.NotesEvidence(selected.Range[0]); ok {
		evidence = append(evidence, e)
	}
	return evidence, nil
}

// AppFiles knows only the new tag, so it leaves the copies of files that the app has removed.
func (t told) AppFiles(context.Context, string) (plan.Files, error) {
	if t.appDir == "" {
		return plan.Files{}, errors.New("the chart copies files from its app; give --app-dir, a checkout of the app at its tag")
	}
	app := os.DirFS(t.appDir)
	files := plan.Files{Sizes: map[string]int64{}, Read: func(file string) ([]byte, error) { return fs.ReadFile(app, file) }}
	return files, fs.WalkDir(app, ".", func(name string, entry fs.DirEntry, err error) error {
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
			files.Sizes[name] = info.Size()
		}
		return err
	})
}

func (t told) Digest(_ context.Context, name string) (string, error) {
	digest := t.digests[name]
	if _, err := image.Parse(name + "@" + digest); digest == "" || err != nil {
		return "", errors.New("give its image's digest as --digest " + name + "=sha256:…")
	}
	return digest, nil
}

// ChartChanges takes labels without a release for those of a change to the chart.
func (t told) ChartChanges(context.Context) ([]bump.Change, error) {
	if t.tag != "" || len(t.labels) == 0 {
		return nil, nil
	}
	return []bump.Change{{Labels: t.labels}}, nil
}

func (told) Declined(context.Context) (plan.Declined, error) { return plan.Declined{}, nil }

func (told) Highest(context.Context) (bump.Version, error) { return bump.Version{}, nil }
