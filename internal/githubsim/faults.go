package githubsim

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// RateLimitKind selects one of GitHub's two ways of saying "slow down".
type RateLimitKind int

// The zero RateLimitKind is no rate limit.
const (
	// PrimaryLimit reports no requests remaining until RetryAfter from now, by the simulator's clock.
	PrimaryLimit RateLimitKind = iota + 1
	// SecondaryLimit sends Retry-After if RetryAfter is set.
	SecondaryLimit
)

// Fault replaces the reply to matching requests.
type Fault struct {
	// Method is matched exactly; empty matches any. Path is a regular expression
	// searched for in the whole path, /api/v3 included.
	Method, Path string
	// Status defaults to 403 for a rate limit and to 500 otherwise. A 502 for an
	// upload, without AfterEffect, leaves an empty asset in state "starter".
	Status int
	// AfterEffect does the request's work before failing.
	AfterEffect bool
	// Times is how often to fail: 0 means once, and a negative number until ClearFaults.
	Times      int
	RateLimit  RateLimitKind
	RetryAfter time.Duration
}

type matcher struct {
	method string
	path   *regexp.Regexp
}

func (m matcher) matches(req *http.Request) bool {
	return (m.method == "" || m.method == req.Method) && m.path.MatchString(req.URL.Path)
}

type armedFault struct {
	Fault
	matcher
	left int
}

type hook struct {
	matcher
	run func()
}

// Inject arms a fault; the oldest that matches a request fires. It panics if Path does not compile.
func (s *Server) Inject(f Fault) {
	defer s.lock()()
	s.faults = append(s.faults, &armedFault{f, matcher{f.Method, regexp.MustCompile(f.Path)}, cmp.Or(f.Times, 1)})
}

// ClearFaults disarms every fault.
func (s *Server) ClearFaults() {
	defer s.lock()()
	s.faults = nil
}

// Before runs fn once, just before the next request that matches as a Fault
// would. No lock is held, so fn can act as a person and so stage a race.
func (s *Server) Before(method, path string, fn func()) {
	defer s.lock()()
	s.hooks = append(s.hooks, hook{matcher{method, regexp.MustCompile(path)}, fn})
}

func (s *Server) serveHooks(req *http.Request) []func() {
	defer s.lock()()
	var due []func()
	s.hooks = slices.DeleteFunc(s.hooks, func(h hook) bool {
		if !h.matches(req) {
			return false
		}
		due = append(due, h.run)
		return true
	})
	return due
}

// serveFault spends one use of the fault that applies to req, if there is one.
func (s *Server) serveFault(req *http.Request) *Fault {
	defer s.lock()()
	for _, f := range s.faults {
		if f.left != 0 && f.matches(req) {
			f.left--
			return &f.Fault
		}
	}
	return nil
}

func (f *Fault) reply(now time.Time) reply {
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	if f.RateLimit != 0 {
		status = cmp.Or(f.Status, http.StatusForbidden)
	}
	doc := errorJSON{Message: http.StatusText(status), DocumentationURL: docsURL, Status: strconv.Itoa(status)}
	const limitDocs = docsURL + "/overview/rate-limits-for-the-rest-api"
	wait := int(math.Ceil(f.RetryAfter.Seconds()))

	if f.RateLimit == PrimaryLimit {
		doc.Message, doc.DocumentationURL = "API rate limit exceeded for installation.", limitDocs
		out := jsonReply(status, doc)
		setRateHeaders(out.header, hourlyLimit, hourlyLimit, now.Add(time.Duration(wait)*time.Second))
		return out
	}
	if f.RateLimit == SecondaryLimit {
		doc.Message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
		doc.DocumentationURL = limitDocs + "#about-secondary-rate-limits"
	}
	out := jsonReply(status, doc)
	if f.RateLimit == SecondaryLimit {
		setRateHeaders(out.header, hourlyLimit, 1, now.Add(time.Hour))
	}
	if wait > 0 {
		out.header.Set("Retry-After", strconv.Itoa(wait))
	}
	return out
}
