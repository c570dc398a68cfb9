package agree

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

const (
	lineBranch = "release-old"
	sidecar    = "acme/sidecar"
)

// story is a random repository, with what happens in it before the next release.
type story struct {
	rng *rand.Rand
	// charts holds each chart's name, after those of its dependencies. Only controller follows the app.
	charts                                          []string
	library, umbrella, group, line, follows, copies bool
	scheme, channel                                 string

	// What has happened. The tags are empty if nothing was released.
	appTag, appNotes, sidecarTag string
	appLabel                     string
	changes                      int
}

func oneOf[T any](s *story, choices ...T) T { return choices[s.rng.IntN(len(choices))] }

func (s *story) sometimes() bool { return s.rng.IntN(2) == 0 }

func newStory(seed int) *story {
	s := &story{rng: rand.New(rand.NewPCG(uint64(seed), 0)), charts: []string{"controller"}}
	s.library, s.umbrella, s.group, s.follows, s.copies = s.sometimes(), s.sometimes(), s.sometimes(), s.sometimes(), s.sometimes()
	s.line, s.scheme = s.rng.IntN(3) == 0, oneOf(s, "independent", "independent", "lockstep", "suffix", "metadata")
	if s.scheme == "independent" && s.sometimes() {
		s.channel = "rc"
	}
	if s.library {
		s.charts = []string{"common", "controller"}
	}
	if s.umbrella {
		s.charts = append(s.charts, "umbrella")
	}
	if s.group {
		s.charts = append(s.charts, "other")
	}
	return s
}

// features names what the story has, so that a run can show that it met each.
func (s *story) features() map[string]bool {
	return map[string]bool{
		"group": s.group, "library": s.library, "umbrella": s.umbrella, "line": s.line, "channel": s.channel != "",
		"scheme": s.scheme != "independent", "follows": s.follows, "copies": s.copies,
	}
}

func (s *story) branches() []string {
	if s.line {
		return []string{"main", lineBranch}
	}
	return []string{"main"}
}

func (s *story) setting() world.Setting {
	core := oneOf(s, "0.10.2", "1.4.2")
	version := map[string]string{"independent": core, "lockstep": "0.17.0", "suffix": core + "-app0.17.0", "metadata": core + "+app0.17.0"}[s.scheme]
	files := world.Files{world.ChartFile: world.ChartYAML(version, "0.17.0"), "crds/kept.yaml": crd("kept", 0), "crds/gone.yaml": crd("gone", 0)}
	if s.library {
		files["charts/common/Chart.yaml"] = "apiVersion: v2\nname: common\ntype: library\nversion: 1.0.0\n"
		files[world.ChartFile] += "dependencies:\n  - {name: common, version: " + oneOf(s, "1.0.0", "^1.0.0") + ", repository: 'file://../common'}\n"
	}
	if s.umbrella {
		maps.Copy(files, world.Plain("umbrella", "{name: controller, version: '"+version+"', repository: 'file://../controller'}"))
	}
	if s.umbrella && s.sometimes() {
		lock := "dependencies:\n- name: controller\n  repository: file://../controller\n  version: 0.0.1\ndigest: sha256:0\ngenerated: \"2020-01-01T00:00:00Z\"\n"
		fitted, _ := chartlock.Relock([]byte(files["charts/umbrella/Chart.yaml"]), []byte(lock), map[string]string{"controller": version}, time.Unix(0, 0))
		files["charts/umbrella/Chart.lock"] = string(fitted)
	}
	if s.group {
		maps.Copy(files, world.Plain("other"))
	}
	if s.follows {
		files[world.ValuesFile] = world.ValuesYAML("v0.17.0") + "sidecar: 1.0.0\n"
	}
	if s.copies {
		files["charts/controller/crds/kept.yaml"], files["charts/controller/crds/gone.yaml"] = crd("kept", 0), crd("gone", 0)
	}
	return world.Setting{Config: s.configuration(version), Consent: "accept: [{repo: acme/controller, charts: ['*']}]\n", Files: files}
}

