// Package setup creates the GitHub App through a few pages and GitHub's manifest flow, and keeps its credentials.
package setup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/chartwright/chartwright/internal/app/page"
)

const (
	formPath     = "/setup"
	callbackPath = "/setup/created"
	webhookPath  = "/webhooks"
	cookieName   = "chartwright-setup"
	// linkLife is how long a link works, if nobody opens it.
	linkLife = time.Hour
)

// Options configures the setup.
type Options struct {
	Listen, DataDir string
	// GitHubURL and PublicURL fill in the form. PublicURL may be empty.
	GitHubURL, PublicURL string
	TLS                  *tls.Config
	// Invite shows the operator a link. It is called again when that has expired or been opened.
	Invite func(link string)
}

// wizard is one run of the setup. Whoever opens the link gets a cookie, and is the operator from then on.
type wizard struct {
	Options
	base string
	done chan *Stored

	mu           sync.Mutex
	key, session string
	pending      *pending
}

// Run serves the setup until the App is created and stored, or ctx ends.
func Run(ctx context.Context, o Options) (*Stored, error) {
	if err := prepare(o.DataDir); err != nil {
		return nil, fmt.Errorf("the App's credentials could not be kept in %s: %w; give --data a directory that can be written", o.DataDir, err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return nil, err
	}
	z := &wizard{Options: o, base: o.PublicURL, done: make(chan *Stored, 1)}
	if address := listener.Addr().(*net.TCPAddr); z.base == "" && address.IP.IsUnspecified() {
		z.base = fmt.Sprint("http://localhost:", address.Port)
	} else if z.base == "" {
		z.base = "http://" + address.String()
	}
	server := &http.Server{Handler: z.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if server.Shutdown(last) != nil {
			_ = server.Close()
		}
	}()
	for {
		z.mu.Lock()
		z.invite()
		z.mu.Unlock()
		select {
		case stored := <-z.done:
			return stored, nil
		case err := <-failed:
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(linkLife):
		}
	}
}

func (z *wizard) invite() {
	z.key = rand.Text()
	z.Invite(z.base + formPath + "?key=" + z.key)
}

func (z *wizard) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET "+formPath, z.forOperator(z.showForm))
	mux.Handle("POST "+formPath, z.forOperator(z.review))
	mux.Handle("GET "+callbackPath, z.forOperator(z.finish))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusServiceUnavailable, errNoLink) })
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, 64<<10))
}

var errNoLink = errors.New("there is no GitHub App yet, and only the newest link in this server's output creates one")

func same(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// forOperator exchanges the link, once, for a cookie, which every page then needs.
func (z *wizard) forOperator(handle http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		z.mu.Lock()
		defer z.mu.Unlock()
		if cookie, err := r.Cookie(cookieName); err == nil && same(cookie.Value, z.session) && z.key != "" {
			handle(w, r)
			return
		}
		if r.Method != http.MethodGet || !same(r.URL.Query().Get("key"), z.key) {
			refuse(w, http.StatusForbidden, errNoLink)
			return
		}
		// A new link lets the operator take over from a lost browser, or from a program that previewed the old one.
		z.session = rand.Text()
		z.invite()
		page.Guard(w)
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: z.session, Path: formPath, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.Header.Get("X-Forwarded-Proto") == "https"})
		http.Redirect(w, r, formPath, http.StatusSeeOther)
	})
}
