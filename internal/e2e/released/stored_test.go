package released

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestReleasesUnderWayAreFinished(t *testing.T) {
	t.Parallel()
	for _, release := range releases(t) {
		t.Run(filepath.Base(release), func(t *testing.T) {
			testenv.OnEachDatabase(t, func(t *testing.T, database string) {
				s := newStage(t, today(t), database)
				s.load(release)
				s.finishReleases()
			})
		})
	}
}

func TestRecordedApprovalLapsesWhenTheLevelRises(t *testing.T) {
	t.Parallel()
	for _, release := range releases(t) {
		s := newStage(t, today(t), "")
		s.load(release)
		must(t, s.app.EditRelease(maintainer, githubsim.NewRelease{Tag: "v1.1.0", Body: "## Breaking changes\n- The flag is gone.\n"}))
		s.charts.SetCheck(s.proposal("approved").Info().HeadSHA, "e2e", "completed", "success")
		s.start()
		s.look()
		if info := s.proposal("approved").Info(); !info.Open || !strings.Contains(info.Title, "2.0.0") {
			t.Errorf("%q is open: %t; want an open proposal for 2.0.0", info.Title, info.Open)
		}
		s.service.stop()
	}
}

func (s *stage) finishReleases() {
	pulls, before := s.pulls(), s.published()

	// The service gives a new head a minute for its checks to start. With GitHub's clock behind, that has always passed.
	s.sim.Advance(-5 * time.Minute)

	// The site catches up while nothing listens. That version is announced, and nothing else moves.
	s.site.SetPagesMode(githubsim.PagesBuild)
	s.start()
	s.look()
	s.wantAnnounced(map[string]int{"unserved": 1, "yanked": 1})
	after := s.pulls()
	pulls["unserved"].Comments = after["unserved"].Comments
	pulls["open"].Head = after["open"].Head // its changelog is prose, with links to this run's GitHub
	if diff := cmp.Diff(pulls, after); diff != "" {
		s.Fatalf("taking the proposals up changed them (-recorded +now):\n%s", diff)
	}
	s.wantPublished(before)

	// The recorded approval counts once its check has passed.
	s.charts.SetCheck(s.proposal("approved").Info().HeadSHA, "e2e", "completed", "success")
	s.look() // the recorded App does not hear of checks
	s.wantPublished(before, "approved 1.1.0")

	// The recorded overrides give the major versions. The declined and the yanked version stay out.
	s.comment("/approve", "open", "overridden", "group.pair", "library")
	s.look()
	s.wantPublished(before, "approved 1.1.0", "open 1.1.0", "overridden 2.0.0", "left 2.0.0", "right 2.0.0", "library 1.1.0", "dependant 1.0.1")
	s.wantAnnounced(map[string]int{"unserved": 1, "yanked": 1, "approved": 1, "open": 1, "overridden": 1, "group.pair": 2, "library": 2, "declined": 0})
	if got := len(s.charts.Pulls()); got != len(pulls) {
		s.Errorf("there are %d pull requests, want the %d that were recorded", got, len(pulls))
	}
	s.wantOnce(s.file(s.charts, "main", "charts/open/CHANGELOG.md"), "## 1.1.0")
	for _, name := range []string{"README.md", "index.html"} {
		catalogue := s.file(s.site, "gh-pages", name)
		s.wantOnce(catalogue, "<!-- chartwright:begin -->")
		if !strings.Contains(catalogue, "2.0.0") {
			s.Errorf("the catalogue's %s lacks the new versions:\n%s", name, catalogue)
		}
	}
	s.wantRecordedTimeline()
	s.service.stop()
}

// look asks for a full look, as the status pages' button does.
func (s *stage) look() {
	s.Helper()
	status, body := s.service.ask(http.MethodPost, s.service.url()+"/status/api/retry?repository=acme/charts", statusPassword)
	if status != http.StatusAccepted {
		s.Fatalf("the service does not know the recorded repository: %d %s", status, body)
	}
	s.settle()
}

// pullState is all of a pull request but its wording.
type pullState struct {
	Number       int
	Head         string
	Open, Merged bool
	Comments     []string
}

func (s *stage) pulls() map[string]*pullState {
	all := map[string]*pullState{}
	for _, pull := range s.charts.Pulls() {
		info := pull.Info()
		state := &pullState{Number: info.Number, Head: info.HeadSHA, Open: info.Open, Merged: info.Merged}
		for _, c := range pull.Comments() {
			state.Comments = append(state.Comments, fmt.Sprint(c.ID, " by ", c.Author, " ", c.Reactions))
		}
		all[strings.TrimPrefix(info.HeadRef, "chartwright/")] = state
	}
	return all
}

// wantPublished expects the recorded versions with their digests, these new ones, and no other.
func (s *stage) wantPublished(recorded map[string]string, added ...string) {
	s.Helper()
	got, want := s.published(), maps.Clone(recorded)
	for _, version := range added {
		want[version] = got[version]
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("the index is wrong (-want +got):\n%s", diff)
	}
}

func (s *stage) wantAnnounced(want map[string]int) {
	s.Helper()
	for proposal, count := range want {
		if got := s.announcements(proposal); got != count {
			s.Errorf("%s has %d announcements, want %d: %v", proposal, got, count, s.proposal(proposal).Comments())
		}
	}
}

func (s *stage) wantOnce(text, part string) {
	s.Helper()
	if strings.Count(text, part) != 1 {
		s.Errorf("want %q once in:\n%s", part, text)
	}
}

// wantRecordedTimeline asks for what only the recorded database knows: how a version that was merged before was proposed.
func (s *stage) wantRecordedTimeline() {
	s.Helper()
	type release struct {
		Version  string
		Proposed struct{ Level string }
		Merged   struct{ Approvers []string }
	}
	var chart struct{ Releases []release }
	_, body := s.service.ask(http.MethodGet, s.service.url()+"/status/api/chart?repository=acme/charts&chart=yanked", statusPassword)
	must(s.T, json.Unmarshal([]byte(body), &chart))
	kept := slices.ContainsFunc(chart.Releases, func(r release) bool {
		return r.Version == "1.1.0" && r.Proposed.Level == "minor" && slices.Equal(r.Merged.Approvers, []string{maintainer})
	})
	if !kept {
		s.Errorf("the recorded timeline is lost: %s", body)
	}
}
