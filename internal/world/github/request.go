package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// ErrNotFound means that something is missing, has moved, or is out of the App's sight.
var ErrNotFound = errors.New("not found")

// ErrBadCredentials means that GitHub does not take the App's id and key.
var ErrBadCredentials = errors.New("GitHub does not accept the credentials")

// Refusal is GitHub's no to a well-formed request, in its own words. It is fixable.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// classify decides whose an error from go-github is. action completes "could not".
func classify(action string, err error) error {
	if err == nil {
		return nil
	}
	if denied, ok := errors.AsType[deniedError](err); ok {
		return fault.Fixable("could not %s: %w; %s", action, &Refusal{http.StatusForbidden, "the token may not do that"}, denied.advice)
	}
	var reply *gh.ErrorResponse
	if !errors.As(err, &reply) {
		wait, _ := fault.RetryAfter(err)
		if errors.As(err, new(*json.SyntaxError)) {
			err = errors.New("the answer is not JSON, so it is not from GitHub's API; check the GitHub URL, and any proxy before it")
		}
		return fault.Passing(fmt.Errorf("%s: %w", action, wire.Plain(err)), wait)
	}
	message := reply.Message
	for _, detail := range reply.Errors {
		if detail.Message != "" {
			message += ": " + detail.Message
		} else {
			message += ": " + detail.Field + " " + detail.Code
		}
	}
	status := reply.Response.StatusCode
	if message == "" {
		message = wire.Status(wire.Address(reply.Response.Request.URL), status).Error()
	}
	switch needs := reply.Response.Header.Get("X-Accepted-GitHub-Permissions"); {
	case status == http.StatusNotFound, status == http.StatusMovedPermanently, status == http.StatusTemporaryRedirect:
		return fmt.Errorf("%s: %w", action, ErrNotFound)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s: %w: %s", action, ErrBadCredentials, message)
	case status >= http.StatusInternalServerError:
		return fault.Passing(fmt.Errorf("%s: %w", action, wire.Status(wire.Address(reply.Response.Request.URL), status)), 0)
	case status == http.StatusForbidden && needs != "" && strings.Contains(message, "not accessible"):
		return fault.Fixable("could not %s: %w; give the App the permission %s, and accept it on the installation", action, &Refusal{status, message}, needs)
	}
	return fault.Fixable("could not %s: %w", action, &Refusal{status, message})
}

// overWire gives requests their deadlines. A file or an asset may be a web page, but nothing else is.
func overWire(network http.RoundTripper) http.RoundTripper {
	isFile := func(resp *http.Response) bool {
		accept := resp.Request.Header.Get("Accept")
		return resp.StatusCode == http.StatusOK && (accept == "" || strings.Contains(accept, "raw") || strings.Contains(accept, "octet-stream"))
	}
	return wire.API{Kind: "GitHub's API", Next: wire.Transport{Next: network}, Answers: isFile}
}

// send makes one request that go-github v57 has no fitting method for.
func send(ctx context.Context, client *gh.Client, action, method, path string, body, reply any) error {
	req, err := client.NewRequest(method, path, body)
	if err != nil {
		return err
	}
	_, err = client.Do(ctx, req, reply)
	return classify(action, err)
}

const pageSize = 100

func isFullPage(body []byte) bool {
	var items []json.RawMessage
	return json.Unmarshal(body, &items) == nil && len(items) >= pageSize
}

var nextLink = regexp.MustCompile(`<([^>]+)>\s*;\s*rel="next"`)

// pages yields the pages of a list by following Link, whose URLs may hold ids and cursors.
func pages[Page any](ctx context.Context, client *gh.Client, action, path string, query url.Values) iter.Seq2[Page, error] {
	paged := url.Values{"per_page": {strconv.Itoa(pageSize)}}
	maps.Copy(paged, query)
	return func(yield func(Page, error) bool) {
		for next := path + "?" + paged.Encode(); ; {
			var page Page
			req, err := client.NewRequest(http.MethodGet, next, nil)
			if err == nil && req.URL.Host != client.BaseURL.Host {
				err = fmt.Errorf("%s: the next page is on another host, %s, which gets no token", action, req.URL.Host)
			}
			if err != nil {
				yield(page, err)
				return
			}
			resp, err := client.Do(ctx, req, &page)
			if !yield(page, classify(action, err)) || err != nil {
				return
			}
			link := nextLink.FindStringSubmatch(resp.Header.Get("Link"))
			if link == nil {
				return
			}
			next = link[1]
		}
	}
}

// all returns every item of a list.
func all[Item any](ctx context.Context, client *gh.Client, action, path string, query url.Values) ([]Item, error) {
	var items []Item
	for page, err := range pages[[]Item](ctx, client, action, path, query) {
		if err != nil {
			return nil, err
		}
		items = append(items, page...)
	}
	return items, nil
}

// escapeRef escapes a ref or a file's path for a URL, keeping its slashes.
func escapeRef(ref string) string { return strings.ReplaceAll(url.PathEscape(ref), "%2F", "/") }
