package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/chartwright/chartwright/internal/world/git"
)

// Rehearse reports whether writes are left out, and if so tells of one that the caller would make now.
func (r *Repo) Rehearse(format string, args ...any) bool {
	if r.IsRehearsal() {
		r.app.rehearse(fmt.Sprintf(format, args...))
	}
	return r.IsRehearsal()
}

// IsRehearsal reports whether writes are left out.
func (r *Repo) IsRehearsal() bool { return r.app.rehearse != nil }

var errRehearsal = errors.New("a dry run pushes nothing")

var commentedOn = regexp.MustCompile(`/issues/(\d+)/comments$`)

// rehearsed answers in GitHub's place. It is meant for the writes that nothing builds on: comments, reactions and checks.
func rehearsed(req *http.Request, tell func(action string)) *http.Response {
	var sent struct {
		Name, Conclusion, Body string
		Head                   git.OID `json:"head_sha"`
	}
	if req.Body != nil {
		_ = json.NewDecoder(req.Body).Decode(&sent) // it only adds detail
		_ = req.Body.Close()
	}
	_, said, _ := strings.Cut(sent.Body, "-->\n")
	said, _, _ = strings.Cut(said, "\n")
	switch path := req.URL.Path; {
	case strings.HasSuffix(path, "/check-runs"):
		tell(fmt.Sprintf("report %s as %s on commit %s", sent.Name, sent.Conclusion, sent.Head.Short()))
	case commentedOn.MatchString(path):
		tell(fmt.Sprintf("comment on #%s: %s", commentedOn.FindStringSubmatch(path)[1], said))
	case strings.HasSuffix(path, "/reactions"):
		tell("react to a command")
	case strings.Contains(path, "/issues/comments/") && req.Method == http.MethodDelete:
		tell("delete a comment that no longer holds")
	case strings.Contains(path, "/issues/comments/"):
		tell("change a comment to: " + said)
	default:
		tell(fmt.Sprintf("send %s %s", req.Method, path))
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}")), Request: req}
}
