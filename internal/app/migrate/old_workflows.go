package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/decide/workflow"
)

// unknown stands for a value that only a running workflow has, such as a secret.
const unknown = "\ue000"

type oldWorkflow struct {
	Env  yaml.Node
	Jobs map[string]struct {
		Env   yaml.Node
		Steps []yaml.Node
	}
}

type step struct {
	Name, Uses, Run string
	With, Env       yaml.Node
	Directory       string `yaml:"working-directory"`
}

var (
	mentionsReleaser = regexp.MustCompile(`chart-releaser|\bcr\s+(package|upload|index)\b`)
	releaserAction   = regexp.MustCompile(`(?i)^helm/chart-releaser-action(@|$)`)
	expression       = regexp.MustCompile(`\$\{\{\s*(.*?)\s*\}\}`)
)

var (
	mentionsCharts = regexp.MustCompile(`chart-releaser|\b(cr|ct)\s+(package|upload|index|lint)|\bhelm\s+(push|repo\s+index)\b`)
	opensPulls     = regexp.MustCompile(`\bgh pr create\b|peter-evans/create-pull-request`)
)

func (d *drafter) readWorkflows(r *releaser) error {
	names, err := workflow.Files(d.repo)
	for _, name := range names {
		data, err := fs.ReadFile(d.repo, name)
		if err != nil {
			return err
		}
		if data = text.Decode(data); opensPulls.Match(data) && (strings.Contains(name, "release") || bytes.Contains(data, []byte("Chart.yaml"))) {
			d.note("%s opens pull requests; if those release a chart, proposals take its place", name)
		}
		if !mentionsCharts.Match(data) {
			continue
		}
		if err := d.readWorkflow(r, name, data); err != nil {
			return fault.Fixable("%s: %v; correct the file, and run init again", name, err)
		}
	}
	return err
}

func (d *drafter) readWorkflow(r *releaser, name string, data []byte) error {
	var w oldWorkflow
	if err := yaml.Unmarshal(data, &w); err != nil {
		return err
	}
	github := map[string]string{"GITHUB_REPOSITORY": string(d.Origin), "GITHUB_REPOSITORY_OWNER": d.Origin.Owner(), "GITHUB_WORKSPACE": "."}
	jobs, releases := map[string][]*oldStep{}, false
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		env := d.overlay(d.overlay(github, w.Env), w.Jobs[id].Env)
		jobs[id] = nil
		for _, node := range w.Jobs[id].Steps {
			var s step
			if err := node.Decode(&s); err != nil {
				return err
			}
			action, _, _ := strings.Cut(s.Uses, "@")
			seen := &oldStep{name: strconv.Quote(text.Shorten(cmp.Or(s.Name, action, s.Run), 60)), place: fmt.Sprintf("%s:%d", name, node.Line)}
			here := scope{drafter: d, releaser: r, step: seen, file: name, place: seen.place, env: d.overlay(env, s.Env), dir: s.Directory}
			if seen.uses(s.Uses); releaserAction.MatchString(s.Uses) {
				here.action(d.inputs(s.With, here.env))
			}
			here.script(d.expand(s.Run, here.env))
			jobs[id], releases = append(jobs[id], seen), releases || seen.releases
		}
	}
	if releases {
		events, _ := workflow.Parse(name, data) // it has been read once
		d.noteBranches(events)
		d.noteSteps(name, jobs)
		d.writesChanges = d.writesChanges || bytes.Contains(data, []byte("artifacthub.io/changes"))
	}
	return nil
}

// inputs reads a map of scalars, with its expressions worked out.
func (d *drafter) inputs(node yaml.Node, env map[string]string) map[string]string {
	var values map[string]string
	_ = node.Decode(&values) // an expression in place of the whole map gives none
	for key, value := range values {
		values[key] = d.expand(value, env)
	}
	return values
}

func (d *drafter) overlay(env map[string]string, node yaml.Node) map[string]string {
	merged := maps.Clone(env)
	maps.Copy(merged, d.inputs(node, env))
	return merged
}

func (d *drafter) expand(text string, env map[string]string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		inner := expression.FindStringSubmatch(match)[1]
		if name, ok := strings.CutPrefix(inner, "env."); ok {
			return cmp.Or(env[name], unknown)
		}
		return cmp.Or(map[string]string{
			"github.repository": string(d.Origin), "github.repository_owner": d.Origin.Owner(),
			"github.event.repository.name": d.Origin.Name(), "github.workspace": ".",
		}[inner], unknown)
	})
}

// scope is one step of a workflow.
type scope struct {
	*drafter
	*releaser
	step             *oldStep
	file, place, dir string
	// nested is set inside a script file, whose own scripts are not followed.
	nested bool
	env    map[string]string
}

// ran records that chart-releaser runs here, and the variables that reach it.
func (s scope) ran(env map[string]string) {
	s.readFrom(s.file)
	s.workflows = added(s.workflows, s.file)
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		if name, ok := strings.CutPrefix(variable, "CR_"); ok && env[variable] != "" {
			s.set(s.variables, strings.ToLower(strings.ReplaceAll(name, "_", "-")), setting{env[variable], s.place})
		}
	}
}

func (s scope) flag(name, value string) { s.set(s.flags, name, setting{value, s.place}) }

func (s scope) chartsAt(glob string) {
	glob = path.Join(s.dir, glob)
	if strings.Contains(glob, unknown) {
		s.note("%s: the charts' path is worked out when the workflow runs; check the list of charts", s.place)
	} else if !slices.Contains(s.chartGlobs, glob) {
		s.chartGlobs = append(s.chartGlobs, glob)
	}
}

// action turns the action's inputs into the flags that it passes. Its switches are on for any text, even "false".
func (s scope) action(with map[string]string) {
	// What installs it runs it somewhere, if only in a script that cannot be read.
	if s.step.releases = true; with["install_only"] != "" {
		s.workflows = added(s.workflows, s.file)
		return
	}
	s.ran(s.env)
	s.pushes = true
	s.flag("owner", s.Origin.Owner())
	s.flag("git-repo", s.Origin.Name())
	if with["skip_packaging"] == "" {
		s.chartsAt(path.Join(cmp.Or(with["charts_dir"], "charts"), "*"))
	}
	s.indexes = s.indexes || with["skip_upload"] == ""
	for _, input := range slices.Sorted(maps.Keys(with)) {
		switch value := with[input]; {
		case value == "", among("version install_dir charts_dir skip_existing skip_upload install_only", input):
		case input == "config", input == "pages_branch":
			s.flag(strings.ReplaceAll(input, "_", "-"), value)
		case input == "mark_as_latest":
			if value == "false" || strings.Contains(value, unknown) {
				s.flag("make-release-latest", value)
			}
		case input == "packages_with_index":
			if value == "true" || strings.Contains(value, unknown) {
				s.flag("packages-with-index", value)
			}
		case input == "skip_packaging":
			s.note("%s: skip_packaging is not carried over: charts are packaged as they are committed, so move any step that changes them first into the repository", s.place)
		case input == "match_tags":
			s.note("%s: match_tags is not carried over: a chart is released when a destination lacks its version, whatever the tags", s.place)
		case input == "charts_repo_url":
			s.note("%s: charts_repo_url is not carried over: GitHub is asked where the site is", s.place)
		default:
			s.note("%s: the input %s is not known, and is not carried over", s.place, input)
		}
	}
}
