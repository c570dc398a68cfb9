package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/credentials"
)

const (
	maintainer = "maintainer"
	colleague  = "colleague"
	outsider   = "outsider"
	bot        = "chartwright[bot]"

	configFile = ".github/chartwright.yaml"
	site       = "gh-pages"
	publishing = "publish: [{pages: acme/charts}]\nlint: off\n"
	consent    = "accept:\n  - {repo: acme/app, charts: [app, lib]}\n  - {repo: acme/friend, charts: [friend]}\n"

	// pause lies between two steps. It is far from the App's own limits, so real time decides nothing.
	pause = 2 * time.Minute
)

// consented is what the charts repository accepts, by publisher.
var consented = map[string][]string{"acme/app": {"app", "lib"}, "acme/friend": {"friend"}}

type files = map[string]string

// world is one story. mu guards all of it, and is free while the App works.
type world struct {
	script
	ctx context.Context
	dir string
	sim *githubsim.Server
	app engine

	mu sync.Mutex
	record
	home, charts *githubsim.Repo
	publishers   []*githubsim.Repo
	// newest is the app's highest release, and declined is set once a person has turned one down.
	newest   [2]int
	declined bool
	serial   int
	// intact holds the index while an unreadable one is in its place.
	intact string
	// foreign holds the versions that others have published.
	foreign map[version]bool
	hearing
	weather
	numbers
	servers     servers
	credentials credentials.Set
}

// family is a kind of story, with its own oracle.
type family struct {
	test   string
	script func(seed int) script
	events *[]event
}

var (
	underFaults  = family{"TestSeeds", newScript, &events}
	aboutNumbers = family{"TestNumberSeeds", newNumbersScript, &numberEvents}
	inRuns       = family{"TestRunSeeds", newRunScript, &runEvents}
)

// play runs a seed from its start to its verdict.
func (f family) play(ctx context.Context, seed int, servers servers) record {
	ctx, stop := context.WithTimeout(ctx, 5*time.Minute)
	defer stop()
	w := &world{script: f.script(seed), ctx: ctx, record: record{test: f.test, seed: seed, counts: map[event]int{}}, foreign: map[version]bool{}, hearing: newHearing()}
	w.numbers, w.servers = numbers{features: w.uses, knowledge: newKnowledge()}, servers
	w.guard(w.live)
	return w.record
}

func (w *world) isAboutNumbers() bool { return w.uses != features{} }

func (w *world) live() {
	var err error
	if w.dir, err = os.MkdirTemp("/dev/shm", "chartwright-simulation-"); err != nil {
		w.dir = must(os.MkdirTemp("", "chartwright-simulation-"))
	}
	defer os.RemoveAll(w.dir)
	w.sim = must(githubsim.Start(githubsim.Options{Dir: w.dir, Observe: w.observe}))
	defer w.unlocked(func() { check(w.sim.Close()) })
	if w.isAboutNumbers() {
		w.buildNumbers()
	} else {
		w.build()
	}
	w.setGates()
	w.chooseEngine()
	if w.registry != nil {
		defer w.registry.Close()
	}
	w.start()
	defer w.unlocked(func() { w.app.stop() })
	if w.isAboutNumbers() {
		w.liveNumbers()
		return
	}
	for _, s := range w.steps {
		w.sim.Advance(pause)
		if r := rand.New(rand.NewPCG(s.seed, 0)); s.act == nil {
			w.work(r)
		} else {
			s.act(w, r)
		}
	}
	w.calm()
	w.settle()
	if w.approveHeld() {
		w.settle()
	}
	w.wantNothingLeft()
	w.judgeSite()
	w.judgeReleases()
	w.judgeProposals()
}

