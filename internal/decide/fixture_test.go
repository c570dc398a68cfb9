package decide_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/checks"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/verdict"
)

const day = 24 * time.Hour

var (
	now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	files = fstest.MapFS{
		"api/Chart.yaml":  {Data: []byte("name: api\nversion: 1.4.2\nappVersion: 2.3.0\n")},
		"api/values.yaml": {Data: []byte("tag: 2.3.0\nsidecar: 1.0.0\n")},
		"web/Chart.yaml":  {Data: []byte("name: web\nversion: 3.0.0\ndependencies:\n  - {name: api, version: 1.4.2, repository: 'file://../api'}\n")},
		"docs/Chart.yaml": {Data: []byte("name: docs\nversion: 0.3.0\n")},
	}
	listings = map[plan.FeedID]plan.Listing{
		plan.AppFeed: {Releases: []bump.Release{
			released("v2.3.0", 100*day), released("v2.3.1", 5*day), released("v2.3.2-rc.1", 3*day), released("v2.4.0", time.Hour), released("v2.5.0-rc.1", time.Minute),
		}},
		1: {Releases: []bump.Release{released("v1.0.0", 100*day), released("v1.0.1", 5*day), released("v2.0.0", time.Hour)}},
	}
)

func released(tag string, ago time.Duration) bump.Release {
	return bump.Release{Tag: tag, Prerelease: strings.Contains(tag, "-"), Published: now.Add(-ago)}
}

