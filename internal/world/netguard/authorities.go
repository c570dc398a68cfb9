package netguard

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
)

// Authorities are certificate authorities to trust beside the system's. The zero value adds none.
type Authorities struct {
	pem  []byte
	pool *x509.CertPool
}

// ParseAuthorities reads certificates in PEM form.
func ParseAuthorities(text []byte) (Authorities, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	a := Authorities{pool: pool}
	text = bytes.ReplaceAll(text, []byte("-----BEGIN"), []byte("\n-----BEGIN"))
	count := 0
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		count++
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return Authorities{}, fmt.Errorf("block %d is not a certificate; keep only CERTIFICATE blocks", count)
		}
		pool.AddCert(certificate)
		a.pem = append(a.pem, pem.EncodeToMemory(block)...)
	}
	if count == 0 || count != bytes.Count(text, []byte("-----BEGIN")) {
		return Authorities{}, errors.New("it must hold whole certificates in PEM form, each from -----BEGIN CERTIFICATE----- to its end")
	}
	return a, nil
}

// TLS returns a client's configuration, which is nil if nothing is added.
func (a Authorities) TLS() *tls.Config {
	if a.pool == nil {
		return nil
	}
	return &tls.Config{RootCAs: a.pool, MinVersion: tls.VersionTLS12}
}

// Bundle returns these and the system's in one file's text, for a program that
// can only replace the system's. It is nil if nothing is added.
func (a Authorities) Bundle() []byte {
	if a.pool == nil {
		return nil
	}
	for _, file := range []string{
		os.Getenv("GIT_SSL_CAINFO"), os.Getenv("SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		if system, err := os.ReadFile(file); err == nil {
			return append(append(system, '\n'), a.pem...)
		}
	}
	return a.pem
}
