package wire

import (
	"net/http"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// API keeps a web page from the client of an API, which would misread it.
type API struct {
	// Kind completes "not as … would".
	Kind string
	Next http.RoundTripper
	// Answers, if set, recognises the API's own reply among the pages.
	Answers func(*http.Response) bool
}

// RoundTrip implements http.RoundTripper. A page that tells of a redirect, a missing thing or a login keeps its meaning.
func (a API) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := a.Next.RoundTrip(req)
	if err != nil || !IsPage(resp) || a.Answers != nil && a.Answers(resp) {
		return resp, err
	}
	switch status := resp.StatusCode; {
	case IsPassing(status) && status != http.StatusTooManyRequests:
		err = fault.Passing(Page(resp, a.Kind), 0)
	case status == http.StatusOK:
		// A captive portal goes away, and a wrong address does not.
		err = fault.Passing(fault.Fixable("%w", Page(resp, a.Kind)), 0)
	default:
		return resp, nil
	}
	_ = resp.Body.Close()
	return nil, err
}
