package decide_test

import (
	"strings"
	"testing"
)

type feature string

// The features, with what each adds to the repository of fixture_test.go.
const (
	// group: docs 0.3.0, which has gained a feature, shares api's proposal.
	group feature = "group"
	// dependants: web 3.0.0 takes api from its directory.
	dependants feature = "dependants"
	// lines: the release is made on the branch old, which keeps each chart's minor version and the app's.
	lines feature = "lines"
	// channel: api follows the app's prereleases.
	channel feature = "channel"
	// scheme: api is in lockstep with its app.
	scheme feature = "scheme"
	// follows: a pin follows a sidecar, which has released 1.0.1 and, an hour ago, 2.0.0.
	follows feature = "follows"
	// copies: a file comes from the app's tag.
	copies feature = "copy"
	// images: the app's new image is not in its registry.
	images feature = "images"
	// autoApprove: minor releases need nobody.
	autoApprove feature = "auto-approve"
	// minAge: a release must be a day old.
	minAge feature = "min-age"
)

var features = []feature{group, dependants, lines, channel, scheme, follows, copies, images, autoApprove, minAge}

// fate is what becomes of a proposal.
type fate string

const (
	byItself     fate = "merges by itself"
	whenApproved fate = "merges when approved"
	noImage      fate = "waits for an image"
	refused      fate = "is never made, since the configuration is refused"
)

// Without any feature, api 1.4.2 follows its app from 2.3.0 to 2.4.0 and becomes 1.5.0. The app has also released
// 2.3.1 and 2.3.2-rc.1 some days ago, and 2.5.0-rc.1 just now. 2.4.0 is an hour old.
var pairs = []struct {
	a, b feature
	// branch follows chartwright/, and files is what the edited files say.
	branch, files string
	fate          fate
}{
	{group, dependants, "group.core", "api 1.5.0, app 2.4.0, web 3.1.0 on 1.5.0, docs 0.4.0", whenApproved},
	{group, lines, "group.core@old", "api 1.4.3, app 2.3.1, docs 0.3.1", whenApproved},
	{group, channel, "group.core", "api 1.5.0-rc.1, app 2.5.0-rc.1, docs 0.4.0", whenApproved},
	{group, scheme, "group.core", "api 2.4.0, app 2.4.0, docs 0.4.0", whenApproved},
	{group, follows, "group.core", "api 2.0.0, app 2.4.0, sidecar 2.0.0, docs 0.4.0", whenApproved},
	{group, copies, "group.core", "api 1.5.0, app 2.4.0, copy of v2.4.0, docs 0.4.0", whenApproved},
	{group, images, "group.core", "api 1.5.0, app 2.4.0, docs 0.4.0", noImage},
	{group, autoApprove, "group.core", "api 1.5.0, app 2.4.0, docs 0.4.0", byItself},
	{group, minAge, "group.core", "api 1.4.3, app 2.3.1, docs 0.4.0", whenApproved},

	{dependants, lines, "api@old", "api 1.4.3, app 2.3.1, web 3.0.1 on 1.4.3", whenApproved},
	{dependants, channel, "api", "api 1.5.0-rc.1, app 2.5.0-rc.1, web 3.1.0 on 1.5.0-rc.1", whenApproved},
	{dependants, scheme, "api", "api 2.4.0, app 2.4.0, web 4.0.0 on 2.4.0", whenApproved},
	{dependants, follows, "api", "api 2.0.0, app 2.4.0, sidecar 2.0.0, web 4.0.0 on 2.0.0", whenApproved},
	{dependants, copies, "api", "api 1.5.0, app 2.4.0, copy of v2.4.0, web 3.1.0 on 1.5.0", whenApproved},
	{dependants, images, "api", "api 1.5.0, app 2.4.0, web 3.1.0 on 1.5.0", noImage},
	{dependants, autoApprove, "api", "api 1.5.0, app 2.4.0, web 3.1.0 on 1.5.0", byItself},
	{dependants, minAge, "api", "api 1.4.3, app 2.3.1, web 3.0.1 on 1.4.3", whenApproved},

	{lines, channel, "api@old", "api 1.4.3-rc.1, app 2.3.2-rc.1", whenApproved},
	{lines, scheme, "api@old", "api 1.4.3, app 2.3.1", whenApproved},
	{lines, follows, "api@old", "api 1.4.3, app 2.3.1", whenApproved}, // a line follows only its app
	{lines, copies, "api@old", "api 1.4.3, app 2.3.1, copy of v2.3.1", whenApproved},
	{lines, images, "api@old", "api 1.4.3, app 2.3.1", noImage},
	{lines, autoApprove, "api@old", "api 1.4.3, app 2.3.1", byItself},
	{lines, minAge, "api@old", "api 1.4.3, app 2.3.1", whenApproved},

	{channel, scheme, "", "", refused}, // both would number the prereleases
	{channel, follows, "api", "api 2.0.0-rc.1, app 2.5.0-rc.1, sidecar 2.0.0", whenApproved},
	{channel, copies, "api", "api 1.5.0-rc.1, app 2.5.0-rc.1, copy of v2.5.0-rc.1", whenApproved},
	{channel, images, "api", "api 1.5.0-rc.1, app 2.5.0-rc.1", noImage},
	{channel, autoApprove, "api", "api 1.5.0-rc.1, app 2.5.0-rc.1", byItself},
	{channel, minAge, "api", "api 1.4.3-rc.1, app 2.3.2-rc.1", whenApproved},

	{scheme, follows, "api", "api 2.4.0, app 2.4.0, sidecar 2.0.0", whenApproved},
	{scheme, copies, "api", "api 2.4.0, app 2.4.0, copy of v2.4.0", whenApproved},
	{scheme, images, "api", "api 2.4.0, app 2.4.0", noImage},
	{scheme, autoApprove, "api", "api 2.4.0, app 2.4.0", whenApproved},
	{scheme, minAge, "api", "api 2.3.1, app 2.3.1", whenApproved},

	{follows, copies, "api", "api 2.0.0, app 2.4.0, sidecar 2.0.0, copy of v2.4.0", whenApproved},
	{follows, images, "api", "api 2.0.0, app 2.4.0, sidecar 2.0.0", noImage},
	{follows, autoApprove, "api", "api 2.0.0, app 2.4.0, sidecar 2.0.0", whenApproved},
	{follows, minAge, "api", "api 1.4.3, app 2.3.1, sidecar 1.0.1", whenApproved},

	{copies, images, "api", "api 1.5.0, app 2.4.0, copy of v2.4.0", noImage},
	{copies, autoApprove, "api", "api 1.5.0, app 2.4.0, copy of v2.4.0", byItself},
	{copies, minAge, "api", "api 1.4.3, app 2.3.1, copy of v2.3.1", whenApproved},

	{images, autoApprove, "api", "api 1.5.0, app 2.4.0", noImage},
	{images, minAge, "api", "api 1.4.3, app 2.3.1", noImage},

	{autoApprove, minAge, "api", "api 1.4.3, app 2.3.1", byItself},
}

