package githubsim

import (
	"fmt"
	"maps"
	"strconv"
)

const (
	defaultPageSize = 30
	maxPageSize     = 100
)

// positive reads a parameter as GitHub does, ignoring a senseless value.
func (c *call) positive(name string, fallback int) int {
	if n, err := strconv.ParseInt(c.query.Get(name), 10, 32); err == nil && n > 0 {
		return int(n)
	}
	return fallback
}

func (c *call) pageSize() int {
	size := min(c.positive("per_page", defaultPageSize), maxPageSize)
	if c.options.PageSize > 0 {
		size = min(size, c.options.PageSize)
	}
	return size
}

// link adds to the Link header the request's URL at another position.
func (c *call) link(rel, param, value string) {
	query := maps.Clone(c.query)
	query.Del("before")
	query.Del("after")
	query.Set(param, value)
	c.links = append(c.links, fmt.Sprintf("<%s>; rel=%q", c.canonicalURL(apiPrefix, query), rel))
}

// page returns the items that the request asks for, and links to the others.
func page[T any](c *call, items []T) []T { return pageOf(c, items, c.pageSize()) }

func pageOf[T any](c *call, items []T, size int) []T {
	n, last := c.positive("page", 1), (len(items)+size-1)/size
	if n > 1 {
		c.link("prev", "page", strconv.Itoa(n-1))
	}
	if n < last {
		c.link("next", "page", strconv.Itoa(n+1))
		c.link("last", "page", strconv.Itoa(last))
	}
	if n > 1 {
		c.link("first", "page", "1")
	}
	return items[min((n-1)*size, len(items)):min(n*size, len(items))]
}
