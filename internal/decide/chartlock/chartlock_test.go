package chartlock

import (
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

func wantFixable(t *testing.T, err error, text string) {
	t.Helper()
	if !fault.IsFixable(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a fixable error with %q", err, text)
	}
}

func TestRelockRefusesAStaleLock(t *testing.T) {
	declaring := []byte("apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n- {name: a, version: ^2.0.0}\n- {name: b, version: ^2.0.0}\n")
	for _, c := range []struct{ entries, to, want string }{
		{"{name: a}", "2.0.0", "lacks the dependency b"},
		{"{name: b}, {name: a}", "2.0.0", "another order"},
		{"{name: a}, {name: b, repository: x}", "2.0.0", "other dependencies or repositories"},
		{"{name: a, version: 1.0.0}, {name: b, version: 1.0.0}", "2.0.0", "the lock has b 1.0.0"},
		{"{name: a}, {name: b}", "3.0.0", "does not admit 3.0.0"},
		{"null", "2.0.0", "empty entry"},
		{"{", "2.0.0", "cannot read the lock"},
	} {
		_, err := Relock(declaring, []byte("dependencies: ["+c.entries+"]"), map[string]string{"a": c.to}, time.Time{})
		wantFixable(t, err, c.want)
	}
}

func TestReconstrain(t *testing.T) {
	cases := [][3]string{
		{"1.2.3", "1.3.0", "1.3.0"}, {"^1.2.3", "1.3.0", "^1.3.0"}, {"~1.2.3", "2.0.0-rc.1", "~2.0.0-rc.1"}, {">= v1.2.3", "2.0.0", ">= v2.0.0"},
		{"1.x.x", "1.3.0", "1.x.x"}, {"1.x.x", "2.1.0", "2.x.x"}, {"1.2.*", "1.3.1", "1.3.*"}, {"~1.2", "1.3.1", "~1.3"},
		{"1.x.x", "2.0.0-rc.1", "2.x.x-0"}, {"1.x.x-0", "2.0.0", "2.x.x-0"},
		{"*", "2.0.0", "*"}, {"*", "2.0.0-rc.1", ">=0.0.0-0"}, {"", "2.0.0", ""},
		{">=1.0.0 <2.0.0", "1.3.0", ">=1.3.0 <2.0.0"}, {">=1.0.0 <2.0.0", "2.1.0", ">=2.1.0 <3.0.0"}, {">= 0.1.0, < 0.2.0", "0.2.0", ">= 0.2.0, < 0.3.0"},
		{">=1.0.0 <2.0.0", "2.0.0-rc.1", ">=2.0.0-rc.1 <3.0.0-0"},
		{"^1 || ^2", "3.0.0", "^1 || ^2 || ^3.0.0"}, {"<2.0.0", "1.5.0", "<2.0.0"}, {"1.0 - 1.4", "1.5.0", "^1.5.0"},
	}
	for _, c := range cases {
		if got, err := Reconstrain(c[0], c[1]); err != nil || got != c[2] {
			t.Errorf("%q to %s: got %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
		for _, to := range []string{"0.0.1", "0.0.0-a", "1.2.3-0", "1.9.0+b", "v2.0.0", "10.0.0-rc.1+b"} {
			got, _ := Reconstrain(c[0], to)
			if admits, err := semver.NewConstraint(got); c[0] != "" && (err != nil || !admits.Check(semver.MustParse(to))) {
				t.Errorf("%q to %s: %q does not admit it", c[0], to, got)
			}
		}
	}
	_, err := Reconstrain("latest", "1.0.0")
	wantFixable(t, err, "neither a version nor a range")
}
