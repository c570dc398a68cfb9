package verdict_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/decide/verdict"
)

func TestJudge(t *testing.T) {
	chart, err := plan.NewChart(plan.File{Data: []byte("name: api\nversion: 1.4.2\n")})
	if err != nil {
		t.Fatal(err)
	}
	needed := plan.Decide(plan.Draft(plan.Select(plan.Facts{Chart: chart, Pending: &bump.Change{Title: "feat: x"}}), plan.Inputs{}), plan.Analysis{}, nil)
	for _, c := range []struct {
		version string
		change  verdict.Change
		failed  bool
		outcome string
	}{
		{"1.5.0", verdict.Change{}, false, "1.4.2 to 1.5.0 is enough for a minor change"},
		{"1.5.0-rc.1", verdict.Change{}, false, "is enough"},
		{"3.0.0", verdict.Change{}, false, "is enough"},
		{"1.4.3", verdict.Change{}, true, "too small a bump from 1.4.2 for a minor change; set it to 1.5.0"},
		{"1.4.1", verdict.Change{}, true, "1.4.1 is not above 1.4.2"},
		{"1.4.2", verdict.Change{}, false, "the next proposal releases as 1.5.0 or higher"},
		{"1.4.2", verdict.Change{RequireBump: true}, true, "but no bump; set its version to 1.5.0"},
		{"1.4.3", verdict.Change{Proposed: true}, false, "1.4.3 is proposed"},
		{"0.1.0", verdict.Change{New: true}, false, "a new chart, at version 0.1.0"},
		{"0.1.0", verdict.Change{New: true, PublishedAt: "site"}, true, "already published to site"},
		{"1.5.0", verdict.Change{Proposed: true, Lint: shipment.Lint{Hold: hold.Hold{Reason: hold.LintFails, Detail: "lint fails"}}}, true, "lint fails"},
		{"1.5.0", verdict.Change{Unusable: errors.New("a link leaves the repository")}, true, "a link leaves"},
	} {
		c.change.Chart.Version, _ = bump.ParseVersion(c.version)
		c.change.Bumped = c.version != "1.4.2"
		if v := verdict.Judge(needed, c.change); v.Failed != c.failed || !strings.Contains(v.Outcome, c.outcome) {
			t.Errorf("%+v: failed is %t, with %q; want %q", c.change, v.Failed, v.Outcome, c.outcome)
		}
	}
}
