// Package inactions runs Chartwright as a workflow does: a new process, directory and token for each event.
package inactions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/app/migrate"
	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/decide/workflow"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// asProgram makes the test binary the command line.
const asProgram = "CHARTWRIGHT_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main())
	}
	world.Main(m)
}

// toItself is the usual configuration, for a repository that is its own charts repository.
var toItself = strings.Replace(world.BaseConfig, "acme/helm-charts", "acme/controller", 1)

func withKeys(keys ...string) string {
	return strings.Replace(world.ChartWith(keys...), "acme/helm-charts", "acme/controller", 1)
}

// ciFile describes the world's usual workflow.
const (
	ciPath = ".github/workflows/ci.yaml"
	ciFile = "name: CI\non:\n  pull_request:\n    paths: [charts/**]\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n"
)

// actions is a world in which the workflow that init writes takes the place of the App.
type actions struct {
	*world.World
	// listens holds that workflow's events, and granted the permissions of its job.
	listens workflow.Workflow
	granted map[string]string
	// env holds further variables, such as secrets.
	env []string
	// jobs counts the runs so far.
	jobs int
}

func newActions(t *testing.T, s world.Setting) *actions {
	t.Helper()
	a := &actions{}
	before := s.Before
	s.Config, s.NoService, s.Runs, s.RealPages = cmp.Or(s.Config, toItself), true, true, true
	s.Files = world.Files{ciPath: ciFile}.With(s.Files)
	s.Before = func(w *world.World) {
		if a.World = w; strings.Contains(s.Config, "pages: acme/controller") {
			servesItself(w)
		}
		w.Repo.SetActions(githubsim.Actions{OpensPulls: true})
		if before != nil {
			before(w)
		}
		a.initialise()
	}
	world.New(t, s)
	a.Repo.TakeWorkflowEvents()
	return a
}

func servesItself(w *world.World) {
	w.Charts = w.Repo
	w.Repo.EnablePages("gh-pages", "/")
}

// initialise commits what `init --workflow` writes, and takes the events and the permissions from that.
func (a *actions) initialise() {
	u := a.terminal()
	u.Run("git clone -q '" + a.Repo.GitDir() + "' clone; cd clone; chartwright init --workflow --repository acme/controller")
	text := u.Run("cat clone/" + migrate.WorkflowPath)
	a.Commit(a.Repo, world.Maintainer, "main", world.Files{migrate.WorkflowPath: text})
	var file struct {
		Jobs map[string]struct{ Permissions map[string]string }
	}
	a.Must(yaml.Unmarshal([]byte(text), &file))
	a.granted = file.Jobs["release"].Permissions
	var err error
	a.listens, err = workflow.Parse(migrate.WorkflowPath, []byte(text))
	a.Must(err)
	// Its runs on a pull request never end here, as its own does not while it asks.
	a.Repo.AddWorkflow(githubsim.Workflow{Name: a.listens.Name, Stages: [][]string{{"wake"}}})
}

// terminal has chartwright on its PATH.
func (a *actions) terminal(env ...string) world.Terminal {
	program, err := os.Executable()
	a.Must(err)
	bin := a.TempDir()
	a.Must(os.Symlink(program, filepath.Join(bin, "chartwright")))
	return world.NewTerminal(a.T, append(env, asProgram+"=1", "GITHUB_SERVER_URL="+a.Sim.URL())...).WithPath(bin)
}

// job is one run of the workflow.
type job struct {
	a *actions
	// out holds both streams, and outputs the file of that name.
	out, summary, outputs string
	status, calls         int
}

