package live

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/world/github"
)

// account is a scratch organisation on some GitHub.
type account struct {
	url, org, token string
	appID           int64
	key             []byte
	now             func() time.Time
	// poll is the pause between two questions, and patience how long an answer may take.
	poll, patience time.Duration
}

var errNotOurs = errors.New("the test did not create this repository")

// fence lets a request concern no repository but one.
type fence struct {
	repository string
	next       http.RoundTripper
}

func (f fence) RoundTrip(req *http.Request) (*http.Response, error) {
	if _, rest, found := strings.Cut(req.URL.Path+"/", "/repos/"); found && rest != "" && !strings.HasPrefix(rest, f.repository+"/") {
		return nil, errNotOurs
	}
	return f.next.RoundTrip(req)
}

// scratch is the repository that the test has created.
type scratch struct {
	account
	t    *testing.T
	name string
	// owner acts with the token, app with the App's key, and installed with a token of its installation.
	owner, app, installed *gh.Client
	installation          int64
}

func (s *scratch) client(next http.RoundTripper) *gh.Client {
	client := gh.NewClient(&http.Client{Transport: fence{s.org + "/" + s.name, next}, Timeout: time.Minute})
	if s.url != github.PublicURL {
		client.BaseURL = must(url.Parse(s.url + "/api/v3/"))
	}
	return client
}

// open refuses an account in which the App could reach any repository, since the service looks at all that it can.
func (a account) open(t *testing.T) (*scratch, error) {
	s := &scratch{account: a, t: t, name: "chartwright-live-" + strings.ToLower(rand.Text()[:8])}
	s.owner = s.client(http.DefaultTransport).WithAuthToken(a.token)
	s.app = s.client(must(ghinstallation.NewAppsTransport(http.DefaultTransport, a.appID, a.key)))
	for _, installation := range call(s.app.Apps.ListInstallations(t.Context(), &gh.ListOptions{PerPage: 100})) {
		if strings.EqualFold(installation.GetAccount().GetLogin(), a.org) && installation.GetRepositorySelection() == "all" {
			s.installation = installation.GetID()
		}
	}
	if s.installation == 0 {
		return nil, fmt.Errorf("the App is not installed on all repositories of %s", a.org)
	}
	s.installed = s.mint(nil)
	if others := call(s.installed.Apps.ListRepos(t.Context(), nil)); others.GetTotalCount() > 0 {
		return nil, fmt.Errorf("%s: %w; give it an organisation that has none", others.Repositories[0].GetFullName(), errNotOurs)
	}
	call(s.owner.Repositories.Create(t.Context(), a.org, &gh.Repository{Name: &s.name, AutoInit: new(true)}))
	t.Cleanup(func() {
		if _, err := s.owner.Repositories.Delete(context.Background(), a.org, s.name); err != nil {
			t.Errorf("delete %s/%s by hand: %v", a.org, s.name, err)
		}
	})
	return s, nil
}

// mint returns a client with a new token, once GitHub takes that. With no permissions named, it has them all.
func (s *scratch) mint(permissions *gh.InstallationPermissions) *gh.Client {
	token := call(s.app.Apps.CreateInstallationToken(s.t.Context(), s.installation, &gh.InstallationTokenOptions{Permissions: permissions}))
	client := s.client(http.DefaultTransport).WithAuthToken(token.GetToken())
	s.await("a new token to work", func() bool {
		_, _, err := client.Apps.ListRepos(s.t.Context(), nil)
		return err == nil
	})
	return client
}

// within returns how long something took by GitHub's clock, unless it took longer than a limit.
func (s *scratch) within(limit time.Duration, done func() bool) (took time.Duration, happened bool) {
	for began, deadline := s.now(), time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(s.poll) {
		if done() {
			return s.now().Sub(began).Round(time.Second), true
		}
	}
	return 0, false
}

func (s *scratch) await(what string, done func() bool) time.Duration {
	s.t.Helper()
	took, happened := s.within(s.patience, done)
	if !happened {
		s.t.Fatalf("waited %s for %s", s.patience, what)
	}
	return took
}

func (s *scratch) write(branch, file, text string) string {
	options := &gh.RepositoryContentFileOptions{Message: new("Add " + file), Content: []byte(text), Branch: &branch}
	return call(s.owner.Repositories.CreateFile(s.t.Context(), s.org, s.name, file, options)).GetSHA()
}

func (s *scratch) branch(name, commit string) {
	call(s.owner.Git.CreateRef(s.t.Context(), s.org, s.name, &gh.Reference{Ref: new("refs/heads/" + name), Object: &gh.GitObject{SHA: &commit}}))
}

// send makes a request for which the library has no method. A path that begins with ./ is the repository's.
func send[T any](s *scratch, client *gh.Client, method, path, body string) (answer T, err error) {
	if rest, own := strings.CutPrefix(path, "./"); own {
		path = fmt.Sprintf("repos/%s/%s/%s", s.org, s.name, rest)
	}
	req := must(client.NewRequest(method, path, nil))
	if body != "" {
		req = must(client.NewRequest(method, path, json.RawMessage(body)))
	}
	_, err = client.Do(s.t.Context(), req, &answer)
	return answer, err
}

// must and call panic, which shows the step that failed. The test's cleanup still runs.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call[T any](value T, _ *gh.Response, err error) T { return must(value, err) }
