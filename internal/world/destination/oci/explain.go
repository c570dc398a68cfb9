package oci

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/wire"
)

var errRefused = errors.New("refuses the login")

var amazonHost = regexp.MustCompile(`\.dkr\.ecr[.-]`)

// explain decides whose an error is. It leaves out the queries of the registry's URLs, which can hold an upload's secret state.
func (s slot) explain(err error) error {
	host, status := s.Reference.Registry, 0
	answer, answered := errors.AsType[*errcode.ErrorResponse](err)
	if answered {
		status = answer.StatusCode
	}
	switch {
	case fault.IsFixable(err):
		return wire.Plain(err)
	case errors.Is(err, auth.ErrBasicCredentialNotFound), status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.Fixable("%s %w; give the destination a credential that may pull and push, or on the command line run `helm registry login %s`%s", s, errRefused, host, loginHint(host))
	case status == http.StatusPreconditionFailed:
		return fault.Fixable("%s is in the registry, but a policy of its project lets nobody pull it (412). Harbor may ask for a cosign or Notation signature, "+
			"which a .prov file is not, or for a scan; set cosign on the destination for later versions and sign this one there, or lift that policy", s)
	case status == http.StatusNotFound && amazonHost.MatchString(host):
		return fault.Fixable("%s answered 404; ECR makes no repository by itself, so create the repository %s, or a creation template that covers it", s, s.Reference.Repository)
	case wire.IsPassing(status):
		return fault.Passing(wire.Status(s.String(), status), 0)
	case answered && len(answer.Errors) > 0:
		return fault.Fixable("%s answered %d (%.300s); check that the path exists and takes Helm charts", s, status, answer.Errors.Error())
	case answered:
		return fault.Fixable("%w; check that the path exists and takes Helm charts", wire.Status(s.String(), status))
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return fault.Fixable("%s does not speak TLS; allow that with plain-http in the operator's credential, or on the command line with --plain-http", s)
	case errors.As(err, new(*wire.Error)):
		return fault.Passing(wire.Plain(err), 0)
	}
	return fault.Passing(fmt.Errorf("%s does not answer as a registry does (%w); check its address", s, wire.Plain(err)), 0)
}

func loginHint(host string) string {
	switch {
	case amazonHost.MatchString(host):
		return ". ECR's password lasts 12 hours, so something must renew it with `aws ecr get-login-password`"
	case host == "ghcr.io":
		return ". GHCR takes a classic token with write:packages or a workflow's own, and no App's or fine-grained one. A workflow's needs `packages: write` and, for a package that was first pushed in another way, the repository under \"Manage Actions access\" in its settings"
	}
	return ""
}
