package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/githubsim/contract"
	"github.com/chartwright/chartwright/internal/render"
	"github.com/chartwright/chartwright/internal/server"
	"github.com/chartwright/chartwright/internal/testenv"
)

func TestMain(m *testing.M) {
	render.RunIfChild()
	os.Exit(testenv.Run(m))
}

const (
	maintainer  = "maintainer"
	colleague   = "colleague"
	contributor = "contributor"
	outsider    = "outsider"
	bot         = "chartwright[bot]"

	chartFile  = "charts/controller/Chart.yaml"
	valuesFile = "charts/controller/values.yaml"
	extraFile  = "charts/controller/templates/extra.yaml"

	baseConfig = `charts:
  - path: charts/controller
    app: acme/controller
    pins: [values.yaml:image.tag]
publish:
  - pages: acme/helm-charts
`
	baseConsent = "accept:\n  - repo: acme/controller\n    charts: [controller]\n"
)

// atOnce makes chart changes release without waiting for the app.
var atOnce = strings.Replace(baseConfig, "    pins:", "    changes: at-once\n    pins:", 1)

type files map[string]string

func chartYAML(version, appVersion string) string {
	return fmt.Sprintf("apiVersion: v2\nname: controller\nversion: %s # the chart\nappVersion: %q\n", version, appVersion)
}

func valuesYAML(tag string) string {
	return "replicas: 1\n\n# The image.\nimage:\n  repository: example.com/controller\n  tag: " + tag + "\n"
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n  replicas: {{ .Values.replicas | quote }}\n"
}

// setting is how a world starts. The zero value is chart 0.10.2 in its app's
// repository at v0.17.0, with a charts repository that accepts it.
type setting struct {
	config, consent string
	// home names the chart's repository, and chartsName the one that it publishes to.
	home, chartsName string
	private          bool
	pagesOff         bool
	// realPages gives lists the pages of github.com, for tests that count requests.
	realPages bool
	// files go on top of the usual ones; bare leaves the usual chart out.
	files files
	bare  bool
	// before runs when the repositories exist, before the App sees them.
	before  func(*world)
	service func(*server.Options)
}

type world struct {
	*testing.T
	setting
	sim          *githubsim.Server
	repo, charts *githubsim.Repo
	// app is where releases are made; by default it is repo.
	app      *githubsim.Repo
	running  *server.Service
	data     string
	database string
	logs     *logtest.Hook
	branches int
	closed   bool
}

