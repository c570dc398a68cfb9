package migrate

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/decide/workflow"
)

// oldStep is a step of a workflow, with what it was seen to do.
type oldStep struct {
	name, place string
	// releases is set if it packages or publishes a chart.
	releases bool
	// left holds the programs and actions in it whose work nothing here does.
	left []string
}

// covered holds the commands whose work a release does, or has no need of, by their first words.
var covered = []string{
	"git config", "git fetch", "helm repo", "helm dependency", "helm dep", "helm package", "helm push", "helm registry", "helm show", "helm version",
	"cr", "chart-releaser", "cosign sign", "gpg", "shred",
	":", "[", "break", "cd", "continue", "echo", "exit", "mkdir", "set", "shopt", "test", "true",
}

// coveredActions are like covered.
var coveredActions = []string{"actions/checkout", "azure/setup-helm", "helm/chart-releaser-action", "sigstore/cosign-installer", "docker/login-action"}

func (s *oldStep) saw(words []string) {
	program := path.Base(words[0])
	line := strings.Join(append([]string{program}, words[1:]...), " ") + " "
	starts := func(prefix string) bool { return strings.HasPrefix(line, prefix+" ") }
	s.releases = s.releases || slices.ContainsFunc([]string{"helm push", "helm repo index", "cr package", "cr upload", "cr index"}, starts)
	if program == "git" || program == "helm" || program == "gh" {
		program = strings.Join(strings.Fields(line)[:min(len(words), 2)], " ")
	}
	if program = strings.ReplaceAll(program, unknown, "…"); !slices.ContainsFunc(covered, starts) && !slices.Contains(s.left, program) {
		s.left = append(s.left, program)
	}
}

func (s *oldStep) uses(action string) {
	name, _, _ := strings.Cut(strings.ToLower(action), "@")
	if name != "" && !slices.Contains(coveredActions, name) {
		s.left = append(s.left, name)
	}
}

// noteSteps accounts for every step of a workflow that releases charts. jobs holds them by their job's id.
func (d *drafter) noteSteps(file string, jobs map[string][]*oldStep) {
	var taken []string
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		if !slices.ContainsFunc(jobs[id], func(s *oldStep) bool { return s.releases }) {
			d.note("%s: the job %s is not taken over; keep it", file, id)
			continue
		}
		for _, s := range jobs[id] {
			switch left := text.List(s.left, 8); {
			case len(s.left) == 0:
				taken = append(taken, s.name)
			case s.releases:
				d.note("%s: %s is taken over, but not what it does with %s; see whether you still need that", s.place, s.name, left)
			default:
				d.note("%s: %s is not taken over; see whether you still need what it does with %s", s.place, s.name, left)
			}
		}
	}
	if len(taken) > 0 {
		d.note("%s: these steps are taken over, or are no longer needed: %s", file, text.List(taken, len(taken)))
	}
}

// noteBranches turns the patterns that a workflow released from into lines.
func (d *drafter) noteBranches(w workflow.Workflow) {
	branches := w.On[workflow.Push].Branches
	for _, branch := range branches {
		var line config.LineBranch
		switch {
		case branch == d.DefaultBranch, slices.Contains(d.lines, branch):
		case line.UnmarshalText([]byte(branch)) == nil && line.IsPattern() && !strings.Contains(branch, "**"):
			d.lines = append(d.lines, branch)
			d.note("%s: each %s branch, where * is a series such as 1.4, is now a line, which alone releases the patches of the version that it has", w.Path, branch)
		default:
			d.note("%s: it also released from %s; add that under lines, with its versions", w.Path, branch)
		}
	}
	if w.On[workflow.Push].NamesTags() && len(branches) == 0 || len(branches) > 0 && !slices.Contains(branches, d.DefaultBranch) {
		d.note("%s did not release what was pushed to %s; Chartwright publishes each version that is set there", w.Path, d.DefaultBranch)
	}
}

// lintCommand notes whether a run of chart-testing fails a change that has no bump.
func (s scope) lintCommand(words []string) {
	checks, file := true, "ct.yaml"
	if i := slices.Index(words, "--config"); i >= 0 && i+1 < len(words) {
		file = words[i+1]
	} else if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "--config=") }); i >= 0 {
		file = strings.TrimPrefix(words[i], "--config=")
	}
	settings := struct {
		Checks *bool `yaml:"check-version-increment"`
	}{&checks}
	if data, err := fs.ReadFile(s.repo, path.Join(s.dir, file)); err == nil {
		_ = yaml.Unmarshal(data, &settings) // ct fails on one that cannot be read
	}
	// ct compares versions only for the charts that it finds changed by itself.
	if checks && !slices.ContainsFunc(words, func(word string) bool {
		return word == "--check-version-increment=false" || word == "--all" || strings.HasPrefix(word, "--charts")
	}) {
		s.bumpGate = cmp.Or(s.bumpGate, s.place)
	}
}

// writeBumpRule keeps a gate that the repository has, and otherwise says that the file opens the one that check had.
func (d *drafter) writeBumpRule(out *strings.Builder) {
	if d.bumpGate == "" {
		d.note("with this file, check passes a changed chart that has no bump, which the next proposal then releases; if neither the App nor a workflow with run makes proposals, add require-bump: true")
		return
	}
	out.WriteString("require-bump: true\n")
	d.note("%s: ct lint asks each pull request for a bump, so require-bump is set; to leave bumps to proposals, remove it and turn off ct's check-version-increment", d.bumpGate)
}
