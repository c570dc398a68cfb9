package contract_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/githubsim/contract"
)

type recorder struct {
	testing.TB
	complaints string
}

func (r *recorder) Errorf(format string, args ...any) { r.complaints += fmt.Sprintf(format, args...) }

func TestObserver(t *testing.T) {
	testenv.Reference(t, "github", "openapi.json")
	const blob, request = `{"sha":"s","url":"u"}`, `{"content":""}`
	for _, tc := range []struct {
		name, request, body string
		status              int
		reply               string
		injected            bool
		complaint           string
	}{
		{name: "good", request: "POST git/blobs", body: request, status: 201, reply: blob},
		{name: "slashes in a parameter", request: "GET git/matching-refs/heads/a/b", status: 200, reply: "[]"},
		{name: "undeclared error", request: "GET tags", status: 429, reply: "{}"},
		{name: "injected", request: "POST git/blobs", body: request, status: 422, reply: "{}", injected: true},
		{name: "unknown path", request: "GET nonsense", status: 404, complaint: "no such operation"},
		{name: "unknown method", request: "PUT tags", status: 404, complaint: "no such operation"},
		{name: "upload to the API host", request: "POST releases/1/assets?name=a", body: "x", status: 404, complaint: "no such operation"},
		{name: "unknown parameter", request: "GET tags?sort=name", status: 200, reply: "[]", complaint: `no query parameter "sort"`},
		{name: "bad parameter", request: "GET pulls?state=merged", status: 200, reply: "[]", complaint: `"state"`},
		{name: "bad request", request: "POST git/blobs", body: "{}", status: 201, reply: blob, complaint: `"content" is missing`},
		{name: "bad reply", request: "POST git/blobs", body: request, status: 201, reply: `{"url":"u"}`, complaint: `"sha" is missing`},
		{name: "wrong success", request: "POST git/blobs", body: request, status: 200, reply: blob, complaint: "does not succeed with 200"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			method, path, _ := strings.Cut(tc.request, " ")
			// The second round would pass wrongly if a failure were remembered as checked.
			for range 2 {
				r := &recorder{TB: t}
				contract.Observer(r)(githubsim.Exchange{
					Request: httptest.NewRequest(method, "/api/v3/repos/o/r/"+path, nil), RequestBody: []byte(tc.body),
					Status: tc.status, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(tc.reply), Injected: tc.injected,
				})
				if !strings.Contains(r.complaints, tc.complaint) || (tc.complaint == "") != (r.complaints == "") {
					t.Errorf("got complaints %q, want %q", r.complaints, tc.complaint)
				}
			}
		})
	}
}
