package githubsim_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-cmp/cmp"

	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/githubsim/contract"
)

const bot = "chartwright[bot]"

// world is a simulator with the App installed on acme, whose repository "app" has one commit.
type world struct {
	*githubsim.Server
	t     *testing.T
	repo  *githubsim.Repo
	root  string
	token string
	// offContract silences the observer, for a request that is wrong on purpose.
	offContract chan bool
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, offContract: make(chan bool, 1)}
	observe := contract.Observer(t)
	w.Server = must(githubsim.Start(githubsim.Options{Dir: t.TempDir(), PageSize: 5, Observe: func(x githubsim.Exchange) {
		reached.note(x)
		select {
		case <-w.offContract:
		default:
			observe(x)
		}
	}}))
	t.Cleanup(func() { check(w.Close()) })
	w.repo = must(w.CreateRepo("acme/app", githubsim.RepoOptions{}))
	w.root = w.commit("main", "a.txt", "1\n2\n3\n4\n5\n6\n7\n")
	w.Install("acme")
	w.SetTokenLag(0)
	w.token = w.mint("")
	return w
}

// must and check are for steps that set a scene; the panic shows which one failed.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("want %q in: %v", want, got)
	}
}

func (w *world) commit(branch, path, text string) string {
	return must(w.repo.Commit("ann", branch, "Change "+path, githubsim.Text(map[string]string{path: text})))
}

// pull opens a pull request from the branch "x".
func (w *world) pull(path, text string) *githubsim.Pull {
	w.commit("x", path, text)
	return must(w.repo.OpenPull("ann", githubsim.NewPull{Head: "x", Title: "Propose x"}))
}

func (w *world) signJWT(issuer int64, life time.Duration) string {
	key := must(jwt.ParseRSAPrivateKeyFromPEM(w.App().PrivateKey))
	return must(jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:   strconv.FormatInt(issuer, 10),
		IssuedAt: jwt.NewNumericDate(time.Now().Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(time.Now().Add(life)),
	}).SignedString(key))
}

func (w *world) jwt() string { return w.signJWT(w.App().ID, time.Minute) }

func (w *world) requestToken(body string) response {
	w.t.Helper()
	return w.as(w.jwt(), "POST "+w.as(w.jwt(), "GET /app/installations", "").get("0.access_tokens_url"), body)
}

func (w *world) mint(body string) string {
	w.t.Helper()
	return w.requestToken(body).want(201).get("token")
}

func (w *world) get(path string) response {
	w.t.Helper()
	return w.as(w.token, "GET "+path, "")
}

func (w *world) send(request, body string, args ...any) response {
	w.t.Helper()
	return w.as(w.token, request, fmt.Sprintf(body, args...))
}

// as sends "METHOD TARGET". The target is a URL, an API path, or a path within acme/app.
func (w *world) as(token, request, body string, header ...string) response {
	w.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	if strings.HasPrefix(target, "/") {
		target = w.URL() + "/api/v3" + target
	} else if !strings.HasPrefix(target, "http") {
		target = strings.TrimSuffix(w.URL()+"/api/v3/repos/acme/app/"+target, "/")
	}
	req := must(http.NewRequestWithContext(w.t.Context(), method, target, strings.NewReader(body)))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	check(err)
	defer resp.Body.Close()
	return response{w.t, request, resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

type response struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// want checks the status, and then pairs of a path and its value.
func (r response) want(status int, pairs ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: got %d, want %d: %.500s", r.request, r.status, status, r.body)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.get(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s: %s is %q, want %q", r.request, pairs[i], got, pairs[i+1])
		}
	}
	return r
}

func (r response) says(status int, text string) {
	r.t.Helper()
	contains(r.t, r.want(status).body, text)
}

// get follows a dotted path into the JSON body. A * joins all of a list's items with commas.
func (r response) get(path string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(r.body))
	decoder.UseNumber()
	check(decoder.Decode(&value))
	return follow(value, strings.Split(path, "."))
}

func follow(value any, path []string) string {
	if len(path) == 0 {
		return fmt.Sprint(value)
	}
	switch v := value.(type) {
	case map[string]any:
		return follow(v[path[0]], path[1:])
	case []any:
		var found []string
		for i, item := range v {
			if path[0] == "*" || path[0] == strconv.Itoa(i) {
				found = append(found, follow(item, path[1:]))
			}
		}
		return strings.Join(found, ",")
	default:
		return "<nil>"
	}
}

func (r response) link(rel string) string {
	for link := range strings.SplitSeq(r.header.Get("Link"), ", ") {
		if url, found := strings.CutSuffix(link, `>; rel="`+rel+`"`); found {
			return url[1:]
		}
	}
	return ""
}

// workTree runs the real git in a directory.
type workTree struct {
	t   *testing.T
	dir string
}

func withToken(url, token string) string {
	return strings.Replace(url, "://", "://x-access-token:"+token+"@", 1)
}

func (w *world) clone(token string, flags ...string) workTree {
	w.t.Helper()
	g := workTree{w.t, w.t.TempDir()}
	g.run(append(append([]string{"clone"}, flags...), withToken(w.repo.CloneURL(), token), ".")...)
	return g
}

func (g workTree) try(args ...string) (string, error) {
	cmd := exec.CommandContext(g.t.Context(), "git", append([]string{"-c", "user.name=Bob", "-c", "user.email=bob@example.com"}, args...)...)
	cmd.Dir = g.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (g workTree) run(args ...string) string {
	g.t.Helper()
	out, err := g.try(args...)
	if err != nil {
		g.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (g workTree) fails(want string, args ...string) {
	g.t.Helper()
	if out, err := g.try(args...); err == nil || !strings.Contains(out, want) {
		g.t.Errorf("git %v: want a failure with %q, got %v:\n%s", args, want, err, out)
	}
}

func (g workTree) commit(path, text string) string {
	g.t.Helper()
	file := filepath.Join(g.dir, path)
	check(os.MkdirAll(filepath.Dir(file), 0o755))
	check(os.WriteFile(file, []byte(text), 0o644))
	g.run("add", ".")
	g.run("commit", "-m", "Change "+path)
	return g.run("rev-parse", "HEAD")
}
