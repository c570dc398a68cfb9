package notes

import (
	"bytes"
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
)

func hostile(random *rand.Rand) string {
	parts := []string{
		"@", "me", "#", "1", "GH-", "https://", "www.", "a.io", " ", "\n", "`", "```", "*", "_", "~", "|", "[", "](", ")", "!",
		"<", ">", "<!--", "-->", "&", "&#64;", "\\", "-", "+", ".", "=", "$", "fixes ", "é",
	}
	text := ""
	for range 1 + random.IntN(8) {
		text += parts[random.IntN(len(parts))]
	}
	return text
}

func toHTML(t *testing.T, markdown string) string {
	t.Helper()
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String())
}

func TestTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	live := regexp.MustCompile(`@\w|#\d|GH-\d|://`)
	for range 20_000 {
		text := hostile(random)
		if Line(text) == "" {
			continue
		}
		rendered := toHTML(t, Text(text))
		inner := strings.TrimSuffix(strings.TrimPrefix(rendered, "<p>"), "</p>")
		shown := html.UnescapeString(inner)
		if strings.Contains(inner, "<") || live.MatchString(shown) || strings.ReplaceAll(shown, gap, "") != Line(text) {
			t.Fatalf("%q is written as %q, and rendered as %q", text, Text(text), rendered)
		}
	}
}

func TestLineWithCodeStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	code, mention := regexp.MustCompile(`<code>[^<]*</code>`), regexp.MustCompile(`(^|\W)@\w\w|://\w`)
	for range 20_000 {
		text := hostile(random)
		for _, m := range []Medium{OnGitHub, InFile} {
			written := m.line(Item{Text: text})
			rendered := toHTML(t, written)
			prose := code.ReplaceAllString(strings.TrimSuffix(strings.TrimPrefix(rendered, "<p>"), "</p>"), " ")
			if strings.Contains(prose, "<") || mention.MatchString(prose) || m == InFile && strings.Contains(written, gap) {
				t.Fatalf("%q is written as %q, and rendered as %q", text, written, rendered)
			}
		}
	}
}

func TestBlockCannotBeLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		text := hostile(random)
		if rendered := toHTML(t, Block("", text)); strings.Count(rendered, "<") != 4 {
			t.Fatalf("%q is rendered as %q", text, rendered)
		}
	}
}

func TestProposalStaysWithinGitHubsLimit(t *testing.T) {
	long := strings.Repeat("<界", 5000)
	p := Proposal{Chart: long, Unpackable: long}
	for range 500 {
		p.Evidence = append(p.Evidence, bump.Evidence{Detail: long, URL: "https://example.com"})
		p.Skipped = append(p.Skipped, bump.Skip{Tag: long, Reason: long})
		p.Destinations = append(p.Destinations, Destination{Name: long, Refusal: long})
		p.Findings, p.NotChecked = append(p.Findings, long), append(p.NotChecked, long)
		p.Holds, p.Warnings = append(p.Holds, long), append(p.Warnings, long)
		g, item := &p.Guide, Item{Text: long}
		g.Actions, g.Quotes, g.Changes, g.Manifests = append(g.Actions, Action{Item: item}), append(g.Quotes, item), append(g.Changes, item), long
		g.Values, g.Fields = append(g.Values, compat.ValueChange{Path: long, New: long}), append(g.Fields, Field{long, []string{long}})
	}
	if body := p.Body(); len(body) > maxBodyBytes || !strings.Contains(body, "more.") {
		t.Errorf("the body has %d bytes, or does not say what is left out", len(body))
	}
}

func TestReleaseKeepsLinksAndNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"See [the guide](https://example.com/a_b?x=1).": `<p>See <a href="https://example.com/a_b?x=1">the guide</a>.</p>`,
		"`[code](https://example.com)`":                 "<p><code>[code](https://example.com)</code></p>",
		"[x](javascript:alert) <b>":                     "<p>[x](javascript:alert) &lt;b&gt;</p>",
	} {
		if got := toHTML(t, InRelease.Rich(text)); got != want {
			t.Errorf("%q is rendered as %q, want %q", text, got, want)
		}
	}
	random := rand.New(rand.NewPCG(7, 8))
	allowed := regexp.MustCompile(`</?(p|code)>|<a href="https?://[^"<>]*">|</a>`)
	for range 20_000 {
		text := hostile(random) + "[" + hostile(random) + "](https://example.com/" + hostile(random) + ")"
		written := InRelease.Rich(text)
		if rendered := toHTML(t, written); strings.Contains(allowed.ReplaceAllString(rendered, ""), "<") || strings.Contains(written, gap) {
			t.Fatalf("%q is written as %q, and rendered as %q", text, written, rendered)
		}
	}
}
