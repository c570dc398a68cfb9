package scenario

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	miniokeys "github.com/minio/minio-go/v7/pkg/credentials"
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

// startBucket runs a real S3 server whose bucket "charts" anyone may read, and returns its address.
func startBucket(t *testing.T) string {
	u := newTerminal(t)
	identities := u.write("identities.json", `{"identities": [{"name": "anonymous", "actions": ["Read"]}, {"name": "robot",
		"actions": ["Admin", "Read", "List", "Write"], "credentials": [{"accessKey": "robot", "secretKey": "`+bucketSecret+`"}]}]}`)
	args := strings.Fields(`server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=64
		-volume.max=32 -volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3 -s3.localSocket=s3.sock -s3.port.iceberg=0`)
	var reserved []net.Listener
	for _, part := range []string{"s3", "master", "volume", "filer"} {
		for _, flag := range []string{"port", "port.grpc"} {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			succeed(t, err)
			reserved, args = append(reserved, listener), append(args, fmt.Sprintf("-%s.%s=%d", part, flag, listener.Addr().(*net.TCPAddr).Port))
		}
	}
	cmd := u.command(testenv.Program(t, "weed"), append(args, "-s3.config="+identities)...)
	var log strings.Builder
	cmd.Stderr = &log
	for _, listener := range reserved {
		succeed(t, listener.Close())
	}
	succeed(t, cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended }) // the end of the test's context has killed it

	address := reserved[0].Addr().String()
	client, err := minio.New(address, &minio.Options{Creds: miniokeys.NewStaticV4("robot", bucketSecret, ""), Region: "us-east-1", MaxRetries: 1, Transport: &http.Transport{}})
	succeed(t, err)
	// Only a write that succeeds shows that all its parts are up.
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-ended:
			t.Fatalf("the S3 server ended:\n%s", &log)
		case <-tick:
		}
		_ = client.MakeBucket(t.Context(), "charts", minio.MakeBucketOptions{})
		if _, err := client.PutObject(t.Context(), "charts", "up", strings.NewReader("up"), 2, minio.PutObjectOptions{}); err == nil {
			return address
		}
	}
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
