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

// budgetOf returns the caller's, with its limit.
func (s *Server) budgetOf(who caller) (*budget, int) {
	name, limit := "", anonymousHourlyLimit
	switch {
	case who.isWorkflow():
		name, limit = who.repos[0].workflowBudget(), workflowHourlyLimit
	case who.installation != nil:
		name, limit = "as "+who.account.name()+"@"+who.installation.account.login, hourlyLimit
	case who.account != nil || who.isApp:
		name, limit = "as "+who.account.name(), hourlyLimit
	}
	if b := s.budgets[name]; b == nil || !s.Now().Before(b.reset) {
		s.budgets[name] = &budget{reset: s.stamp().Add(time.Hour)}
	}
	return s.budgets[name], limit
}

// isSpent reports whether the caller's hour is used up, which only a workflow's can be: a busy test must not stall, and a Fault can stage that.
func (s *Server) isSpent(who caller) bool {
	b, limit := s.budgetOf(who)
	return b.used == limit
}

// meter counts a request and reports the count in its reply.
func (s *Server) meter(who caller, out reply) {
	b, limit := s.budgetOf(who)
	most := limit - 1
	if who.isWorkflow() {
		most = limit
	}
	// A 304 is free only for someone who has logged in.
	if out.status != http.StatusNotModified || who.account == nil && !who.isApp {
		b.used = min(b.used+1, most)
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
