package githubsim

import (
	"net/http"
	"regexp"
)

var rawPath = regexp.MustCompile(`^/raw/([^/]+/[^/]+)/([^/]+)/(.+)$`)

// serveRaw is raw.githubusercontent.com at its Enterprise Server address. It
// takes a token, and is how Helm reads a private repository.
func (s *Server) serveRaw(req *http.Request) reply {
	defer s.lock()()
	missing := textReply(http.StatusNotFound, "404: Not Found")
	m := rawPath.FindStringSubmatch(req.URL.Path)
	who, err := s.authenticate(req)
	r, _ := s.findRepo(m[1])
	if err != nil || r == nil || !who.may(r, read("contents")) {
		return missing
	}
	commit := r.resolve(m[2])
	if commit == nil {
		return missing
	}
	data, err := r.git.Blob(commit.Tree.Find(m[3]).SHA)
	if err != nil {
		return missing
	}
	return rawReply(http.StatusOK, "text/plain; charset=utf-8", data)
}
