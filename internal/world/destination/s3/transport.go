package s3

import (
	"cmp"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/chartwright/chartwright/internal/world/wire"
)

// transport does what minio-go has no option for.
type transport struct {
	next   http.RoundTripper
	access Access
	region string
	// bare is set for a store that wants If-Match without quotes.
	bare atomic.Bool
	// hung keeps minio-go's own retries from each waiting out the deadline.
	hung atomic.Pointer[error]
}

func newTransport(client *http.Client, access Access, region string) *transport {
	// An object may be a web page, but then it has an ETag.
	isObject := func(resp *http.Response) bool { return resp.Header.Get("ETag") != "" }
	return &transport{next: wire.API{Kind: "an S3 store", Next: cmp.Or(client.Transport, http.DefaultTransport), Answers: isObject}, access: access, region: region}
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if hung := t.hung.Load(); hung != nil {
		return nil, *hung
	}
	if match := req.Header.Get("If-Match"); match != "" && t.bare.Load() {
		req = req.Clone(req.Context())
		req.Header.Set("If-Match", strings.Trim(match, `"`))
		req = signer.SignV4(*req, t.access.KeyID, t.access.Secret, t.access.SessionToken, t.region)
	}
	resp, err := t.next.RoundTrip(req)
	if wire.Hangs(err) {
		t.hung.Store(&err)
	}
	return resp, err
}
