package wire_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/world/wire"
)

const stall = 150 * time.Millisecond

func get(t *testing.T, address string) (reports int64, err error) {
	var told atomic.Int64
	ctx := wire.WithProgress(wire.WithStall(t.Context(), stall), func(string, time.Duration) { told.Add(1) })
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	resp, err := (&http.Client{Transport: wire.Transport{Next: &http.Transport{}}}).Do(req)
	if err == nil {
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
	}
	return told.Load(), wire.Plain(err)
}

func TestNoReplyTakesForEver(t *testing.T) {
	// Each server sends so many bytes every few milliseconds, without end. With a negative number it sends no headers either.
	for bytes, want := range map[int]string{-1: "next to nothing", 0: "next to nothing", 1: "next to nothing", 4096: ""} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for wire.Sleep(r.Context(), 5*time.Millisecond) == nil {
				if bytes >= 0 {
					_, _ = w.Write(make([]byte, bytes))
					w.(http.Flusher).Flush()
				}
			}
		}))
		reports, err := get(t, server.URL+"/index.yaml?token=secret")
		server.Close()
		if !wire.Hangs(err) || reports == 0 || !strings.HasPrefix(err.Error(), server.URL+"/index.yaml has ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%d bytes: %v, after %d reports", bytes, err, reports)
		}
	}
}

func TestFailuresAreInPlainWords(t *testing.T) {
	plain, secure, closed := httptest.NewServer(http.NotFoundHandler()), httptest.NewTLSServer(http.NotFoundHandler()), httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	defer secure.Close()
	closed.Close()
	withoutTLS := strings.Replace(plain.URL, "http:", "https:", 1)
	for address, want := range map[string]string{closed.URL: "refuses the connection", secure.URL: "--ca-file", withoutTLS: "does not speak TLS"} {
		_, err := get(t, address)
		if err == nil || !strings.HasPrefix(err.Error(), address) || !strings.Contains(err.Error(), want) || errors.Is(err, http.ErrSchemeMismatch) != (address == withoutTLS) {
			t.Errorf("%s: %v, want %q", address, err, want)
		}
	}
}
