package released

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// serviceFacts plays the story, and reads what the service then shows to operators and leaves on GitHub.
func serviceFacts(t *testing.T, p program) facts {
	s, f := beginReleases(t, p, ""), facts{}
	f.addRoutes(s)
	f.addMetrics(s.service.metrics())
	f.addMarkers(s)
	f.addCommentCommands(s)

	report, _ := run(t, command(t.TempDir(), p.binary, "doctor", "acme/charts", "--data", s.data, "-o", "json"))
	f.addJSON(t, "doctor", report)
	stored, err := fs.Glob(os.DirFS(s.data), "app/*")
	must(t, err)
	for _, name := range stored {
		f.add("setup writes %s", name)
	}
	f.addJSON(t, "app/settings.json", read(t, s.data, "app", "settings.json"))
	s.service.stop()
	return f
}

var routes = []string{
	"GET /", "GET /healthz", "GET /readyz", "POST /webhooks",
	"GET /status", "GET /status/", "GET /status/failures", "GET /status/chart?repository=acme/charts&chart=open",
	"GET /status/api/charts", "GET /status/api/charts?waiting=checks", "GET /status/api/charts?q=overridden&page=1",
	"GET /status/api/chart?repository=acme/charts&chart=approved",
	"GET /status/api/chart?repository=acme/charts&chart=yanked",
	"GET /status/api/chart?repository=acme/charts&chart=unserved",
	"GET /status/api/chart?repository=acme/charts&chart=missing",
	"GET /status/api/failures",
	"POST /status/retry?repository=acme/broken", "POST /status/api/retry?repository=acme/broken",
}

func (f facts) addRoutes(s *stage) {
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		status, _ := s.service.ask(method, s.service.url()+path, "")
		f.add("%s: answers %d without the password", route, status)
		status, body := s.service.ask(method, s.service.url()+path, statusPassword)
		f.add("%s: answers %d", route, status)
		if strings.HasPrefix(path, "/status/api/") {
			f.addJSON(s.T, route, body)
		}
	}
}

var (
	metricType  = regexp.MustCompile(`(?m)^# TYPE (chartwright_\w+) (\w+)$`)
	metricLine  = regexp.MustCompile(`(?m)^(chartwright_\w+)\{(.*)\} `)
	metricLabel = regexp.MustCompile(`(\w+)="(.*?)"`)
)

func (f facts) addMetrics(text string) {
	for _, match := range metricType.FindAllStringSubmatch(text, -1) {
		f.add("metric %s is a %s", match[1], match[2])
	}
	for _, series := range metricLine.FindAllStringSubmatch(text, -1) {
		for _, label := range metricLabel.FindAllStringSubmatch(series[2], -1) {
			f.add("metric %s has the label %s", series[1], label[1])
			if label[1] != "le" && label[1] != "installation" {
				f.add("metric label %s may be %s", label[1], label[2])
			}
		}
	}
}

var (
	marker = regexp.MustCompile(`<!-- chartwright:(.*?) -->`)
	// id is a commit or a comment, which differs from run to run.
	id = regexp.MustCompile(`\b([0-9a-f]{7,}|\d{5,})\b`)
)

// addMarkers adds the names and the hidden comments by which the App, and other people's automation, know its work.
func (f facts) addMarkers(s *stage) {
	add := func(place, text string) {
		for _, match := range marker.FindAllStringSubmatch(text, -1) {
			if fields, ok := strings.CutPrefix(match[1], "proposal "); ok {
				f.addJSON(s.T, "the marker of "+place, fields)
			} else {
				f.add("%s has the marker %s", place, id.ReplaceAllString(match[1], "ID"))
			}
		}
	}
	for _, pull := range s.charts.Pulls() {
		info := pull.Info()
		add(info.HeadRef, info.Body)
		for _, comment := range pull.Comments() {
			add("a comment on "+info.HeadRef, comment.Body)
		}
		for _, check := range s.charts.CheckRuns(info.HeadSHA) {
			f.add("%s has the check %s", info.HeadRef, check.Name)
		}
	}
	for _, name := range []string{"README.md", "index.html"} {
		add("the catalogue's "+name, s.file(s.site, "gh-pages", name))
	}
}

var chartVersion = regexp.MustCompile(`(?m)^version: (.*)$`)

// addCommentCommands gives each command on the proposal whose check keeps it from being merged.
func (f facts) addCommentCommands(s *stage) {
	pull := s.proposal("approved")
	for _, body := range []string{"/approve " + pull.Info().HeadSHA[:7], "/retry", "/approve cancel", "/version 3.0.0", "/chartwright bump patch"} {
		s.comment(body, "approved")
		mine := slices.DeleteFunc(pull.Comments(), func(c githubsim.Comment) bool { return c.Body != body })
		version := chartVersion.FindStringSubmatch(s.file(s.charts, pull.Info().HeadSHA, "charts/approved/Chart.yaml"))[1]
		f.add("the comment %q gets %v, and leaves the proposal at %s", id.ReplaceAllString(body, "SHA"), mine[0].Reactions, version)
	}
}