func (s *story) configuration(version string) string {
	var text strings.Builder
	key := func(wanted bool, line string) {
		if wanted {
			text.WriteString("    " + line + "\n")
		}
	}
	text.WriteString("publish: [pages: acme/helm-charts]\ndefaults: {changes: at-once}\ncharts:\n")
	for _, name := range s.charts {
		text.WriteString("  - path: charts/" + name + "\n")
		key(s.group && (name == "controller" || name == "other"), "group: core")
		if name != "controller" {
			key(s.line, "lines: [{branch: "+lineBranch+", versions: 1.0.x}]")
			continue
		}
		key(true, "app: acme/controller")
		key(true, "pins:\n      - values.yaml:image.tag")
		key(s.follows, "  - {file: values.yaml, path: sidecar, follows: "+sidecar+"}")
		key(s.copies, "copy: [{from: crds/*.yaml, to: crds}]")
		key(s.channel != "", "channel: "+s.channel)
		key(s.scheme == "lockstep", "scheme: lockstep")
		key(s.scheme == "suffix" || s.scheme == "metadata", "scheme: {kind: "+s.scheme+", label: app}")
		key(s.line, "lines: [{branch: "+lineBranch+", versions: "+strings.Join(strings.Split(version, ".")[:2], ".")+".x, app: 0.17.x}]")
	}
	return text.String()
}

func crd(name string, revision int) string {
	return fmt.Sprintf("# Revision %d\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: %ss.example.com\n"+
		"spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: %s, plural: %ss}\n  versions: [{name: v1, served: true, storage: true}]\n", revision, name, name, name)
}

// play lands the story's changes and publishes its releases, while the App hears nothing.
func (s *story) play(w *world.World, upstream *githubsim.Repo) {
	w.Pause()
	for range s.rng.IntN(4) {
		w.Sim.Advance(time.Minute)
		s.changeChart(w)
	}
	w.Sim.Advance(time.Minute)
	if s.follows && s.rng.IntN(4) > 0 {
		s.sidecarTag = oneOf(s, "v1.0.1", "v1.1.0", "v2.0.0")
		w.Must(upstream.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: s.sidecarTag}))
	}
	if s.changes == 0 || s.rng.IntN(5) > 0 {
		s.releaseApp(w)
	}
	w.Settle()
	w.Resync()
}

func (s *story) changeChart(w *world.World) {
	s.changes++
	name, title := oneOf(s, s.charts...), oneOf(s, "fix: mend it", "Tidy up", "feat: add to it", "feat!: rework it")
	files := world.Files{fmt.Sprintf("charts/%s/note-%d", name, s.changes): "A change.\n"}
	if name == "controller" && s.changes == 1 && s.sometimes() {
		// Only the analysis can tell that this breaks.
		files[world.ConfigTemplate] = strings.Replace(world.ConfigMap("config"), ".Values.replicas", ".Values.count", 1)
		files[world.ValuesFile] = strings.Replace(w.Read(w.Repo, "main", world.ValuesFile), "replicas", "count", 1)
	}
	s.land(w, oneOf(s, s.branches()...), title, files)
}

func (s *story) land(w *world.World, base, title string, files world.Files, labels ...string) {
	topic, contents := fmt.Sprint("change-", len(w.Repo.Pulls())), githubsim.Files{}
	for name, text := range files {
		contents[name] = githubsim.File{Data: []byte(text), Delete: text == ""}
	}
	w.Must(w.Repo.SetBranch(world.Colleague, topic, w.Repo.Head(base)))
	_, err := w.Repo.Commit(world.Colleague, topic, title, contents)
	w.Must(err)
	pull, err := w.Repo.OpenPull(world.Colleague, githubsim.NewPull{Head: topic, Base: base, Title: title, Labels: labels})
	w.Must(err)
	_, err = pull.Merge(world.Maintainer, oneOf(s, githubsim.Squash, githubsim.MergeCommit, githubsim.Rebase))
	w.Must(err)
}

func (s *story) releaseApp(w *world.World) {
	files := world.Files{"crds/kept.yaml": crd("kept", 1)}
	if s.rng.IntN(4) == 0 {
		files["crds/gone.yaml"] = ""
	}
	if s.sometimes() {
		files["crds/new.yaml"] = crd("new", 0)
	}
	s.appTag, s.appLabel = oneOf(s, "v0.17.1", "v0.17.1", "v0.18.0", "v1.0.0"), oneOf(s, "bug", "bug", "bug", "breaking-change")
	s.appNotes = oneOf(s, "", "", "", "## Breaking changes\n- A flag is gone.\n")
	if s.channel != "" && s.rng.IntN(4) > 0 {
		s.appTag += "-rc.1"
	}
	s.land(w, "main", "Change the app", files, s.appLabel)
	w.Must(w.Repo.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: s.appTag, Body: s.appNotes, Prerelease: strings.Contains(s.appTag, "-")}))
}
