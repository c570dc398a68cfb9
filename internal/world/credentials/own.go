package credentials

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
	"github.com/chartwright/chartwright/internal/world/destination/s3"
)

// Own is the credentials of whoever runs a command. They are for any destination, whichever names it gives.
type Own struct {
	RegistryLogin func(context.Context, config.OCI) (oci.Login, error)
	BucketAccess  func(context.Context, config.S3) (s3.Access, error)
	Signer        func(context.Context, config.SecretName) (*chart.Signer, error)
	Cosign        func(config.Cosign) (cosign.Signer, error)
	PlainHTTP     bool
}

// Set returns them in the place of an operator's.
func (o Own) Set() Set { return Set{own: &o} }

// IsOwn reports whether they are those of whoever runs a command.
func (s Set) IsOwn() bool { return s.own != nil }

// Secrets returns the ways to what was lent.
func (l Loan) Secrets() Own {
	if l.own != nil {
		return *l.own
	}
	return Own{
		RegistryLogin: func(context.Context, config.OCI) (oci.Login, error) { return l.RegistryLogin() },
		BucketAccess:  func(context.Context, config.S3) (s3.Access, error) { return l.BucketAccess() },
		Signer:        func(context.Context, config.SecretName) (*chart.Signer, error) { return l.Signer() },
		Cosign:        l.cosigner, PlainHTTP: l.PlainHTTP(),
	}
}
