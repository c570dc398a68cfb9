package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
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
