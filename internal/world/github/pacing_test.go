package github

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

func TestLongWaitForAWriteFreesTheWorker(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("a %s was sent", r.Method)
		}
	}))
	defer server.Close()
	user, err := NewUser(server.URL, "", time.Now)
	if err != nil {
		t.Fatal(err)
	}
	full := func(context.Context, int64, time.Duration) (time.Duration, bool, error) { return time.Hour, false, nil }
	client := user.app.client(1, paceTransport{full, 1, server.Client().Transport})
	if err := send(t.Context(), client, "read", http.MethodGet, "thing", nil, nil); err != nil {
		t.Errorf("a read gives %v", err)
	}
	err = send(t.Context(), client, "write", http.MethodPost, "thing", struct{}{}, nil)
	if wait, passing := fault.RetryAfter(err); !passing || wait != time.Hour {
		t.Errorf("a write gives %v, with a wait of %v", err, wait)
	}
}
