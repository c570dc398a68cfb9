package githubsim

import (
	"net/http"
	"strings"
	"time"
)

// LookupLag is how long after a merge its commits do not yet lead to the pull request.
const LookupLag = 45 * time.Second

// tokenSpread is how long after it is minted every part of GitHub knows a token.
const tokenSpread = 45 * time.Second

// tokenLag counts the requests that a new installation token is still refused for, by the API and by git.
type tokenLag struct{ api, git int }

// SetTokenLag has the API and git each refuse every token that is minted from now on that many times. At first it is once.
func (s *Server) SetTokenLag(refusals int) {
	defer s.lock()()
	s.tokenLag = tokenLag{refusals, refusals}
}

// serveLag answers for a token that has not yet reached this part of GitHub. Each of the three statuses has been seen.
func (s *Server) serveLag(req *http.Request, isGit bool) (out reply, refused bool) {
	defer s.lock()()
	_, secret, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if _, password, isBasic := req.BasicAuth(); isBasic {
		secret = password
	}
	switch t := s.tokens[secret]; {
	case t == nil, t.expires.Sub(s.Now()) < time.Hour-tokenSpread:
	case isGit && t.lag.git > 0:
		t.lag.git--
		return textReply(http.StatusNotFound, "Repository not found."), true
	case !isGit && t.lag.api > 0:
		t.lag.api--
		s.lagged++
		return failed([]error{errBadCredentials(), errNotFound(), refuse(http.StatusForbidden, "Resource not accessible by integration")}[s.lagged%3]), true
	}
	return reply{}, false
}

// SetListsLag has the lists of pull requests leave out a merged one for as long as the lookup from its commits does.
func (r *Repo) SetListsLag(on bool) {
	defer r.s.lock()()
	r.listsLag = on
}

// lags reports whether the pull request was merged too lately for the lookup from a commit to know.
func (p *Pull) lags() bool { return p.isMerged() && p.s.Now().Sub(p.closed) < LookupLag }
