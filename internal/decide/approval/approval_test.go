package approval

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCommands(t *testing.T) {
	for body, want := range map[string][]Verb{
		"/approve":                                       {Approve},
		"  /APPROVE  \r\n":                               {Approve},
		"Thanks!\r\n/approve\r\nBye":                     {Approve},
		"/chartwright approve":                           {Approve},
		"/chartwright /approve cancel":                   {Cancel},
		"/approve 0123abc":                               {Approve},
		"/bump Major\n/version v2.0.0":                   {Bump, SetVersion},
		"> quoted\n\n/retry":                             {Retry},
		"/approve please":                                {Invalid},
		"/approve 012":                                   {Invalid},
		"/bump none":                                     {Invalid},
		"/version 2":                                     {Invalid},
		"/chartwright":                                   {Invalid},
		"/chartwright dance":                             {Invalid},
		"/lgtm\n/approved":                               nil,
		"please /approve":                                nil,
		"> /approve":                                     nil,
		"> they said\n/approve":                          nil,
		"- /approve":                                     nil,
		"    /approve":                                   nil,
		"`/approve`":                                     nil,
		"~~~\n/approve\n~~~":                             nil,
		"````\n```\n/approve\n```\n````":                 nil,
		"type `this:\n/approve\n` to go":                 nil,
		"<!--\n/approve\n-->":                            nil,
		"fine <!--\n/approve\n--> by me":                 nil,
		"<pre>\n\n/approve\n\n</pre>":                    nil,
		"<blockquote>\n\n/approve\n\n</blockquote>":      nil,
		"<blockquote>\n\nx\n\n</blockquote>\n\n/approve": {Approve},
	} {
		var got []Verb
		for _, command := range Commands(body, false) {
			got = append(got, command.Verb)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", body, got, want)
		}
	}
	if got := Commands("/approve\n/chartwright retry", true); len(got) != 1 || got[0].Verb != Retry {
		t.Errorf("with the prefix required: %v", got)
	}
}

func second(n int) time.Time { return time.Unix(1_000_000+int64(n), 0) }

func TestWhatAnApproverCouldSee(t *testing.T) {
	head := strings.Repeat("ab", 20)
	first, update, unlogged := Head{head, second(100), false}, Head{head, second(100), true}, Head{SHA: head}
	for _, c := range []struct {
		head Head
		body string
		at   int
		want Standing
	}{
		{first, "/approve", 101, Counted},
		{first, "/approve", 100, Stale},
		{update, "/approve", 129, Stale},
		{update, "/approve", 130, Counted},
		{update, "/approve abababa", 101, Counted},
		{update, "/approve abababa", 99, Stale},
		{update, "/approve " + head, 99, Counted},
		{update, "/approve bababab", 200, OtherCommit},
		{unlogged, "/approve", 200, Unproven},
		{unlogged, "/approve abababa", 200, Unproven},
		{unlogged, "/approve " + head, 200, Counted},
	} {
		decision := Decide(Input{
			Comments: []Comment{{ID: 1, Author: Person{ID: 7}, Commands: Commands(c.body, false), Created: second(c.at), Updated: second(c.at + 1)}},
			Heads:    []Head{c.head}, Allowed: map[int64]bool{7: true},
		})
		if got := decision.Votes[0].Standing; got != c.want || decision.Approved() != (c.want == Counted) {
			t.Errorf("%q at %d on %+v has standing %d, want %d", c.body, c.at, c.head, got, c.want)
		}
	}
}

func TestOnlyThoseWhoMayApproveAreCounted(t *testing.T) {
	head, person := strings.Repeat("ab", 20), Person{ID: 7, Login: "someone"}
	for name, in := range map[string]Input{
		"comment": {Comments: []Comment{{ID: 1, Author: person, Commands: Commands("/approve", false), Created: second(101), Updated: second(101)}}},
		"review":  {Reviews: []Review{{Author: person, State: Approved, Submitted: second(101), Commit: head}}},
	} {
		for _, allowed := range []bool{true, false} {
			in.Heads, in.Allowed = []Head{{SHA: head, Arrived: second(100)}}, map[int64]bool{7: allowed, 8: true}
			if got := Decide(in).Approved(); got != allowed {
				t.Errorf("a %s whose author is allowed=%t gives approved=%t", name, allowed, got)
			}
		}
	}
}

func TestHeadsFollowOnlyTheAppsHarmlessUpdates(t *testing.T) {
	created := Push{After: "a", At: second(0), ByApp: true}
	by := func(app bool, before, after string) Push {
		return Push{Before: before, After: after, At: second(50), ByApp: app, FastForward: true}
	}
	for name, c := range map[string]struct {
		log  []Push
		want []Head
	}{
		"harmless":      {[]Push{by(true, "a", "c"), created}, []Head{{"c", second(50), true}, {"a", second(0), false}}},
		"harmful":       {[]Push{by(true, "b", "c"), by(true, "a", "b")}, []Head{{"c", second(50), true}}},
		"by a person":   {[]Push{by(false, "a", "c"), created}, []Head{{"c", second(50), true}}},
		"log lags":      {[]Push{created}, []Head{{SHA: "c"}}},
		"went and came": {[]Push{by(false, "a", "c"), by(false, "c", "a"), {After: "c", ByApp: true}}, []Head{{"c", second(50), true}}},
	} {
		got, err := Heads("c", second(1), c.log, func(p Push) (bool, error) { return p.Before == "a", nil })
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, %v; want %v", name, got, err, c.want)
		}
	}
}
