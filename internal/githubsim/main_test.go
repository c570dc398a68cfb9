package githubsim_test

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// reached collects the successful requests of all tests.
var reached successes

type successes struct {
	mu       sync.Mutex
	requests []githubsim.Request
}

func (s *successes) note(x githubsim.Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if x.Status/100 == 2 {
		s.requests = append(s.requests, githubsim.Request{Method: x.Request.Method, Path: x.Request.URL.Path})
	}
}

// TestMain fails a whole run in which some route's reply was never held to the description.
func TestMain(m *testing.M) {
	code := m.Run()
	for _, name := range []string{"test.run", "test.skip", "test.list"} {
		if flag.Lookup(name).Value.String() != "" {
			os.Exit(code)
		}
	}
	if missed := githubsim.Unreached(reached.requests); code == 0 && len(missed) > 0 {
		fmt.Printf("no test succeeds with these routes: %q\n", missed)
		code = 1
	}
	os.Exit(code)
}
