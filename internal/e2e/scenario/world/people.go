package world

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
)

// LandVersion merges a person's pull request that sets the chart's version.
func (w *World) LandVersion(version string) Pull {
	w.Helper()
	return w.Land("Release "+version, Files{ChartFile: ChartYAML(version, "0.17.0")})
}

// Commit pushes to any branch, and does not wait for the service.
func (w *World) Commit(repo *githubsim.Repo, who, branch string, changes Files) string {
	w.Helper()
	contents := githubsim.Files{}
	for name, text := range changes {
		contents[name] = githubsim.File{Data: []byte(text), Delete: text == ""}
	}
	sha, err := repo.Commit(who, branch, "Change "+strings.Join(slices.Sorted(maps.Keys(changes)), ", "), contents)
	w.Must(err)
	return sha
}

// Push commits to main without a pull request.
func (w *World) Push(changes Files) string {
	w.Helper()
	w.Pause()
	sha := w.Commit(w.Repo, Maintainer, "main", changes)
	w.Sim.Advance(time.Minute)
	w.Settle()
	return sha
}

// OpenPull opens a person's pull request with a commit for each set of changes.
func (w *World) OpenPull(repo *githubsim.Repo, title string, labels []string, commits ...Files) Pull {
	w.Helper()
	w.branches++
	branch := fmt.Sprint("topic-", w.branches)
	for _, changes := range commits {
		w.Commit(repo, Colleague, branch, changes)
	}
	p, err := repo.OpenPull(Colleague, githubsim.NewPull{Head: branch, Title: title, Labels: labels})
	w.Must(err)
	return Pull{w, p}
}

// Land squashes a person's pull request into the chart's repository.
func (w *World) Land(title string, changes Files, labels ...string) Pull {
	w.Helper()
	return w.OpenPull(w.Repo, title, labels, changes).Merge(githubsim.Squash)
}

// AppChange lands a change to the app's code.
func (w *World) AppChange(title string, labels ...string) Pull {
	w.Helper()
	return w.OpenPull(w.App, title, labels, Files{"main.go": "package main // " + title + "\n"}).Merge(githubsim.Squash)
}

// Release publishes a release of the app, and waits for the service.
func (w *World) Release(tag string) *World {
	w.Helper()
	return w.ReleaseWith(githubsim.NewRelease{Tag: tag})
}

// ReleaseWith is Release for one with notes or marks.
func (w *World) ReleaseWith(release githubsim.NewRelease) *World {
	w.Helper()
	w.Sim.Advance(time.Minute)
	w.Must(w.App.PublishRelease(Maintainer, release))
	w.Quiet()
	return w
}

// ReleaseAsChartReleaser leaves what that tool does: a release with Helm's own
// archive, and an index on gh-pages that points to it. It returns the index.
func (w *World) ReleaseAsChartReleaser() string {
	const tag, archive = "controller-0.10.2", "controller-0.10.2.tgz"
	u, helm := NewTerminal(w.T), testenv.Program(w.T, "helm")
	u.Run(fmt.Sprintf("git clone -q '%s' clone; mkdir out; '%s' package clone/charts/controller -d out", w.Repo.GitDir(), helm))
	w.Must(w.Repo.PublishRelease(Maintainer, githubsim.NewRelease{Tag: tag}))
	user, err := github.NewUser(w.Sim.URL(), w.Sim.PersonalToken(Maintainer), w.Sim.Now)
	w.Must(err)
	repo, err := user.Open(w.Context(), "acme/controller")
	w.Must(err)
	release, err := repo.ReleaseByTag(w.Context(), tag)
	w.Must(err)
	asset, err := repo.UploadAsset(w.Context(), release, archive, []byte(u.Run("cat out/"+archive)))
	w.Must(err)
	index := u.Run(fmt.Sprintf("'%s' repo index out --url '%s'; cat out/index.yaml", helm, strings.TrimSuffix(asset.URL, "/"+archive)))
	_, err = w.Repo.CommitOrphan(Maintainer, "gh-pages", "Update index.yaml", githubsim.Text(Files{"index.yaml": index, "README.md": "By hand\n"}))
	w.Must(err)
	w.Repo.EnablePages("gh-pages", "/")
	return index
}

// Stranger makes a public repository that the App is not installed on, so that it sends no deliveries.
func (w *World) Stranger(name string, content Files) *githubsim.Repo {
	repo := w.NewRepo(name, false)
	w.Commit(repo, Maintainer, "main", content)
	return repo
}
