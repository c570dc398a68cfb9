package proposal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/checks"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

var (
	opened               = time.Unix(1000, 0)
	maintainer, outsider = approval.Person{ID: 1, Login: "maintainer"}, approval.Person{ID: 2, Login: "outsider"}
)

// says returns a discussion of comments that come a minute apart.
func says(who approval.Person, bodies ...string) Discussion {
	var comments []approval.Comment
	for i, body := range bodies {
		at := opened.Add(time.Duration(i+1) * time.Minute)
		comments = append(comments, approval.Comment{ID: int64(i + 1), Author: who, Body: body, Created: at, Updated: at})
	}
	d := NewDiscussion(comments, nil, forge.Said{}, config.Approval{Count: 1})
	d.Allowed[maintainer.ID], d.Reacted = true, map[int64]bool{}
	return d
}

// approved returns an open proposal of a patch that is up to date, with every fact read.
func approved(t *testing.T) State {
	t.Helper()
	chart, _ := plan.NewChart(plan.File{Data: []byte("name: api\nversion: 1.4.2\n")})
	p := plan.Decide(plan.Draft(plan.Select(plan.Facts{Chart: chart, Changes: []bump.Change{{Title: "fix: x"}}}), plan.Inputs{}), plan.Analysis{}, nil)
	return State{
		Group: Group{Lead: "api"}, Config: &config.File{}, Now: opened.Add(time.Hour), Charts: []Chart{{Plan: p}},
		Pull: &forge.Pull{Open: true, Head: "head"}, Discussion: says(maintainer, "/approve"), OwnWork: true,
		Branch: &Branch{}, Queued: new(false), Previewed: true, Checked: true, Checks: &checks.List{},
		Log: &Log{Pushes: []approval.Push{{After: "head", At: opened, ByApp: true}}, Heads: []approval.Head{{SHA: "head", Arrived: opened}}},
	}
}

func automatically(s *State) { s.Discussion, s.Charts[0].AutoApprove = says(maintainer), bump.Patch }

func TestNext(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*State)
		actions string
		reason  hold.Reason
	}{
		"none is open yet":         {func(s *State) { s.Pull = nil }, "[open]", hold.NeedsApproval},
		"nothing is left":          {func(s *State) { s.Charts = nil }, "[close]", 0},
		"the branch is outdated":   {func(s *State) { s.Branch.Outdated = true }, "[commit]", 0},
		"the head has just moved":  {func(s *State) { s.Moved = true }, "[]", hold.NeedsApproval},
		"nobody has spoken":        {func(s *State) { s.Discussion = says(maintainer) }, "[]", hold.NeedsApproval},
		"approved":                 {func(*State) {}, "[answer merge]", 0},
		"approved by an outsider":  {func(s *State) { s.Discussion = says(outsider, "/approve") }, "[answer]", hold.NeedsApproval},
		"answered already":         {func(s *State) { s.Discussion.Reacted[1] = true }, "[merge]", 0},
		"a check runs":             {func(s *State) { s.Checks.Runs = []checks.Run{{Check: checks.Check{Name: "ci"}}} }, "[answer say]", hold.Checks},
		"a draft":                  {func(s *State) { s.Pull.Draft = true }, "[answer say]", hold.IsDraft},
		"lint blocks":              {func(s *State) { s.Charts[0].Lint.Reason = hold.LintFails }, "[answer say]", hold.LintFails},
		"behind its base":          {func(s *State) { s.Pull.Behind, s.Branch.Behind = true, true }, "[answer commit]", 0},
		"queued":                   {func(s *State) { *s.Queued = true }, "[answer]", hold.Queued},
		"queued, and outdated":     {func(s *State) { *s.Queued, s.Branch.Outdated = true, true }, "[answer]", hold.Queued},
		"queued, and then held":    {func(s *State) { *s.Queued, s.Discussion = true, says(maintainer, "/approve", "/hold") }, "[dequeue]", hold.Queued},
		"queued in a freeze":       {func(s *State) { *s.Queued, s.Config.Freeze = true, "an audit" }, "[dequeue]", hold.Queued},
		"dropped out of the queue": {func(s *State) { s.Discussion.Said[topicQueued("head")] = forge.Remark{} }, "[answer say]", hold.MergeRefused},
		"queued again when asked": {
			func(s *State) {
				s.Discussion = says(maintainer, "/approve", "/retry")
				s.Discussion.Said[topicQueued("head")] = forge.Remark{}
			}, "[answer answer say merge]", 0,
		},
		"approved by the configuration":    {automatically, "[merge]", 0},
		"but not before checks can start":  {func(s *State) { automatically(s); s.Now = opened }, "[]", hold.ChecksStarting},
		"nor with a person's commit":       {func(s *State) { automatically(s); s.OwnWork = false }, "[say]", hold.NeedsApproval},
		"nor before GitHub names a pusher": {func(s *State) { automatically(s); s.Log.Pushes = nil }, "[say]", hold.ActivityLog},
	} {
		t.Run(name, func(t *testing.T) {
			s := approved(t)
			c.change(&s)
			if s.Pull != nil && len(s.Charts) > 0 {
				s.Pull.Body = Marker{Introduced: true}.Above("")
				text, _ := s.Text()
				s.Pull.Title, s.Pull.Body = text.Title, text.Body()
			}
			if fact := Needs(s); fact != NoFact {
				t.Fatalf("it needs fact %d", fact)
			}
			actions, holds, err := Next(s)
			if reason := append(holds, hold.Hold{})[0].Reason; err != nil || fmt.Sprint(actions) != c.actions || reason != c.reason {
				t.Errorf("the actions are %v, with holds %+v and error %v", actions, holds, err)
			}
		})
	}
}