func TestEachPairOfFeatures(t *testing.T) {
	covered := map[[2]feature]bool{}
	for _, pair := range pairs {
		covered[[2]feature{pair.a, pair.b}] = true
		t.Run(string(pair.a+" and "+pair.b), func(t *testing.T) {
			r, err := newRepository(t, pair.a, pair.b)
			if (err != nil) != (pair.fate == refused) {
				t.Fatalf("the configuration's error is %v", err)
			} else if err != nil {
				return
			}
			state := r.propose()
			if got := strings.TrimPrefix(state.Group.Branch, "chartwright/"); got != pair.branch {
				t.Errorf("the branch is %s, want %s", got, pair.branch)
			}
			if got := r.edited(state.Plans()); got != pair.files {
				t.Errorf("the files say\n%s, want\n%s", got, pair.files)
			}
			if got := r.fate(state); got != pair.fate {
				t.Errorf("the proposal %s, want that it %s", got, pair.fate)
			}
			for _, p := range state.Plans() {
				if v := r.judge(p, p.Next()); v.Failed {
					t.Errorf("of the planned version of %s the check says: %s", p.Chart, v.Outcome)
				}
			}
		})
	}
	for i, a := range features {
		for _, b := range features[i+1:] {
			if !covered[[2]feature{a, b}] {
				t.Errorf("no row has %s and %s", a, b)
			}
		}
	}
}
