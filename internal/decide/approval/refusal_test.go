package approval

import (
	"slices"
	"strings"
	"testing"
)

func TestNearMissCountsOnlyBesideAnApproval(t *testing.T) {
	for body, want := range map[string][]Verb{
		"/approve\n/bmup major":    {Approve, Invalid},
		"/vreiosn 2.0.0\n/approve": {Approve, Invalid},
		"/approve\n/bump-major":    {Approve, Invalid},
		"/approve\n/hodl":          {Approve, Invalid},
		"/approve\n/lgtm":          {Approve},
		"/bmup major":              nil,
	} {
		var got []Verb
		for _, command := range Commands(body, false) {
			got = append(got, command.Verb)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", body, got, want)
		}
	}
}

// Ann and Bob may approve, and Eve may not. A comment that starts with * was edited.
func TestNoStandsUntilItIsWithdrawn(t *testing.T) {
	ids := map[string]int64{"ann": 1, "bob": 2, "eve": 3}
	for _, c := range []struct {
		said                string
		automatic, approved bool
	}{
		{"ann /approve, bob /approve cancel", false, false},
		{"bob /remove-approve, ann /approve", false, false},
		{"bob /approve cancel, ann /hold cancel, ann /approve", false, false},
		{"bob /approve cancel, bob /approve", false, true},
		{"ann /approve, bob /approve cancel, bob /hold cancel", false, true},
		{"ann /approve, eve /approve cancel, eve /hold", false, true},
		{"ann /approve, bob /approve, bob /approve cancel", false, false},
		{"bob /approve, bob /approve cancel, ann /approve", false, true},
		{"ann /hold for the docs, ann /approve", false, false},
		{"ann /hold, bob /unhold, ann /approve", false, true},
		{"ann /hold, eve /hold cancel, ann /approve", false, false},
		{"ann /hold, *bob /hold cancel, ann /approve", false, false},
		{"ann /approve, *bob /hold", false, false},
		{"ann /hold", true, false},
		{"ann /hold, ann /remove-hold", true, true},
		{"ann /approve cancel, ann /hold cancel", true, false},
	} {
		in := Input{Heads: []Head{{SHA: "ab", Arrived: second(0)}}, Allowed: map[int64]bool{1: true, 2: true}, Automatic: c.automatic}
		for i, line := range strings.Split(c.said, ", ") {
			line, edited := strings.CutPrefix(line, "*")
			login, body, _ := strings.Cut(line, " ")
			comment := Comment{ID: int64(i + 1), Author: Person{ID: ids[login], Login: login}, Commands: Commands(body, false), Created: second(i + 1)}
			if edited {
				comment.Updated = second(100)
			}
			in.Comments = append(in.Comments, comment)
		}
		if got := Decide(in); got.Approved() != c.approved {
			t.Errorf("%s (automatic: %t): approved is %t: %+v", c.said, c.automatic, got.Approved(), got)
		}
	}
}
