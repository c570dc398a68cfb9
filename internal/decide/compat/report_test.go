package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

func TestWithout(t *testing.T) {
	var l ledger
	l.add(AddressRemoved, "Service/web", "")
	l.add(ValueRemoved, "hosts[].port", "")
	l.add(ValueAdded, "log", "")
	report := l.report()
	for _, c := range []struct {
		silences []Silence
		level    bump.Level
		left     int
	}{
		{nil, bump.Breaking, 3},
		{[]Silence{{Rule: AddressRemoved, Subject: "web"}}, bump.Breaking, 3},
		{[]Silence{{Rule: AddressRemoved, Subject: "*we?"}, {Rule: ValueRemoved, Subject: "hosts[].port"}}, bump.Minor, 1},
		{[]Silence{{Rule: AddressRemoved}, {Rule: ValueRemoved}, {Rule: ValueAdded}}, bump.Patch, 0},
	} {
		got := report.Without(c.silences)
		if got.Level != c.level || got.Findings == nil || len(got.Findings) != c.left || len(got.Silenced) != 3-c.left {
			t.Errorf("%v: got %+v", c.silences, got)
		}
	}
	if got := report.Without([]Silence{{Rule: ValueAdded, Reason: "internal"}}); got.Silenced[0].Reason != "internal" || len(report.Findings) != 3 {
		t.Errorf("got %+v from %+v", got, report)
	}
}

func TestReportIsBounded(t *testing.T) {
	var l ledger
	for i := range maxFindingsPerRule + 7 {
		l.add(ValueRemoved, fmt.Sprint(i, strings.Repeat("é\n", maxQuote)), "")
	}
	findings := l.report().Findings
	if last := findings[len(findings)-1]; len(findings) != maxFindingsPerRule+1 || last.Subject != "7 more" || last.Level != bump.Breaking {
		t.Errorf("got %d findings, the last %+v", len(findings), last)
	}
	if subject := findings[0].Subject; len(subject) > maxQuote+len("…") || strings.Contains(subject, "\n") {
		t.Errorf("got the subject %q", subject)
	}
}
