package status

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

const password = "a-password-for-the-tests"

var routes = []string{
	"GET /status", "GET /status/", "GET /status/chart", "GET /status/failures", "POST /status/retry", "GET /status/other",
	"GET /status/api/charts", "GET /status/api/chart", "GET /status/api/failures", "POST /status/api/retry",
}

func ask(p Pages, route string, headers ...string) *httptest.ResponseRecorder {
	mux, w := http.NewServeMux(), httptest.NewRecorder()
	p.Register(mux)
	method, target, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(method, target, nil)
	for header := range slices.Chunk(headers, 2) {
		r.Header.Set(header[0], header[1])
	}
	mux.ServeHTTP(w, r)
	return w
}

func TestEveryRouteNeedsThePassword(t *testing.T) {
	open := Pages{Password: func() []byte { return []byte(password) }}
	for _, route := range routes {
		for _, given := range []string{"", "Bearer ", "Bearer " + password[1:], "Basic " + password, password} {
			if w := ask(Pages{}, route, "Authorization", given); w.Code != http.StatusNotFound || w.Body.String() != closedText+"\n" {
				t.Errorf("closed, %s gives %d %s", route, w.Code, w.Body)
			}
			if w := ask(open, route, "Authorization", given); w.Code != http.StatusUnauthorized {
				t.Errorf("%s with %q gives %d", route, given, w.Code)
			}
		}
	}
	if CheckPassword([]byte(password[:minPassword-1])) == nil || CheckPassword([]byte(password+"\n"+password)) == nil {
		t.Error("a short password, or one of two lines, is taken")
	}
}

func TestPagingFilterAndRetry(t *testing.T) {
	db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	report := progress.Report{Repository: config.RepoIdentity{Name: "acme/all", ID: 1}, Charts: map[progress.Key]*progress.ChartReport{}}
	for i := range 1000 {
		next := &progress.Next{Pull: progress.Pull{Number: 7, URL: "mailto:a@example.com"}}
		report.Charts[progress.Key{Name: fmt.Sprintf("c%03d", i)}] = &progress.ChartReport{Decided: true, Next: next}
	}
	if err := db.Record(t.Context(), report); err != nil {
		t.Fatal(err)
	}
	var retried []config.RepoName
	p := Pages{db, func() []byte { return []byte(password) }, func(_ context.Context, repo config.RepoName) error {
		retried = append(retried, repo)
		return nil
	}, logrus.New()}
	for _, c := range []struct {
		route, site string
		status      int
		part        string
	}{
		{"GET /status/api/charts?page=10", "", 200, `"total":1000,"page":10,"pages":10`},
		{"GET /status/api/charts?page=2", "", 200, `{"charts":[{"repository":"acme/all","chart":"c100"`},
		{"GET /status/api/charts?q=C99", "", 200, `"total":10,`},
		{"GET /status/api/charts?waiting=site", "", 200, `{"charts":[],`},
		{"GET /status?q=all&page=2", "", 200, `rel="next" href="?page=3&amp;q=all"`},
		{"GET /status/chart?repository=acme/all&chart=c001", "", 200, `</span> #7 proposes`},
		{"GET /status/api/failures", "", 200, `{"failures":[],`},
		{"GET /status?page=-1", "", 400, "page must be"},
		{"GET /status/api/charts?waiting=x", "", 400, `{"error":"waiting must be`},
		{"GET /status/api/chart?repository=acme/all&chart=c001&branch=x", "", 404, "No such chart"},
		{"GET /status/retry?repository=acme/all", "", 405, ""},
		{"POST /status/retry?repository=acme/all", "cross-site", 403, ""},
		{"POST /status/api/retry?repository=acme/all", "same-site", 403, ""},
		{"POST /status/api/retry?repository=*/*", "", 404, "OWNER/NAME"},
		{"POST /status/api/retry?repository=acme/all", "", 202, `{"repository":"acme/all"}`},
	} {
		if w := ask(p, c.route, "Authorization", "Bearer "+password, "Sec-Fetch-Site", c.site); w.Code != c.status || !strings.Contains(w.Body.String(), c.part) {
			t.Errorf("%s gives %d %.300s", c.route, w.Code, w.Body)
		}
	}
	if len(retried) != 1 {
		t.Errorf("these were retried: %v", retried)
	}
}
