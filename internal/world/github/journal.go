package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/text"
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

var commentPath = regexp.MustCompile(`/issues/(?:(\d+)/comments|comments/\d+)$`)

// sent is what a write's description takes from its body.
type sent struct {
	Name, Conclusion, Body string
	Head                   git.OID `json:"head_sha"`
}

// bodyOf leaves the request as it is. What cannot be read only costs detail.
func bodyOf(req *http.Request) (s sent) {
	if req.GetBody != nil {
		if body, err := req.GetBody(); err == nil {
			_ = json.NewDecoder(body).Decode(&s)
		}
	}
	return s
}

// describeComment returns "" for another request, and for an announcement, which a look's result tells of.
func describeComment(req *http.Request) string {
	match := commentPath.FindStringSubmatch(req.URL.Path)
	if match == nil {
		return ""
	}
	marker, said, _ := strings.Cut(bodyOf(req).Body, "-->\n")
	switch said = text.Shorten(strings.NewReplacer("```text", "", "```", "").Replace(said), 160); {
	case said == "", strings.HasPrefix(marker, "<!-- chartwright:"+Published):
		return ""
	case match[1] == "":
		return "change a comment to: " + said
	}
	return fmt.Sprintf("comment on #%s: %s", match[1], said)
}

// rehearsed answers in GitHub's place. It is meant for the writes that nothing builds on: comments, reactions and checks.
func rehearsed(req *http.Request, tell func(action string)) *http.Response {
	if req.Body != nil {
		defer req.Body.Close()
	}
	switch path := req.URL.Path; {
	case strings.HasSuffix(path, "/check-runs"):
		check := bodyOf(req)
		tell(fmt.Sprintf("report %s as %s on commit %s", check.Name, check.Conclusion, check.Head.Short()))
	case strings.HasSuffix(path, "/reactions"):
		tell("react to a command")
	case commentPath.MatchString(path):
		tell(cmp.Or(describeComment(req), "tidy a comment"))
	default:
		tell(fmt.Sprintf("send %s %s", req.Method, path))
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}")), Request: req}
}
