package github

import (
	"bytes"
	"encoding/pem"
	"errors"
	"net/http"
	"sync"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

var errBadKey = errors.New("the private key is not an RSA key in PEM form; use the file that GitHub generated for the App")

// keyring signs requests as the App. After a 401, which means that the request
// was not carried out, it tries its other keys.
type keyring struct {
	appID int64
	read  func() []byte
	next  http.RoundTripper

	mu      sync.Mutex
	text    []byte
	signers []http.RoundTripper
	// good is the key that GitHub took last.
	good int
}

// CheckKeys fails unless text is one or more whole private keys.
func CheckKeys(text []byte) error {
	_, err := parseKeys(text, 0, nil)
	return err
}

func parseKeys(text []byte, appID int64, next http.RoundTripper) ([]http.RoundTripper, error) {
	var signers []http.RoundTripper
	// Two files that were joined may have no line end, or a BOM, between them.
	text = bytes.ReplaceAll(text, []byte("-----BEGIN"), []byte("\n-----BEGIN"))
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		signer, err := ghinstallation.NewAppsTransport(next, appID, pem.EncodeToMemory(block))
		if err != nil {
			return nil, errBadKey
		}
		signers = append(signers, signer)
	}
	if len(signers) == 0 || len(signers) != bytes.Count(text, []byte("-----BEGIN")) {
		return nil, errBadKey
	}
	return signers, nil
}

func (k *keyring) current() (signers []http.RoundTripper, first int, err error) {
	text := k.read()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.signers == nil || !bytes.Equal(text, k.text) {
		if signers, err = parseKeys(text, k.appID, k.next); err != nil {
			return nil, 0, err
		}
		k.text, k.signers, k.good = text, signers, 0
	}
	return k.signers, k.good, nil
}

func (k *keyring) RoundTrip(req *http.Request) (*http.Response, error) {
	signers, first, err := k.current()
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		signed := req.Clone(req.Context())
		if attempt > 0 && req.GetBody != nil {
			if signed.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
		key := (first + attempt) % len(signers)
		resp, err := signers[key].RoundTrip(signed)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusUnauthorized || attempt == len(signers)-1 {
			k.mu.Lock()
			k.good = key
			k.mu.Unlock()
			return resp, nil
		}
		_ = resp.Body.Close()
	}
}
