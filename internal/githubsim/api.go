package githubsim

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const apiVersion = "2022-11-28"

var repoPath = regexp.MustCompile(`^/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(/.*)?$`)

// call is one API request on its way through.
type call struct {
	*Server

	req  *http.Request
	body []byte
	// cutOff marks an upload that a fault interrupted.
	cutOff bool

	who   caller
	query url.Values
	// repo is nil for an operation outside any repository.
	repo *Repo
	// rest is the path after the API's prefix and the repository.
	rest  string
	args  []string
	links []string
}

func (s *Server) serveAPI(c *call) reply {
	defer s.lock()()
	c.Server, c.query = s, c.req.URL.Query()
	if v := c.req.Header.Get("X-GitHub-Api-Version"); v != "" && v != apiVersion {
		return failed(refuse(http.StatusBadRequest, "API version %s is not supported.", v))
	}
	var err error
	if c.who, err = s.authenticate(c.req); err != nil {
		return failed(err)
	}
	out := failed(refuse(http.StatusForbidden, "API rate limit exceeded for installation."))
	if !s.isSpent(c.who) {
		out = c.dispatch()
	}
	if c.req.Method == http.MethodGet && out.status == http.StatusOK {
		out = c.conditional(out)
	}
	if len(c.links) > 0 {
		out.header.Set("Link", strings.Join(c.links, ", "))
	}
	s.meter(c.who, out)
	return out
}

// conditional mixes the credential into the ETag, which therefore lapses with its token.
func (c *call) conditional(out reply) reply {
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256(append([]byte(c.who.secret), out.body...)))
	if strings.Contains(c.req.Header.Get("If-None-Match"), etag) {
		out = reply{status: http.StatusNotModified, header: http.Header{}}
	}
	return out.with("ETag", "W/"+etag).
		with("Cache-Control", "private, max-age=60, s-maxage=60").
		with("Vary", "Accept, Authorization")
}

func (c *call) dispatch() reply {
	prefix, key := apiPrefix, ""
	if strings.HasPrefix(c.req.URL.Path, uploadsPrefix) {
		prefix, key = uploadsPrefix, "uploads:"
	}
	c.rest = strings.TrimPrefix(c.req.URL.Path, prefix)
	var renamed bool
	if m := repoPath.FindStringSubmatch(c.rest); m != nil {
		if m[1] != "" {
			c.repo, renamed = c.findRepo(m[1])
		} else {
			c.repo = find(c.repos, func(r *Repo) bool { return strconv.FormatInt(r.id, 10) == m[2] })
		}
		if c.repo == nil || (!c.who.isApp && !c.who.sees(c.repo)) {
			return notFound()
		}
		if c.repo.refusesTokens && c.who.account != nil {
			return failed(refuse(http.StatusForbidden, "The owner of this repository has an IP allow list enabled, and your address is not permitted to access it."))
		}
		key, c.rest = key+"R", m[3]
	}
	if renamed {
		return c.redirect(prefix)
	}
	for _, rt := range c.routes {
		if rt.method != c.req.Method {
			continue
		}
		if m := rt.path.FindStringSubmatch(key + c.rest); m != nil {
			c.args = m[1:]
			return c.admit(rt)
		}
	}
	return notFound()
}

// admit runs an operation if the caller may.
func (c *call) admit(rt route) reply {
	switch {
	case rt.audience == theApp && !c.who.isApp:
		return failed(refuse(http.StatusUnauthorized, "A JSON web token could not be decoded"))
	case rt.audience != theApp && c.who.isApp:
		return failed(errBadCredentials())
	case len(rt.needs) == 0:
		return rt.handle(c)
	}
	allowed := c.who.may
	if rt.audience == insiders {
		allowed = c.who.holds
	}
	if !slices.ContainsFunc(rt.needs, func(n need) bool { return allowed(c.repo, n) }) {
		return c.forbidden(rt.needs...)
	}
	if c.repo.archived && rt.method != http.MethodGet {
		return failed(refuse(http.StatusForbidden, "Repository was archived so is read-only."))
	}
	return rt.handle(c)
}

// redirect uses 307 for a write, since a client may follow a 301 with a GET.
func (c *call) redirect(prefix string) reply {
	status := http.StatusMovedPermanently
	if c.req.Method != http.MethodGet {
		status = http.StatusTemporaryRedirect
	}
	to := c.canonicalURL(prefix, c.query)
	return jsonReply(status, errorJSON{
		Message: "Moved Permanently", URL: to, DocumentationURL: docsURL, Status: strconv.Itoa(status),
	}).with("Location", to)
}

// canonicalURL is the request's own URL, with its repository named by ID.
func (c *call) canonicalURL(prefix string, query url.Values) string {
	if c.repo != nil {
		prefix += fmt.Sprintf("/repositories/%d", c.repo.id)
	}
	return c.url + (&url.URL{Path: prefix + c.rest, RawQuery: query.Encode()}).String()
}

// id returns the first argument, which the route has matched as digits. One too large matches nothing.
func (c *call) id() int64 {
	id, _ := strconv.ParseInt(c.args[0], 10, 64)
	return id
}

func (c *call) param(name, fallback string) string { return cmp.Or(c.query.Get(name), fallback) }

func (c *call) accepts(mediaType string) bool {
	return strings.Contains(c.req.Header.Get("Accept"), mediaType)
}

// decode reads the JSON body into a pointer, which an empty body leaves alone.
func (c *call) decode(into any) error {
	if len(bytes.TrimSpace(c.body)) == 0 {
		return nil
	}
	err := json.Unmarshal(c.body, into)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if err != nil {
		return unprocessable("Invalid request.\n\n%v", err)
	}
	return nil
}

func errNotSupplied(field string) error {
	return unprocessable("Invalid request.\n\n%q wasn't supplied.", field)
}

// checkEnum accepts an empty value, as one that was left out.
func checkEnum[T ~string](field string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return unprocessable("Invalid request.\n\nFor 'properties/%s', %q is not a member of %q.", field, value, allowed)
}
