package credentials

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
	"github.com/chartwright/chartwright/internal/world/destination/s3"
)

const maxFileBytes = 16 << 20

// reader reads a secret's file at each use, so that rotating it takes no restart.
type reader struct {
	dir string
	now func() time.Time
}

func (r reader) login(c *config.RegistryLogin) (oci.Login, error) {
	password, err := r.line("password", c.Password)
	return oci.Login{Username: c.Username, Password: password}, err
}

func (r reader) access(c *config.BucketKey) (s3.Access, error) {
	id, idErr := r.line("access-key-id", c.AccessKeyID)
	secret, secretErr := r.line("secret-access-key", c.SecretAccessKey)
	token, tokenErr := r.line("session-token", c.SessionToken)
	return s3.Access{KeyID: id, Secret: secret, SessionToken: token, Endpoint: c.Endpoint, Region: c.Region}, errors.Join(idErr, secretErr, tokenErr)
}

func (r reader) signer(c *config.SigningKey) (*chart.Signer, error) {
	keyring, keyringErr := r.exact("keyring", c.Keyring)
	passphrase, err := r.line("passphrase", c.Passphrase)
	if err = errors.Join(keyringErr, err); err != nil {
		return nil, err
	}
	return chart.NewSigner(keyring, c.Key, []byte(passphrase), r.now)
}

func (r reader) cosigner(c *config.CosignKey, settings config.Cosign) (cosign.Signer, error) {
	key, keyErr := r.exact("key", c.Key)
	password, err := r.line("password", c.Password)
	return cosign.WithKey(settings, text.TrimMark(key), password), errors.Join(keyErr, err)
}

// line drops what editors add to a file, but keeps spaces, which a passphrase may have.
func (r reader) line(key string, secret *config.Secret) (string, error) {
	data, err := r.exact(key, secret)
	data = bytes.TrimRight(text.TrimMark(data), "\r\n")
	if err == nil && secret != nil && len(data) == 0 {
		err = fmt.Errorf("its %s is empty; fill it in", key)
	}
	return string(data), err
}

func (r reader) exact(key string, secret *config.Secret) ([]byte, error) {
	if secret == nil {
		return nil, nil
	}
	name := secret.File
	if name == "" {
		return []byte(secret.Value), nil
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(r.dir, name)
	}
	data, err := readFile(name)
	if err != nil {
		// The name is left out: it may be the secret itself, under the wrong key.
		return nil, fmt.Errorf("the file of its %s cannot be read; check the path and permissions", key)
	}
	return data, nil
}

func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errors.New("too large")
	}
	return data, err
}
