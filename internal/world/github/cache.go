package github

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/klauspost/compress/s2"
)

const maxCacheBytes = 16 << 20

type cacheKey [sha256.Size]byte

type cachedReply struct {
	etag, link string
	body       []byte
	at         time.Time
}

func (r cachedReply) size() int { return len(r.body) + len(r.link) + 256 }

// replyCache holds the last reply to each GET, up to maxCacheBytes in all. GitHub's JSON repeats itself, so it is held compressed.
type replyCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[cacheKey, cachedReply]
	bytes   int
}

func newReplyCache() *replyCache {
	c := &replyCache{}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, reply cachedReply) { c.bytes -= reply.size() })
	return c
}

func (c *replyCache) get(key cacheKey) (cachedReply, bool) {
	c.mu.Lock()
	reply, known := c.entries.Get(key)
	c.mu.Unlock()
	if !known {
		return reply, false
	}
	var err error
	reply.body, err = s2.Decode(nil, reply.body)
	return reply, err == nil
}

func (c *replyCache) put(key cacheKey, reply cachedReply) {
	reply.body = bytes.Clone(s2.Encode(nil, reply.body)) // Encode leaves room for the worst case
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, reply)
	for c.bytes += reply.size(); c.bytes > maxCacheBytes; {
		c.entries.RemoveOldest()
	}
}

// anonymousAge is how long a reply to the public is used again. Even a 304 counts against its 60 requests an hour.
const anonymousAge = 15 * time.Minute

// cacheTransport makes GETs conditional. With a token it asks every time, so a
// reply is never stale, and a 304 costs nothing of the primary rate limit.
type cacheTransport struct {
	cache *replyCache
	next  http.RoundTripper
	now   func() time.Time
}

func (t cacheTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return t.next.RoundTrip(req)
	}
	// An ETag holds only for the token that got it.
	key := sha256.Sum256([]byte(req.Header.Get("Authorization") + "\n" + req.Header.Get("Accept") + "\n" + req.URL.String()))
	cached, known := t.cache.get(key)
	if known && req.Header.Get("Authorization") == "" && t.now().Sub(cached.at) < anonymousAge {
		return cached.in(&http.Response{StatusCode: http.StatusOK, Header: http.Header{"Etag": {cached.etag}, "Link": {cached.link}}, Request: req}), nil
	}
	if known {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", cached.etag)
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch etag := resp.Header.Get("ETag"); {
	case known && resp.StatusCode == http.StatusNotModified:
		_ = resp.Body.Close()
		resp.StatusCode = http.StatusOK
		if resp.Header.Get("Link") == "" {
			resp.Header.Set("Link", cached.link)
		}
		cached.at = t.now()
		t.cache.put(key, cached)
	case etag != "" && resp.StatusCode == http.StatusOK:
		body, err := io.ReadAll(resp.Body)
		if err := errors.Join(err, resp.Body.Close()); err != nil {
			return nil, err
		}
		cached = cachedReply{etag, resp.Header.Get("Link"), body, t.now()}
		// A full page keeps its ETag when the list grows past it, and a 304 need not bring the new Link.
		if cached.link == "" && isFullPage(body) {
			break
		}
		t.cache.put(key, cached)
	default:
		return resp, nil
	}
	resp.Request = req
	return cached.in(resp), nil
}

// in gives a response this body, and adds it to any pulse that watches its request.
func (r cachedReply) in(resp *http.Response) *http.Response {
	record(resp.Request, r)
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(r.body)), int64(len(r.body))
	return resp
}
