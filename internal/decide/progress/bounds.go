package progress

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// What is kept of one chart, and of one failure.
const (
	MaxReleases = 20
	maxItems    = 20
	maxSubjects = 100
	maxText     = 1000
)

// Text cuts a text to the length that is kept, and makes it one that both databases take.
func Text(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "…"
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

// Link returns an address if it is http or https, and else "".
func Link(address string) string {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(address) > maxText {
		return ""
	}
	return address
}

// Time returns a moment as it is kept.
func Time(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// NewPull returns a pull request as it is kept.
func NewPull(number int, title, address string) Pull { return Pull{number, Text(title), Link(address)} }

// Evidence returns the gravest of the evidence, as it is kept.
func Evidence(all []bump.Evidence) []bump.Evidence {
	kept := append([]bump.Evidence{}, all...)
	slices.SortStableFunc(kept, func(a, b bump.Evidence) int { return int(b.Level - a.Level) })
	kept = kept[:min(len(kept), maxItems)]
	for i, e := range kept {
		kept[i] = bump.Evidence{Source: e.Source, Level: e.Level, Detail: Text(e.Detail), URL: Link(e.URL)}
	}
	return kept
}
