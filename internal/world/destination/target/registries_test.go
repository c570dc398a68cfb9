package target_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

const registryPassword = "open-sesame"

// hosted is a real registry, before which each test puts what a hosted one does otherwise.
type hosted struct{ proxy *httputil.ReverseProxy }

func TestHostedRegistries(t *testing.T) {
	t.Parallel()
	h := hosted{httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: startRegistry(t, registryPassword)})}
	for name, test := range map[string]func(*testing.T){
		"Quay has no repository before a push":  h.quay,
		"Artifactory forbids a missing tag":     h.artifactory,
		"Harbor hides what is unsigned":         h.harbor,
		"Docker Hub counts each GET as a pull":  h.dockerHub,
		"a private package needs a login":       h.private,
		"killed at each write, nothing is lost": h.killedAtEachWrite,
	} {
		t.Run(name, test)
	}
}

// checkout has a chart, and a login to a registry behind a front.
func (hosted) checkout(t *testing.T, path string, front http.HandlerFunc) (c *checkout, registry string) {
	c, host := newCheckout(t), strings.TrimPrefix(serve(t, front), "http://")
	c.configure("oci: oci://" + host + "/" + path)
	c.chart("web", "1.0.0")
	login := c.command(testenv.Program(t, "helm"), "registry", "login", host, "--plain-http", "--username", "ci", "--password-stdin")
	login.Stdin = strings.NewReader(registryPassword)
	must(t, login.Run())
	return c, "oci://" + host + "/" + path
}

var inRepository = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|tags)/`)

// quay hands out tokens, creates a repository when one for pushing is asked for, and answers 401 for one that it lacks.
func (h hosted) quay(t *testing.T) {
	var created sync.Map
	c, registry := h.checkout(t, "quay", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			if _, password, _ := r.BasicAuth(); password != registryPassword {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			for _, scope := range r.URL.Query()["scope"] {
				if parts := strings.Split(scope, ":"); len(parts) == 3 && strings.Contains(parts[2], "push") {
					created.Store(parts[1], true)
				}
			}
			fmt.Fprint(w, `{"token": "granted"}`)
			return
		}
		challenge, exists := fmt.Sprintf(`Bearer realm="http://%s/token",service="quay"`, r.Host), true
		if name := inRepository.FindStringSubmatch(r.URL.Path); name != nil {
			challenge += fmt.Sprintf(`,scope="repository:%s:pull"`, name[1])
			_, exists = created.Load(name[1])
		}
		if r.Header.Get("Authorization") != "Bearer granted" || !exists {
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.SetBasicAuth("ci", registryPassword)
		h.proxy.ServeHTTP(w, r)
	})
	c.run("sh", "-c", "git init -q && git add . && git commit -qm Start")
	if out, _ := c.command("chartwright", "status", "--plain-http").CombinedOutput(); strings.Contains(string(out), "login") {
		t.Errorf("status blames the login:\n%s", out)
	}
	if _, exists := created.Load("quay/web"); exists {
		t.Error("reading created the repository")
	}
	c.wantPulled(registry, c.publish("published", "--plain-http")[0])
}

func (h hosted) artifactory(t *testing.T) {
	var exists, stubborn atomic.Bool
	c, registry := h.checkout(t, "artifactory", func(w http.ResponseWriter, r *http.Request) {
		switch _, _, known := r.BasicAuth(); {
		case known && r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/") && stubborn.Load():
			t.Error("a tag was set after a refused lookup")
		case known && r.Method == http.MethodPut:
			exists.Store(!stubborn.Load())
		case known && strings.Contains(r.URL.Path, "/manifests/") && !exists.Load():
			w.WriteHeader(http.StatusForbidden)
			return
		}
		h.proxy.ServeHTTP(w, r)
	})
	stubborn.Store(true)
	wantText(t, c.fails("publish", "--plain-http"), "refuses the login")
	stubborn.Store(false)
	c.wantPulled(registry, c.publish("published", "--plain-http")[0])
}

func (h hosted) harbor(t *testing.T) {
	var unsigned atomic.Bool
	c, _ := h.checkout(t, "harbor", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/manifests/") && (r.Method != http.MethodPut || unsigned.Swap(true)) && unsigned.Load() {
			w.WriteHeader(http.StatusPreconditionFailed)
			fmt.Fprint(w, `{"errors": [{"code": "PROJECTPOLICYVIOLATION", "message": "The image is not signed by cosign."}]}`)
			return
		}
		h.proxy.ServeHTTP(w, r)
	})
	wantText(t, c.fails("publish", "--plain-http"), "is in the registry", "cosign")
	unsigned.Store(false)
	c.publish("unchanged", "--plain-http")
}

func (h hosted) dockerHub(t *testing.T) {
	var pulls atomic.Int32
	c, _ := h.checkout(t, "hub", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/manifests/") {
			pulls.Add(1)
		}
		h.proxy.ServeHTTP(w, r)
	})
	if c.publish("published", "--plain-http", "--wait", "1m"); pulls.Load() > 0 {
		t.Errorf("publishing took %d pulls", pulls.Load())
	}
	c.configure("oci: oci://docker.io/acme/charts")
	wantText(t, c.fails("validate"), "Docker Hub", "oci://docker.io/acme")
}

func (h hosted) private(t *testing.T) {
	var public atomic.Bool
	c, registry := h.checkout(t, "private", func(w http.ResponseWriter, r *http.Request) {
		if public.Load() {
			r.SetBasicAuth("ci", registryPassword)
		}
		h.proxy.ServeHTTP(w, r)
	})
	wantText(t, c.publish("published", "--plain-http", "--wait", "1m")[0].Install, "helm registry login "+strings.Split(registry, "/")[2]+" --plain-http\nhelm upgrade")
	public.Store(true)
	if lines := c.publish("unchanged", "--plain-http", "--wait", "1m")[0].Install; strings.Contains(lines, "login") {
		t.Errorf("a public package gets the lines:\n%s", lines)
	}
}

func (h hosted) killedAtEachWrite(t *testing.T) {
	var k killer
	c, registry := h.checkout(t, "kill", func(w http.ResponseWriter, r *http.Request) {
		// Each write is a step twice: before it takes effect, and before its answer.
		if writes := r.Method == http.MethodPost || r.Method == http.MethodPut; !writes || !k.step() {
			if h.proxy.ServeHTTP(w, r); writes {
				k.step()
			}
		}
	})
	verified := c.withKey()
	c.configure("oci: {url: " + registry + ", sign: release}")
	for n, killed := 1, true; killed; n++ {
		c.chart("web", fmt.Sprintf("1.%d.0", n))
		if killed = k.publish(c, n, "--plain-http"); !killed && n <= 14 {
			t.Fatalf("publishing took only %d steps", n-1)
		}
		last := c.publish("", "--plain-http")[0]
		if again := c.publish("unchanged", "--plain-http", "--compare")[0]; again.Digest != last.Digest {
			t.Fatalf("%s has two digests", last.Version)
		}
		if n%5 == 0 || n >= 13 {
			c.wantPulled(registry, last, verified...)
		}
	}
}
