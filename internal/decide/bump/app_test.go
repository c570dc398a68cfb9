package bump

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

func appVersion(t *testing.T, text string) Version {
	t.Helper()
	v, err := ParseAppVersion(text)
	if err != nil || v.String() != text {
		t.Fatalf("%s is read as %s: %v", text, v, err)
	}
	return v
}

func TestAppVersionsAreOrderedAsTheirProjectsMeanThem(t *testing.T) {
	for _, rising := range []string{
		"4.0.9-rc1 4.0.9 4.0.9.1 4.0.9.999 4.0.9.1002-rc1 4.0.9.1002 4.0.9.1002-ls9 4.0.9.1002-ls10 4.0.9.1002.1 4.0.10.1",
		"1.2.3 1.2.3+dist1 1.2.3+dist2 1.2.3+dist10 1.2.4-rc.01 1.2.4",
		"v1.30.2-rc1+k3s1 v1.30.2+k3s1 v1.30.2+k3s2 v1.30.3+k3s1",
		"11.2.0 11.2.0+security-01 11.2.0-security-02 11.2.1",
		"1.2.3 1.2.3-debian-11-r20 1.2.3-debian-12-r0 1.2.3-debian-12-r3 1.2.4",
		"2023-12-31 2024-01-09-rc1 2024-01-09 2024-01-09.1 2024-01-09-2 2024-01-15 2024-10-01",
		"2024-01-16T09-07-38Z 2024-01-16T16-07-38Z 2024-01-18T01-00-00Z",
		"1.0.0+9 1.0.0+99999999999999999999999",
	} {
		texts := strings.Fields(rising)
		for i, a := range texts {
			for j, b := range texts {
				if got := appVersion(t, a).CompareTags(appVersion(t, b)); got != cmp.Compare(i, j) {
					t.Errorf("%s beside %s: got %d", a, b, got)
				}
			}
		}
	}
}

func TestChartVersionsStaySemantic(t *testing.T) {
	if _, err := ParseVersion("1.2.3.4"); err == nil {
		t.Error("a chart's version may have four parts")
	}
	plain, _ := ParseVersion("1.2.3")
	suffixed, _ := ParseVersion("1.2.3-r1")
	if !suffixed.IsPrerelease() || suffixed.Step(plain) != Patch {
		t.Error("Helm's order does not hold for a chart")
	}
	if got := (Numbering{Scheme: Lockstep}).Next(plain, Step{Level: Patch, App: appVersion(t, "1.3.0.7-r1")}); got.String() != "1.3.0" {
		t.Errorf("in lockstep with a rebuild, the chart takes %s", got)
	}
}

func TestStepsAmongRebuilds(t *testing.T) {
	for _, c := range []struct {
		current, tag string
		suffixes     Suffixes
		// skip is a part of the reason, or "-" for a release that is merely older.
		skip string
	}{
		{"4.0.9.999", "v4.0.9.1002", "", ""},
		{"2024-01-15", "2024-02-01", "", ""},
		{"1.2.3+dist1", "1.2.3+dist2", "", ""},
		{"1.2.3+dist2", "1.2.3+dist1", "", "-"},
		{"1.2.3+dist2", "1.2.3", "", "-"},
		{"11.2.0-security-01", "11.2.0", "", "-"},
		{"1.2.3", "1.2.3-r1", "", ""},
		{"1.2.3-r1", "1.2.4", "", ""},
		{"1.2.3-eksbuild.1", "1.2.4-eksbuild.1", "", ""},
		{"1.2.3", "1.2.4-eksbuild.1", "", "set app.pattern"},
		{"1.2.3+dist1", "1.2.3+k3s1", "", "set app.pattern"},
		{"1.2.3+k3s1", "1.2.3+dist1", "", "set app.pattern"},
		{"1.2.3+3fa9c01", "1.2.3+9b00c7e", "", "no number orders them"},
		{"1.2.3", "1.2.3+ent", "", "-"},
		{"1.2.3-rc1", "1.2.3", "", ""},
		{"1.2.3-1", "1.2.3", "", "set suffixes"},
		{"1.2.3", "1.2.3-1", "", "set suffixes"},
		{"1.2.3-1", "1.2.3-2", "", "set suffixes"},
		{"1.2.3-1", "1.2.4", "", ""},
		{"1.2.3-1", "1.2.3", AsPrereleases, ""},
		{"1.2.3-1", "1.2.3", AsRebuilds, "-"},
		{"1.2.3", "1.2.3-1", AsRebuilds, ""},
		{"1.2.3-9", "1.2.3-10", AsRebuilds, ""},
		{"1.2.3", "1.2.4-rc1", AsRebuilds, "prerelease"},
	} {
		got := Track{Suffixes: c.suffixes}.Select(appVersion(t, c.current), []Release{{Tag: c.tag}}, nil)
		reason := "-"
		if len(got.Skipped) > 0 {
			reason = got.Skipped[0].Reason
		}
		if _, moves := got.Target(); moves != (c.skip == "") || !moves && (!strings.Contains(reason, c.skip) || c.skip == "-" && reason != "-") {
			t.Errorf("%s to %s under %q: moves is %v, and the reason %q; want %q", c.current, c.tag, c.suffixes, moves, reason, c.skip)
		}
	}
}

func TestGitHubMaySettleAnUnknownSuffix(t *testing.T) {
	early, late := time.Unix(1, 0), time.Unix(2, 0)
	for _, c := range []struct {
		suffixed, plain Release
		moves           bool
	}{
		{Release{Prerelease: true}, Release{}, true},
		{Release{Published: early}, Release{Published: late}, true},
		{Release{Published: late}, Release{Published: early}, false},
	} {
		c.suffixed.Tag, c.plain.Tag = "1.2.3-1", "1.2.3"
		if _, moves := (Track{}).Select(appVersion(t, "1.2.3-1"), []Release{c.plain, c.suffixed}, nil).Target(); moves != c.moves {
			t.Errorf("%+v: moves is %v", c, moves)
		}
	}
}
