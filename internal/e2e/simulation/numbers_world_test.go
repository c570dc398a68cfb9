package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/credentials"
)

const (
	robot      = "renovate[bot]"
	staleBot   = "stale[bot]"
	lineBranch = "release-1.0"
	chartFile  = "charts/app/Chart.yaml"
	valuesFile = "charts/app/values.yaml"
	stopLabel  = "do-not-merge/hold"
)

// numbers is what a story about version numbers has beyond any other.
type numbers struct {
	features
	sidecar *githubsim.Repo
	shelves []shelf
	// registry stands before the registry, if that is a destination.
	registry *door
	// step counts the story's steps, which orders what the oracle compares.
	step int
	// candidate is the number of the app's present release candidate, or 0.
	candidate, backports, sidecarMinor int
	// released is the commit of the app's last release.
	released string
	frozen   bool
	knowledge
}

// features is what a seed's configuration uses.
type features struct {
	autoApprove                                                    string
	immediate, channel, line, group, withLibrary, follows, oci, s3 bool
}

func (f features) String() string {
	return fmt.Sprintf("auto-approve=%s at-once=%t channel=%t line=%t group=%t library=%t follows=%t registry=%t bucket=%t",
		f.autoApprove, f.immediate, f.channel, f.line, f.group, f.withLibrary, f.follows, f.oci, f.s3)
}

// values and settingTemplate hold a value whose name is planted: a chart that has another one breaks whoever set it.
func values(key int, app, sidecar string) string {
	return fmt.Sprintf("key%d: 1\ntag: v%s\nsidecar: v%s\n", key, app, sidecar)
}

func settingTemplate(key int) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\ndata:\n  tags: {{ .Values.tag }} {{ .Values.sidecar }}\n  setting: {{ .Values.key%d | quote }}\n", key)
}

func (w *world) appFiles(version, app string) files {
	metadata := chartYAML("app", version) + fmt.Sprintf("appVersion: %q\n", app)
	if w.withLibrary {
		metadata += "dependencies:\n  - name: lib\n    version: \">=1.0.0\"\n    repository: file://../lib\n"
	}
	return files{chartFile: metadata, valuesFile: values(0, app, "1.0.0"), templateFile: settingTemplate(0)}
}

func (w *world) configuration() string {
	only := func(on bool, text string) string { return map[bool]string{true: text}[on] }
	text := "lint: off\ndefaults: {auto-approve: " + w.autoApprove + "}\n" + only(w.frozen, "freeze: true\n") + "charts:\n" +
		"  - {path: charts/app, app: acme/app, pins: ['values.yaml:tag'" + only(w.follows, ", {file: values.yaml, path: sidecar, follows: acme/sidecar}") + "]" +
		only(w.immediate, ", changes: at-once") + only(w.channel, ", channel: rc") + only(w.group, ", group: all") +
		only(w.line, ", lines: [{branch: "+lineBranch+", versions: 1.0.x, app: 2.0.x}]") + "}\n" +
		only(w.withLibrary, "  - {path: charts/lib}\n") + only(w.group, "  - {path: charts/web, group: all}\n") + "publish:\n"
	for _, s := range w.shelves {
		text += "  - " + s.destination() + "\n"
	}
	return text
}

