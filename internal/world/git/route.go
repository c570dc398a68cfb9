package git

import (
	"net/http"
	"net/url"
)

// Route says how remotes are reached. The zero value leaves it to git.
type Route struct {
	// CABundle names a file of all the authorities to trust.
	CABundle string
	// Proxy, if set, decides in place of git, which reads the proxy variables in its own way.
	Proxy func(*http.Request) (*url.URL, error)
}

func (r Route) apply(remote string, c *call) error {
	if r.CABundle != "" {
		c.env = append(c.env, "GIT_SSL_CAINFO="+r.CABundle, "GIT_PROXY_SSL_CAINFO="+r.CABundle)
	}
	if r.Proxy == nil {
		return nil
	}
	target, err := url.Parse(remote)
	if err != nil {
		return err
	}
	proxy, err := r.Proxy(&http.Request{URL: target})
	if err != nil {
		return err
	}
	address := ""
	if proxy != nil {
		address = proxy.String()
	}
	c.config, c.env = append(c.config, setting{"http.proxy", address}), append(c.env, "NO_PROXY=", "no_proxy=")
	return nil
}
