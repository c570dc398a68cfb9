package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/history"
)

const (
	plain    = "{charts: [c], publish: [directory: site]}"
	mirrored = "{charts: [c], publish: [directory: site, directory: mirror]}"
	lined    = "{charts: [{path: c, lines: [{branch: old, versions: 1.0.x}]}], publish: [directory: site]}"
)

// past reads a branch's commits, oldest first. Each sets a version or, if it starts with a brace, the configuration.
func past(t *testing.T, commits ...string) history.Chart {
	t.Helper()
	c := history.Chart{Dirs: []string{"c"}}
	for age := range commits {
		i := len(commits) - 1 - age
		at := history.Moment{Commit: forge.OID(fmt.Sprint(i, commits[i])), Time: time.Unix(int64(i), 0), Age: age}
		if version, err := bump.ParseVersion(commits[i]); err == nil {
			c.Versions = append(c.Versions, history.VersionChange{Moment: at, Version: version})
			continue
		}
		file, err := config.Parse(config.Path, []byte(commits[i]))
		if err != nil {
			t.Fatal(err)
		}
		c.Configurations = append(c.Configurations, history.Configuration{Moment: at, File: file})
	}
	c.Numbering = c.Configurations[0].File.Charts[0].Numbering("")
	return c
}

// onLine returns the branch old, beside a default branch.
func onLine(t *testing.T, main history.Chart, commits ...string) history.Chart {
	t.Helper()
	c := past(t, commits...)
	c.Line, c.Main, c.Configurations = "old", &main, main.Configurations
	c.Numbering = main.Configurations[0].File.Charts[0].Numbering("old")
	return c
}

func TestDue(t *testing.T) {
	for name, c := range map[string]struct {
		chart history.Chart
		want  string
	}{
		"the version at the time of the configuration, and each later one": {past(t, "0.9.0", "1.0.0", plain, "1.0.1", "1.1.0"), "1.0.0 adopted, 1.0.1, 1.1.0"},
		"a destination that was added later starts later":                  {past(t, plain, "1.0.0", "1.0.1", mirrored, "1.1.0"), "1.0.1 adopted, 1.1.0"},
		"a revert repeats a version":                                       {past(t, plain, "1.0.0", "1.1.0", "1.0.0"), "1.0.0, 1.1.0, 1.0.0 repeated"},
		"the default branch keeps what it took before there was a line":    {past(t, plain, "1.0.0", lined, "1.0.1", "1.1.0"), "1.0.0, 1.1.0"},
		"a line leaves what it shares to the default branch":               {onLine(t, past(t, plain, "1.0.0", lined, "1.1.0"), plain, "1.0.0", lined, "1.0.1"), "1.0.1"},
		"a line releases nothing outside it":                               {onLine(t, past(t, plain, "1.0.0", lined), plain, "1.0.0", lined, "1.2.0", "1.0.1"), "1.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			destinations := c.chart.Configurations[0].File.Publish
			var got []string
			for _, due := range c.chart.Due(destinations[len(destinations)-1]) {
				got = append(got, due.Version.String()+map[bool]string{true: " adopted"}[due.Adopted != nil]+map[bool]string{true: " repeated"}[due.Repeated])
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("due are %q, want %s", got, c.want)
			}
		})
	}
}

func TestFloor(t *testing.T) {
	for name, c := range map[string]struct {
		chart history.Chart
		want  string
	}{
		"the present version":                       {past(t, plain, "1.0.0", "1.1.0"), "1.1.0"},
		"reverted versions, highest first":          {past(t, plain, "1.0.0", "2.0.0", "1.1.0", "1.0.0"), "1.0.0 2.0.0 1.1.0"},
		"what the default branch took of a line":    {onLine(t, past(t, plain, "1.0.0", "1.0.5", lined, "1.1.0"), plain, "1.0.0"), "1.0.5"},
		"on a line, not what was set outside of it": {onLine(t, past(t, plain, "1.0.0", lined), plain, "1.0.0", "1.2.0", "1.0.1"), "1.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			least, higher := c.chart.Floor()
			got := least.String()
			for _, change := range higher {
				got += " " + change.Version.String()
			}
			if got != c.want {
				t.Errorf("the floor is among %s, want %s", got, c.want)
			}
		})
	}
}
