package chart

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// startRegistry runs a real registry on loopback and returns its address.
func startRegistry(t *testing.T) string {
	config := repo{"config.yml": fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: '127.0.0.1:0'}\n", t.TempDir())}.onDisk(t)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "docker-registry"), "serve", filepath.Join(config, "config.yml"))
	return testenv.StartRegistry(t, cmd)
}

func TestRegistryDependency(t *testing.T) {
	address, h := startRegistry(t), newHelm(t, "helm")
	for _, version := range []string{"1.0.0", "1.2.0+b", "v1.3.0", "1.4", "2.0.0"} { // Helm sees only strict versions among the tags
		h.run("push", save(t, simple(t, "d", version)), "oci://"+address+"/charts", "--plain-http")
	}

	t.Run("open", func(t *testing.T) {
		b, repository := Builder{HTTP: &http.Client{}, PlainHTTP: true}, "oci://"+address+"/charts"
		wantSubchart(t, mustBuild(t, b, needs(repository, "1.0.0").fs(), "."), "1.0.0", 0)
		wantSubchart(t, mustBuild(t, b, needs(repository, "^1").fs(), "."), "1.2.0+b", 1)
		for version, want := range map[string]string{"3.0.0": "404", "^3": "its newest is 2.0.0"} {
			_, err := tryBuild(t, b, needs(repository, version).fs(), ".")
			wantFixable(t, err, want)
		}
		_, err := tryBuild(t, Builder{PlainHTTP: true}, needs(repository, "1.0.0").fs(), ".")
		wantFixable(t, err, "--allow-network")
	})

	// Only the given client trusts this server, so the token request must have gone through it too.
	t.Run("behind a token", func(t *testing.T) {
		registry := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
		front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			switch {
			case r.URL.Path == "/token" && password == "p":
				fmt.Fprint(w, `{"token":"t"}`)
			case r.Header.Get("Authorization") == "Bearer t":
				registry.ServeHTTP(w, r)
			default:
				w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+r.Host+`/token"`)
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		defer front.Close()
		host := front.Listener.Addr().String()
		config := repo{"config.json": fmt.Sprintf(`{"auths":{%q:{"username":"u","password":"p"}}}`, host)}.onDisk(t)
		t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(config, "config.json"))
		t.Setenv("DOCKER_CONFIG", config)

		b, r := Builder{HTTP: front.Client()}, needs("oci://"+host+"/charts", "2.0.0")
		_, err := tryBuild(t, b, r.fs(), ".")
		wantFixable(t, err, "401")
		b.Credentials = UserCredentials()
		wantSubchart(t, mustBuild(t, b, r.fs(), "."), "2.0.0", 0)
	})
}
