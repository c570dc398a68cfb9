package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/app/status"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/github"
)

const (
	appRepo     = "acme/controller"
	chartsRepo  = "acme/helm-charts"
	maintainer  = "maintainer"
	contributor = "contributor"
)

// stage is the local GitHub with the service connected to it.
type stage struct {
	Story
	github      *githubsim.Server
	service     *server.Service
	status      Status
	app, charts *githubsim.Repo
	// top is what is put before each of the chart's paths.
	top string
}

func newStage(ctx context.Context, story Story, dir string) (*stage, error) {
	sim, err := githubsim.Start(githubsim.Options{Dir: filepath.Join(dir, "github")})
	if err != nil {
		return nil, err
	}
	log := logrus.New()
	log.SetOutput(story.Log)
	log.SetLevel(logrus.ErrorLevel)
	app, password := sim.App(), rand.Text()
	service, err := server.Start(ctx, server.Options{
		GitHub:        github.Options{URL: sim.URL(), AppID: app.ID, PrivateKey: app.PrivateKey, Now: sim.Now},
		WebhookSecret: []byte(app.WebhookSecret), Listen: "127.0.0.1:0", DataDir: filepath.Join(dir, "service"),
		Resync: time.Hour, Workers: 2, Log: log, StatusPassword: func() []byte { return []byte(password) },
	})
	if err != nil {
		return nil, errors.Join(err, sim.Close())
	}
	sim.SetWebhookURL(service.URL() + server.WebhookPath)
	s := &stage{Story: story, github: sim, service: service, status: Status{service.URL() + status.Path, password}}
	if !strings.Contains(story.Dir, "/") {
		s.top = "charts"
	}
	return s, nil
}

func (s *stage) close(ctx context.Context) error {
	s.github.SetDeliveries(githubsim.Drop)
	return errors.Join(s.service.Shutdown(ctx), s.github.Close())
}

// settle waits until no delivery is on its way and no look is due.
func (s *stage) settle(ctx context.Context) error {
	for {
		delivered := s.github.Delivered()
		if err := errors.Join(s.github.Flush(ctx), s.service.Idle(ctx), s.github.Flush(ctx)); err != nil || delivered == s.github.Delivered() {
			return err
		}
	}
}

func (s *stage) chartFile() string { return path.Join(s.top, s.Dir, "Chart.yaml") }

// setUp makes the two repositories, and installs the App on them.
func (s *stage) setUp(source *chart.Source, app bump.Version) (err error) {
	files, err := s.chartFiles(source)
	if err != nil {
		return err
	}
	files[config.Path] = githubsim.File{Data: []byte(s.configuration())}
	s.quote(s.configuration())
	consent := config.AcceptEntry(config.RepoIdentity{Name: appRepo}, []string{edit.Inline(source.Metadata.Name)}, []config.Place{{Branch: config.DefaultPagesBranch, Dir: config.Root}})
	s.say("   %s consents in its own:", chartsRepo)
	s.quote(consent)

	if s.app, err = s.github.CreateRepo(appRepo, githubsim.RepoOptions{}); err != nil {
		return err
	}
	if s.charts, err = s.github.CreateRepo(chartsRepo, githubsim.RepoOptions{}); err != nil {
		return err
	}
	s.app.Grant(maintainer, "write")
	s.charts.EnablePages(string(config.DefaultPagesBranch), "/")
	if _, err := s.charts.Commit(maintainer, "main", "Accept the controller's chart", githubsim.Text(map[string]string{config.Path: consent + "\n"})); err != nil {
		return err
	}
	if _, err := s.app.Commit(maintainer, "main", "Add the controller and its chart", files); err != nil {
		return err
	}
	if !app.IsZero() {
		if err := s.app.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v" + app.Bare()}); err != nil {
			return err
		}
	}
	s.github.Advance(time.Hour)
	s.github.Install("acme")
	return nil
}

func (s *stage) configuration() string {
	literal := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")
	text := fmt.Sprintf("charts:\n  - path: %s\n    app: %s\n", edit.Inline(literal.Replace(path.Dir(s.chartFile()))), appRepo)
	if len(s.Pins) > 0 {
		text += "    pins:\n"
	}
	for _, pin := range s.Pins {
		text += "      - " + edit.Inline(pin.String()) + "\n"
	}
	return text + "publish:\n  - pages: " + chartsRepo + "\n"
}

// chartFiles returns whatever packaging and the pins read, with links as links.
func (s *stage) chartFiles(source *chart.Source) (githubsim.Files, error) {
	names := source.Paths()
	for _, pin := range s.Pins {
		names = append(names, path.Join(s.Dir, string(pin.File)))
	}
	ci, err := chart.CIValues(s.FS, s.Dir)
	if err != nil {
		return nil, err
	}
	for name := range ci {
		names = append(names, path.Join(s.Dir, name))
	}
	files := githubsim.Files{}
	for _, name := range names {
		var file githubsim.File
		info, err := fs.Lstat(s.FS, name)
		switch {
		case err != nil:
		case info.IsDir():
			continue
		case info.Mode()&fs.ModeSymlink != 0:
			file.Link, err = fs.ReadLink(s.FS, name)
		default:
			file.Data, err = fs.ReadFile(s.FS, name)
		}
		if err != nil {
			return nil, err
		}
		files[path.Join(s.top, name)] = file
	}
	return files, nil
}

func (s *stage) fixAndRelease() error {
	const title = "Fix a crash when the queue is empty"
	if _, err := s.app.Commit(contributor, "fix-crash", title, githubsim.Text(map[string]string{"queue.go": "package main\n"})); err != nil {
		return err
	}
	pull, err := s.app.OpenPull(contributor, githubsim.NewPull{Head: "fix-crash", Title: title, Labels: []string{"bug"}})
	if err != nil {
		return err
	}
	if _, err := pull.Merge(maintainer, githubsim.Squash); err != nil {
		return err
	}
	return s.app.PublishRelease(maintainer, githubsim.NewRelease{Tag: s.Tag, Body: "- " + title})
}

func (s *stage) export(site string) error {
	files, err := s.charts.ReadTree(string(config.DefaultPagesBranch))
	for name, data := range files {
		file := filepath.Join(site, filepath.FromSlash(name))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644))
	}
	return err
}
