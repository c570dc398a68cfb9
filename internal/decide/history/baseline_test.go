package history_test

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/history"
)

// published reads each destination's versions. One that starts with ! is yanked.
func published(t *testing.T, destinations ...string) (p history.Published) {
	t.Helper()
	for _, versions := range destinations {
		list := history.List{Destination: "site"}
		for text := range strings.FieldsSeq(versions) {
			text, yanked := strings.CutPrefix(text, "!")
			v, err := bump.ParseVersion(text)
			switch {
			case err != nil:
				t.Fatal(err)
			case yanked:
				list.Yanked = append(list.Yanked, v)
			default:
				list.Versions = append(list.Versions, v)
			}
		}
		p.Lists = append(p.Lists, list)
	}
	return p
}

func TestBaselines(t *testing.T) {
	two, candidate := past(t, plain, "1.0.0", "1.1.0"), past(t, plain, "1.0.0", "2.0.0-rc.1")
	line := onLine(t, past(t, plain, "1.0.0", lined, "1.1.0"), plain, "1.0.0", lined)
	for name, c := range map[string]struct {
		chart       history.Chart
		has         history.Published
		toCandidate bool
		fate        history.Fate
		want, floor string
	}{
		"the highest":                      {chart: two, has: published(t, "1.1.0 1.0.0"), want: "1.1.0", floor: "1.1.0"},
		"nothing is published":             {chart: two, has: published(t, "")},
		"a yanked one is only a floor":     {chart: two, has: published(t, "1.0.0 !1.1.0"), want: "1.0.0", floor: "1.1.0"},
		"one that no commit set":           {chart: two, has: published(t, "1.1.0 1.5.0"), want: "1.5.0", floor: "1.5.0"},
		"each destination's":               {chart: two, has: published(t, "1.0.0 1.1.0", "1.0.0", ""), want: "1.0.0 1.1.0", floor: "1.1.0"},
		"and one on its way":               {chart: two, has: published(t, "1.0.0"), want: "1.0.0 1.1.0", floor: "1.0.0"},
		"but none that gives way":          {chart: two, has: published(t, "1.0.0"), fate: history.Understated, want: "1.0.0", floor: "1.0.0"},
		"a stable one for a stable one":    {chart: candidate, has: published(t, "1.0.0 2.0.0-rc.1"), want: "1.0.0", floor: "2.0.0-rc.1"},
		"a candidate for a candidate":      {chart: candidate, has: published(t, "1.0.0 2.0.0-rc.1"), toCandidate: true, want: "2.0.0-rc.1", floor: "2.0.0-rc.1"},
		"a line counts only from its own":  {chart: line, has: published(t, "1.0.0 1.1.0"), want: "1.0.0", floor: "1.0.0"},
		"and the default branch from none": {chart: past(t, plain, "1.0.0", lined), has: published(t, "1.0.0 1.0.1"), want: "1.0.0"},
	} {
		var got []string
		for _, b := range c.chart.Baselines(c.has, history.Next{Stable: !c.toCandidate}, func(bump.Version) history.Fate { return c.fate }) {
			got = append(got, b.Version.String())
		}
		if floor := c.chart.HighestTaken(c.has).String(); strings.Join(got, " ") != c.want || floor != c.floor {
			t.Errorf("%s: counts from %q above %q, want %q above %q", name, got, floor, c.want, c.floor)
		}
	}
}
