package bump

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/Masterminds/semver/v3"
)

func mustParse(text string) Version {
	v, _ := ParseVersion(text)
	return v
}

func TestNumbering(t *testing.T) {
	line, _ := semver.NewConstraint("0.3.x")
	wide, _ := semver.NewConstraint("1.x")
	lockstep, suffix, rc := Numbering{Scheme: Lockstep}, Numbering{Scheme: Suffix, Label: "tf"}, Numbering{Channel: "rc"}
	for _, c := range []struct {
		Numbering
		floor, app string
		step       Step
		want       string
	}{
		{Numbering{}, "1.0.3-custom", "2.0.0", Step{Level: Minor}, "1.1.0-custom"},
		{lockstep, "v1.2.3", "1.3.0", Step{Level: Major}, "v1.3.0"},
		{lockstep, "1.3.0", "1.3.0", Step{Level: Minor}, "1.3.1"},
		{lockstep, "1.3.0", "1.3.0", Step{Level: Minor, Chosen: true}, "1.4.0"},
		{lockstep, "5.0.0", "1.3.0", Step{Level: Breaking}, "6.0.0"},
		{lockstep, "1.3.0-rc.1", "1.3.0-rc.1", Step{Level: Patch}, "1.3.0-rc.1.1"},
		{lockstep, "1.3.0-rc.1.1", "1.3.0-rc.1", Step{Level: Patch}, "1.3.0-rc.1.2"},
		{lockstep, "2023.12.0", "2024.01.5", Step{Level: Minor}, "2024.1.5"},
		{suffix, "1.0.0-tf1.3.0", "v1.4.0", Step{Level: Minor}, "1.0.0-tf1.4.0"},
		{suffix, "1.0.0-tf1.3.0", "1.3.0", Step{Level: Minor, Own: Minor}, "1.1.0-tf1.3.0"},
		{suffix, "1.0.0-tf1.3.0", "2.0.0", Step{Level: Major}, "2.0.0-tf2.0.0"},
		{suffix, "1.0.0-tf9.0.0", "10.0.0", Step{Level: Patch}, "1.0.1-tf10.0.0"},
		{suffix, "1.0.0", "2024.01.05", Step{Level: Patch}, "1.0.1-tf2024.1.5"},
		{Numbering{Scheme: Metadata}, "v1.0.0+1.3.0", "1.3.1", Step{Level: Patch}, "v1.0.1+1.3.1"},
		{rc, "0.11.3", "2.0.0", Step{Level: Minor, Preview: true}, "0.12.0-rc.1"},
		{rc, "0.12.0-rc.9", "2.0.0", Step{Level: Patch, Preview: true}, "0.12.0-rc.10"},
		{rc, "0.12.0-rc.2", "2.0.0", Step{Level: Major, Preview: true}, "1.0.0-rc.1"},
		{rc, "0.12.0-rc.2", "2.0.0", Step{Level: Patch}, "0.12.0"},
		{Numbering{Line: line}, "0.3.4", "", Step{Level: Minor}, "0.3.5"},
		{Numbering{Line: wide}, "1.3.4", "", Step{Level: Major}, "1.4.0"},
		{Numbering{Taken: []*semver.Constraints{line}}, "0.3.4", "", Step{Level: Patch}, "0.4.0"},
		{Numbering{Taken: []*semver.Constraints{wide}}, "1.3.4", "", Step{Level: Patch}, "2.0.0"},
	} {
		c.step.App = mustParse(c.app)
		if got := c.Next(mustParse(c.floor), c.step).String(); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestEveryNumberingRises(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	version := func() Version {
		return mustParse(fmt.Sprintf("%s%d.%d%s", pick("", "v"), random.IntN(3), random.IntN(3), pick("", ".0", ".1", ".0-rc.1", ".0-rc", ".0-beta10", ".2-custom", ".0-1", ".0-tf1.3.0", ".0+b.01")))
	}
	for range 20_000 {
		n := Numbering{Scheme: Scheme(pick("", "lockstep", "suffix", "metadata")), Label: pick("", "tf")}
		if n.Scheme == "" {
			n.Channel = pick("", "alpha", "rc")
		}
		floor := version()
		step := Step{Level: Level(1 + random.IntN(4)), App: version(), Preview: random.IntN(2) == 0, Chosen: random.IntN(4) == 0}
		step.Own = Level(random.IntN(int(step.Level) + 1))
		next, err := semver.NewVersion(n.Next(floor, step).String())
		if err != nil || !next.GreaterThan(floor.parsed) {
			t.Fatalf("%+v takes %s to %v with %+v: %v", n, floor, next, step, err)
		}
	}
}

func TestDatesAreVersions(t *testing.T) {
	for _, c := range []struct {
		track    Track
		from, to string
		want     Level
	}{
		{Track{}, "2024.12.1", "2025.01.0", Minor},
		{Track{}, "20241231", "20250102", Minor},
		{Track{Calendar: true}, "23.1.0", "25.1.0", Minor},
		{Track{}, "23.1.0", "25.1.0", Major},
		{Track{Prefix: "operator/"}, "1.9", "operator/v1.10", Minor},
	} {
		target, _ := c.track.Select(mustParse(c.from), []Release{{Tag: c.to}, {Tag: "v1"}}, nil).Target()
		if target.Tag != c.to || c.track.StepBetween(mustParse(c.from), target.Version) != c.want {
			t.Errorf("%+v selects %q", c, target.Tag)
		}
	}
}
