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

const pageFile = "index.html"

var (
	readmeFiles = []string{"README.md", "readme.md", "Readme.md"}
	// Jekyll makes the home page from an index.md, which an index.html would displace.
	pageFiles = []string{pageFile, "index.md"}
)

var (
	//go:embed page.html
	emptyPage string
	//go:embed section.html
	sectionTemplate string
)

// Files is a destination.Deriver. A file that cannot be updated without harm is left alone with a warning, and never holds up a release.
func (c Catalogue) Files(ctx context.Context, view destination.View, index func() (io.ReadSeeker, error)) (files map[string][]byte, warnings []string, err error) {
	return c.files(ctx, view, index, false)
}

// Follow is a destination.Deriver for a writer that keeps no catalogue: it updates the one that another has written, if there is any.
func Follow(ctx context.Context, view destination.View, index func() (io.ReadSeeker, error)) (files map[string][]byte, warnings []string, err error) {
	_, text, err := first(ctx, view, readmeFiles...)
	if last, stamped := readStamp(text); stamped {
		return last.files(ctx, view, index, true)
	}
	if fault.IsFixable(err) {
		err = nil
	}
	return nil, nil, err
}

func (c Catalogue) files(ctx context.Context, view destination.View, index func() (io.ReadSeeker, error), follows bool) (files map[string][]byte, warnings []string, err error) {
	file, err := index()
	if err != nil {
		return nil, nil, err
	}
	list, err := c.list(file)
	if err != nil {
		return nil, nil, err
	}
	files = map[string][]byte{}
	for _, page := range []struct {
		names  []string
		update func(name string, old []byte) ([]byte, error)
	}{{readmeFiles, list.readme}, {pageFiles, list.page}} {
		name, old, err := first(ctx, view, page.names...)
		last, stamped := readStamp(old)
		if err == nil && (follows && !stamped || stamped && list.stamp.yieldsTo(last)) {
			continue
		}
		var data []byte
		if err == nil {
			data, err = page.update(name, old)
		}
		switch {
		case fault.IsFixable(err):
			warnings = append(warnings, fmt.Sprintf("the catalogue is left out of %s: %v", strings.Replace(name, "index.md", pageFile, 1), err))
		case err != nil:
			return nil, nil, err
		case !bytes.Equal(data, old):
			files[name] = data
		}
	}
	if c.Address.URL == "" && len(files) > 0 && !follows {
		warnings = append(warnings, "the catalogue cannot say where the repository is served; set the destination's url")
	}
	return files, warnings, nil
}

// first returns the first of the files that exists, or else no content under the first name.
func first(ctx context.Context, view destination.View, names ...string) (name string, data []byte, err error) {
	for _, name := range names {
		found, err := view.Has(ctx, name)
		if found && err == nil {
			data, err = view.Read(ctx, name)
		}
		if found || err != nil {
			return name, data, err
		}
	}
	return names[0], nil, nil
}

func (l listing) readme(_ string, text []byte) ([]byte, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fault.Fixable("it is not UTF-8; save it as that")
	}
	if !bytes.Contains(text, []byte(beginMark)) && !bytes.Contains(text, []byte(endMark)) {
		gap := "\n\n"
		if len(text) == 0 {
			gap = ""
		} else if bytes.HasSuffix(text, []byte("\n")) {
			gap = "\n"
		}
		text = append(slices.Clip(text), withLineEnds(text, gap+beginMark+"\n"+endMark+"\n")...)
	}
	return splice(text, l.stamp.String()+l.markdown())
}

func (l listing) page(name string, text []byte) ([]byte, error) {
	if name != pageFile {
		return nil, fault.Fixable("%s is the home page; remove it to get the generated one", name)
	}
	if text == nil {
		text = []byte(strings.ReplaceAll(emptyPage, "TITLE", template.HTMLEscapeString(l.Title)))
	}
	section, err := template.New(pageFile).Parse(sectionTemplate)
	if err != nil {
		return nil, err
	}
	var html strings.Builder
	if err := section.Execute(&html, l); err != nil {
		return nil, err
	}
	return splice(text, l.stamp.String()+withoutLiquid(html.String()))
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
			} else if r.MayBreak {
				remarks = append(remarks, "May break")
			}
			fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", text(r.Version), text(r.AppVersion), r.Date, strings.Join(remarks, ""))
		}
		for _, r := range c.Releases {
			if guide := r.Guide.Markdown(notes.OnGitHub, 5); guide != "" {
				// An entity would show in code, so there a space parts what Jekyll would run.
				fmt.Fprintf(&out, "\n#### %s %s\n\n%s\n", text(c.Name), text(r.Version), strings.NewReplacer("{{", "{ { ", "{%", "{ %").Replace(guide))
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}