func TestCommandIsAnsweredAsItTakesEffect(t *testing.T) {
	floor, _ := bump.ParseVersion("1.4.2")
	for _, c := range []struct {
		who       approval.Person
		body      string
		situation Situation
		reply     string
	}{
		{maintainer, "/bump minor", Situation{Several: true}, ""},
		{maintainer, "/version 3.0.0", Situation{}, ""},
		{maintainer, "/version 3.0.0", Situation{Several: true}, "Several charts move"},
		{maintainer, "/version 1.0.0", Situation{}, "1.4.2"},
		{maintainer, "/bump minor", Situation{Merged: true}, "merged"},
		{maintainer, "/bump huge", Situation{}, "minor"},
		{outsider, "/bump minor", Situation{}, "outsider"},
	} {
		c.situation.Floor = floor
		d := says(c.who, c.body)
		answers, _ := d.Answers(c.situation)
		overrides := d.Overrides(c.situation)
		if taken := c.reply == ""; len(answers) != 1 || answers[0].Taken != taken || (len(overrides) == 1) != taken || !strings.Contains(answers[0].Reply, c.reply) {
			t.Errorf("%s in %+v gets %+v, and makes %+v", c.body, c.situation, answers, overrides)
		}
	}
}

func TestOnlyKeepsCommandsAndNotWholeComments(t *testing.T) {
	d := says(maintainer, "/bump minor\n/retry", "/approve").Only(opened, approval.Bump)
	if len(d.Comments) != 1 || len(d.Comments[0].Commands) != 1 || len(d.Overrides(Situation{})) != 1 {
		t.Errorf("it keeps %+v", d.Comments)
	}
}

func TestGroups(t *testing.T) {
	for want, members := range map[string][]Member{
		"a: [a] b: [b]":                     {{Name: "a"}, {Name: "b"}},
		"a: [a c] b: [b]":                   {{Name: "a"}, {Name: "b"}, {Name: "c", After: []string{"a"}}},
		"a: [a b c]":                        {{Name: "a"}, {Name: "b"}, {Name: "c", After: []string{"b", "a"}}},
		"group.core: [a b c] group.ui: [d]": {{Name: "a"}, {Name: "b", Group: "core"}, {Name: "c", Group: "core", After: []string{"a"}}, {Name: "d", Group: "ui"}},
		"a=2eb: [a.b]":                      {{Name: "a.b"}},
	} {
		var got []string
		for _, g := range Groups(Branches{}, members) {
			got = append(got, fmt.Sprint(strings.TrimPrefix(g.Branch, branchPrefix), ": ", g.Charts))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the groups are %q, want %s", got, want)
		}
	}
}