func (w *world) buildNumbers() {
	w.oci, w.s3 = w.oci && w.servers.registry != "", w.s3 && w.servers.bucket != ""
	w.tell("%s loss=%v", w.features, w.loss)
	w.home, w.charts, w.sidecar = w.newRepo("acme/app"), w.newRepo("acme/charts"), w.newRepo("acme/sidecar")
	w.publishers = []*githubsim.Repo{w.home}
	w.charts.EnablePages(site, "/")
	w.commit(w.charts, maintainer, "main", files{configFile: "accept: [{repo: acme/app, charts: ['*']}]\n"})
	must(w.charts.CommitOrphan(maintainer, site, "Start the site", githubsim.Text(files{".nojekyll": ""})))
	w.commit(w.sidecar, maintainer, "main", files{"main.go": "package main\n"})
	w.openShelves()
	for kind, used := range map[event]bool{
		withChannel: w.channel, withLine: w.line, withGroup: w.group, withLibrary: w.withLibrary, withFollowedPin: w.follows, withRegistry: w.oci, withBucket: w.s3,
	} {
		if used {
			w.counts[kind]++
		}
	}

	start := w.appFiles("1.0.0", "2.0.0")
	if w.withLibrary {
		start["charts/lib/Chart.yaml"], start[helperFile] = chartYAML("lib", "1.0.0")+"type: library\n", helper(0)
	}
	if w.group {
		start["charts/web/Chart.yaml"] = chartYAML("web", "1.0.0")
	}
	first := w.commit(w.home, maintainer, "main", start)
	check(w.home.SetBranch(maintainer, lineBranch, first))
	check(w.home.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v2.0.0"}))
	for _, c := range chartsAt(w.home, first) {
		w.publishForeign(c)
	}
	w.released = w.commit(w.home, maintainer, "main", w.appFiles("1.1.0", "2.1.0"))
	w.newest = [2]int{1, 0}
	check(w.home.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v2.1.0"}))
	w.publishForeign(chartsAt(w.home, "main")[0])
	w.sim.Advance(time.Hour)
	w.commit(w.home, maintainer, "main", files{configFile: w.configuration()})
	w.sim.Advance(time.Hour)
	w.sim.Install("acme")
	w.sim.SetDeliveries(githubsim.Hold)
	w.app = &loop{w: w}
	w.noteSettings()
	w.judgeShelves()
}

// openShelves gives the story a place of its own on the shared registry and bucket, and the App the credentials for them.
func (w *world) openShelves() {
	w.shelves = []shelf{pagesShelf{w}}
	place, text := filepath.Base(w.dir), "credentials:\n"
	if w.oci {
		w.registry = newDoor(w.servers.registry)
		w.shelves = append(w.shelves, registryShelf{w, place})
		text += fmt.Sprintf("  - {name: registry, repositories: [acme/app], registry: {url: 'oci://%s/%s', username: robot, password: secret, plain-http: true}}\n", w.registry.host(), place)
	}
	if w.s3 {
		w.shelves = append(w.shelves, bucketShelf{w, place})
		text += fmt.Sprintf("  - {name: bucket, repositories: [acme/app], s3: {endpoint: 'http://%s', bucket: charts, dir: %s, access-key-id: robot, secret-access-key: %s}}\n", w.servers.bucket, place, bucketSecret)
	}
	if len(w.shelves) > 1 {
		file := filepath.Join(w.dir, "credentials.yaml")
		check(os.WriteFile(file, []byte(text), 0o600))
		w.credentials = must(credentials.Load(file, time.Now))
	}
}

func (w *world) liveNumbers() {
	for _, s := range w.steps {
		w.step++
		w.sim.Advance(pause)
		if r := rand.New(rand.NewPCG(s.seed, 0)); s.act == nil {
			w.work(r)
			w.judgeShelves()
		} else {
			s.act(w, r)
		}
		w.noteSettings()
	}
	w.step++
	w.calm()
	registryReturns(w, nil)
	w.settle()
	w.wantNothingLeft()
	w.judgeShelves()
	w.judgeLeftovers()
}

func (w *world) read(branch, file string) string { return string(must(w.home.ReadFile(branch, file))) }

// field returns a top-level value of a YAML file that the story or the App wrote.
func field(text, key string) string {
	match := regexp.MustCompile(`(?m)^` + key + `: "?v?([^"\n]*)"?$`).FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[1]
}

func withField(text, key, value string) string {
	return regexp.MustCompile(`(?m)^`+key+`: .*$`).ReplaceAllLiteralString(text, key+": "+value)
}

// screen returns what a person sees of a pull request: its description, the App's comments and its check.
func (w *world) screen(pull *githubsim.Pull) string {
	info := pull.Info()
	var text strings.Builder
	if isOurs(info.Author) {
		text.WriteString(info.Body)
	}
	for _, comment := range pull.Comments() {
		if isOurs(comment.Author) {
			text.WriteString(comment.Body)
		}
	}
	return strings.ReplaceAll(text.String()+w.lastCheck(pull).Summary, "\u200b", "")
}

func (w *world) lastCheck(pull *githubsim.Pull) (last githubsim.CheckRun) {
	for _, run := range w.home.CheckRuns(pull.Info().HeadSHA) {
		if run.Name == "chartwright/check" {
			last = run
		}
	}
	return last
}
