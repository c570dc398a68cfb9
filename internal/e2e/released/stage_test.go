package released

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/githubsim"
)

const (
	maintainer = "maintainer"
	bot        = "chartwright[bot]"
)

// stage is a program at work on the local GitHub.
type stage struct {
	*testing.T
	program
	sim *githubsim.Server
	// charts holds the sources, and site is what they are published to.
	app, charts, site *githubsim.Repo
	data, database    string
	service           *process
}

func newStage(t *testing.T, p program, database string) *stage {
	sim, err := githubsim.Start(githubsim.Options{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { _ = sim.Close() })
	sim.SetDeliveries(githubsim.Drop)
	return &stage{T: t, program: p, sim: sim, data: t.TempDir(), database: database}
}

func (s *stage) start() {
	s.service = s.serve(s.T, s.data, s.database)
	s.sim.SetWebhookURL(s.service.url() + "/webhooks")
	s.sim.SetDeliveries(githubsim.Deliver)
}

var noLooks = regexp.MustCompile(`(?m)^chartwright_queue_looks\{.*\} 0$`)

// settle waits until every delivery is made and no look is due, for either cause.
func (s *stage) settle() {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	defer cancel()
	await(s.T, "the service to settle", func() bool {
		delivered, requests := s.sim.Delivered(), len(s.sim.Requests())
		must(s.T, s.sim.Flush(ctx))
		idle := len(noLooks.FindAllString(s.service.metrics(), -1)) == 2
		must(s.T, s.sim.Flush(ctx))
		return idle && delivered == s.sim.Delivered() && requests == len(s.sim.Requests())
	})
}

// proposal returns the latest pull request from the App's branch of that name.
func (s *stage) proposal(name string) *githubsim.Pull {
	s.Helper()
	for _, pull := range slices.Backward(s.charts.Pulls()) {
		if pull.Info().HeadRef == "chartwright/"+name {
			return pull
		}
	}
	s.Fatalf("there is no proposal from chartwright/%s", name)
	return nil
}

// comment writes on proposals, long enough after their last update for an approval to count, and waits for the service.
func (s *stage) comment(body string, proposals ...string) {
	s.Helper()
	s.sim.Advance(time.Minute)
	for _, name := range proposals {
		_, err := s.proposal(name).Comment(maintainer, body)
		must(s.T, err)
	}
	s.settle()
}

func (s *stage) file(repo *githubsim.Repo, rev, name string) string {
	s.Helper()
	data, err := repo.ReadFile(rev, name)
	must(s.T, err)
	return string(data)
}

// published returns the digest of each "CHART VERSION" in the index.
func (s *stage) published() map[string]string {
	var index repo.IndexFile
	must(s.T, yaml.Unmarshal([]byte(s.file(s.site, "gh-pages", "index.yaml")), &index))
	digests := map[string]string{}
	for name, entries := range index.Entries {
		for _, entry := range entries {
			if digests[name+" "+entry.Version] != "" {
				s.Errorf("%s %s is in the index twice", name, entry.Version)
			}
			digests[name+" "+entry.Version] = entry.Digest
		}
	}
	return digests
}

// announcements counts the App's comments on a proposal that say that a version is published.
func (s *stage) announcements(proposal string) int {
	count := 0
	for _, comment := range s.proposal(proposal).Comments() {
		if comment.Author == bot {
			count += strings.Count(comment.Body, "<!-- chartwright:published ")
		}
	}
	return count
}
