package soak

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// privateTLS serves a handler with a certificate that only the returned PEM text vouches for.
func privateTLS(t *testing.T, handler http.Handler, names ...string) (*httptest.Server, string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	certificate := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority"}, DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, certificate, certificate, key.Public(), key)
	must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// tunnel is a proxy that takes every CONNECT to one server, whatever name it asks for.
func tunnel(t *testing.T, to net.Addr, used *atomic.Int64) *httptest.Server {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		used.Add(1)
		server, err := net.Dial("tcp", to.String())
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil || r.Method != http.MethodConnect {
			t.Errorf("the proxy was asked %s %s: %v", r.Method, r.URL, err)
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	return proxy
}

// The API, git and a chart's dependency are each reached only by way of the private authority.
func TestProxyAndPrivateAuthority(t *testing.T) {
	t.Parallel()
	for name, proxied := range map[string]bool{"names that only the proxy knows": true, "addresses that bypass it": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, os.Args[0], 2, 1)
			sim, err := url.Parse(s.sim.URL())
			must(t, err)
			var tunnels, downloads atomic.Int64
			forward := httputil.NewSingleHostReverseProxy(sim)
			front, authority := privateTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, ".tgz") {
					downloads.Add(1)
				}
				// git may be answered before its request has been read to the end.
				_ = http.NewResponseController(w).EnableFullDuplex()
				forward.ServeHTTP(w, r)
			}), "github.invalid", "charts.invalid")
			github, charts := front.URL, front.URL
			if proxied {
				github, charts = "https://github.invalid", "https://charts.invalid"
			}
			caFile := filepath.Join(t.TempDir(), "ca.pem")
			s.write(caFile, "\ufeff"+strings.ReplaceAll(authority, "\n", "\r\n"))

			s.serve([]string{t.TempDir()}, "CHARTWRIGHT_GITHUB_URL="+github, "CHARTWRIGHT_CA_FILE="+caFile, "CHARTWRIGHT_ALLOW_NETWORK=127.0.0.1,charts.invalid",
				"HTTPS_PROXY="+tunnel(t, front.Listener.Addr(), &tunnels).URL, "https_proxy=", "NO_PROXY=other.invalid", "no_proxy=")
			var archive []byte
			await(t, "the first archive", time.Minute, func() bool {
				archive, err = s.charts.ReadFile("gh-pages", "app1-0-1.0.0.tgz")
				return err == nil
			})
			library := s.newRepo("library", map[string]string{
				"app1-0-1.0.0.tgz": string(archive),
				"index.yaml":       "apiVersion: v1\nentries:\n  app1-0:\n  - {apiVersion: v2, name: app1-0, version: 1.0.0, urls: [app1-0-1.0.0.tgz]}\n",
			})
			library.EnablePages("main", "/")
			_, err = s.apps[0].Commit(maintainer, "main", "Depend", githubsim.Text(map[string]string{
				"charts/app0-0/Chart.yaml": "apiVersion: v2\nname: app0-0\nversion: 2.0.0\nappVersion: 1.0.0\ndependencies:\n" +
					"  - {name: app1-0, version: 1.0.0, repository: " + charts + strings.TrimPrefix(library.PagesURL(), s.sim.URL()) + "}\n",
			}))
			must(t, err)
			await(t, "the chart with a dependency", time.Minute, func() bool {
				_, err := s.charts.ReadFile("gh-pages", "app0-0-2.0.0.tgz")
				return err == nil
			})
			if downloads.Load() == 0 || proxied != (tunnels.Load() > 0) {
				t.Errorf("%d downloads, and %d connections through the proxy", downloads.Load(), tunnels.Load())
			}
		})
	}
}
