// Package workflow reads what starts a repository's GitHub Actions workflows.
package workflow

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Dir holds the workflows.
const Dir = ".github/workflows"

// Workflow is the head of one file.
type Workflow struct {
	Path string
	// Name is the one that GitHub shows, which is the path unless the file gives another.
	Name string
	On   map[Event]Filter
	// Releases is set if a step is `chartwright run`. Such a workflow tests nothing.
	Releases bool
}

// Event is what starts a workflow.
type Event string

// The events that matter here.
const (
	Push              Event = "push"
	PullRequest       Event = "pull_request"
	PullRequestTarget Event = "pull_request_target"
	Release           Event = "release"
)

// Files returns the paths of a repository's workflows.
func Files(repo fs.FS) ([]string, error) { return fs.Glob(repo, Dir+"/*.y*ml") }

// Read returns the workflows that can be read. GitHub starts no other.
func Read(repo fs.FS) (workflows []Workflow, err error) {
	names, err := Files(repo)
	for _, name := range names {
		data, err := fs.ReadFile(repo, name)
		if err != nil {
			return nil, err
		}
		if w, err := Parse(name, data); err == nil {
			workflows = append(workflows, w)
		}
	}
	return workflows, err
}

// Parse takes the events in each of their three forms: a name, a list and a map.
func Parse(path string, data []byte) (w Workflow, err error) {
	var file struct {
		Name string
		On   yaml.Node
		Jobs yaml.Node
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return w, err
	}
	w = Workflow{Path: path, Name: cmp.Or(file.Name, path), On: map[Event]Filter{}, Releases: runsChartwright(file.Jobs)}
	var names list
	if file.On.Decode(&names) == nil {
		for _, name := range names {
			w.On[Event(name)] = Filter{}
		}
		return w, nil
	}
	var events map[Event]yaml.Node
	err = file.On.Decode(&events)
	for event, node := range events {
		var filter Filter
		_ = node.Decode(&filter) // a schedule is a list, and has no filter
		w.On[event] = filter
	}
	return w, err
}

var runCommand, runArgument = regexp.MustCompile(`(?m)^\s*(\S*/)?chartwright run\s*$`), regexp.MustCompile(`^run\b`)

func runsChartwright(node yaml.Node) bool {
	var jobs map[string]struct {
		Steps []struct {
			Uses, Run string
			With      struct{ Args string }
		}
	}
	_ = node.Decode(&jobs) // what has another form is no such step
	for _, job := range jobs {
		for _, step := range job.Steps {
			isAction := strings.HasPrefix(strings.ToLower(step.Uses), "chartwright/chartwright@")
			if runCommand.MatchString(step.Run) || isAction && runArgument.MatchString(step.With.Args) && !strings.Contains(step.With.Args, "--dry-run") {
				return true
			}
		}
	}
	return false
}

// Change is a pull request from a branch of the repository itself.
type Change struct {
	Head, Base string
	Paths      []string
}

// Tests reports whether the workflow would run on a change's head, had a person pushed that.
func (w Workflow) Tests(c Change) bool {
	pull, onPulls := w.On[PullRequest]
	onPulls = onPulls && (pull.Types == nil || slices.Contains(pull.Types, "opened") && slices.Contains(pull.Types, "synchronize"))
	push, onPushes := w.On[Push]
	return onPulls && pull.TakesBranch(c.Base) && pull.takesPaths(c.Paths) || onPushes && push.TakesBranch(c.Head) && push.takesPaths(c.Paths)
}
