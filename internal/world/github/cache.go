package github

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"math"
	"net/http"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const maxCacheBytes = 32 << 20

type cacheKey [sha256.Size]byte

type cachedReply struct {
	etag, link string
	body       []byte
}

func (r cachedReply) size() int { return len(r.body) + len(r.link) + 256 }

// replyCache holds the last reply to each GET, up to maxCacheBytes in all.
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
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

func (c *replyCache) put(key cacheKey, reply cachedReply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, reply)
	for c.bytes += reply.size(); c.bytes > maxCacheBytes; {
		c.entries.RemoveOldest()
	}
}

// cacheTransport makes GETs conditional. It asks every time, so a reply is
// never stale, and a 304 costs nothing of the primary rate limit.
type cacheTransport struct {
	cache *replyCache
	next  http.RoundTripper
}

func (t cacheTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return t.next.RoundTrip(req)
	}
	// An ETag holds only for the token that got it.
	key := sha256.Sum256([]byte(req.Header.Get("Authorization") + "\n" + req.Header.Get("Accept") + "\n" + req.URL.String()))
	cached, known := t.cache.get(key)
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
	case etag != "" && resp.StatusCode == http.StatusOK:
		body, err := io.ReadAll(resp.Body)
		if err := errors.Join(err, resp.Body.Close()); err != nil {
			return nil, err
		}
		cached = cachedReply{etag, resp.Header.Get("Link"), body}
		// A full page keeps its ETag when the list grows past it, and a 304 need not bring the new Link.
		if cached.link == "" && isFullPage(body) {
			break
		}
		t.cache.put(key, cached)
	default:
		return resp, nil
	}
	record(req, cached)
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(cached.body)), int64(len(cached.body))
	return resp, nil
}