func (w *world) build() {
	w.tell("library=%t auto-approve=%t at-once=%t empty site=%t adopted=%t whole service=%t loss=%v",
		w.library, w.automatic, w.atOnce, w.emptySite, w.adopted, w.whole, w.loss)
	w.home, w.charts = w.newRepo("acme/app"), w.newRepo("acme/charts")
	w.publishers = []*githubsim.Repo{w.home}
	w.charts.EnablePages(site, "/")
	w.commit(w.charts, maintainer, "main", files{configFile: consent})

	automatic := ""
	if w.automatic {
		automatic = ", auto-approve: patch"
	}
	config := "charts:\n  - {path: charts/app, app: acme/app, pins: ['values.yaml:tag']" + automatic
	if w.atOnce {
		config += ", changes: at-once"
	}
	config += "}\n"
	start := files{
		"charts/app/Chart.yaml":  chartYAML("app", "1.0.0") + "appVersion: \"2.1.0\"\n",
		"charts/app/values.yaml": "tag: v2.1.0\n",
		templateFile:             template(0),
	}
	if w.library {
		w.counts[monorepo]++
		config += "  - {path: charts/lib" + automatic + "}\n"
		start["charts/app/Chart.yaml"] += "dependencies:\n  - name: lib\n    version: \">=1.0.0\"\n    repository: file://../lib\n"
		start["charts/lib/Chart.yaml"], start[helperFile] = chartYAML("lib", "1.0.0")+"type: library\n", helper(0)
	}
	if w.adopted {
		w.commit(w.home, maintainer, "main", start)
	}
	start[configFile] = config + publishing
	first := w.commit(w.home, maintainer, "main", start)
	w.newest = [2]int{1, 0}
	check(w.home.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v2.1.0"}))
	if !w.emptySite {
		must(w.charts.CommitOrphan(maintainer, site, "Start the site", githubsim.Text(files{".nojekyll": ""})))
		for _, c := range chartsAt(w.home, first) {
			w.publishForeign(c)
		}
	}
	w.sim.Advance(time.Hour)
	w.sim.Install("acme")
	w.sim.SetDeliveries(githubsim.Hold)
	if w.app = (&loop{w: w}); w.whole {
		w.counts[wholeService]++
		w.app = &service{w: w}
	}
}

func (w *world) dataDir() string { return filepath.Join(w.dir, "data") }

func (w *world) newRepo(name string) *githubsim.Repo {
	repo := must(w.sim.CreateRepo(name, githubsim.RepoOptions{}))
	repo.Grant(maintainer, "admin")
	repo.Grant(colleague, "write")
	return repo
}

func (w *world) commit(repo *githubsim.Repo, who, branch string, changes files) string {
	return must(repo.Commit(who, branch, "Change files", githubsim.Text(changes)))
}

func (w *world) resync() {
	w.tell("a resync comes")
	w.unlocked(w.app.resync)
}

// settle lets resyncs come until one writes nothing.
func (w *world) settle() {
	for range 20 {
		w.sim.Advance(3 * pause)
		before := len(w.sim.Requests())
		w.resync()
		w.drain(nil)
		if busy := w.tend(); len(w.writes(before)) == 0 && !busy {
			return
		}
	}
	w.fail("P6", "twenty resyncs in a row wrote something")
}

// wantNothingLeft has every repository read in full, whatever its pulse says.
func (w *world) wantNothingLeft() {
	before := len(w.sim.Requests())
	w.tell("a full look comes")
	for _, repo := range w.publishers {
		w.unlocked(func() { w.app.mark(repo.FullName()) })
	}
	w.unlocked(w.app.run)
	if writes := w.writes(before); len(writes) > 0 {
		w.fail("P6", "resyncs had left work undone, and a full look wrote %v", writes)
	}
}

func (w *world) writes(since int) []githubsim.Request {
	return slices.DeleteFunc(w.sim.Requests()[since:], func(r githubsim.Request) bool { return r.Reads || r.Lagged })
}

func (w *world) tell(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

// did counts an event, and tells of it.
func (w *world) did(kind event, details ...any) {
	w.counts[kind]++
	w.tell("%s", strings.TrimSpace(fmt.Sprintln(append([]any{kind}, details...)...)))
}

func (w *world) fail(promise, format string, args ...any) {
	if problem := promise + " is broken: " + fmt.Sprintf(format, args...); !slices.Contains(w.problems, problem) {
		w.problems = append(w.problems, problem)
		w.tell("!! %s", problem)
	}
}

// guard runs fn under the lock, and makes a problem of a panic.
func (w *world) guard(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			w.problems = append(w.problems, fmt.Sprintf("the story could not go on: %v\n%s", cause, debug.Stack()))
		}
	}()
	fn()
}

func (w *world) unlocked(fn func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	fn()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
