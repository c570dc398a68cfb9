package status

import (
	_ "embed" // the pages
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/app/page"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

var (
	//go:embed parts.html
	partsText string
	//go:embed charts.html
	chartsText string
	//go:embed chart.html
	chartText string
	//go:embed failures.html
	failuresText string

	funcs = template.FuncMap{
		"when": when, "ago": ago, "label": label, "waits": progress.Waits, "address": address, "link": progress.Link, "parts": partsOf, "join": strings.Join,
	}

	chartsPage   = page.New[chartList](partsText+chartsText, funcs)
	chartPage    = page.New[history](partsText+chartText, funcs)
	failuresPage = page.New[failureList](partsText+failuresText, funcs)
	refusalPage  = page.New[refusal](partsText+`{{ define "title" }}Status{{ end }}{{ define "main" }}<p class="problem">{{ .Text }}</p>{{ end }}`, funcs)
)

func when(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	default:
		return "at " + when(t)
	}
}

// parts is an error's sentence, and what that introduces: YAML or a command, whose layout matters.
type parts struct{ Sentence, Block string }

func partsOf(text string) parts {
	if sentence, block, found := strings.Cut(text, ":\n"); found {
		return parts{sentence + ":", block}
	}
	return parts{Sentence: text}
}

func label(wait progress.Wait) string {
	switch wait {
	case progress.Image:
		return "an image"
	case progress.Merging:
		return "the merge"
	case progress.Site:
		return "the site"
	case progress.AppRelease:
		return "the app's next release"
	case progress.MinimumAge:
		return "minimum age"
	case progress.GitHub:
		return "GitHub to catch up"
	case progress.Fix:
		return "a fix"
	case progress.Retry:
		return "another try"
	default:
		return string(wait)
	}
}

func address(c progress.Chart) string {
	query := url.Values{"repository": {string(c.Repository)}, "chart": {c.Name}}
	if c.Branch != "" {
		query.Set("branch", c.Branch)
	}
	return Path + "/chart?" + query.Encode()
}
