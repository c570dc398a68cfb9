package plan

import (
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
)

func parsed(text string) bump.Version {
	version, _ := bump.ParseVersion(text)
	return version
}

func chartAt(version, app string) Chart {
	chart, _ := NewChart(File{"Chart.yaml", []byte("name: api\nversion: " + version + "\nappVersion: " + app + "\n")})
	return chart
}

// situation is all that the three stages are given.
type situation struct {
	Facts
	Inputs
	Analysis
	overrides []bump.Override
}

func (s *situation) release(tag string) {
	s.Listings = map[FeedID]Listing{AppFeed: {Releases: []bump.Release{{Tag: "v2.3.0"}, {Tag: tag}}}}
}

func (s *situation) change(title string) { s.Touched, s.Changes = true, []bump.Change{{Title: title}} }

func (s *situation) find(level bump.Level) {
	s.Reports = map[int][]compat.Report{0: {{Findings: []compat.Finding{{Level: level}}}}}
}

func (s *situation) line(versions string) { s.Numbering.Line, _ = semver.NewConstraint(versions) }

func TestDecide(t *testing.T) {
	for name, c := range map[string]struct {
		given func(*situation)
		// version and app are empty if they stay.
		version, app string
		reason       hold.Reason
	}{
		"nothing new":                 {given: func(*situation) {}},
		"the app's step":              {func(s *situation) { s.release("v2.4.0") }, "1.5.0", "2.4.0", 0},
		"a change's title":            {func(s *situation) { s.change("feat!: x") }, "2.0.0", "", 0},
		"the higher of the two":       {func(s *situation) { s.release("v2.3.1"); s.change("feat: x") }, "1.5.0", "2.3.1", 0},
		"a change waits for the app":  {func(s *situation) { s.WaitForApp = true; s.change("feat: x") }, "", "", hold.AppRelease},
		"the analysis raises it":      {func(s *situation) { s.change("fix: x"); s.find(bump.Breaking) }, "2.0.0", "", 0},
		"an appVersion moved by hand": {func(s *situation) { s.change("Update"); s.Last = chartAt("1.4.2", "2.2.0") }, "1.5.0", "2.3.0", 0},
		"a reverted number is spent":  {func(s *situation) { s.change("feat: x"); s.Floor = parsed("1.5.0") }, "1.6.0", "", 0},
		"a declined release": {given: func(s *situation) {
			s.release("v2.4.0")
			s.Declined.Releases = []bump.Refusal{{UpTo: parsed("2.4.0"), At: s.Now}}
		}},
		"a declined change": {given: func(s *situation) { s.change("fix: x"); s.Declined.Changes = true }},
		"an uncommitted version that is enough": {
			func(s *situation) { s.Chart, s.Floor = chartAt("1.7.0", "2.3.0"), parsed("1.4.2"); s.release("v2.4.0") }, "1.7.0", "2.4.0", 0,
		},
		"an override": {
			func(s *situation) {
				s.change("feat!: x")
				s.overrides = []bump.Override{{Level: bump.Patch, Seen: bump.Breaking}}
			}, "1.4.3", "", 0,
		},
		"an override lapses under higher evidence": {
			func(s *situation) {
				s.change("feat!: x")
				s.overrides = []bump.Override{{Level: bump.Patch, Seen: bump.Minor}}
			}, "2.0.0", "", 0,
		},
		"the later override": {
			func(s *situation) {
				s.change("fix: x")
				s.overrides = []bump.Override{{Version: parsed("3.0.0"), At: s.Now}, {Level: bump.Minor}}
			}, "3.0.0", "", 0,
		},
		"a chosen version that is too low": {func(s *situation) { s.change("fix: x"); s.overrides = []bump.Override{{Version: parsed("1.0.0")}} }, "1.4.3", "", 0},
		"a chosen level leaves lockstep": {
			func(s *situation) {
				s.release("v2.3.1")
				s.Numbering.Scheme, s.overrides = bump.Lockstep, []bump.Override{{Level: bump.Minor}}
			}, "1.5.0", "2.3.1", 0,
		},
		"a line takes a feature as a patch": {func(s *situation) { s.line("1.4.x"); s.change("feat: x") }, "1.4.3", "", 0},
		"a line has no room for a break":    {func(s *situation) { s.line("1.4.x"); s.change("feat!: x") }, "1.4.3", "", hold.NoRoom},
		"a version outside the line": {
			func(s *situation) {
				s.line("1.4.x")
				s.change("fix: x")
				s.overrides = []bump.Override{{Version: parsed("3.0.0")}}
			}, "3.0.0", "", hold.WrongLine,
		},
		"an image that is missing": {func(s *situation) { s.release("v2.3.1"); s.MissingImages = []string{"app"} }, "1.4.3", "2.3.1", hold.ImageMissing},
	} {
		t.Run(name, func(t *testing.T) {
			s := situation{Facts: Facts{Request: Request{App: &config.Upstream{Repo: "acme/app"}, Now: time.Unix(1, 0)}, Chart: chartAt("1.4.2", "2.3.0")}}
			c.given(&s)
			p := Decide(Draft(Select(s.Facts), s.Inputs), s.Analysis, s.overrides)
			var version, app string
			if p.Moves() {
				version = p.Version.To
			}
			if p.AppVersion.To != p.AppVersion.From {
				app = p.AppVersion.To
			}
			reason := append(append(p.Holds, p.Selection.Holds...), hold.Hold{})[0].Reason
			if version != c.version || app != c.app || reason != c.reason {
				t.Errorf("the plan has version %q, app %q and hold %d, from %+v", version, app, reason, p.Evidence)
			}
		})
	}
}

func TestDecidingLeavesTheDraftAsItWas(t *testing.T) {
	s := situation{Facts: Facts{Chart: chartAt("1.4.2", "2.3.0")}}
	s.change("fix: x")
	s.find(bump.Breaking)
	draft := Draft(Select(s.Facts), s.Inputs)
	Decide(draft, s.Analysis, []bump.Override{{Level: bump.Major}})
	if again := Decide(draft, Analysis{}, nil); again.Version.To != "1.4.3" || len(again.Evidence) != 1 {
		t.Errorf("the draft now gives %s, from %+v", again.Version.To, again.Evidence)
	}
}
