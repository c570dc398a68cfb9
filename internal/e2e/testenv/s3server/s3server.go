// Package s3server starts a real S3 server, SeaweedFS, for a test.
package s3server

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// Start returns a client of a server with the bucket "charts", which anyone may read and the key may write.
func Start(t *testing.T, keyID, secret string) *minio.Client {
	t.Helper()
	cmd, address := command(t, keyID, secret)
	var log strings.Builder
	cmd.Stderr = &log
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(keyID, secret, ""), Region: "us-east-1", MaxRetries: 1, Transport: &http.Transport{}})
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended }) // the end of the test's context has killed it

	// Only a write that succeeds shows that all its parts are up.
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-ended:
			t.Fatalf("the S3 server ended:\n%s", &log)
		case <-tick:
		}
		_ = client.MakeBucket(t.Context(), "charts", minio.MakeBucketOptions{})
		if _, err := client.PutObject(t.Context(), "charts", "up", strings.NewReader("up"), 2, minio.PutObjectOptions{}); err == nil {
			return client
		}
	}
}

// command returns the server's, on free ports, with the address that S3 will be at.
func command(t *testing.T, keyID, secret string) (cmd *exec.Cmd, address string) {
	program, dir := testenv.Program(t, "weed"), t.TempDir()
	identities := fmt.Sprintf(`{"identities": [{"name": "anonymous", "actions": ["Read"]},
		{"name": "writer", "actions": ["Admin", "Read", "List", "Write"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, keyID, secret)
	if err := os.WriteFile(filepath.Join(dir, "identities.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields(`server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=64
		-volume.max=32 -volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3 -s3.localSocket=s3.sock -s3.port.iceberg=0 -s3.config=identities.json`)
	for _, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc s3.port") {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		address, args = listener.Addr().String(), append(args, fmt.Sprintf("-%s=%d", flag, listener.Addr().(*net.TCPAddr).Port))
	}
	cmd = exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}
	return cmd, address
}
