package agree

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/verdict"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestAppAndCommandLineMakeTheSameRelease(t *testing.T) {
	t.Parallel()
	first, last := testenv.Seeds(t, 8)
	met := map[string]bool{}
	for seed := first; seed <= last; seed++ {
		s := newStory(seed)
		for feature, has := range s.features() {
			met[feature] = met[feature] || has
		}
		t.Run(fmt.Sprint("seed ", seed), s.run)
	}
	if last-first >= 10 && slices.Contains(slices.Collect(maps.Values(met)), false) {
		t.Errorf("the stories left a feature out: %v", met)
	}
}

func (s *story) run(t *testing.T) {
	var upstream *githubsim.Repo
	setting := s.setting()
	configuration := setting.Config
	// The lines come later than the first versions, which therefore are the default branch's.
	setting.Config = regexp.MustCompile(`(?m)^ +lines: .*\n`).ReplaceAllString(configuration, "")
	setting.Before = func(w *world.World) {
		upstream = w.Stranger(sidecar, world.Files{"main.go": "package main\n"})
		w.Must(upstream.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v1.0.0"}))
		if s.line {
			w.Commit(w.Repo, world.Maintainer, "main", world.Files{config.Path: configuration})
			w.Must(w.Repo.SetBranch(world.Maintainer, lineBranch, w.Repo.Head("main")))
		}
	}
	w := world.New(t, setting)
	t.Log("\n" + configuration)
	s.play(w, upstream)
	proposed := map[string][]world.Pull{}
	for _, p := range w.Proposals(true) {
		proposed[p.Info().BaseRef] = append(proposed[p.Info().BaseRef], p)
		t.Log(p.Info().Body)
	}
	if len(proposed) == 0 {
		t.Fatalf("nothing is proposed: %s", w.Status().Summary)
	}
	for _, branch := range s.branches() {
		c := newClone(w, branch)
		held := slices.ContainsFunc(proposed[branch], func(p world.Pull) bool { return strings.Contains(p.Info().Body, "no room in the line") })
		if bumped := s.bump(w, c); bumped == held || held && !strings.Contains(c.transcript.String(), "no room in the line") {
			c.fail("on %s, the App holds the release: %t; bump succeeded: %t", branch, held, bumped)
		} else if held {
			delete(proposed, branch)
			continue
		}
		if diff := cmp.Diff(proposedEdits(w, branch, proposed[branch]), c.edits()); diff != "" {
			c.fail("on %s the edits differ (-App +bump):\n%s", branch, diff)
		}
		s.wantExactCheck(c, branch)
	}
	for _, branch := range s.branches() {
		for _, p := range proposed[branch] {
			p.Approve().WantMerged()
		}
		s.wantSameArchives(w, branch)
	}
}

// bump gives the command line the facts that the App reads on GitHub, and has it bump the charts in any order.
func (s *story) bump(w *world.World, c *clone) (ok bool) {
	var told []string
	if s.appTag != "" {
		told = []string{"--app-version", s.appTag, "--label", s.appLabel, "--notes", c.Write("../notes.md", s.appNotes), "--app-dir", newClone(w, s.appTag).Dir}
	}
	if s.sidecarTag != "" {
		told = append(told, "--upstream", sidecar+"="+s.sidecarTag)
	}
	for _, i := range s.rng.Perm(len(s.charts)) {
		command := []string{"bump", "charts/" + s.charts[i], "--configured", "--offline"}
		if s.charts[i] == "controller" && len(told) > 0 {
			if _, ok := c.chartwright(append(command, told...)...); !ok {
				return false
			}
		}
		if _, ok := c.chartwright(command...); !ok {
			return false
		}
	}
	return true
}

// proposedEdits returns the files in which the proposals differ from their base. A removed one is empty.
func proposedEdits(w *world.World, base string, proposals []world.Pull) world.Files {
	before, err := w.Repo.ReadTree(base)
	w.Must(err)
	edits := world.Files{}
	for _, p := range proposals {
		after, err := w.Repo.ReadTree(p.Info().HeadSHA)
		w.Must(err)
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
			if string(before[name]) != string(after[name]) {
				edits[name] = string(after[name])
			}
		}
	}
	return edits
}