func newWorld(t *testing.T, s setting) *world {
	t.Helper()
	t.Parallel()
	database := testenv.ChosenDatabase(t)
	// Small pages make every list of some length exercise paging.
	sim, err := githubsim.Start(githubsim.Options{Dir: t.TempDir(), PageSize: map[bool]int{false: 3}[s.realPages], Observe: contract.Observer(t)})
	w := &world{T: t, setting: s, sim: sim, data: t.TempDir(), database: database}
	w.must(err)
	t.Cleanup(w.close)

	w.repo = w.newRepo(cmp.Or(s.home, "acme/controller"), s.private)
	w.app, w.charts = w.repo, w.newRepo(cmp.Or(s.chartsName, "acme/helm-charts"), false)
	if !s.pagesOff {
		w.charts.EnablePages("gh-pages", "/")
	}
	w.commit(w.charts, maintainer, "main", files{config.Path: cmp.Or(s.consent, baseConsent)})
	start := files{config.Path: cmp.Or(s.config, baseConfig), "main.go": "package main\n"}
	if !s.bare {
		maps.Copy(start, files{
			chartFile: chartYAML("0.10.2", "0.17.0"), valuesFile: valuesYAML("v0.17.0"),
			"charts/controller/templates/config.yaml": configMap("config"), "charts/controller/.helmignore": "OWNERS\n",
		})
	}
	maps.Copy(start, s.files)
	w.commit(w.repo, maintainer, "main", start)
	w.must(w.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
	if s.before != nil {
		s.before(w)
	}
	sim.Advance(time.Hour)
	sim.Install("acme")
	w.start()
	w.resync()
	return w
}

func (w *world) newRepo(name string, private bool) *githubsim.Repo {
	repo, err := w.sim.CreateRepo(name, githubsim.RepoOptions{Private: private})
	w.must(err)
	repo.Grant(maintainer, "admin")
	repo.Grant(colleague, "write")
	repo.Grant(contributor, "triage")
	return repo
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) start() {
	log, hook := logtest.NewNullLogger()
	log.SetLevel(logrus.DebugLevel)
	app := w.sim.App()
	options := server.Options{
		GitHub:        github.Options{URL: w.sim.URL(), AppID: app.ID, PrivateKey: app.PrivateKey, Now: w.sim.Now},
		WebhookSecret: []byte(app.WebhookSecret), Listen: "127.0.0.1:0", DataDir: w.data, DatabaseURL: w.database,
		Resync: time.Hour, Workers: 2, Log: log,
	}
	if w.service != nil {
		w.service(&options)
	}
	service, err := server.Start(w.Context(), options)
	w.must(err)
	w.running, w.logs = service, hook
	w.sim.SetWebhookURL(service.URL() + server.WebhookPath)
}

// stop ends the service, and fails the test if it logged an error of its own or a credential.
func (w *world) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := w.running.Shutdown(ctx); err != nil {
		w.Error(err)
	}
	w.running = nil
	for _, entry := range w.logs.AllEntries() {
		line, _ := entry.String()
		if entry.Level <= logrus.ErrorLevel || strings.Contains(line, "ghs_") || strings.Contains(line, w.sim.App().WebhookSecret) {
			w.Errorf("the service logged: %s", line)
		}
	}
	var story []string
	for _, entry := range w.logs.AllEntries() {
		if entry.Level < logrus.DebugLevel {
			story = append(story, fmt.Sprint(entry.Message, " ", entry.Data[logrus.ErrorKey]))
		}
	}
	if w.Failed() {
		w.Log("the service's log:\n" + strings.Join(slices.Compact(story), "\n"))
	}
}

func (w *world) close() {
	if w.closed {
		return
	}
	w.closed = true
	w.sim.SetDeliveries(githubsim.Drop)
	if w.running != nil {
		w.stop()
	}
	if err := w.sim.Close(); err != nil {
		w.Error(err)
	}
}

// restartEmpty starts over with no database and no mirrors.
func (w *world) restartEmpty() {
	w.stop()
	w.data, w.database = filepath.Join(w.TempDir(), "new"), testenv.ChosenDatabase(w)
	w.Cleanup(w.close) // before the new database is dropped
	w.start()
	w.resync()
}

// pause holds deliveries back until the next settle.
func (w *world) pause() { w.sim.SetDeliveries(githubsim.Hold) }

// settle sends what was held, and waits until the service has nothing due.
func (w *world) settle() {
	w.Helper()
	w.sim.SetDeliveries(githubsim.Deliver)
	w.quiet()
}

func (w *world) quiet() {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 2*time.Minute)
	defer cancel()
	for delivered := -1; delivered != w.sim.Delivered(); {
		if delivered = w.sim.Delivered(); delivered > 1000 {
			w.Fatal("the service keeps causing deliveries")
		}
		w.must(errors.Join(w.sim.Flush(ctx), w.running.Idle(ctx), w.sim.Flush(ctx)))
	}
}

func (w *world) resync() {
	w.Helper()
	w.must(w.running.ResyncNow(w.Context()))
	w.quiet()
}

// later lets time pass, and the periodic resync come.
func (w *world) later(d time.Duration) {
	w.Helper()
	w.sim.Advance(d)
	w.resync()
}

func (w *world) commit(repo *githubsim.Repo, who, branch string, changes files) string {
	w.Helper()
	contents := githubsim.Files{}
	for name, text := range changes {
		contents[name] = githubsim.File{Data: []byte(text), Delete: text == ""}
	}
	sha, err := repo.Commit(who, branch, "Change "+strings.Join(slices.Sorted(maps.Keys(changes)), ", "), contents)
	w.must(err)
	return sha
}

// push commits to main without a pull request.
func (w *world) push(changes files) string {
	w.Helper()
	w.pause()
	sha := w.commit(w.repo, maintainer, "main", changes)
	w.sim.Advance(time.Minute)
	w.settle()
	return sha
}

