package catalogue

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// Only what lies between these marks is ever replaced.
const (
	beginMark = "<!-- chartwright:begin -->"
	endMark   = "<!-- chartwright:end -->"
)

const (
	readmeFile = "README.md"
	pageFile   = "index.html"
)

var (
	//go:embed page.html
	emptyPage string
	//go:embed section.html
	sectionTemplate string
)

// Files returns the files to write beside an index. One that cannot be updated
// without harm is left alone with a warning, and never holds up a release.
func (c Catalogue) Files(ctx context.Context, view destination.View, index io.ReadSeeker) (files map[string][]byte, warnings []string, err error) {
	list, err := c.list(index)
	if err != nil {
		return nil, nil, err
	}
	if c.Address.URL == "" {
		warnings = append(warnings, "the catalogue cannot say where the repository is served; set the destination's url")
	}
	files = map[string][]byte{}
	for _, update := range []func(context.Context, destination.View) (string, []byte, error){list.readme, list.page} {
		name, data, err := update(ctx, view)
		switch {
		case fault.IsFixable(err):
			warnings = append(warnings, fmt.Sprintf("the catalogue is left out of %s: %v", name, err))
		case err != nil:
			return nil, nil, err
		default:
			files[name] = data
		}
	}
	return files, warnings, nil
}

// first returns the first of the files that exists, or else no content under the first name.
func first(ctx context.Context, view destination.View, names ...string) (name string, data []byte, found bool, err error) {
	for _, name := range names {
		if found, err = view.Has(ctx, name); found && err == nil {
			data, err = view.Read(ctx, name)
		}
		if found || err != nil {
			return name, data, found, err
		}
	}
	return names[0], nil, false, nil
}

func (l listing) readme(ctx context.Context, view destination.View) (string, []byte, error) {
	name, text, _, err := first(ctx, view, readmeFile, "readme.md", "Readme.md")
	if err != nil {
		return name, nil, err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return name, nil, fault.Fixable("it is not UTF-8; save it as that")
	}
	if !bytes.Contains(text, []byte(beginMark)) && !bytes.Contains(text, []byte(endMark)) {
		gap := "\n\n"
		if len(text) == 0 {
			gap = ""
		} else if bytes.HasSuffix(text, []byte("\n")) {
			gap = "\n"
		}
		text = append(text, withLineEnds(text, gap+beginMark+"\n"+endMark+"\n")...)
	}
	text, err = splice(text, l.markdown())
	return name, text, err
}

func (l listing) page(ctx context.Context, view destination.View) (string, []byte, error) {
	// Jekyll makes the home page from an index.md, which an index.html would displace.
	name, text, found, err := first(ctx, view, pageFile, "index.md")
	switch {
	case err != nil:
		return pageFile, nil, err
	case name != pageFile:
		return pageFile, nil, fault.Fixable("%s is the home page; remove it to get the generated one", name)
	case !found:
		text = []byte(strings.ReplaceAll(emptyPage, "TITLE", template.HTMLEscapeString(l.Title)))
	}
	section, err := template.New(pageFile).Parse(sectionTemplate)
	if err != nil {
		return pageFile, nil, err
	}
	var html strings.Builder
	if err := section.Execute(&html, l); err != nil {
		return pageFile, nil, err
	}
	text, err = splice(text, withoutLiquid(html.String()))
	return pageFile, text, err
}

func splice(text []byte, section string) ([]byte, error) {
	begin, end := bytes.Index(text, []byte(beginMark)), bytes.Index(text, []byte(endMark))
	if begin < 0 || end < begin || bytes.Count(text, []byte(beginMark)) > 1 {
		return nil, fault.Fixable("it is hand-written; put the lines %s and %s, once each, where the list should go", beginMark, endMark)
	}
	return slices.Concat(text[:begin+len(beginMark)], withLineEnds(text, "\n"+section), text[end:]), nil
}

func withLineEnds(model []byte, text string) []byte {
	if bytes.Contains(model, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text)
}

// withoutLiquid keeps Jekyll from running a chart's text as a template, which could fail the whole site's build.
func withoutLiquid(text string) string { return strings.ReplaceAll(text, "{", "&#123;") }

func (l listing) markdown() string {
	text := func(s string) string { return withoutLiquid(notes.Text(s)) }
	var out strings.Builder
	fmt.Fprintf(&out, "\n## Charts\n\n%s\n\n", notes.Block("sh", l.Add))
	for _, c := range l.Charts {
		fmt.Fprintf(&out, "### %s\n\n", text(c.Name))
		if c.Deprecated {
			out.WriteString("**Deprecated.** ")
		}
		fmt.Fprintf(&out, "%s\n\n%s\n\n| Version | App version | Date | Notes |\n|---|---|---|---|\n", text(c.Description), notes.Block(c.Language, c.Usage))
		for _, r := range c.Releases {
			var remarks []string
			if r.Breaking {
				remarks = append(remarks, "**Breaking**")
			}
			for _, change := range r.Changes {
				remarks = append(remarks, text(change.String()))
			}
			fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", text(r.Version), text(r.AppVersion), r.Date, strings.Join(remarks, "<br>"))
		}
		out.WriteString("\n")
	}
	return out.String()
}
