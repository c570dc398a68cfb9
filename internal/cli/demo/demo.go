// Package demo plays the people in one whole release, while the real service
// works against the local GitHub.
package demo

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
)

//go:embed controller
var sample embed.FS

// Story is a release to play.
type Story struct {
	// FS and Dir locate the chart. With no FS, a built-in chart is released.
	FS   fs.FS
	Dir  string
	Pins []config.Pin
	// Tag is the app's release. By default it is the next patch.
	Tag string
	// URL is where the site will be served once the local GitHub has stopped, if anywhere.
	URL string
	// Narration gets the story, and Log the service's errors.
	Narration, Log io.Writer
	// Linger, if set, is called once the files are written. The service runs until it returns.
	Linger func(Result, Status) error
}

// Status is how to reach the service's status pages.
type Status struct {
	URL      string `json:"url"`
	Password string `json:"password"`
}

// Result is what was published.
type Result struct {
	Chart      string `json:"chart"`
	Version    string `json:"version"`
	AppVersion string `json:"appVersion"`
}

// Run plays the story, and leaves the published branch's files in site.
func (s Story) Run(ctx context.Context, site string) (result Result, err error) {
	if s.FS == nil {
		var pin config.Pin
		if err := pin.UnmarshalText([]byte("values.yaml:image.tag")); err != nil {
			return result, err
		}
		s.FS, s.Dir, s.Pins = sample, "controller", append(s.Pins, pin)
	}
	src, err := chart.Read(s.FS, s.Dir)
	if err != nil {
		return result, err
	}
	files, err := source.ReadChart(s.FS, s.Dir, s.Pins)
	if err != nil {
		return result, err
	}
	app := files.App(bump.Numbering{})
	if s.Tag, err = nextTag(app, s.Tag); err != nil {
		return result, err
	}
	if err := claim(site); err != nil {
		return result, err
	}
	scratch, err := os.MkdirTemp("", "chartwright-stage-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(scratch)
	stage, err := newStage(ctx, s, scratch)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, stage.close(ctx)) }()
	if result, err = stage.play(ctx, src, app); err != nil {
		return result, err
	}
	if err := stage.export(site); err != nil || s.Linger == nil {
		return result, err
	}
	return result, s.Linger(result, stage.status)
}

func nextTag(app bump.Version, tag string) (string, error) {
	if tag == "" && app.IsZero() {
		return "v0.1.0", nil
	}
	if tag == "" {
		return "v" + app.Core().Next(bump.Patch).Bare(), nil
	}
	selection := bump.Track{}.Select(app, []bump.Release{{Tag: tag}}, nil)
	switch {
	case len(selection.Range) > 0:
		return tag, nil
	case len(selection.Skipped) > 0:
		return "", fmt.Errorf("release %s would be skipped: %s; give --release another tag", tag, selection.Skipped[0].Reason)
	}
	return "", fmt.Errorf("release %s would be skipped: the chart is at app version %s already; give --release a higher tag", tag, app)
}

func (s *stage) play(ctx context.Context, source *chart.Source, app bump.Version) (Result, error) {
	name := source.Metadata.Name
	s.say("1. %s holds a controller and its chart, %s %s. Its %s:", appRepo, name, source.Metadata.Version, config.Path)
	if err := s.setUp(source, app); err != nil {
		return Result{}, err
	}
	if err := s.settle(ctx); err != nil {
		return Result{}, err
	}

	s.say("2. A bug fix is merged, and the controller releases %s.", s.Tag)
	if err := cmp.Or(s.fixAndRelease(), s.settle(ctx)); err != nil {
		return Result{}, err
	}
	pulls := s.app.Pulls()
	proposal := pulls[len(pulls)-1]
	info := proposal.Info()
	if !info.Open {
		return Result{}, s.stuck("no release was proposed", proposal)
	}
	s.say("3. Chartwright opens pull request #%d, %q:", info.Number, info.Title)
	s.quote(info.Body)

	s.say("4. A maintainer comments /approve.")
	s.github.Advance(time.Minute)
	if _, err := proposal.Comment(maintainer, "/approve"); err != nil {
		return Result{}, err
	}
	if err := s.settle(ctx); err != nil {
		return Result{}, err
	}
	comments := proposal.Comments()
	last := comments[len(comments)-1].Body
	if !proposal.Info().Merged || !strings.Contains(last, "is published") {
		return Result{}, s.stuck("the release was not published", proposal)
	}
	s.say("5. Chartwright merges, packages the chart and pushes it to gh-pages of %s. Once Pages serves it, it comments:", chartsRepo)
	pages := strings.TrimSuffix(s.charts.PagesURL(), "/")
	s.quote(strings.ReplaceAll(last, pages, cmp.Or(s.URL, pages)))

	data, err := s.app.ReadFile("main", s.chartFile())
	if err != nil {
		return Result{}, err
	}
	released, err := plan.ReadIdentity(s.chartFile(), data)
	return Result{released.Name, released.Version.String(), released.AppVersion}, err
}

// stuck gathers what the App told the maintainers.
func (s *stage) stuck(what string, pull *githubsim.Pull) error {
	said := []string{what}
	for _, run := range s.app.CheckRuns(s.app.Head("main")) {
		said = append(said, run.Summary)
	}
	for _, comment := range pull.Comments() {
		if comment.Author != maintainer {
			said = append(said, hidden.ReplaceAllString(comment.Body, ""))
		}
	}
	return errors.New(strings.Join(said, "\n"))
}

func (s *stage) say(format string, args ...any) { fmt.Fprintf(s.Narration, format+"\n", args...) }

var (
	// hidden is what a browser would not show of a text, or what is noise in a terminal.
	hidden = regexp.MustCompile("<!-- chartwright:.*-->\n|\u200b|\\*\\*|(?m:^```\\w*\n?)")
	link   = regexp.MustCompile(`\[((?:\\.|[^\]\\])*)\]\(http[^)]*\)`)
)

func (s *stage) quote(text string) {
	text = link.ReplaceAllString(hidden.ReplaceAllString(text, ""), "$1")
	fmt.Fprintln(s.Narration)
	for line := range strings.Lines(strings.TrimSpace(text) + "\n") {
		fmt.Fprintln(s.Narration, strings.TrimRight("   │ "+line, " \n"))
	}
	fmt.Fprintln(s.Narration)
}

// claim empties the site directory if an earlier demo filled it, and refuses anyone else's.
func claim(site string) error {
	stamp := filepath.Join(filepath.Dir(site), ".chartwright-demo")
	entries, _ := os.ReadDir(site)
	if _, err := os.Stat(stamp); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s holds files that no demo wrote; give --data another directory", site)
	}
	return errors.Join(os.RemoveAll(site), os.MkdirAll(site, 0o755), os.WriteFile(stamp, nil, 0o644))
}
