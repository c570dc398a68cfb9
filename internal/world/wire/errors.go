package wire

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// Error is a request that got no usable answer.
type Error struct {
	URL string
	// Cause continues a sentence that begins with the URL.
	Cause string
	// Hangs is set if a deadline ended it, so that another try would take as long.
	Hangs bool

	err error
}

func (e *Error) Error() string { return e.URL + " " + e.Cause }
func (e *Error) Unwrap() error { return e.err }

// Hangs reports whether a deadline ended an operation.
func Hangs(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.Hangs
}

// Plain takes off what libraries have wrapped around a request's failure.
func Plain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// Address returns a URL without its login and its query, either of which may be a secret.
func Address(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Duration writes a time as people do.
func Duration(d time.Duration) string {
	if d >= 2*time.Minute {
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("%g s", d.Round(100*time.Millisecond).Seconds())
}

// Silent is the error of a server that has stopped answering.
func Silent(address string, d time.Duration) error {
	return &Error{URL: address, Cause: fmt.Sprintf("has sent next to nothing for %s; the server or a proxy before it hangs, so try again later", Duration(d)), Hangs: true}
}

func cause(err error) string {
	var (
		lookup  *net.DNSError
		network net.Error
	)
	switch {
	case errors.As(err, &lookup) && lookup.IsNotFound:
		return "has a host name that does not resolve; check its spelling, and this machine's network"
	case lookup != nil:
		return "could not be looked up, since the name server does not answer; try again later"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "refuses the connection; check its address and port, and that the server runs"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "has a certificate from an authority that is not trusted; name that authority with --ca-file or SSL_CERT_FILE"
	case errors.As(err, new(x509.HostnameError)):
		return "has a certificate for another name; check its address"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "has a certificate that is not valid, perhaps because it has expired; renew it, or check this machine's clock"
	case errors.As(err, new(tls.RecordHeaderError)):
		return "does not speak TLS; check its scheme and port"
	case errors.As(err, &network) && network.Timeout():
		return "does not take the connection in time; check its address, and any firewall or proxy on the way"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "closed the connection before its answer was whole; try again later"
	}
	return "cannot be reached, or does not speak HTTP; check its address, and this machine's network and proxy"
}

// IsPassing reports whether a status blames the server, so that a later try may work.
func IsPassing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// Status says what a server answered, with the likely cause.
func Status(address string, status int) error {
	said := strings.TrimSpace(fmt.Sprint("answered ", status, " ", http.StatusText(status)))
	switch {
	case status == http.StatusTooManyRequests:
		said += "; it limits requests, so try again later"
	case IsPassing(status):
		said += "; the server or a proxy before it is in trouble, so try again later"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		said += "; it wants a login"
	}
	return &Error{URL: address, Cause: said}
}

// IsPage reports whether a reply is a web page.
func IsPage(resp *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return kind == "text/html"
}

// Page is the error of an API, such as "a registry", that answers with a web page.
func Page(resp *http.Response, wanted string) error {
	if IsPassing(resp.StatusCode) {
		return Status(Address(resp.Request.URL), resp.StatusCode)
	}
	said := fmt.Sprintf("answered %d with a web page, and not as %s would; check the address, and whether a proxy before it asks for a sign-in", resp.StatusCode, wanted)
	return &Error{URL: Address(resp.Request.URL), Cause: said}
}
