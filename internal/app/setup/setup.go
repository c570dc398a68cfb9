// Package setup creates the GitHub App through a few pages and GitHub's manifest flow, and keeps its credentials.
package setup

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/chartwright/chartwright/internal/app/page"
	"github.com/chartwright/chartwright/internal/world/github"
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
	// Shared is the database that replicas share, or nil. With one, any replica can serve any step, and all get the App.
	Shared Shelf
	// Invite shows the operator a link. It is called again when that has expired or been opened.
	Invite func(link string)
}

// wizard is one run of the setup. Whoever opens the link gets a cookie, and is the operator from then on.
type wizard struct {
	Options
	shelf Shelf
	// base is where the link leads, and prefix its path: what a proxy puts before each of ours.
	base, prefix string
	// replica tells this server's link from others'.
	replica string
	done    chan struct{}

	mu sync.Mutex
	// unsaved holds each App, by its state, until it is stored, since GitHub gives it only once.
	unsaved map[string]github.Registered
	ended   bool
}

// Run serves the setup until an App is in the data directory, or ctx ends.
func Run(ctx context.Context, o Options) error {
	if err := prepare(o.DataDir); err != nil {
		return fmt.Errorf("the App's credentials could not be kept in %s: %w; give --data a directory that can be written", o.DataDir, err)
	}
	z := &wizard{Options: o, shelf: o.Shared, base: strings.TrimSuffix(o.PublicURL, webhookPath), done: make(chan struct{}), unsaved: map[string]github.Registered{}}
	if z.shelf == nil {
		z.shelf = onDisk(o.DataDir)
	} else {
		host, _ := os.Hostname()
		z.replica = host + " " + o.DataDir
	}
	if adopted, err := z.adopt(ctx); adopted || err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return err
	}
	if address := listener.Addr().(*net.TCPAddr); z.base == "" && address.IP.IsUnspecified() {
		z.base = fmt.Sprint("http://localhost:", address.Port)
	} else if z.base == "" {
		z.base = "http://" + address.String()
	} else if public, err := url.Parse(z.base); err == nil {
		z.prefix = strings.TrimRight(public.EscapedPath(), "/")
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
	if err := z.invite(ctx); err != nil {
		return err
	}
	expiry, poll := time.Tick(linkLife), time.Tick(time.Second)
	for {
		select {
		case <-z.done:
			return nil
		case err := <-failed:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-expiry:
			_ = z.invite(ctx) // a shelf that fails says so on the pages
		case <-poll:
			if adopted, _ := z.adopt(ctx); adopted {
				return nil
			}
		}
	}
}

// adopt takes the App that a replica has created, if one has.
func (z *wizard) adopt(ctx context.Context) (adopted bool, err error) {
	if z.Shared == nil {
		return false, nil
	}
	z.mu.Lock()
	defer z.mu.Unlock()
	var shared created
	if err := edit(ctx, z.Shared, appRecord, func(c *created) { shared = *c }); shared.Settings == nil || err != nil {
		return false, err
	}
	err = shared.save(z.DataDir)
	return err == nil, err
}

func (z *wizard) invite(ctx context.Context) error {
	key := rand.Text()
	err := edit(ctx, z.shelf, progressRecord, func(p *progress) {
		links := map[string]link{}
		maps.Copy(links, p.Links)
		maps.DeleteFunc(links, func(_ string, l link) bool { return time.Now().After(l.Expires) })
		links[z.replica], p.Links = link{digestOf(key), time.Now().Add(linkLife)}, links
	})
	if err == nil {
		z.Invite(z.base + formPath + "?key=" + key)
	}
	return err
}

func (z *wizard) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET "+formPath, z.forOperator(z.showForm))
	mux.Handle("POST "+formPath, z.forOperator(z.review))
	mux.Handle("GET "+callbackPath, z.forOperator(z.finish))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusServiceUnavailable, errNoLink) })
	// A proxy may give the request another host than the browser's.
	protection := http.NewCrossOriginProtection()
	_ = protection.AddTrustedOrigin(strings.TrimSuffix(z.base, z.prefix))
	return protection.Handler(http.MaxBytesHandler(mux, 64<<10))
}

var errNoLink = errors.New("there is no GitHub App yet, and only the newest link in this server's output creates one")

// forOperator exchanges the link, once, for a cookie, which every page then needs.
func (z *wizard) forOperator(handle http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		z.mu.Lock()
		defer z.mu.Unlock()
		var known, admitted bool
		session := rand.Text()
		err := edit(r.Context(), z.shelf, progressRecord, func(p *progress) {
			cookie, err := r.Cookie(cookieName)
			known = err == nil && digestOf(cookie.Value) == p.Session
			admitted = !known && r.Method == http.MethodGet && p.redeem(r.URL.Query().Get("key"), session)
		})
		switch {
		case err != nil:
			again(w, http.StatusServiceUnavailable, errors.New("the setup's progress cannot be stored"))
		case z.ended, !known && !admitted:
			refuse(w, http.StatusForbidden, errNoLink)
		case known:
			handle(w, r)
		default:
			// A new link lets the operator take over from a lost browser, or from a program that previewed the old one.
			_ = z.invite(r.Context())
			page.Guard(w)
			http.SetCookie(w, &http.Cookie{Name: cookieName, Value: session, Path: z.prefix + formPath, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: isForwardedTLS(r)})
			http.Redirect(w, r, z.prefix+formPath, http.StatusSeeOther)
		}
	})
}

func isForwardedTLS(r *http.Request) bool { return r.Header.Get("X-Forwarded-Proto") == "https" }
