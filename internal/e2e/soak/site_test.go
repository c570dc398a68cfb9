package soak

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	helm "helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/githubsim"
)

const (
	maintainer = "maintainer"
	template   = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n"
)

// site is a local GitHub with apps whose charts all go to one repository, and the replicas that serve it.
type site struct {
	testing.TB
	program             string
	keyFile, secretFile string
	sim                 *githubsim.Server
	charts              *githubsim.Repo
	apps                []*githubsim.Repo
	chartsEach          int
	replicas            []*replica
	approved            map[string]bool
	// jobTime is how long a workflow takes for each step, and stepped when each run last took one.
	jobTime time.Duration
	stepped map[*githubsim.WorkflowRun]time.Time
	// onWrite runs when a write has taken effect, before its sender hears of it.
	onWrite atomic.Pointer[func(sender *replica)]
	// traced gives each replica its own way to GitHub, so that onWrite is told the sender.
	traced bool
}

// newSite has each app at v1.0.0, with charts at 1.0.0 that are not yet published.
func newSite(tb testing.TB, program string, apps, chartsEach int) *site {
	tb.Helper()
	dir := tb.TempDir()
	s := &site{
		TB: tb, program: program, chartsEach: chartsEach, approved: map[string]bool{},
		keyFile: filepath.Join(dir, "key.pem"), secretFile: filepath.Join(dir, "secret"),
	}
	var err error
	s.sim, err = githubsim.Start(githubsim.Options{Dir: tb.TempDir(), Observe: func(e githubsim.Exchange) {
		if strings.HasSuffix(e.Request.URL.Path, "/merge") {
			s.judgeMerges()
		}
		if hook := s.onWrite.Load(); hook != nil && !e.Reads && !strings.HasSuffix(e.Request.URL.Path, "/access_tokens") {
			index, _ := strconv.Atoi(e.Request.Header.Get("Via"))
			(*hook)(s.replicas[index])
		}
	}})
	must(tb, err)
	tb.Cleanup(func() { must(tb, s.sim.Close()) })
	s.write(s.keyFile, string(s.sim.App().PrivateKey))
	s.write(s.secretFile, s.sim.App().WebhookSecret)

	s.sim.Advance(-time.Hour) // the service runs on the real clock, and what follows is in its past
	consent := "accept:\n"
	for i := range apps {
		name := fmt.Sprint("app", i)
		files := map[string]string{config.Path: "charts: [{path: charts/*, app: acme/" + name + "}]\npublish: [{pages: acme/charts}]\n"}
		for n := range chartsEach {
			files[fmt.Sprintf("charts/%s-%d/Chart.yaml", name, n)] = fmt.Sprintf("apiVersion: v2\nname: %s-%d\nversion: 1.0.0\nappVersion: 1.0.0\n", name, n)
			files[fmt.Sprintf("charts/%s-%d/templates/map.yaml", name, n)] = template
		}
		s.apps = append(s.apps, s.newRepo(name, files))
		must(tb, s.apps[i].PublishRelease(maintainer, githubsim.NewRelease{Tag: "v1.0.0"}))
		consent += fmt.Sprintf("  - {repo: acme/%s, charts: [%[1]s-*]}\n", name)
	}
	s.charts = s.newRepo("charts", map[string]string{config.Path: consent})
	s.charts.EnablePages("gh-pages", "/")
	// The service gives a new head a minute for its checks to start. With GitHub's clock behind, that has always passed.
	s.sim.Advance(time.Hour - 2*time.Minute)
	s.sim.Install("acme")
	return s
}

func (s *site) write(file, text string) { must(s, os.WriteFile(file, []byte(text), 0o600)) }

func (s *site) newRepo(name string, files map[string]string) *githubsim.Repo {
	repo, err := s.sim.CreateRepo("acme/"+name, githubsim.RepoOptions{})
	must(s, err)
	repo.Grant(maintainer, "write")
	_, err = repo.Commit(maintainer, "main", "Start", githubsim.Text(files))
	must(s, err)
	return repo
}

func (s *site) wayToGitHub(replica int) string {
	if !s.traced {
		return s.sim.URL()
	}
	sim, err := url.Parse(s.sim.URL())
	must(s, err)
	forward := httputil.NewSingleHostReverseProxy(sim)
	forward.ErrorLog = log.New(io.Discard, "", 0) // killed clients are expected
	way := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Via", strconv.Itoa(replica))
		_ = http.NewResponseController(w).EnableFullDuplex()
		forward.ServeHTTP(w, r)
	}))
	s.Cleanup(way.Close)
	return way.URL
}

