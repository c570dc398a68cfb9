// Package netguard keeps requests that a repository's content asks for away
// from the host and from the networks that only the host can reach.
package netguard

import (
	"crypto/tls"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Policy says what may be reached besides the public internet.
type Policy struct {
	Allow []netip.Prefix
	// AllowHosts holds exact names and *.suffix patterns, which may resolve to any address.
	AllowHosts  []string
	AllowAll    bool
	Authorities Authorities
	// Own is set if whoever reads an error has set the policy.
	Own bool

	tls *tls.Config
}

// The last label must hold a letter, so that a mistyped address is not taken for a name.
var hostPattern = regexp.MustCompile(`^(\*\.)?([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)

// ParsePolicy reads a list of CIDR ranges, addresses, host names and *.suffix patterns.
func ParsePolicy(entries []string) (Policy, error) {
	var p Policy
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			p.Allow = append(p.Allow, prefix.Masked())
		} else if addr, err := netip.ParseAddr(entry); err == nil {
			addr = addr.Unmap()
			p.Allow = append(p.Allow, netip.PrefixFrom(addr, addr.BitLen()))
		} else if host := canonicalHost(entry); hostPattern.MatchString(host) {
			p.AllowHosts = append(p.AllowHosts, host)
		} else if entry != "" {
			return Policy{}, fault.Fixable("--allow-network: cannot read %q; give a range (10.0.0.0/8), an address, a host name or *.suffix, without a scheme or port", entry)
		}
	}
	return p, nil
}

func (p Policy) allowsHost(host string) bool {
	host = canonicalHost(host)
	return p.AllowAll || slices.ContainsFunc(p.AllowHosts, func(pattern string) bool {
		pattern = canonicalHost(pattern)
		if suffix, wild := strings.CutPrefix(pattern, "*."); wild {
			return strings.HasSuffix(host, "."+suffix)
		}
		return host == pattern
	})
}

// check does not name the address in its error, which is shown to people who
// should not learn the layout of the operator's network.
func (p Policy) check(host string, addr netip.Addr) error {
	addr = addr.WithZone("").Unmap()
	if isPublic(addr) || slices.ContainsFunc(p.Allow, func(allowed netip.Prefix) bool { return allowed.Contains(addr) }) {
		return nil
	}
	return fault.Fixable("%s is not on the public internet; %s", host, p.remedy(host))
}

func (p Policy) remedy(host string) string {
	return map[bool]string{true: "you", false: "the operator"}[p.Own] + " can allow it with --allow-network " + host
}

func canonicalHost(host string) string {
	return strings.TrimSuffix(strings.ToLower(host), ".")
}
