package compat

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// side is one version of the chart, with what has been learnt of it.
type side struct {
	Chart
	usage   usage.Usage
	parser  *parser
	renders sync.Map
	// templates holds each template's text by its path within the chart.
	templates map[string]string
}

func newSide(chart Chart, p *parser) *side {
	var sources []usage.Source
	templates := map[string]string{}
	for _, part := range chart.Parts {
		sources = append(sources, part.Source)
		for name, content := range part.Templates {
			_, file, _ := strings.Cut(name, "/")
			templates[file] = content
		}
	}
	return &side{Chart: chart, usage: usage.Analyse(sources, chart.Defaults), parser: p, templates: templates}
}

// outcome is the result of one render.
type outcome struct {
	refusal   *Refusal
	resources []resource
	// installed holds the resources that Helm tracks from release to release, which hooks are not.
	installed map[identity]resource
}

func (o *outcome) ok() bool { return o.refusal == nil }

func (s *side) render(values Values) *outcome { return s.renderAs(values, Run{}) }

func (s *side) renderAs(values Values, run Run) *outcome {
	type question struct {
		values string
		run    Run
	}
	once, _ := s.renders.LoadOrStore(question{encode(overlay(nil, values)), run}, sync.OnceValue(func() *outcome {
		files, refusal := s.Renderer.Render(values, run)
		if refusal != nil {
			return &outcome{refusal: refusal}
		}
		return s.read(files)
	}))
	return once.(func() *outcome)()
}

func (s *side) read(files map[string]string) *outcome {
	o := &outcome{installed: map[identity]resource{}}
	for _, name := range keysOf(files) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		_, file, _ := strings.Cut(name, "/")
		resources, err := s.parser.parse(file, files[name])
		if err != nil {
			return &outcome{refusal: &Refusal{Place: file, Message: "the output is not valid YAML: " + err.Error(), Crashed: true}}
		}
		o.resources = append(o.resources, resources...)
		for _, r := range resources {
			if !r.hook {
				o.installed[r.id] = r
			}
		}
	}
	return o
}

// effective returns the value that templates see at a path.
func (s *side) effective(values Values, at usage.Path) any {
	if value, set := find(values, at...); set {
		return value
	}
	return dig(s.Defaults, at...)
}

func (s *side) hasDefault(at usage.Path) bool {
	_, ok := find(s.Defaults, at...)
	return ok
}

// mentions reports whether any template holds one of the words.
func (s *side) mentions(words ...string) bool {
	for _, content := range s.templates {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(content, word) }) {
			return true
		}
	}
	return false
}

var checksum = regexp.MustCompile(`\b[0-9a-f]{64}\b`)

// differs reports whether two renders install different things. A checksum of the values is no difference.
func (o *outcome) differs(other *outcome) bool {
	return !slices.EqualFunc(o.resources, other.resources, func(a, b resource) bool {
		return reflect.DeepEqual(a.body, b.body) ||
			checksum.ReplaceAllString(encode(a.body), "") == checksum.ReplaceAllString(encode(b.body), "")
	})
}

// together runs the work for the old and the new chart at once.
func together(old, next func()) {
	var wg sync.WaitGroup
	wg.Go(old)
	next()
	wg.Wait()
}
