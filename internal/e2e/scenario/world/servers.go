package world

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// The secrets of the servers that tests start, which nothing may show.
const (
	RegistryPassword = "registry-secret-1"
	BucketSecret     = "bucket-secret-2"
	KeyPassphrase    = " key secret 3"
)

// Succeed is World.Must for code that has no world.
func Succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// StartRegistry runs a real registry for the user robot, and returns its address.
func StartRegistry(t *testing.T) string {
	u := NewTerminal(t)
	hash, err := bcrypt.GenerateFromPassword([]byte(RegistryPassword), bcrypt.MinCost)
	Succeed(t, err)
	u.Write("logins", fmt.Sprintf("robot:%s\n", hash))
	settings := u.Write("registry.yaml", "version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {inmemory: {}}\nauth: {htpasswd: {realm: charts, path: logins}}\n")
	cmd := u.Command(testenv.Program(t, "docker-registry"), "serve", settings)
	return testenv.StartRegistry(t, cmd)
}

// Door stands before a real server, to count its requests and to take it down.
type Door struct {
	Host     string
	Down     atomic.Bool
	Requests atomic.Int64
	// Stuck keeps each request waiting for as long as it is set, and Waiting counts those.
	Stuck   atomic.Bool
	Waiting atomic.Int64
}

// NewDoor opens a door to the server at an address.
func NewDoor(t *testing.T, address string) *Door {
	d, proxy := &Door{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.Requests.Add(1)
		for d.Waiting.Add(1); d.Stuck.Load() && r.Context().Err() == nil; {
			time.Sleep(10 * time.Millisecond)
		}
		if d.Waiting.Add(-1); d.Down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.Host = server.Listener.Addr().String()
	return d
}
