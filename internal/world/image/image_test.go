package image

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/bcrypt"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestParse(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for name, want := range map[string]Ref{
		"nginx":                      {"docker.io", "library/nginx", "", ""},
		"nginx:1.27":                 {"docker.io", "library/nginx", "1.27", ""},
		"index.docker.io/nginx":      {"docker.io", "library/nginx", "", ""},
		"acme/app@" + digest:         {"docker.io", "acme/app", "", digest},
		"localhost/app":              {"localhost", "app", "", ""},
		"[::1]:5000/app:v1":          {"[::1]:5000", "app", "v1", ""},
		"ghcr.io/a/b/c:v1@" + digest: {"ghcr.io", "a/b/c", "v1", digest},
	} {
		got, err := Parse(name)
		if again, _ := Parse(got.String()); err != nil || got != want || again != want {
			t.Errorf("%s: got %#v, %v", name, got, err)
		}
	}
	for _, name := range []string{"", "app:", "app@", "App", "a b", "app:1+b", "app@sha256:1", "https://ghcr.io/a", "ghcr.io/a/../b", "ghcr.io/", "ghcr.io?x/a"} {
		if got, err := Parse(name); !fault.IsFixable(err) {
			t.Errorf("%q: got %v, %v", name, got, err)
		}
	}
}

func TestIn(t *testing.T) {
	const manifests = "---\nspec: {containers: [{image: 'b:1'}, {name: image, x: &i a}]}\nimage: *i\n---\n[broken\n--- # next\nimage: {image: c}\nd: {image: 'b:1'}\ne: {image: ~}\nf: [image, g]\n"
	for _, text := range []string{manifests, "\ufeff" + strings.ReplaceAll(manifests, "\n", "\r\n")} {
		if got := In([]byte(text)); !slices.Equal(got, []string{"a", "b:1", "c"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestDigestFromARealRegistry(t *testing.T) {
	dir := t.TempDir()
	hash, err := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	must(t, err)
	users, config := filepath.Join(dir, "users"), filepath.Join(dir, "config.yml")
	must(t, os.WriteFile(users, append([]byte("ci:"), hash...), 0o600))
	must(t, os.WriteFile(config, fmt.Appendf(nil, "version: 0.1\nstorage: {inmemory: {}}\nhttp: {addr: '127.0.0.1:0'}\nauth: {htpasswd: {realm: test, path: %q}}\n", users), 0o600))
	host := testenv.StartRegistry(t, exec.CommandContext(t.Context(), testenv.Program(t, "docker-registry"), "serve", config))
	login := auth.StaticCredential(host, auth.Credential{Username: "ci", Password: "secret"})

	repo, err := remote.NewRepository(host + "/acme/app")
	must(t, err)
	repo.PlainHTTP, repo.Client = true, &auth.Client{Credential: login}
	manifest, err := oras.PackManifest(t.Context(), repo, oras.PackManifestVersion1_0, ocispec.MediaTypeImageConfig, oras.PackManifestOptions{})
	must(t, err)
	must(t, repo.Tag(t.Context(), manifest, "single"))
	index, err := oras.TagBytes(t.Context(), repo, ocispec.MediaTypeImageIndex,
		fmt.Appendf(nil, `{"schemaVersion":2,"manifests":[{"mediaType":%q,"digest":%q,"size":%d,"platform":{"os":"linux","architecture":"amd64"}}]}`, manifest.MediaType, manifest.Digest, manifest.Size), "latest")
	must(t, err)

	digest := func(r Resolver, name string) (string, error) {
		ref, err := Parse(host + "/" + name)
		must(t, err)
		return r.Digest(t.Context(), ref)
	}
	r := Resolver{HTTP: &http.Client{}, Login: login}
	one, many := manifest.Digest.String(), index.Digest.String()
	for name, want := range map[string]string{"acme/app:single": one, "acme/app": many, "acme/app@" + one: one, "acme/app:latest@" + one: many} {
		if got, err := digest(r, name); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
	for _, name := range []string{"acme/app:next", "acme/other:single"} {
		if _, err := digest(r, name); !errors.Is(err, ErrMissing) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	wrong := func(context.Context, string) (auth.Credential, error) {
		return auth.Credential{Username: "ci", Password: "guess"}, nil
	}
	for want, r := range map[string]Resolver{"supply a login": {HTTP: r.HTTP}, "refuses": {HTTP: r.HTTP, Login: wrong}, "--allow-network": {Login: login}} {
		if _, err := digest(r, "acme/app"); !fault.IsLasting(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTroubleAtTheRegistryPasses(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(filepath.Base(r.URL.Path))
		w.WriteHeader(status)
	}))
	defer server.Close()
	passes := func(tag string) bool {
		_, err := Resolver{HTTP: server.Client()}.Digest(t.Context(), Ref{Registry: server.Listener.Addr().String(), Repository: "app", Tag: tag})
		_, passing := fault.RetryAfter(err)
		return passing
	}
	for status, want := range map[string]bool{"429": true, "503": true, "400": false, "403": false} {
		if passes(status) != want {
			t.Errorf("%s: want passing to be %t", status, want)
		}
	}
	if server.Close(); !passes("200") {
		t.Error("a registry that is down must be tried again")
	}
}