// serve starts a replica for each data directory, behind a load balancer. env goes on top of the usual variables.
func (s *site) serve(dataDirs []string, env ...string) {
	s.Helper()
	for i, dir := range dataDirs {
		r := &replica{tb: s, program: s.program, args: []string{
			"serve", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0", "--write-pacing=false", "--data", dir,
		}, env: append([]string{
			fmt.Sprint("CHARTWRIGHT_APP_ID=", s.sim.App().ID), "CHARTWRIGHT_GITHUB_URL=" + s.wayToGitHub(i), "CHARTWRIGHT_DATABASE_URL=",
			"CHARTWRIGHT_PRIVATE_KEY_FILE=" + s.keyFile, "CHARTWRIGHT_WEBHOOK_SECRET_FILE=" + s.secretFile,
		}, env...)}
		s.replicas = append(s.replicas, r)
		s.Cleanup(func() {
			if r.stop(); s.Failed() {
				lines := r.logged("")
				s.Log("a replica's log ends:\n" + strings.Join(lines[max(0, len(lines)-40):], "\n"))
			}
		})
		r.start()
	}
	// Like GitHub, it sends nothing twice: a delivery to a replica that dies is lost.
	var turn atomic.Int64
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		for range s.replicas {
			if address := s.replicas[int(turn.Add(1))%len(s.replicas)].address(); address != "" {
				w.WriteHeader(post(address, in.Header, in.Body))
				return
			}
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	s.Cleanup(balancer.Close)
	s.sim.SetWebhookURL(balancer.URL)
}

var sender = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// post returns the answer's status, or 502 if there is none.
func post(address string, header http.Header, body io.Reader) int {
	req, err := http.NewRequest(http.MethodPost, address+server.WebhookPath, body)
	if err != nil {
		return http.StatusBadGateway
	}
	req.Header = header
	resp, err := sender.Do(req)
	if err != nil {
		return http.StatusBadGateway
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

// deliver sends a push event of a usual size.
func deliver(address, secret, repo string) int {
	body := fmt.Appendf(nil, `{"repository": {"full_name": %q}, "padding": "%8000s"}`, repo, "")
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return post(address, http.Header{"X-Github-Event": {"push"}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}, bytes.NewReader(body))
}

func (s *site) release(tag string) {
	for _, app := range s.apps {
		must(s, app.PublishRelease(maintainer, githubsim.NewRelease{Tag: tag}))
	}
}

func announcements(pull *githubsim.Pull) int {
	return len(slices.DeleteFunc(pull.Comments(), func(c githubsim.Comment) bool { return !strings.Contains(c.Body, "is published") }))
}

// approve approves each open proposal's head once, moves its workflow on, and returns how many proposals have been announced.
func (s *site) approve() (announced int) {
	for _, app := range s.apps {
		for _, pull := range app.Pulls() {
			if info := pull.Info(); info.Open && !s.approved[info.HeadSHA] {
				s.approved[info.HeadSHA] = true
				_, err := pull.Comment(maintainer, "/approve "+info.HeadSHA)
				must(s, err)
			}
			if runs := app.WorkflowRuns(pull.Info().HeadSHA); len(runs) > 0 && time.Since(s.stepped[runs[0]]) > s.jobTime {
				s.stepped[runs[0]] = time.Now()
				runs[0].Step()
			}
			announced += min(announcements(pull), 1)
		}
	}
	return announced
}

// addWorkflows gives each app one of two jobs, of which the second needs the first.
func (s *site) addWorkflows(jobTime time.Duration) *site {
	s.jobTime, s.stepped = jobTime, map[*githubsim.WorkflowRun]time.Time{}
	for _, app := range s.apps {
		app.AddWorkflow(githubsim.Workflow{Name: "CI", Stages: [][]string{{"lint"}, {"test"}}})
	}
	return s
}

func (s *site) judgeMerges() {
	for _, app := range s.apps {
		for _, pull := range app.Pulls() {
			info := pull.Info()
			if runs := app.WorkflowRuns(info.HeadSHA); info.Merged && len(runs) > 0 && runs[0].Info().Conclusion != "success" {
				s.Errorf("%s was merged while its workflow was %s", info.URL, runs[0].Info().Status)
			}
		}
	}
}

func (s *site) awaitQuiet(patience time.Duration) {
	s.Helper()
	await(s, "an empty queue", patience, func() bool {
		must(s, s.sim.Flush(s.Context()))
		return s.replicas[0].metric(`chartwright_queue_looks{cause="delivery"}`)+s.replicas[0].metric(`chartwright_queue_looks{cause="resync"}`) == 0
	})
}

// wantReleasedOnce checks that every chart is out at 1.0.0 and 1.1.0, with nothing lost or doubled.
func (s *site) wantReleasedOnce() {
	s.Helper()
	files, err := s.charts.ReadTree("gh-pages")
	must(s, err)
	var index helm.IndexFile
	must(s, yaml.UnmarshalStrict(files["index.yaml"], &index))
	total, archives := len(s.apps)*s.chartsEach, 0
	for name := range files {
		if strings.HasSuffix(name, ".tgz") {
			archives++
		}
	}
	if len(index.Entries) != total || archives != 2*total {
		s.Errorf("%d charts are listed, with %d archives; want %d, with two each", len(index.Entries), archives, total)
	}
	for name, entries := range index.Entries {
		var versions []string
		for _, entry := range entries {
			versions = append(versions, entry.Version)
			archive := files[name+"-"+entry.Version+".tgz"]
			chart, err := loader.LoadArchive(bytes.NewReader(archive))
			if err != nil || fmt.Sprintf("%x", sha256.Sum256(archive)) != entry.Digest || chart.AppVersion() != entry.Version {
				s.Errorf("the archive of %s %s does not match its entry: %v", name, entry.Version, err)
			}
		}
		if !slices.Equal(versions, []string{"1.1.0", "1.0.0"}) {
			s.Errorf("%s is listed at %v", name, versions)
		}
	}
	for _, app := range s.apps {
		if pulls := app.Pulls(); len(pulls) != s.chartsEach {
			s.Errorf("%s has %d pull requests, want %d", app.FullName(), len(pulls), s.chartsEach)
		}
		for _, pull := range app.Pulls() {
			if info := pull.Info(); !info.Merged || announcements(pull) != 1 {
				s.Errorf("%s: merged %v, with the comments %v", info.URL, info.Merged, pull.Comments())
			}
		}
	}
}
