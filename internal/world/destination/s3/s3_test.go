package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// inMemory answers every request itself, whatever host it names.
type inMemory http.HandlerFunc

func (f inMemory) RoundTrip(req *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	f(reply, req)
	return reply.Result(), nil
}

func TestAmazonBucketIsReadInItsOwnRegion(t *testing.T) {
	client := &http.Client{Transport: inMemory(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("location") {
			t.Errorf("it asked for %s", r.URL)
		}
		fmt.Fprint(w, `<?xml version="1.0"?><LocationConstraint xmlns="http://s3.amazonaws.com/doc/2006-03-01/">eu-north-1</LocationConstraint>`)
	})}
	bucket, err := New(config.S3{Bucket: "charts", Dir: "stable"}, Access{KeyID: "a", Secret: "b"}, client)
	if err != nil {
		t.Fatal(err)
	}
	if address, err := bucket.URL(t.Context()); address != "https://s3.eu-north-1.amazonaws.com/charts/stable" {
		t.Errorf("it is read at %s: %v", address, err)
	}
}

func TestBucketThatStallsIsGivenUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "9999")
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	client := &http.Client{Transport: wire.Transport{Next: http.DefaultTransport}}
	bucket, err := New(config.S3{Bucket: "charts", Region: "local"}, Access{Endpoint: config.Endpoint(server.URL), KeyID: "a", Secret: "b"}, client)
	if err == nil {
		_, err = destination.Repository{Store: bucket}.Versions(wire.WithStall(t.Context(), 60*time.Millisecond), []string{"web"})
	}
	if !wire.Hangs(err) {
		t.Errorf("got %v", err)
	}
}
