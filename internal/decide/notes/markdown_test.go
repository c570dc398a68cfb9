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
		items := append(p.Changes.App, Item{Text: long}) //nolint:gocritic // one list serves every section
		p.Changes = Changes{items, items, items, items, items}
	}
	if body := p.Body(); len(body) > maxBodyBytes || !strings.Contains(body, "more.") {
		t.Errorf("the body has %d bytes, or does not say what is left out", len(body))
	}
}
