package githubsim

import (
	"net/http"
	"strconv"
	"time"
)

const (
	hourlyLimit          = 5000
	anonymousHourlyLimit = 60
)

// budget counts one caller's requests in the present hour.
type budget struct {
	used  int
	reset time.Time
}

// meter counts a request and reports the count in its reply. The last request
// is never used up: a busy test must not stall, and a Fault can stage that.
func (s *Server) meter(who caller, out reply) {
	name, limit := "", anonymousHourlyLimit
	if who.account != nil || who.isApp {
		name, limit = "as "+who.account.name(), hourlyLimit
	}
	if who.installation != nil {
		name += "@" + who.installation.account.login
	}
	b := s.budgets[name]
	if b == nil || !s.Now().Before(b.reset) {
		b = &budget{reset: s.stamp().Add(time.Hour)}
		s.budgets[name] = b
	}
	// A 304 is free only for someone who has logged in.
	if out.status != http.StatusNotModified || name == "" {
		b.used = min(b.used+1, limit-1)
	}
	setRateHeaders(out.header, limit, b.used, b.reset)
}

// AnonymousRequests returns how many the public has made in its present hour.
func (s *Server) AnonymousRequests() int {
	defer s.lock()()
	if b := s.budgets[""]; b != nil && s.Now().Before(b.reset) {
		return b.used
	}
	return 0
}

func setRateHeaders(h http.Header, limit, used int, reset time.Time) {
	h.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	h.Set("X-RateLimit-Used", strconv.Itoa(used))
	h.Set("X-RateLimit-Remaining", strconv.Itoa(limit-used))
	h.Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	h.Set("X-RateLimit-Resource", "core")
}
