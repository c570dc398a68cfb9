package chart

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/chartwright/chartwright/internal/world/netguard"
)

func TestDependenciesOfOneNameFromTwoPlaces(t *testing.T) {
	one, mirror, other := newSite(t, nil), newSite(t, nil), newSite(t, nil)
	one.publish("", "1.0.0")
	mirror.publish("", "1.0.0")
	for _, version := range []string{"1.0.0", "1.5.0"} {
		other.write(version+".tgz", mustBuild(t, Builder{}, repo{"Chart.yaml": chartYAML("d", version), "other": "x"}.fs(), ".").Data)
	}
	other.write("index.yaml", []byte("apiVersion: v1\nentries:\n  d:\n  - {name: d, version: 1.0.0, urls: [1.0.0.tgz]}\n  - {name: d, version: 1.5.0, urls: [1.5.0.tgz]}\n"))
	both := func(first, from, second string) repo {
		return repo{"Chart.yaml": chartYAML("app", "1.0.0", fmt.Sprintf("name: d, alias: a, version: '%s', repository: '%s'", first, one.url),
			fmt.Sprintf("name: d, alias: b, version: '%s', repository: '%s'", second, from))}
	}
	vendored := both("1.0.0", other.url, "1.0.0")
	vendored["charts/d-1.0.0.tgz"] = string(simple(t, "d", "1.0.0").Data)
	local := both("1.0.0", "file://lib", "1.0.0")
	local["lib/Chart.yaml"], local["lib/other"] = chartYAML("d", "1.0.0"), "x"
	for _, files := range []repo{both("1.0.0", other.url, "1.0.0"), both("^1", other.url, "1.5.0"), vendored, local} {
		_, err := tryBuild(t, one.builder, files.fs(), ".")
		wantFixable(t, err, "dependencies 1 and 2 are both named d, from different repositories")
	}

	wantSubchart(t, mustBuild(t, one.builder, both("1.0.0", mirror.url, "1.0.0").fs(), "."), "1.0.0", 0)
	wantSubchart(t, mustBuild(t, one.builder, both("1.0.0", one.url+"/", "1.0.0").fs(), "."), "1.0.0", 0)
	wantFiles(t, mustBuild(t, one.builder, both("1.0.0", other.url, "1.5.0").fs(), "."), "Chart.yaml charts/d-1.0.0/Chart.yaml charts/d-1.5.0/Chart.yaml charts/d-1.5.0/other")
}

func TestHelmsTLSSettingsAreHonoured(t *testing.T) {
	content := newSite(t, nil)
	content.publish("", "1.0.0")
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(content.dir)))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	dir := repo{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}.onDisk(t)
	cert := filepath.Join(dir, "cert.pem")
	policy, err := netguard.ParsePolicy([]string{"127.0.0.1"})
	must(t, err)
	b := Builder{HTTP: policy.Client(), WithTLS: policy.ClientWith, Credentials: &Credentials{RepositoryConfig: filepath.Join(dir, "r.yaml")}}
	files := needs(server.URL, "1.0.0").fs()
	_, err = tryBuild(t, b, files, ".")
	wantFixable(t, err, "certificate")

	h := newHelm(t, "helm")
	for _, trust := range []string{"--ca-file=" + cert, "--insecure-skip-tls-verify"} {
		h.run("repo", "add", "own", server.URL, "--force-update", "--repository-config", b.Credentials.RepositoryConfig, trust, "--cert-file", cert, "--key-file", filepath.Join(dir, "key.pem"))
		wantSubchart(t, mustBuild(t, b, files, "."), "1.0.0", 0)
	}
}
