package inactions

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/credentials"
)

// signing is a real registry, and a key that the real cosign has made.
type signing struct {
	world.Terminal
	host string
	// login holds the variables that let a run in.
	login []string
	// onTag, if it is set, is called in the place of a request that would set a version's tag.
	onTag atomic.Pointer[func()]
}

var versionTag = regexp.MustCompile(`/manifests/\d`)

func newSigning(t *testing.T) *signing {
	testenv.Program(t, "cosign")
	s := &signing{Terminal: world.NewTerminal(t, "COSIGN_PASSWORD="+world.KeyPassphrase)}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: world.StartRegistry(t)})
	door := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && versionTag.MatchString(r.URL.Path) {
			if instead := s.onTag.Swap(nil); instead != nil {
				(*instead)()
				panic(http.ErrAbortHandler)
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(door.Close)
	s.host = door.Listener.Addr().String()
	s.Run("cosign generate-key-pair")
	s.login = registryLogin(s.Terminal, s.host)
	return s
}

func (s *signing) config(keys string) string {
	return strings.Replace(world.BaseConfig, "pages: acme/helm-charts", fmt.Sprintf("oci: {url: 'oci://%s/charts', %s}", s.host, keys), 1)
}

func (s *signing) env() []string {
	return append(slices.Clip(s.login), "COSIGN_PASSWORD="+world.KeyPassphrase)
}

// registryLogin logs a terminal in to a registry on loopback, and returns what gives a run the same.
func registryLogin(u world.Terminal, host string) []string {
	u.Write(".docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("robot:"+world.RegistryPassword))))
	return []string{"DOCKER_CONFIG=" + u.Dir + "/.docker", "CHARTWRIGHT_PLAIN_HTTP=true", "CHARTWRIGHT_ALLOW_NETWORK=127.0.0.1"}
}

// get reads the chart's repository.
func (s *signing) get(path string) string {
	req, err := http.NewRequestWithContext(s.T.Context(), http.MethodGet, "http://robot:"+world.RegistryPassword+"@"+s.host+"/v2/charts/controller/"+path, nil)
	world.Succeed(s.T, err)
	req.Header.Set("Accept", "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json")
	resp, err := http.DefaultClient.Do(req)
	world.Succeed(s.T, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	world.Succeed(s.T, err)
	return string(body)
}

var verifyLine = regexp.MustCompile(`(?m)^cosign verify .*@sha256:(\w+)'?$`)

// wantVerified runs the announced command on each form of the signature, and with another key.
func (s *signing) wantVerified(w *world.World, pr world.Pull) {
	w.Helper()
	line := verifyLine.FindStringSubmatch(strings.Join(pr.Said(), "\n"))
	if line == nil {
		w.Fatalf("no command verifies it in %q", pr.Said())
	}
	w.WantIn(s.Run(line[0]), "https://sigstore.dev/cosign/sign/v1")
	w.WantIn(s.Run(line[0]+" --new-bundle-format=false"), "cosign container image signature")
	w.WantIn(s.get("manifests/sha256-"+line[1]+".sig"), "application/vnd.dev.cosign.simplesigning.v1+json")
	s.Run("mkdir other; cd other; cosign generate-key-pair; if " + line[0] + "; then exit 1; fi")
}

func TestKillBetweenSigningAndTaggingIsMended(t *testing.T) {
	s := newSigning(t)
	const hubFile = "repositoryID: 0b3b7a3c-1c8e-4d0e-9d0a-6c5e0f6a7b8c\n"
	a := newActions(t, world.Setting{Config: s.config("cosign: release, artifacthub-repo: '.github/hub/{chart}.yml'"), Files: world.Files{".github/hub/controller.yml": hubFile}})
	a.env = s.env()
	a.Release("v0.18.0")
	a.run().wantFailure("there is no key for cosign")
	pr := a.Proposal().WantBody("there is no key for cosign")
	a.WantNotIn(s.get("tags/list"), "0.10.2")

	a.env = append(a.env, "COSIGN_PRIVATE_KEY="+s.Run("cat cosign.key"))
	a.run().want("done: publish controller 0.10.2")
	a.passCI(pr)
	pr.Approve()
	cmd, wait := a.start()
	kill := func() { _ = cmd.Process.Kill() }
	s.onTag.Store(&kill)
	wait()
	if tags := s.get("tags/list"); strings.Contains(tags, "0.11.0") || strings.Count(tags, ".sig") != 2 {
		t.Fatalf("want it signed and not tagged, but the tags are %s", tags)
	}

	a.run().want("done: publish controller 0.11.0")
	pr.WantAnnounced("controller 0.11.0")
	s.wantVerified(a.World, pr)
	a.WantIn(s.get("manifests/artifacthub.io"), "application/vnd.cncf.artifacthub.config.v1+yaml", "repository-metadata.layer.v1.yaml", fmt.Sprintf("%x", sha256.Sum256([]byte(hubFile))))
	a.wantIdle()
}

func TestAppSignsWithTheOperatorsKey(t *testing.T) {
	s := newSigning(t)
	file := s.Write("credentials.yaml", fmt.Sprintf(`credentials:
  - {name: registry, repositories: [acme/controller], registry: {url: "oci://%s", username: robot, password: %s, plain-http: true}}
  - {name: release, repositories: [acme/controller], cosign: {key: {file: cosign.key}, password: %q}}
`, s.host, world.RegistryPassword, world.KeyPassphrase))
	w := world.New(t, world.Setting{Config: s.config("credential: registry, cosign: keyless"), Service: func(o *server.Options) {
		var err error
		world.OnLoopback(o)
		o.Credentials, err = credentials.Load(file, time.Now)
		world.Succeed(t, err)
	}})
	w.WantStatus("failure", "only a workflow can sign keylessly")
	w.Push(world.Files{config.Path: s.config("credential: registry, cosign: release")})
	s.wantVerified(w, w.Release("v0.18.0").Proposal().Approve().WantMerged())
	w.WantNoSecret()
}

func TestKeylessSigningNeedsAnIdentityThatCanBePinned(t *testing.T) {
	s := newSigning(t)
	a := newActions(t, world.Setting{Config: s.config("cosign: keyless")})
	a.env = s.env()
	a.run().wantFailure("add `id-token: write`")
	a.env = append(a.env, "GITHUB_REF=refs/tags/v0.17.0")
	a.run().wantFailure("sign in a run on the default branch")
	if a.WantNotIn(s.get("tags/list"), "0.10.2"); a.granted["id-token"] != "write" {
		t.Errorf("the workflow grants %v", a.granted)
	}
}
