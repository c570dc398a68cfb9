package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

const smallest = `charts:
  - path: charts/controller
    app: acme/controller
    pins: [values.yaml:image.tag]
publish:
  - pages: acme/helm-charts
`

func mustParse(t *testing.T, text string) *File {
	t.Helper()
	file, err := Parse("f", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return file
}

func TestEverySpellingGivesTheSameConfiguration(t *testing.T) {
	want := mustParse(t, smallest)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(smallest)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(smallest, "\n", " # note\r\n"),
		"---\n" + smallest + "---\n",
		strings.TrimSpace(smallest),
		smallest + "accept:\napproval:\n",
		utf16,
		`{"charts": [{"path": "./charts/controller/", "app": {"repo": "acme/controller"}, "pins": ["values.yaml:image.tag"]}],
		  "publish": [{"pages": {"repo": "acme/helm-charts", "branch": "gh-pages", "dir": "."}}]}`,
		"charts:\n- <<: {path: elsewhere, app: acme/controller}\n  path: 'charts/controller'\n  pins:\n  - values.yaml:image.tag\npublish:\n- pages: acme/helm-charts\n",
	} {
		if got := mustParse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"charts:\n  - path: a\n    app:\n      repo: a/b\n      prerelease: true\n": `f:5:7: unknown key "prerelease" in charts[0].app; did you mean "prereleases"?`,
		"zzzzzzzz: 1":                                                `f:1:1: unknown key "zzzzzzzz"; the nearest is`,
		"charts:\n  path: a":                                         `f:2:3: charts needs a list, not a map`,
		"charts: [{app: a/b}]":                                       `f:1:10: charts[0] lacks "path"`,
		"charts: [../a]":                                             `f:1:10: charts[0]: "../a" is not inside the repository`,
		"charts: [{path: a, app: b}]":                                `f:1:25: charts[0].app: "b" is not a repository; write OWNER/NAME`,
		"charts: [{path: a, app: a/..}]":                             `is not a repository`,
		"charts: [{path: a, pins: [v.yaml:t]}]":                      `charts[0].pins hold the app's version, but the chart has no app`,
		"charts: [{path: a, pins: [tag]}]":                           `"tag" is not a pin; write FILE:PATH`,
		"lint: show\nlint: off":                                      `f:2:1: key "lint" is already set on line 1`,
		"lint: loud":                                                 `"loud" is not one of show, block, off`,
		"labels: {x: huge}":                                          `labels.x: "huge" is not a level`,
		"approval: {count: 0}":                                       `write 1 or more`,
		"approval: {users: [a], count: 2}":                           `asks for 2 people, but only 1 may approve`,
		"approval: {require-prefix: maybe}":                          `needs true or false, not "maybe"`,
		"proposal: {title: '{{ .Nme }}'}":                            `the fields are .Chart`,
		"proposal: {title: '{{range 999}}{{end}}'}":                  `remove the rest`,
		"accept: [{repo: a/b}]":                                      `accept[0] lacks "charts"`,
		"accept: [{repo: a/b, charts: [c], into: ['main:.github']}]": `where nothing is published`,
		"publish: [{pages: {repo: a/b, branch: '--force'}}]":         `is not a branch name`,
		"publish: [{pages: {repo: a/b, url: 'https://u:secret@h'}}]": `cannot hold a user`,
		"publish: [{pages: a/b}, {pages: A/B}]":                      `repeats an earlier destination`,
		"charts:\n\t- a":                                             `f:2:1: not valid YAML`,
		"lint: show\n---\nlint: off":                                 `f:2:1: a second YAML document`,
		"<<: &a {<<: *a}":                                            `aliases expand`,
		strings.Repeat("#", MaxBytes+1):                              `over 512 KiB`,
	} {
		_, err := Parse("f", []byte(text))
		if !fault.IsFixable(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.80q gives %v, want %s", text, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	repo := fstest.MapFS{}
	for _, dir := range []string{"charts/a", "charts/b", "charts/b/charts/sub", "charts/deep/c"} {
		repo[dir+"/Chart.yaml"] = &fstest.MapFile{}
	}
	matches, unmatched, err := mustParse(t, "charts: [{path: charts/b, app: a/b}, 'charts/**', nowhere]").Locate(repo)
	var got []string
	for _, match := range matches {
		got = append(got, fmt.Sprint(match.Dir, " ", match.App != nil))
	}
	if want := "charts/b true, charts/a false, charts/deep/c false"; err != nil || strings.Join(got, ", ") != want {
		t.Errorf("matched %v, %v; want %s", got, err, want)
	}
	if len(unmatched) != 1 || !strings.Contains(unmatched[0].Error(), `charts[2].path "nowhere" matches no directory`) {
		t.Errorf("unmatched: %v", unmatched)
	}
}

func TestSuggestedConsentIsValidAndSufficient(t *testing.T) {
	publisher := RepoIdentity{"acme/controller", 7}
	for _, places := range [][]Place{{{DefaultPagesBranch, Root}}, {{"site", "stable"}, {"main", "charts"}}} {
		file := mustParse(t, AcceptEntry(publisher, []string{"controller"}, places))
		for _, place := range places {
			if !file.Accepts(publisher, "controller", place) || file.Accepts(publisher, "other", place) {
				t.Errorf("the entry for %v does not give exactly that", places)
			}
		}
	}
}

func TestChartsTakeTheDefaultsThatTheyDoNotSet(t *testing.T) {
	file, err := Parse("test", []byte(`charts:
  - a
  - {path: b, app: o/other, changelog: false, images: {also: [x]}}
  - {path: c, app: null, pins: null}
defaults: {app: {repo: o/app, prefix: p-}, pins: ["values.yaml:tag"], changelog: true, images: true}
`))
	if err != nil {
		t.Fatal(err)
	}
	a, b, c := file.Charts[0], file.Charts[1], file.Charts[2]
	if a.App.Prefix != "p-" || !a.Changelog || !a.Images.Wait || b.App.Prefix != "" || b.Changelog || b.Images.Wait || len(b.Pins) != 1 || c.App != nil || !c.Changelog {
		t.Errorf("got %+v", file.Charts)
	}
}

func TestMistakesBetweenAChartsKeysHaveAPlace(t *testing.T) {
	for text, want := range map[string]string{
		"defaults: {scheme: lockstep}\ncharts:\n  - a":                                  "test:3:5: charts[0].scheme uses the app's version",
		"charts: [{path: a, app: o/a, scheme: lockstep, channel: rc}]":                  "channel numbers prereleases itself",
		"charts: [{path: a, app: o/a, pins: [{file: f}]}]":                              "test:1:37: charts[0].pins[0] says no place",
		"charts: [{path: a, app: o/a, pins: [{file: f, mach: x}]}]":                     `did you mean "match"`,
		"charts: [{path: a, app: o/a, copy: [{from: x, to: ../..}]}]":                   "not a directory inside the chart",
		"charts: [{path: a, app: {repo: o/a, min-age: 3 days}}]":                        "such as 30m, 12h or 3d",
		"charts: [{path: a, lines: [{branch: b, versions: 1.x, app: 1.x}]}]":            "lines[0].app is a range",
		"charts: [{path: a, app: o/a, pins: [{file: f, path: p, digest-of: 'x:1.0'}]}]": "{version}",
	} {
		if _, err := Parse("test", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
