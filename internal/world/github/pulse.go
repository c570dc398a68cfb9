package github

import (
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"regexp"
	"slices"
	"sync"

	gh "github.com/google/go-github/v57/github"
)

// Pulse is the few replies of a look that would differ if anything had happened
// since. While they stay the same, a resync has no need to look again.
type Pulse struct {
	mu     sync.Mutex
	probes []*probe
}

type probe struct {
	subject     string
	client      *gh.Client
	url, accept string
	etag        string
	sum         [sha256.Size]byte
}

type (
	pulseKey struct{}
	watchKey struct{}
)

// watch marks the requests of one read as part of a pulse.
type watch struct {
	pulse     *Pulse
	subject   string
	client    *gh.Client
	firstPage bool
}

// WithPulse returns a context in which watched reads are added to a new pulse.
func WithPulse(ctx context.Context) (context.Context, *Pulse) {
	pulse := &Pulse{}
	return context.WithValue(ctx, pulseKey{}, pulse), pulse
}

// Watch makes the replies to the repository's reads under the returned context part of the look's pulse.
func (r *Repo) Watch(ctx context.Context, subject string) context.Context {
	return r.watch(ctx, subject, false)
}

// WatchNewest is Watch for a list that has its news on the first page.
func (r *Repo) WatchNewest(ctx context.Context, subject string) context.Context {
	return r.watch(ctx, subject, true)
}

func (r *Repo) watch(ctx context.Context, subject string, firstPage bool) context.Context {
	pulse, _ := ctx.Value(pulseKey{}).(*Pulse)
	if pulse == nil {
		return ctx
	}
	return context.WithValue(ctx, watchKey{}, watch{pulse, r.Name.Key() + " " + subject, r.read, firstPage})
}

func isWatched(ctx context.Context) bool { return ctx.Value(watchKey{}) != nil }

func unwatched(ctx context.Context) context.Context { return context.WithValue(ctx, watchKey{}, nil) }

// Unwatch takes a subject out of the pulse, when another read has come to stand for it.
func (r *Repo) Unwatch(ctx context.Context, subject string) {
	if pulse, _ := ctx.Value(pulseKey{}).(*Pulse); pulse != nil {
		pulse.mu.Lock()
		defer pulse.mu.Unlock()
		pulse.probes = slices.DeleteFunc(pulse.probes, func(p *probe) bool { return p.subject == r.Name.Key()+" "+subject })
	}
}

// counters change all day, and decide nothing.
var counters = regexp.MustCompile(`"(download_count|stargazers_count|watchers_count|watchers|forks_count|forks|open_issues_count|open_issues|size)":\s*\d+`)

func sumOf(body []byte) [sha256.Size]byte { return sha256.Sum256(counters.ReplaceAll(body, nil)) }

// record adds a watched request's reply to its pulse. Of two readings the first stays, since the look may have acted on it.
func record(req *http.Request, reply cachedReply) {
	w, watched := req.Context().Value(watchKey{}).(watch)
	if query := req.URL.Query(); !watched || w.firstPage && (query.Has("page") || query.Has("after")) {
		return
	}
	w.pulse.mu.Lock()
	defer w.pulse.mu.Unlock()
	if url := req.URL.String(); !slices.ContainsFunc(w.pulse.probes, func(p *probe) bool { return p.url == url }) {
		w.pulse.probes = append(w.pulse.probes, &probe{w.subject, w.client, url, req.Header.Get("Accept"), reply.etag, sumOf(reply.body)})
	}
}

// Unchanged asks again for each reply, conditionally. Any failure counts as a change, which the look then explains.
func (p *Pulse) Unchanged(ctx context.Context) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.probes) > 0 && !slices.ContainsFunc(p.probes, func(p *probe) bool { return !p.unchanged(ctx) })
}

// maxProbeBytes is more than a page of any list.
const maxProbeBytes = 32 << 20

func (p *probe) unchanged(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, nil)
	if err != nil {
		return false
	}
	req.Header.Set("Accept", p.accept)
	req.Header.Set("If-None-Match", p.etag)
	req.Header.Set("User-Agent", p.client.UserAgent)
	req.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	resp, err := p.client.Client().Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return resp.StatusCode == http.StatusNotModified
	}
	// A new token gets the same reply under a new ETag.
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxProbeBytes))
	if err != nil || sumOf(body) != p.sum {
		return false
	}
	p.etag = resp.Header.Get("ETag")
	return true
}
