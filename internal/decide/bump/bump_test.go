package bump_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func version(t *testing.T, text string) bump.Version {
	t.Helper()
	var v bump.Version
	if err := v.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestNext(t *testing.T) {
	for from, want := range map[string]string{
		//               none patch minor breaking major
		"0.10.2":       "0.10.2 0.10.3 0.11.0 0.11.0 1.0.0",
		"1.2.3":        "1.2.3 1.2.4 1.3.0 2.0.0 2.0.0",
		"v1.2.3":       "v1.2.3 v1.2.4 v1.3.0 v2.0.0 v2.0.0",
		"0.6":          "0.6 0.6.1 0.7.0 0.7.0 1.0.0",
		"1.0.3-custom": "1.0.3-custom 1.0.4-custom 1.1.0-custom 2.0.0-custom 2.0.0-custom",
		"2.0.0-rc.1":   "2.0.0-rc.1 2.0.0 2.0.0 2.0.0 2.0.0",
		"1.3.0-beta2":  "1.3.0-beta2 1.3.0 1.3.0 2.0.0 2.0.0",
		"1.3.1-rc1":    "1.3.1-rc1 1.3.1 1.4.0 2.0.0 2.0.0",
		"1.2.3+build7": "1.2.3+build7 1.2.4 1.3.0 2.0.0 2.0.0",
	} {
		var got []string
		for level := bump.None; level <= bump.Major; level++ {
			got = append(got, version(t, from).Next(level).String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("from %s: %v, want %s", from, got, want)
		}
	}
}

func TestLabels(t *testing.T) {
	labels := bump.Labels{"Bug": bump.None, "api": bump.Breaking}
	for label, want := range map[string]string{
		"major": "major", "semver:minor": "minor", "SemVer/Patch": "patch", "release/major": "major", "semver: major": "major",
		"breaking-change": "breaking", "Breaking Change": "breaking", "kind/feature": "minor", "enhancement": "minor",
		"kind/bug": "patch", "bug": "none", "API": "breaking", "priority/major": "", "not-breaking": "", "docs": "",
	} {
		got := ""
		if level, mapped := labels.Level(label); mapped {
			got = level.String()
		}
		if got != want {
			t.Errorf("label %q gives %q, want %q", label, got, want)
		}
	}
}

func TestTitlesCountOnlyWithoutAMappedLabel(t *testing.T) {
	for _, c := range []struct {
		title, label string
		want         bump.Level
	}{
		{"fix: a crash", "", bump.Patch},
		{"feat(api): a field", "docs", bump.Minor},
		{"refactor!: drop a flag", "", bump.Breaking},
		{"feat(a, b)!: drop a flag", "", bump.Breaking},
		{"feat!: drop a flag", "bug", bump.Patch},
		{"chore: tidy", "", bump.None},
		{"Fix a crash!", "", bump.None},
		{`Revert "feat!: drop a flag"`, "", bump.None},
	} {
		if got, _ := bump.Labels(nil).AppEvidence(bump.Change{Title: c.title, Labels: []string{c.label}}); got.Level != c.want {
			t.Errorf("%q with label %q gives %s, want %s", c.title, c.label, got.Level, c.want)
		}
	}
}

func TestSelectDoesNotDependOnOrder(t *testing.T) {
	below2, _ := semver.NewConstraint("<2")
	tags := strings.Fields("v1.2.0 v1.10.0 v1.9.9 v1.11.0-rc.1 v2.0.0 v2022.04.28 v3 latest agent-v9.0.0 agent-v8.1 1.1.0")
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		track         bump.Track
		current, want string
	}{
		{bump.Track{}, "1.2.0", "v2.0.0"},
		{bump.Track{}, "2.0.0", ""},
		{bump.Track{}, "2021.01.01", "v2022.04.28"},
		{bump.Track{Leaps: true}, "1.2.0", "v2022.04.28"},
		{bump.Track{Range: below2}, "1.2.0", "v1.10.0"},
		{bump.Track{Range: below2, Prereleases: true}, "1.2.0", "v1.11.0-rc.1"},
		{bump.Track{Pattern: regexp.MustCompile(`^v1\.9`)}, "1.2.0", "v1.9.9"},
		{bump.Track{Prefix: "agent-"}, "", "agent-v9.0.0"},
	} {
		for range 20 {
			random.Shuffle(len(tags), func(i, j int) { tags[i], tags[j] = tags[j], tags[i] })
			var releases []bump.Release
			for _, tag := range tags {
				releases = append(releases, bump.Release{Tag: tag})
			}
			if got, _ := c.track.Select(version(t, c.current), releases, nil).Target(); got.Tag != c.want {
				t.Fatalf("%+v from %q picks %q of %v, want %q", c.track, c.current, got.Tag, tags, c.want)
			}
		}
	}
}

func TestRefusalDoesNotCoverALaterBackport(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	releases := []bump.Release{{Tag: "v1.0.1", Published: day(1)}, {Tag: "v1.1.0", Published: day(2)}}
	refusals := []bump.Refusal{{UpTo: version(t, "1.1.0"), At: day(3)}}
	if got, ok := (bump.Track{}).Select(version(t, "1.0.0"), releases, refusals).Target(); ok {
		t.Errorf("picked the declined %s", got.Tag)
	}
	releases = append(releases, bump.Release{Tag: "v1.0.2", Published: day(4)})
	if got, _ := (bump.Track{}).Select(version(t, "1.0.0"), releases, refusals).Target(); got.Tag != "v1.0.2" {
		t.Errorf("picked %q, want the backport", got.Tag)
	}
}

func TestBreakingChanges(t *testing.T) {
	for notes, want := range map[string][]string{
		"## Breaking changes\n- a is gone\n  - detail\n- b moved\n## Fixes\n- c": {"a is gone", "b moved"},
		"### 💥 Breaking Changes 💥\r\n\r\n* a is gone\r\n":                        {"a is gone"},
		"## :warning: Breaking\n### Flags\ntext\n## Other\n- b":                  {"Flags"},
		"Breaking changes\n----------------\nThe port moved.\n":                  {"The port moved."},
		"**Breaking changes:**\n- a\n\n**Fixes:**\n- b":                          {"a"},
		"## Deprecations and breaking changes\n- a":                              {"a"},
		"## Backwards incompatible changes\n- a":                                 {"a"},
		"feat: x\n\nBREAKING CHANGE: the flag is gone":                           {"the flag is gone"},
		"- **BREAKING** the flag is gone":                                        {"BREAKING the flag is gone"},
		"- Rename the port (breaking)":                                           {"Rename the port (breaking)"},
		"## Breaking changes\n- No longer supports 1.20":                         {"No longer supports 1.20"},
		"## Breaking changes\n- None of the old flags work":                      {"None of the old flags work"},
		"## Breaking changes\nThere are no breaking changes.\nEnjoy!":            nil,
		"## Breaking changes\n_N/A_\n## Fixes\n- a":                              nil,
		"## Breaking changes\n<!-- list them here -->\n## Fixes\n- a":            nil,
		"Breaking changes: none":                                                 nil,
		"## Non-breaking changes\n- a":                                           nil,
		"## No breaking changes\n- a":                                            nil,
		"- [ ] Breaking change (fix or feature)":                                 nil,
		"- Fix line breaking in logs\n- Breaking up the parser":                  nil,
		"```\n## Breaking changes\n- a\n```":                                     nil,
	} {
		if got := bump.BreakingChanges(notes); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", notes, got, want)
		}
	}
}

func TestBreakingChangesInPublicNotes(t *testing.T) {
	labels, err := os.ReadFile(testenv.Reference(t, "corpus", "notes", "labels.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(labels)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		notes, err := os.ReadFile(testenv.Reference(t, "corpus", "notes", fields[0]))
		if err != nil {
			t.Fatal(err)
		}
		if got := bump.BreakingChanges(string(notes)); len(got) > 0 != (fields[1] == "breaking") {
			t.Errorf("%s is model-labelled %s, but gives %q", fields[0], fields[1], got)
		}
	}
}

func ExampleVersion_Next() {
	chart, _ := bump.ParseVersion("0.10.2")
	fmt.Println(chart.Next(bump.Breaking), chart.Next(bump.Major))
	// Output: 0.11.0 1.0.0
}
