package compat_test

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
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/testenv"
)

// cluster is a kube-apiserver and its etcd on loopback. No controllers run.
type cluster struct {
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

func startCluster(t *testing.T) *cluster {
	t.Helper()
	etcd, apiserver := testenv.Program(t, "etcd"), testenv.Program(t, "kube-apiserver")
	port, store := freePort(t), fmt.Sprint("http://127.0.0.1:", freePort(t))
	c := &cluster{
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
	c.write(t, "accounts.key", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
	c.write(t, "tokens.csv", []byte(c.token+",tester,1,system:masters\n"))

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
	c.await(t, http.MethodGet, "/readyz", "", "ok")
	c.await(t, http.MethodPost, "/apis/storage.k8s.io/v1/storageclasses", `{"provisioner": "example.com/disk", "allowVolumeExpansion": true,
		"metadata": {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}`, "standard")
	return c
}

func (c *cluster) write(t *testing.T, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(c.dir, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// await repeats a request until it succeeds with an answer that holds want.
func (c *cluster) await(t *testing.T, method, path, body, want string) {
	t.Helper()
	var last string
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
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
			last = err.Error()
			continue
		}
		answer, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if last = string(answer); response.StatusCode < http.StatusMultipleChoices && strings.Contains(last, want) {
			return
		}
	}
	t.Fatalf("%s %s: %s", method, path, last)
}

func (c *cluster) run(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), c.helm, append(args, "--kube-apiserver", c.url, "--kube-token", c.token, "--kube-insecure-skip-tls-verify")...)
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.dir} // never the tester's own kubeconfig
	output, err := cmd.CombinedOutput()
	return string(output), err
}

var refusedUpdate = regexp.MustCompile(`immutable|[Ff]orbidden|may not (be )?change|cannot change|may not be set to|as indicated by .ipFamilies`)

func TestImmutableFieldsAgreeWithAPIServer(t *testing.T) {
	if os.Getenv("CHARTWRIGHT_TEST_APISERVER") != "1" {
		t.Skip("set CHARTWRIGHT_TEST_APISERVER=1 to run kube-apiserver and etcd")
	}
	cluster := startCluster(t)
	verdicts := map[bool]int{}
	for _, c := range readCases(t, "immutable.txtar") {
		for i := range c.wants {
			t.Run(fmt.Sprint(c.name, "/", i+1), func(t *testing.T) {
				old, next := c.archive(t, 0), c.archive(t, i+1)
				cluster.write(t, "old.tgz", old)
				cluster.write(t, "new.tgz", next)
				defer func() {
					if output, err := cluster.run(t, "uninstall", "app", "--no-hooks"); err != nil {
						t.Errorf("uninstall: %s", output)
					}
				}()
				if output, err := cluster.run(t, "install", "app", "old.tgz", "--disable-openapi-validation"); err != nil {
					t.Fatalf("install: %s", output)
				}
				switch c.name {
				case "claim":
					cluster.await(t, http.MethodPatch, "/api/v1/namespaces/default/persistentvolumeclaims/a/status", `{"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}}`, "Bound")
				case "CRD":
					cluster.await(t, http.MethodGet, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/as.example.com", "", "InitialNamesAccepted")
				}
				output, err := cluster.run(t, "upgrade", "app", "new.tgz", "--disable-openapi-validation")
				refused := err != nil
				if refused && !refusedUpdate.MatchString(output) {
					t.Fatalf("the upgrade fails for another reason: %s", output)
				}
				verdicts[refused]++
				if report := compare(t, old, next); (report.Level == bump.Breaking) != refused {
					t.Errorf("we say %+v\nHelm says %s", report, output)
				}
			})
		}
	}
	t.Logf("the server refused %d upgrades and accepted %d", verdicts[true], verdicts[false])
}
