// Package status serves what the looks have recorded, as pages and as JSON, to those who know its password.
package status

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/page"
	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
)

const (
	// Path is where the pages are.
	Path        = "/status"
	apiPath     = Path + "/api"
	minPassword = 16
	closedText  = "The status pages are closed. To open them, start serve with CHARTWRIGHT_STATUS_PASSWORD or --status-password-file."
)

// CheckPassword refuses one that could be guessed, since nothing limits the attempts, or that could not be typed.
func CheckPassword(password []byte) error {
	if utf8.RuneCount(password) < minPassword || strings.ContainsAny(string(password), "\r\n") {
		return fmt.Errorf("the status password must be one line of at least %d characters; make one with `openssl rand -hex 16`", minPassword)
	}
	return nil
}

// Pages is the status pages.
type Pages struct {
	Store *store.Store
	// Password is asked at each request. If it is nil, the pages are closed.
	Password func() []byte
	// Retry marks a repository for a full look.
	Retry func(context.Context, config.RepoName) error
	Log   logrus.FieldLogger
}

// Register adds the routes.
func (p Pages) Register(mux *http.ServeMux) {
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, closedText, http.StatusNotFound) })
	if p.Password != nil {
		handler = p.guard(http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(p.routes(), 4<<10)))
		mux.Handle("GET /{$}", http.RedirectHandler(Path, http.StatusFound))
	}
	mux.Handle(Path, handler)
	mux.Handle(Path+"/", handler)
}

func (p Pages) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+Path+"/{$}", http.RedirectHandler(Path, http.StatusFound))
	mux.Handle("GET "+Path, answer(p, p.charts, shown(chartsPage)))
	mux.Handle("GET "+Path+"/chart", answer(p, p.chart, shown(chartPage)))
	mux.Handle("GET "+Path+"/failures", answer(p, p.failures, shown(failuresPage)))
	mux.Handle("POST "+Path+"/retry", answer(p, p.retry, backToFailures))
	mux.Handle("GET "+apiPath+"/charts", answer(p, p.charts, asJSON[chartList](http.StatusOK)))
	mux.Handle("GET "+apiPath+"/chart", answer(p, p.chart, asJSON[history](http.StatusOK)))
	mux.Handle("GET "+apiPath+"/failures", answer(p, p.failures, asJSON[failureList](http.StatusOK)))
	mux.Handle("POST "+apiPath+"/retry", answer(p, p.retry, asJSON[retried](http.StatusAccepted)))
	return mux
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, apiPath+"/") }

// guard compares digests, so that its time tells nothing even of the password's length.
func (p Pages) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page.Guard(w)
		_, given, _ := r.BasicAuth()
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
			given = token
		}
		got, want := sha256.Sum256([]byte(given)), sha256.Sum256(p.Password())
		if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || given == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="Chartwright", charset="UTF-8"`)
			refusal{http.StatusUnauthorized, "Give the status password, with any user name."}.write(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// refusal is an error that the visitor is told.
type refusal struct {
	status int
	Text   string `json:"error"`
}

func (e refusal) Error() string { return e.Text }

func (e refusal) write(w http.ResponseWriter, r *http.Request) {
	if isAPI(r) {
		asJSON[refusal](e.status)(w, r, e)
		return
	}
	refusalPage.Write(w, e.status, e)
}

type writer[T any] func(http.ResponseWriter, *http.Request, T)

func answer[T any](p Pages, read func(*http.Request) (T, error), write writer[T]) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := read(r)
		if err == nil {
			write(w, r, data)
			return
		}
		answer := refusal{http.StatusServiceUnavailable, "The database did not answer. The log has the cause."}
		if !errors.As(err, &answer) {
			p.Log.WithError(err).Warn("could not answer for a status page")
		}
		answer.write(w, r)
	})
}

func shown[T any](p page.Page[T]) writer[T] {
	return func(w http.ResponseWriter, _ *http.Request, data T) { p.Write(w, http.StatusOK, data) }
}

func asJSON[T any](status int) writer[T] {
	return func(w http.ResponseWriter, _ *http.Request, data T) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(data)
	}
}

func backToFailures(w http.ResponseWriter, r *http.Request, _ retried) {
	http.Redirect(w, r, Path+"/failures?retried=1", http.StatusSeeOther)
}
