package migrate

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// unknown stands for a value that only a running workflow has, such as a secret.
const unknown = "\ue000"

type workflow struct {
	Env  yaml.Node
	Jobs map[string]struct {
		Env   yaml.Node
		Steps []yaml.Node
	}
}

type step struct {
	Uses, Run string
	With, Env yaml.Node
	Directory string `yaml:"working-directory"`
}

var (
	mentionsReleaser = regexp.MustCompile(`chart-releaser|\bcr\s+(package|upload|index)\b`)
	releaserAction   = regexp.MustCompile(`(?i)^helm/chart-releaser-action(@|$)`)
	expression       = regexp.MustCompile(`\$\{\{\s*(.*?)\s*\}\}`)
)

func (d *drafter) readWorkflows(r *releaser) error {
	names, err := fs.Glob(d.repo, ".github/workflows/*.y*ml")
	if err != nil {
		return err
	}
	for _, name := range names {
		data, err := fs.ReadFile(d.repo, name)
		if err != nil {
			return err
		}
		if !mentionsReleaser.Match(data) {
			continue
		}
		var w workflow
		if err := yaml.Unmarshal(data, &w); err != nil {
			return fault.Fixable("%s: %v; correct the file, and run init again", name, err)
		}
		github := map[string]string{"GITHUB_REPOSITORY": string(d.origin), "GITHUB_REPOSITORY_OWNER": d.origin.Owner(), "GITHUB_WORKSPACE": "."}
		for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
			job := w.Jobs[id]
			env := d.overlay(d.overlay(github, w.Env), job.Env)
			for _, node := range job.Steps {
				var s step
				if err := node.Decode(&s); err != nil {
					return fault.Fixable("%s: %v; correct the file, and run init again", name, err)
				}
				here := scope{drafter: d, releaser: r, file: name, place: fmt.Sprintf("%s:%d", name, node.Line), env: d.overlay(env, s.Env), dir: s.Directory}
				if releaserAction.MatchString(s.Uses) {
					here.action(d.inputs(s.With, here.env))
				}
				here.script(d.expand(s.Run, here.env))
			}
		}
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
			"github.repository": string(d.origin), "github.repository_owner": d.origin.Owner(),
			"github.event.repository.name": d.origin.Name(), "github.workspace": ".",
		}[inner], unknown)
	})
}

// scope is one step of a workflow.
type scope struct {
	*drafter
	*releaser
	file, place, dir string
	env              map[string]string
}

// ran records that chart-releaser runs here, and the variables that reach it.
func (s scope) ran(env map[string]string) {
	s.readFrom(s.file)
	if !slices.Contains(s.workflows, s.file) {
		s.workflows = append(s.workflows, s.file)
	}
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
	if with["install_only"] != "" {
		return
	}
	s.ran(s.env)
	s.flag("owner", s.origin.Owner())
	s.flag("git-repo", s.origin.Name())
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
