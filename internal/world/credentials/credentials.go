// Package credentials lends the operator's secrets to the repositories that may
// use them, for the places that they are meant for. It has no other source:
// neither the environment nor the machine's own logins are read.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
	"github.com/chartwright/chartwright/internal/world/destination/s3"
)

// Set is the operator's credentials. The zero value has none. It is safe for concurrent use.
type Set struct {
	// Warnings are for the operator.
	Warnings []string

	all     []config.Credential
	secrets reader
	// own, if it is set, takes the place of all.
	own *Own
}

// Load reads the operator's file, and makes sure that each secret can be read.
func Load(file string, now func() time.Time) (Set, error) {
	data, err := readFile(file)
	if err != nil {
		// The name is left out: it may be the file's content, in the wrong variable.
		return Set{}, errors.New("the credentials file cannot be read; check its path and permissions")
	}
	s := Set{secrets: reader{filepath.Dir(file), now}}
	parsed, err := config.ParseCredentials(file, data, s.try)
	if err != nil {
		return Set{}, err
	}
	s.all = parsed.Credentials
	return s, nil
}

func (s *Set) try(c config.Credential) (err error) {
	switch {
	case c.Registry != nil:
		_, err = s.secrets.login(c.Registry)
	case c.S3 != nil:
		_, err = s.secrets.access(c.S3)
	case c.Cosign != nil:
		_, err = s.secrets.cosigner(c.Cosign, config.Cosign{})
	default:
		var signer *chart.Signer
		if signer, err = s.secrets.signer(c.Signing); err == nil {
			s.Warnings = append(s.Warnings, signer.Warnings...)
		} else if errors.Is(err, chart.ErrCannotSign) {
			// A key expires by itself, and that must not keep the service from starting.
			s.Warnings, err = append(s.Warnings, fmt.Sprintf("nothing is published where credential %s signs, since %v", c.Name, err)), nil
		}
	}
	return err
}

// Loan is what one repository may use for one destination. It is the only way to a secret.
type Loan struct {
	secrets             reader
	login, sign, cosign config.Credential
	own                 *Own
}

// Lend returns the credentials that a destination names, if the publisher may
// use them there for the chart. The refusal reads the same whatever its cause,
// so that a repository learns nothing of what the operator has.
func (s Set) Lend(publisher config.RepoIdentity, chart string, d config.Destination) (Loan, error) {
	if s.own != nil {
		return Loan{own: s.own}, nil
	}
	var refusal error
	borrow := func(key string, name config.SecretName, fits func(config.Credential) bool) config.Credential {
		i := slices.IndexFunc(s.all, func(c config.Credential) bool { return c.Name == name && c.Lends(publisher, chart) && fits(c) })
		switch {
		case i >= 0:
			return s.all[i]
		case name == "":
			refusal = fault.Fixable("%s: %s needs `%s: NAME`; ask the App's operator for a credential that %s may use there", config.Path, d, key, publisher.Name)
		default:
			refusal = cmp.Or(refusal, fault.Fixable("%s: %s may not use `%s: %s` for chart %s at %s. Check the name and the address, or ask the App's operator to allow that in the credentials file",
				config.Path, publisher.Name, key, name, chart, d))
		}
		return config.Credential{}
	}
	loan := Loan{secrets: s.secrets}
	switch {
	case d.OCI != nil:
		loan.login = borrow("credential", d.OCI.Credential, func(c config.Credential) bool { return c.Registry.Covers(*d.OCI) })
	case d.S3 != nil:
		loan.login = borrow("credential", d.S3.Credential, func(c config.Credential) bool { return c.S3.Covers(*d.S3) })
	}
	if name := d.SigningKey(); name != "" {
		loan.sign = borrow("sign", name, func(c config.Credential) bool { return c.Signing != nil })
	}
	if d.OCI != nil && d.OCI.Cosign != nil {
		if d.OCI.Cosign.IsKeyless() {
			return Loan{}, fault.Fixable("%s: only a workflow can sign keylessly for %s; name a key of the App's operator under cosign, or use chartwright run", config.Path, d)
		}
		loan.cosign = borrow("cosign", d.OCI.Cosign.Key, func(c config.Credential) bool { return c.Cosign != nil })
	}
	if refusal != nil {
		return Loan{}, refusal
	}
	return loan, nil
}

var errNotLent = errors.New("no such credential was lent")

// PlainHTTP reports whether the operator lets the registry be spoken to without TLS.
func (l Loan) PlainHTTP() bool { return l.login.Registry != nil && l.login.Registry.PlainHTTP }

// RegistryLogin returns the login to the destination's registry.
func (l Loan) RegistryLogin() (oci.Login, error) {
	if l.login.Registry == nil {
		return oci.Login{}, errNotLent
	}
	login, err := l.secrets.login(l.login.Registry)
	return login, broken(l.login, err)
}

// BucketAccess returns the key to the destination's bucket.
func (l Loan) BucketAccess() (s3.Access, error) {
	if l.login.S3 == nil {
		return s3.Access{}, errNotLent
	}
	access, err := l.secrets.access(l.login.S3)
	return access, broken(l.login, err)
}

// Signer unlocks the destination's signing key.
func (l Loan) Signer() (*chart.Signer, error) {
	if l.sign.Signing == nil {
		return nil, errNotLent
	}
	signer, err := l.secrets.signer(l.sign.Signing)
	return signer, broken(l.sign, err)
}

func (l Loan) cosigner(settings config.Cosign) (cosign.Signer, error) {
	if l.cosign.Cosign == nil {
		return cosign.Signer{}, errNotLent
	}
	signer, err := l.secrets.cosigner(l.cosign.Cosign, settings)
	return signer, broken(l.cosign, err)
}

// broken reports a credential that worked at the start, such as a key that has expired since.
func broken(c config.Credential, err error) error {
	if err == nil {
		return nil
	}
	return fault.Fixable("the App's operator has to repair credential %s: %w", c.Name, err)
}