// edits is proposedEdits for the work tree.
func (c *clone) edits() world.Files {
	edits := world.Files{}
	for name := range strings.FieldsSeq(c.Run("git ls-files --modified --others")) {
		data, _ := os.ReadFile(filepath.Join(c.Dir, name))
		edits[name] = string(data)
	}
	return edits
}

func (c *clone) check(base string) (verdicts []verdict.Verdict, passed bool) {
	out, passed := c.chartwright("check", "--offline", "--base", "origin/"+base, "-o", "json")
	var document struct{ Charts []verdict.Verdict }
	world.Succeed(c.T, json.Unmarshal([]byte(out), &document))
	return document.Charts, passed
}

var versionLine = regexp.MustCompile(`(?m)^version: \S+`)

// wantExactCheck expects the check to need each version that bump wrote, and to refuse the step below it.
func (s *story) wantExactCheck(c *clone, base string) {
	verdicts, passed := c.check(base)
	if !passed {
		c.fail("the check refuses what bump wrote")
	}
	for name := range c.edits() {
		if strings.HasSuffix(name, "/Chart.yaml") && !slices.ContainsFunc(verdicts, func(v verdict.Verdict) bool { return v.File == name }) {
			c.fail("the check passes over %s", name)
		}
	}
	for _, v := range verdicts {
		from, _ := bump.ParseVersion(v.From)
		to, _ := bump.ParseVersion(v.To)
		needs, _ := bump.ParseVersion(v.Needs)
		// The check reads no releases, so it cannot know of the app's labels and notes.
		if knowsAll := s.appNotes == "" && s.appLabel != "breaking-change" || v.Chart == "common" || v.Chart == "other"; knowsAll && needs.Core().Compare(to.Core()) != 0 {
			c.fail("the check needs %s of %s, but bump wrote %s", v.Needs, v.Chart, v.To)
		}
		lower := from.Core().Next(needs.Core().Step(from.Core()) - 1)
		if !needs.Core().Above(lower) || !lower.Above(from) {
			continue
		}
		written := c.edits()[v.File]
		c.Write(v.File, versionLine.ReplaceAllString(written, "version: "+lower.String()))
		lowered, _ := c.check(base)
		if !slices.ContainsFunc(lowered, func(other verdict.Verdict) bool { return other.Chart == v.Chart && other.Failed }) {
			c.fail("the check accepts %s of %s, which needs %s", lower, v.Chart, v.Needs)
		}
		c.Write(v.File, written)
	}
}

// wantSameArchives has the command line publish a branch to a directory, after a later change that must stay out.
func (s *story) wantSameArchives(w *world.World, branch string) {
	c := newClone(w, branch)
	c.Write("charts/controller/later", "Not released yet.\n")
	c.Run("git add .; git -c user.name=Test -c user.email=test@example.com commit -qm Later")
	c.Write(config.Path, strings.Replace(w.Read(w.Repo, "main", config.Path), "pages: acme/helm-charts", "directory: site", 1))
	if _, ok := c.chartwright("publish"); !ok {
		c.fail("publish failed on %s", branch)
	}
	archives, err := filepath.Glob(filepath.Join(c.Dir, "site", "*.tgz"))
	if err != nil || len(archives) != len(s.charts) {
		c.fail("publish wrote %v (%v)", archives, err)
	}
	for _, archive := range archives {
		data, err := os.ReadFile(archive)
		w.Must(err)
		if name := filepath.Base(archive); string(data) != w.Read(w.Charts, "gh-pages", name) {
			c.fail("the App published another %s", name)
		}
	}
}