// start returns a job's command, and what waits for it.
func (a *actions) start(args ...string) (*exec.Cmd, func() job) {
	token, end := a.Repo.WorkflowToken(a.granted)
	u := a.terminal(append([]string{
		"GITHUB_ACTIONS=true", "GITHUB_REPOSITORY=acme/controller", "GITHUB_WORKFLOW=" + a.listens.Name, "GITHUB_REF=refs/heads/main",
		"GITHUB_TOKEN=" + token, "GITHUB_STEP_SUMMARY=summary", "GITHUB_OUTPUT=outputs",
	}, a.env...)...)
	program, _ := os.Executable()
	var out bytes.Buffer
	cmd, before := u.Command(program, append([]string{"run", "--wait=0"}, args...)...), len(a.Sim.Requests())
	cmd.Stdout, cmd.Stderr = &out, &out
	a.Must(cmd.Start())
	a.jobs++
	return cmd, func() job {
		_ = cmd.Wait() // the status tells
		end()
		summary, _ := os.ReadFile(filepath.Join(u.Dir, "summary"))
		outputs, _ := os.ReadFile(filepath.Join(u.Dir, "outputs"))
		j := job{a, out.String(), string(summary), string(outputs), cmd.ProcessState.ExitCode(), len(a.Calls(before))}
		a.WantNotIn(j.out+j.summary+j.outputs, token, world.RegistryPassword, world.KeyPassphrase)
		return j
	}
}

// run starts a job by hand.
func (a *actions) run(args ...string) job {
	a.Helper()
	_, wait := a.start(args...)
	return wait()
}

// react runs a job for each event that the workflow listens for, and returns them as one.
func (a *actions) react() job {
	a.Helper()
	all := job{a: a}
	for events := a.Repo.TakeWorkflowEvents(); len(events) > 0; events = a.Repo.TakeWorkflowEvents() {
		// One run waits in a concurrency group, and each newcomer takes its place.
		if !slices.ContainsFunc(events, a.starts) {
			continue
		}
		j := a.run().want()
		all.out, all.summary, all.outputs, all.calls = all.out+j.out, all.summary+j.summary, all.outputs+j.outputs, all.calls+j.calls
	}
	return all
}

func (a *actions) starts(e githubsim.WorkflowEvent) bool {
	filter, listens := a.listens.On[workflow.Event(e.Name)]
	var payload struct{ Ref string }
	a.Must(json.Unmarshal(e.Payload, &payload))
	if e.Name == "push" {
		return filter.TakesBranch(strings.TrimPrefix(payload.Ref, "refs/heads/"))
	}
	byBot := strings.HasSuffix(e.Sender, "[bot]") && (e.Name == "issue_comment" || e.Name == "pull_request" && e.Action != "closed")
	return listens && !byBot && (filter.Types == nil || slices.Contains(filter.Types, e.Action))
}

// want expects success, and each part in what was printed.
func (j job) want(parts ...string) job {
	j.a.Helper()
	if j.status != 0 {
		j.a.Fatalf("the run exited with %d:\n%s", j.status, j.out)
	}
	j.a.WantIn(j.out, parts...)
	return j
}

// wantFailure expects each part in the log, the summary and an annotation.
func (j job) wantFailure(parts ...string) {
	j.a.Helper()
	if j.status != 1 {
		j.a.Fatalf("the run exited with %d, want 1:\n%s", j.status, j.out)
	}
	_, annotations, _ := strings.Cut(j.out, "::error ")
	j.a.WantIn(annotations, parts...)
	j.a.WantIn(j.summary, parts...)
}

// propose publishes the first version, and then has the app release.
func (a *actions) propose(tag string) world.Pull {
	a.Helper()
	a.run().want()
	a.Release(tag)
	a.react()
	return a.Proposal()
}

// passCI has a maintainer allow the head's CI to start, and lets it end.
func (a *actions) passCI(pr world.Pull) {
	for _, run := range pr.Runs() {
		if run.Info().Workflow == "CI" {
			run.Approve()
		}
	}
	a.Sim.Advance(2 * time.Minute)
}

// release takes an open proposal to its merge.
func (a *actions) release(pr world.Pull) {
	a.Helper()
	a.passCI(pr)
	pr.Approve()
	a.react()
	pr.WantMerged()
}

// asApp gives the runs the App's key.
func (a *actions) asApp() {
	a.env = append(a.env, fmt.Sprint("CHARTWRIGHT_APP_ID=", a.Sim.App().ID), "CHARTWRIGHT_PRIVATE_KEY="+string(a.Sim.App().PrivateKey))
}

// wantIdle fails if another run does or writes anything.
func (a *actions) wantIdle() job {
	a.Helper()
	before := len(a.Sim.Requests())
	j := a.run().want()
	if writes := a.Writes(before); len(writes) > 0 {
		a.Fatalf("a run with nothing to do wrote %v:\n%s", writes, j.out)
	}
	return j
}
