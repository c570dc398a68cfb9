package image

import (
	"cmp"
	"context"
	_ "crypto/sha256" // digests are valid only if their hash is linked
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/netguard"
)

// ErrMissing means that the registry has no such tag or repository, which it may have later.
var ErrMissing = errors.New("not in the registry")

// Resolver asks registries about images.
type Resolver struct {
	// HTTP carries all traffic. If nil, only the public internet is reachable.
	HTTP *http.Client
	// Login is asked when a registry wants one. If it is nil, requests are anonymous.
	Login func(ctx context.Context, host string) (auth.Credential, error)
}

// Digest returns the digest of the manifest or index that the tag names now. Without
// a tag it looks up the name's digest, or else "latest". As with Docker, only a
// registry on loopback may do without TLS.
func (r Resolver) Digest(ctx context.Context, ref Ref) (string, error) {
	if !ref.valid() {
		return "", fault.Fixable("%q is not the name of an image; correct its repository or its tag", ref)
	}
	if r.HTTP == nil {
		r.HTTP = netguard.Policy{}.Client()
		defer r.HTTP.CloseIdleConnections()
	}
	client := &auth.Client{Client: r.HTTP, Cache: auth.NewCache(), Credential: r.Login}
	client.SetUserAgent("chartwright")
	repo := &remote.Repository{Client: client, Reference: registry.Reference{Registry: ref.Registry, Repository: ref.Repository}}
	digest, err := resolve(ctx, repo, ref)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(ref.Registry) {
		repo.PlainHTTP = true
		digest, err = resolve(ctx, repo, ref)
	}
	if err != nil {
		return "", explain(ref, err)
	}
	return digest, nil
}

// resolve asks with HEAD, which Docker Hub does not count as a pull.
func resolve(ctx context.Context, repo *remote.Repository, ref Ref) (string, error) {
	descriptor, err := repo.Resolve(ctx, cmp.Or(ref.Tag, ref.Digest, "latest"))
	return descriptor.Digest.String(), err
}

func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// explain decides whose an error is. It leaves out URLs, whose queries can hold a token.
func explain(ref Ref, err error) error {
	status := 0
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		status = answer.StatusCode
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	switch {
	case fault.IsFixable(err), errors.Is(err, context.Canceled):
		return fmt.Errorf("%s: %w", ref, err)
	case errors.Is(err, errdef.ErrNotFound), status == http.StatusNotFound:
		return fmt.Errorf("%s is %w", ref, ErrMissing)
	case errors.Is(err, auth.ErrBasicCredentialNotFound), status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.Fixable("%s refuses to show %s; check the name and, if the image is private, supply a login that may pull it", ref.Registry, ref)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return fault.Passing(fmt.Errorf("%s: the registry answered %d", ref, status), 0)
	case status != 0:
		return fault.Fixable("%s: the registry answered %d %s; check the name", ref, status, http.StatusText(status))
	case lookup != nil && lookup.IsNotFound:
		return fault.Fixable("%s: there is no host %s; correct the name", ref, lookup.Name)
	case untrusted, errors.Is(err, http.ErrSchemeMismatch):
		return fault.Fixable("%s: %v; the registry needs TLS with a trusted certificate", ref, err)
	default:
		return fault.Passing(fmt.Errorf("%s: %w", ref, err), 0)
	}
}
