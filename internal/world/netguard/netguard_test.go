package netguard

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

func TestAddressClasses(t *testing.T) {
	for public, addresses := range map[bool]string{
		true: "1.1.1.1 140.82.112.3 172.32.0.1 100.128.0.1 ::ffff:1.1.1.1 2606:4700::1111",
		false: `0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.0.8
			224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::ffff:127.0.0.1
			::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1 2002:a00:1::1%eth0 2001::1 2001:db8::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != public {
				t.Errorf("%s: want public = %v", address, public)
			}
		}
	}
}

func TestParsePolicy(t *testing.T) {
	p, err := ParsePolicy([]string{"10.1.2.3/16", " fd00::1 ", "Charts.Corp.", "*.svc.local", ""})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{"10.1.9.9": true, "::ffff:10.1.9.9": true, "10.2.0.1": false, "fd00::1": true, "fd00::2": false} {
		if err := p.check("host", netip.MustParseAddr(address)); (err == nil) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
	for host, want := range map[string]bool{"charts.corp": true, "a.charts.corp": false, "a.b.SVC.local.": true, "svc.local": false, "xsvc.local": false} {
		if p.allowsHost(host) != want {
			t.Errorf("%s: want allowed = %v", host, want)
		}
	}
	for _, bad := range []string{"10.0.0.0/33", "10.0.0.256", "https://a.b", "a.b:443", "*", "a.*.b"} {
		if _, err := ParsePolicy([]string{bad}); !fault.IsFixable(err) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func countingServer(t *testing.T) (*httptest.Server, *atomic.Int32) {
	hits := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	t.Cleanup(server.Close)
	return server, hits
}

func get(client *http.Client, address string) error {
	defer client.CloseIdleConnections()
	resp, err := client.Get(address)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

func byName(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

func wantRefused(t *testing.T, err error) {
	t.Helper()
	if !fault.IsFixable(err) || !strings.Contains(err.Error(), "--allow-network") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestLoopbackNeedsPermission(t *testing.T) {
	server, hits := countingServer(t)
	wantRefused(t, get(Policy{}.Client(), server.URL))
	err := get(Policy{}.Client(), byName(server.URL))
	if wantRefused(t, err); err != nil && strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("the error gives the address away: %v", err)
	}
	if hits.Load() != 0 {
		t.Error("the server was reached")
	}
	for _, p := range []Policy{{AllowAll: true}, {AllowHosts: []string{"localhost"}}, {Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}} {
		if err := get(p.Client(), byName(server.URL)); err != nil {
			t.Errorf("%v: %v", p, err)
		}
	}
}

func TestRedirectIsJudgedAfresh(t *testing.T) {
	inner, hits := countingServer(t)
	outer := httptest.NewServer(http.RedirectHandler(inner.URL, http.StatusFound))
	defer outer.Close()
	wantRefused(t, get(Policy{AllowHosts: []string{"localhost"}}.Client(), byName(outer.URL)))
	if hits.Load() != 0 {
		t.Error("the redirect was followed")
	}
}

func TestProxyIsReachableOnlyAsAProxy(t *testing.T) {
	proxy, proxied := countingServer(t)
	target, _ := countingServer(t)
	viaProxy := func(req *http.Request) (*url.URL, error) {
		if "http://"+req.URL.Host == proxy.URL {
			return nil, nil
		}
		return url.Parse(proxy.URL)
	}
	wantRefused(t, get(Policy{}.client(viaProxy), byName(target.URL)))
	wantRefused(t, get(Policy{}.client(viaProxy), proxy.URL))
	if proxied.Load() != 0 {
		t.Error("a refused request reached the proxy")
	}
	if err := get(Policy{AllowHosts: []string{"localhost"}}.client(viaProxy), byName(target.URL)); err != nil || proxied.Load() != 1 {
		t.Errorf("got %v after %d proxied requests", err, proxied.Load())
	}
}