// repository takes the place of everything that reads: it hands the rules their facts.
type repository struct {
	*testing.T
	has    map[feature]bool
	config *config.File
	line   config.Branch
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRepository(t *testing.T, with ...feature) (r repository, err error) {
	r = repository{T: t, has: map[feature]bool{}}
	for _, f := range with {
		r.has[f] = true
	}
	if r.has[lines] {
		r.line = "old"
	}
	only := func(f feature, text string) string { return map[bool]string{true: text}[r.has[f]] }
	text := "publish: [directory: site]\n" + only(autoApprove, "defaults: {auto-approve: minor}\n") + "charts:\n" +
		"- {path: api, app: {repo: acme/app" + only(minAge, ", min-age: 1d") + "}, pins: ['values.yaml:tag'" +
		only(follows, ", {file: values.yaml, path: sidecar, follows: {repo: acme/sidecar"+only(minAge, ", min-age: 1d")+"}}") + "]" +
		only(group, ", group: core") + only(channel, ", channel: rc") + only(scheme, ", scheme: lockstep") + only(images, ", images: true") +
		only(copies, ", copy: [{from: crd.yaml, to: crds}]") + only(lines, ", lines: [{branch: old, versions: 1.4.x, app: 2.3.x}]") + "}\n" +
		only(dependants, "- {path: web"+only(lines, ", lines: [{branch: old, versions: 3.0.x}]")+"}\n") +
		only(group, "- {path: docs, group: core"+only(lines, ", lines: [{branch: old, versions: 0.3.x}]")+"}\n")
	r.config, err = config.Parse(config.Path, []byte(text))
	return r, err
}

func file(name string) plan.File { return plan.File{Path: name, Data: files[name].Data} }

// propose plans each chart, and returns the state of their one proposal before it is opened.
func (r repository) propose() proposal.State {
	matches, _, err := r.config.LocateOn(files, r.line)
	if err != nil {
		r.Fatal(err)
	}
	var nodes []depgraph.Chart
	for _, match := range matches {
		nodes = append(nodes, depgraph.Chart{Name: match.Dir, Dir: match.Dir, Declaration: must(depgraph.Read(files, match.Dir))})
	}
	graph, state := depgraph.New(nodes, nil), proposal.State{Config: r.config, Now: now}
	var members []proposal.Member
	for _, match := range matches {
		chart := proposal.Chart{AutoApprove: match.AutoApprove}
		var dependencies []plan.Dependency
		for _, edge := range graph.Edges(match.Dir) {
			api := state.Charts[0].Plan
			if d, moved := api.AsDependency(graph, match.Dir, edge, api.Floor); moved {
				dependencies, chart.After = append(dependencies, d), append(chart.After, edge.Name)
			}
		}
		chart.Plan = r.plan(match, dependencies)
		state.Charts, members = append(state.Charts, chart), append(members, proposal.Member{Name: match.Dir, Group: match.Group, After: chart.After})
	}
	groups := proposal.Groups(proposal.NewBranches(r.config, r.line), members)
	if len(groups) != 1 {
		r.Fatalf("the charts are in %d proposals", len(groups))
	}
	state.Group = groups[0]
	return state
}

func (r repository) plan(match config.Match, dependencies []plan.Dependency) plan.Plan {
	facts := plan.Facts{Request: plan.NewRequest(r.config, match, "acme/charts", r.line, now), Listings: listings, Dependencies: dependencies}
	facts.Chart = must(plan.NewChart(file(match.Dir + "/Chart.yaml")))
	for _, pin := range facts.Pins {
		facts.Chart = must(facts.Chart.WithPin(pin, file("api/values.yaml")))
	}
	if match.Dir == "docs" {
		facts.Touched, facts.Changes = true, []bump.Change{{Name: "#1", Title: "feat: a page"}}
	}
	selection := plan.Select(facts)
	target, _ := selection.App.Target()
	var (
		inputs   plan.Inputs
		analysis plan.Analysis
	)
	if len(dependencies) > 0 {
		inputs.Lock.Declaring = file("web/Chart.yaml")
	}
	for copied := range must(plan.CopyTargets(facts.Copy, map[string]int64{"crd.yaml": 1}, target.Tag)) {
		inputs.Copies = append(inputs.Copies, plan.Copy{File: plan.File{Path: "api/" + copied}, Content: []byte("from: " + target.Tag)})
	}
	if r.has[images] && selection.App.Moves() {
		analysis.MissingImages = []string{"app:" + target.Tag}
	}
	return plan.Decide(plan.Draft(selection, inputs), analysis, nil)
}

// edited says what the plans' edits leave in the files.
func (r repository) edited(batch plan.Batch) string {
	edits := map[string][]byte{}
	for _, e := range must(batch.Edits()) {
		edits[e.Path] = e.Data
	}
	get := func(file, path string) string {
		scalar, _ := edit.GetYAML(edits[file], must(edit.ParsePath(path)))
		return scalar.Value
	}
	if tag, app := get("api/values.yaml", "tag"), get("api/Chart.yaml", "appVersion"); tag != app {
		r.Errorf("the pin holds %s beside appVersion %s", tag, app)
	}
	said := []string{"api " + get("api/Chart.yaml", "version"), "app " + get("api/Chart.yaml", "appVersion")}
	if sidecar := get("api/values.yaml", "sidecar"); sidecar != "1.0.0" {
		said = append(said, "sidecar "+sidecar)
	}
	if from := get("api/crds/crd.yaml", "from"); from != "" {
		said = append(said, "copy of "+from)
	}
	if web := get("web/Chart.yaml", "version"); web != "" {
		said = append(said, "web "+web+" on "+get("web/Chart.yaml", "dependencies[0].version"))
	}
	if docs := get("docs/Chart.yaml", "version"); docs != "" {
		said = append(said, "docs "+docs)
	}
	return strings.Join(said, ", ")
}

// fate opens the proposal an hour ago, and then asks what becomes of it with and without a maintainer's approval.
func (r repository) fate(s proposal.State) fate {
	opened := now.Add(-time.Hour)
	s.Queued = new(false)
	s.Pull, s.OwnWork, s.Branch, s.Checks = &forge.Pull{Open: true, Head: "head"}, true, &proposal.Branch{}, &checks.List{}
	s.Log = &proposal.Log{Pushes: []approval.Push{{After: "head", At: opened, ByApp: true}}, Heads: []approval.Head{{SHA: "head", Arrived: opened}}}
	next := func(comments ...approval.Comment) (merges bool, holds []hold.Hold) {
		s.Discussion = proposal.NewDiscussion(comments, nil, nil, r.config.Approval)
		s.Discussion.Allowed[1] = true
		actions, holds, err := proposal.Next(s)
		if err != nil {
			r.Fatal(err)
		}
		return slices.ContainsFunc(actions, func(a proposal.Action) bool { return a.String() == "merge" }), holds
	}
	alone, _ := next()
	approved, holds := next(approval.Comment{ID: 1, Author: approval.Person{ID: 1}, Body: "/approve", Created: now, Updated: now})
	switch {
	case alone && approved:
		return byItself
	case !alone && approved:
		return whenApproved
	case !alone && len(holds) == 1 && holds[0].Reason == hold.ImageMissing:
		return noImage
	}
	return fate(fmt.Sprintf("merges alone: %t; when approved: %t; holds: %+v", alone, approved, holds))
}

// judge is the check's verdict on a person who gives the planned chart a version.
func (r repository) judge(p plan.Plan, version bump.Version) verdict.Verdict {
	return verdict.Judge(p, verdict.Change{Dir: p.Chart, Chart: plan.Identity{Name: p.Chart, Version: version}, Bumped: true})
}
