// Package cluster runs a real Kubernetes API server for tests.
package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// Cluster is a kube-apiserver and its etcd on loopback. No controllers run.
type Cluster struct {
	dir, url, token, helm string
	client                *http.Client
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Start skips the test unless CHARTWRIGHT_TEST_APISERVER is 1.
func Start(t *testing.T) *Cluster {
	t.Helper()
	if os.Getenv("CHARTWRIGHT_TEST_APISERVER") != "1" {
		t.Skip("set CHARTWRIGHT_TEST_APISERVER=1 to run kube-apiserver and etcd")
	}
	etcd, apiserver := testenv.Program(t, "etcd"), testenv.Program(t, "kube-apiserver")
	port, store := freePort(t), fmt.Sprint("http://127.0.0.1:", freePort(t))
	c := &Cluster{
		dir: t.TempDir(), url: fmt.Sprint("https://127.0.0.1:", port), token: rand.Text(), helm: testenv.Program(t, "helm"),
		client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}, // it signs its own certificate
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	c.Write(t, "accounts.key", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
	c.Write(t, "tokens.csv", []byte(c.token+",tester,1,system:masters\n"))

	for _, args := range [][]string{
		{etcd, "--unsafe-no-fsync", "--listen-client-urls", store, "--advertise-client-urls", store, "--listen-peer-urls", fmt.Sprint("http://127.0.0.1:", freePort(t))},
		{apiserver, "--etcd-servers", store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port), "--cert-dir=.",
			"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/16,fd00::/112",
			"--service-account-issuer=https://localhost", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
			"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection"}, // both wait for controllers
	} {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = c.dir
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	// Like nearly every cluster, this one has a default storage class.
	c.Await(t, http.MethodGet, "/readyz", "", "ok")
	c.Await(t, http.MethodPost, "/apis/storage.k8s.io/v1/storageclasses", `{"provisioner": "example.com/disk", "allowVolumeExpansion": true,
		"metadata": {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}`, "standard")
	return c
}

// Write puts a file where Helm runs.
func (c *Cluster) Write(t *testing.T, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(c.dir, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// Await repeats a request until it succeeds with an answer that holds want.
func (c *Cluster) Await(t *testing.T, method, path, body, want string) {
	t.Helper()
	var last string
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var ok bool
		if last, ok = c.Request(t, method, path, body); ok && strings.Contains(last, want) {
			return
		}
	}
	t.Fatalf("%s %s: %s", method, path, last)
}

// Request returns the server's answer, or why there is none, and whether it is a success.
func (c *Cluster) Request(t *testing.T, method, path, body string) (answer string, ok bool) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err.Error(), false
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text), response.StatusCode < http.StatusMultipleChoices
}

// Using returns the same cluster with another Helm, such as "helm4".
func (c *Cluster) Using(t *testing.T, helm string) *Cluster {
	other := *c
	other.helm = testenv.Program(t, helm)
	return &other
}

// Helm runs Helm against the cluster.
func (c *Cluster) Helm(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), c.helm, append(args, "--kube-apiserver", c.url, "--kube-token", c.token, "--kube-insecure-skip-tls-verify")...)
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.dir} // never the tester's own kubeconfig
	output, err := cmd.CombinedOutput()
	return string(output), err
}
