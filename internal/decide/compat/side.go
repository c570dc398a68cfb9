package compat

import (
	"path"
	"regexp"
	"runtime"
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
	// seen holds the resources of all trials.
	seen map[identity]bool
	// reaches holds each set of Templates once, so that equal runs are equal.
	reaches   sync.Map
	knobs     func() []knob
	commented func() map[string]any
	comments  func() map[string]string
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
	s := &side{Chart: chart, usage: usage.Analyse(sources, chart.Defaults), parser: p, templates: templates, seen: map[identity]bool{}}
	s.knobs = sync.OnceValue(s.findKnobs)
	s.commented = sync.OnceValue(func() map[string]any { return commentedValues(chart.Parts) })
	s.comments = sync.OnceValue(func() map[string]string { return commentsIn(chart.Parts[0].ValuesText) })
	return s
}

// reach returns the templates that a value can change, and those that may refuse it from their notes.
func (s *side) reach(at usage.Path) *Templates {
	names, known := s.usage.Reach(at)
	if !known {
		return nil
	}
	for _, part := range s.Parts {
		if notes := path.Join(part.Dir, "templates", "NOTES.txt"); s.usage.Refuses[notes] {
			names = append(names, notes)
		}
	}
	slices.Sort(names)
	set, _ := s.reaches.LoadOrStore(strings.Join(names, "\n"), &Templates{names})
	return set.(*Templates)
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
		return s.read(values, run, true)
	}))
	return once.(func() *outcome)()
}

// renderOnce keeps nothing, for a render that is not asked for again.
func (s *side) renderOnce(values Values, run Run) *outcome { return s.read(values, run, false) }

func (s *side) read(values Values, run Run, keep bool) *outcome {
	files, refusal := s.Renderer.Render(values, run)
	if refusal != nil {
		return &outcome{refusal: refusal}
	}
	o := &outcome{installed: map[identity]resource{}}
	for _, name := range keysOf(files) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		_, file, _ := strings.Cut(name, "/")
		resources, err := s.parser.parse(file, files[name], keep)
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
		return a.vetted == b.vetted || equal(a.body, b.body) ||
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

const maxWorkers = 4 // each holds a render in memory

// inParallel returns the results in the order of the inputs.
func inParallel[In, Out any](inputs []In, work func(In) Out) []Out {
	results, next := make([]Out, len(inputs)), make(chan int, len(inputs))
	for i := range inputs {
		next <- i
	}
	close(next)
	var wg sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		wg.Go(func() {
			for i := range next {
				results[i] = work(inputs[i])
			}
		})
	}
	wg.Wait()
	return results
}
