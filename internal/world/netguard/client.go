package netguard

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/wire"
)

const connectTimeout = 15 * time.Second

// Client returns a client that enforces the policy on each address as it is
// dialled, which covers redirects and names whose answer changes.
//
// Behind HTTP_PROXY or HTTPS_PROXY it is the proxy that dials, so the target is
// judged by what its name resolves to here.
func (p Policy) Client() *http.Client {
	return p.client(http.ProxyFromEnvironment)
}

// ClientWith is Client with other TLS settings in place of the authorities.
func (p Policy) ClientWith(settings *tls.Config) *http.Client {
	p.tls = settings
	return p.Client()
}

type proxyFunc = func(*http.Request) (*url.URL, error)

func (p Policy) client(proxy proxyFunc) *http.Client {
	return &http.Client{
		Transport: wire.Transport{Next: &guard{
			policy:  p,
			direct:  p.transport(nil, p.dial),
			proxied: p.transport(proxy, (&net.Dialer{Timeout: connectTimeout}).DialContext),
		}},
	}
}

func (p Policy) transport(proxy proxyFunc, dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		Proxy:               proxy,
		DialContext:         dial,
		TLSClientConfig:     cmp.Or(p.tls.Clone(), p.Authorities.TLS()),
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     time.Minute,
		MaxIdleConns:        32,
	}
}

// guard has two transports so that the proxy is reachable as a proxy only, never as a target.
type guard struct {
	policy          Policy
	direct, proxied *http.Transport
}

func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, err := g.proxied.Proxy(req)
	if err == nil && proxy == nil {
		return g.direct.RoundTrip(req)
	}
	if err == nil {
		err = g.policy.checkByLookup(req.Context(), req.URL.Hostname())
	}
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	return g.proxied.RoundTrip(req)
}

func (g *guard) CloseIdleConnections() {
	g.direct.CloseIdleConnections()
	g.proxied.CloseIdleConnections()
}

func (p Policy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: connectTimeout}
	if !p.allowsHost(host) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return fmt.Errorf("read the address of %s: %w", host, err)
			}
			return p.check(host, target.Addr())
		}
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if failed, ok := errors.AsType[*net.OpError](err); ok && fault.IsFixable(failed.Err) {
		return nil, failed.Err // the wrapper would give the address away
	}
	return conn, err
}

func (p Policy) checkByLookup(ctx context.Context, host string) error {
	if p.allowsHost(host) {
		return nil
	}
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if failed, ok := errors.AsType[*net.DNSError](err); ok && failed.IsNotFound {
		return fault.Fixable("%s does not resolve; if only the proxy knows that name, %s", host, p.remedy(host))
	}
	if err != nil {
		return fault.Passing(err, 0)
	}
	for _, addr := range addrs {
		if err := p.check(host, addr); err != nil {
			return err
		}
	}
	return nil
}