// openPull opens a person's pull request with a commit for each set of changes.
func (w *world) openPull(repo *githubsim.Repo, title string, labels []string, commits ...files) pull {
	w.Helper()
	w.branches++
	branch := fmt.Sprint("topic-", w.branches)
	for _, changes := range commits {
		w.commit(repo, colleague, branch, changes)
	}
	p, err := repo.OpenPull(colleague, githubsim.NewPull{Head: branch, Title: title, Labels: labels})
	w.must(err)
	return pull{w, p}
}

// land squashes a person's pull request into the chart's repository.
func (w *world) land(title string, changes files, labels ...string) pull {
	w.Helper()
	return w.openPull(w.repo, title, labels, changes).merge(githubsim.Squash)
}

// appChange lands a change to the app's code.
func (w *world) appChange(title string, labels ...string) pull {
	w.Helper()
	return w.openPull(w.app, title, labels, files{"main.go": "package main // " + title + "\n"}).merge(githubsim.Squash)
}

func (w *world) release(tag string) *world {
	w.Helper()
	return w.releaseWith(githubsim.NewRelease{Tag: tag})
}

func (w *world) releaseWith(release githubsim.NewRelease) *world {
	w.Helper()
	w.sim.Advance(time.Minute)
	w.must(w.app.PublishRelease(maintainer, release))
	w.quiet()
	return w
}

func (w *world) proposals(open bool) []pull {
	var found []pull
	for _, p := range w.repo.Pulls() {
		if info := p.Info(); info.Author == bot && (info.Open || !open) {
			found = append(found, pull{w, p})
		}
	}
	return found
}

// proposal returns the one open proposal.
func (w *world) proposal() pull {
	w.Helper()
	w.quiet()
	open := w.proposals(true)
	if len(open) != 1 {
		w.Fatalf("%d proposals are open, want 1; the branch's check says: %s", len(open), w.status().Summary)
	}
	return open[0]
}

func (w *world) wantNoProposal() {
	w.Helper()
	w.quiet()
	if open := w.proposals(true); len(open) > 0 {
		w.Fatalf("proposal %q is open, want none", open[0].Info().Title)
	}
}

// check returns the App's latest check run on a commit whose name starts with prefix.
func (w *world) check(sha, prefix string) (last githubsim.CheckRun) {
	for _, run := range w.repo.CheckRuns(sha) {
		if strings.HasPrefix(run.Name, prefix) {
			last = run
		}
	}
	return last
}

func (w *world) status() githubsim.CheckRun {
	return w.check(w.repo.Head("main"), "chartwright/status")
}

func (w *world) wantStatus(conclusion string, parts ...string) {
	w.Helper()
	status := w.status()
	if status.Conclusion != conclusion {
		w.Fatalf("the branch's check is %q, want %q: %s", status.Conclusion, conclusion, status.Summary)
	}
	w.wantIn(status.Summary, parts...)
}

func (w *world) wantIn(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(text, "\u200b", ""), part) {
			w.Fatalf("missing %q in:\n%s", part, text)
		}
	}
}

func (w *world) wantNotIn(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(strings.ReplaceAll(text, "\u200b", ""), part) {
			w.Fatalf("found %q in:\n%s", part, text)
		}
	}
}

func (w *world) read(repo *githubsim.Repo, rev, name string) string {
	w.Helper()
	data, err := repo.ReadFile(rev, name)
	w.must(err)
	return string(data)
}

// writes returns the requests since a count of requests that could have changed something on GitHub.
func (w *world) writes(since int) []githubsim.Request {
	return slices.DeleteFunc(w.sim.Requests()[since:], func(r githubsim.Request) bool {
		return r.Method == http.MethodGet || strings.HasSuffix(r.Path, "/access_tokens") || strings.HasSuffix(r.Path, "/git-upload-pack")
	})
}

// wantStable fails if another look changes anything.
func (w *world) wantStable() {
	w.Helper()
	w.quiet()
	before := len(w.sim.Requests())
	w.look()
	if writes := w.writes(before); len(writes) > 0 {
		w.Fatalf("a look at an unchanged repository wrote: %v", writes)
	}
}
