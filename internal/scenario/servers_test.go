package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/chartwright/chartwright/internal/testenv"
)

const (
	registryPassword = "registry-secret-1"
	bucketSecret     = "bucket-secret-2"
	keyPassphrase    = " key secret 3"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startRegistry runs a real registry for the user robot, and returns its address.
func startRegistry(t *testing.T) string {
	u := newTerminal(t)
	hash, err := bcrypt.GenerateFromPassword([]byte(registryPassword), bcrypt.MinCost)
	succeed(t, err)
	u.write("logins", fmt.Sprintf("robot:%s\n", hash))
	settings := u.write("registry.yaml", "version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {inmemory: {}}\nauth: {htpasswd: {realm: charts, path: logins}}\n")
	cmd := u.command(testenv.Program(t, "docker-registry"), "serve", settings)
	return testenv.StartRegistry(t, cmd)
}

// door stands before a real server, to count its requests and to take it down.
type door struct {
	host     string
	down     atomic.Bool
	requests atomic.Int64
}

func newDoor(t *testing.T, address string) *door {
	d, proxy := &door{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.requests.Add(1); d.down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.host = server.Listener.Addr().String()
	return d
}
