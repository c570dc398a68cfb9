package github

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

var errRateLimited = errors.New("GitHub's rate limit is reached")

// rateLimit remembers until when GitHub asked an installation to keep quiet.
// Requests fail at once until then, so that no worker is held up waiting.
type rateLimit struct {
	now func() time.Time

	mu      sync.Mutex
	until   time.Time
	strikes int
	// remaining holds until reset.
	remaining int
	reset     time.Time
}

func (l *rateLimit) note(header http.Header) {
	remaining, noRemaining := strconv.Atoi(header.Get("X-RateLimit-Remaining"))
	reset, noReset := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if noRemaining == nil && noReset == nil && header.Get("X-RateLimit-Resource") != "graphql" {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.remaining, l.reset = remaining, time.Unix(reset, 0)
	}
}

func (l *rateLimit) left() (remaining int, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.remaining, l.reset.After(l.now())
}

func (l *rateLimit) wait() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until.Sub(l.now())
}

// hit records a limit's reply, and returns the wait in the order that GitHub documents.
func (l *rateLimit) hit(header http.Header) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	var wait time.Duration
	seconds, noRetryAfter := strconv.Atoi(header.Get("Retry-After"))
	reset, noReset := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	switch {
	case noRetryAfter == nil:
		wait = time.Duration(seconds) * time.Second
	case noReset == nil && header.Get("X-RateLimit-Remaining") == "0":
		wait = time.Unix(reset, 0).Sub(l.now())
	default:
		wait = time.Minute << min(l.strikes, 4)
	}
	wait = min(max(wait, time.Second), time.Hour)
	l.strikes++
	l.until = l.now().Add(wait)
	return wait
}

func (l *rateLimit) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strikes = 0
}

// limitTransport turns both kinds of rate limit, under either of their two
// statuses, into passing errors. go-github knows only the 403.
type limitTransport struct {
	limit *rateLimit
	next  http.RoundTripper
}

func (t limitTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if wait := t.limit.wait(); wait > 0 {
		return nil, fault.Passing(errRateLimited, wait)
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	t.limit.note(resp.Header)
	if isRateLimit(resp) {
		_ = resp.Body.Close()
		return nil, fault.Passing(errRateLimited, t.limit.hit(resp.Header))
	}
	if req.Method != http.MethodGet {
		t.limit.clear()
	}
	// go-github would keep its own count from this header, by its own clock.
	resp.Header.Del("X-RateLimit-Reset")
	return resp, nil
}

// isRateLimit leaves the body readable. A secondary limit may show only there.
func isRateLimit(resp *http.Response) bool {
	if resp.StatusCode != http.StatusForbidden {
		return resp.StatusCode == http.StatusTooManyRequests
	}
	return says(resp, "rate limit") || resp.Header.Get("Retry-After") != "" || resp.Header.Get("X-RateLimit-Remaining") == "0"
}

// says reports whether a reply's body holds a phrase in any case, and leaves it readable.
func says(resp *http.Response, phrase string) bool {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(bytes.ToLower(body), []byte(phrase))
}
