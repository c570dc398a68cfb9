package usage

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

const (
	maxIncludeDepth = 24
	maxVisits       = 300 // of one named template, each with another argument
)

type analyser struct {
	usage    Usage
	trees    map[string]*parse.Tree
	prefixes []Path
	owners   map[string]Path // the prefix of each file's chart
	visited  map[string]map[string]bool
	depth    int
	texts    map[string]string
	// current is the template being followed, text that of its file, and site the place in it.
	current, text string
	site          site
	wanted        []Want
	// touched logs each value as it is named, so that a condition knows its own. Those of the present action begin at action.
	touched []Path
	action  int
	// conditions holds the values of each enclosing condition, the innermost last.
	conditions [][]Path
	negated    bool
	// discarding is set while a result goes to $_, so that only side effects count.
	discarding bool
	// hashing is set while a result goes into a checksum.
	hashing bool
}

// Analyse follows values through the templates of a chart, which comes first, and
// its subcharts. NOTES.txt does not count, since nothing installed depends on it.
func Analyse(sources []Source, defaults map[string]any) Usage {
	a := &analyser{
		usage: Usage{Values: &Node{}, Gates: map[string]bool{}, LooksUp: map[string]bool{}, Refuses: map[string]bool{}, callers: map[string][]string{}},
		trees: map[string]*parse.Tree{}, owners: map[string]Path{}, visited: map[string]map[string]bool{}, texts: map[string]string{},
	}
	// As in Helm, a parent's definition of a name wins, and then that of the first file.
	for i, source := range slices.Backward(sources) {
		a.prefixes = append(a.prefixes, source.Prefix)
		for _, file := range slices.Backward(slices.Sorted(maps.Keys(source.Templates))) {
			a.owners[file], a.texts[file] = source.Prefix, source.Templates[file]
			trees := parseTemplate(file, source.Templates[file])
			a.usage.Broken = a.usage.Broken || trees == nil
			for name, tree := range trees {
				if a.trees[name] == nil || !parse.IsEmptyTree(tree.Root) {
					a.trees[name] = tree
				}
				if i == 0 && name != file {
					a.usage.Defined = append(a.usage.Defined, name)
				}
			}
		}
	}
	slices.Sort(a.usage.Defined)
	a.usage.Defined = slices.Compact(a.usage.Defined)

	for _, source := range sources {
		dot := contextOf(source.Prefix, sources)
		renders := false
		a.current = "the chart"
		for _, file := range slices.Sorted(maps.Keys(source.Templates)) {
			if base := path.Base(file); !strings.HasPrefix(base, "_") && base != "NOTES.txt" {
				renders = true
				a.include(file, dot)
			}
		}
		if renders {
			a.current = tplText
			a.embedded(source, defaults, dot)
		}
		a.current, a.site = helm, 0
		a.use(term{paths: source.Conditions}, Tested|Decides)
		a.use(term{paths: source.Opaque}, Escaped)
	}

	// Notes often hold a chart's checks, so they are followed for their guards alone.
	values := a.usage.Values
	a.usage.Values, a.current = &Node{}, "the chart"
	for _, source := range sources {
		for _, file := range slices.Sorted(maps.Keys(source.Templates)) {
			if path.Base(file) == "NOTES.txt" {
				a.include(file, contextOf(source.Prefix, sources))
			}
		}
	}
	a.usage.Values = values
	for _, set := range []map[string]bool{a.usage.LooksUp, a.usage.Refuses} {
		for _, name := range slices.Collect(maps.Keys(set)) {
			a.usage.addCallers(set, name)
		}
	}
	return a.usage
}

func (u Usage) addCallers(set map[string]bool, name string) {
	for _, caller := range u.callers[name] {
		if !set[caller] {
			set[caller] = true
			u.addCallers(set, caller)
		}
	}
}

func parseTemplate(name, text string) map[string]*parse.Tree {
	trees := map[string]*parse.Tree{}
	parser := parse.New(name)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		return nil
	}
	return trees
}

func contextOf(prefix Path, sources []Source) term {
	subcharts := map[string]term{}
	for _, s := range sources {
		if len(s.Prefix) == len(prefix)+1 && s.Prefix.Within(prefix) {
			subcharts[s.Prefix.Last()] = contextOf(s.Prefix, sources)
		}
	}
	return term{dicts: []*dict{{context: true, fields: map[string]term{"Values": {paths: []Path{prefix}}, "Subcharts": dictOf(subcharts)}}}}
}

// embedded follows the templates inside default values and files, which charts pass to tpl.
func (a *analyser) embedded(source Source, defaults map[string]any, dot term) {
	var follow func(at Path, node any)
	follow = func(at Path, node any) {
		switch node := node.(type) {
		case string:
			a.inline(node, dot)
		case []any:
			for _, item := range node {
				follow(at.Child(Each), item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(node)) {
				if child := at.Child(key); !a.isPrefix(child) {
					follow(child, node[key])
				}
			}
		}
	}
	for _, key := range source.Prefix {
		defaults, _ = defaults[key].(map[string]any)
	}
	follow(source.Prefix, defaults)
	for _, name := range slices.Sorted(maps.Keys(source.Files)) {
		if data := source.Files[name]; !notForTemplates.MatchString(name) && bytes.Contains(data, []byte(".Values")) {
			a.inline(string(data), dot)
		}
	}
}

var notForTemplates = regexp.MustCompile(`^(ci|crds|docs|examples?|tests?|unittests)/|\.md(\.gotmpl)?$|^values[^/]*$`)

func (a *analyser) inline(text string, dot term) {
	if !strings.Contains(text, "{{") {
		return
	}
	if tree := parseTemplate("", text)[""]; tree != nil {
		a.text = text
		a.walk(tree.Root, newScope(dot))
	}
}

func (a *analyser) calls(name string) {
	if !slices.Contains(a.usage.callers[name], a.current) {
		a.usage.callers[name] = append(a.usage.callers[name], a.current)
	}
}

func (a *analyser) isPrefix(p Path) bool {
	return slices.ContainsFunc(a.prefixes, func(prefix Path) bool { return slices.Equal(prefix, p) })
}

func (a *analyser) include(name string, dot term) {
	tree := a.trees[name]
	if tree == nil {
		return
	}
	if !a.hashing { // a checksum is no reaction
		a.calls(name)
	}
	var signature strings.Builder
	dot.signature(&signature, 0)
	if a.visited[name][signature.String()] {
		return
	}
	if a.depth >= maxIncludeDepth || len(a.visited[name]) >= maxVisits {
		a.use(dot, Escaped)
		return
	}
	if a.visited[name] == nil {
		a.visited[name] = map[string]bool{}
	}
	a.visited[name][signature.String()] = true
	caller := *a
	a.depth, a.negated, a.discarding, a.hashing, a.current, a.text = a.depth+1, false, false, false, name, a.texts[tree.ParseName]
	a.walk(tree.Root, newScope(dot))
	a.depth, a.negated, a.discarding, a.hashing = caller.depth, caller.negated, caller.discarding, caller.hashing
	a.current, a.text, a.site, a.action = caller.current, caller.text, caller.site, caller.action
}

// field returns what lies under a key of a term, and records the values that this names.
func (a *analyser) field(t term, key string) term {
	t = t.flat()
	var found []term
	for _, p := range t.paths {
		child := p.Child(key)
		switch {
		case len(p) >= maxPathLength:
			a.usage.Values.ensure(p).Uses |= Escaped
			continue
		case key == "AsMap" && a.isPrefix(p):
			child = p
		case key == "global" && a.isPrefix(p):
			child = Path{key}
		}
		a.usage.Values.ensure(child)
		a.touched = append(a.touched, child)
		found = append(found, term{paths: []Path{child}})
	}
	for _, d := range t.dicts {
		if key != Each {
			found = append(found, d.fields[key], d.fields[Each])
		} else if !d.context {
			for _, name := range slices.Sorted(maps.Keys(d.fields)) {
				found = append(found, d.fields[name])
			}
		}
	}
	return union(found...)
}

// use records a use of a term. A dict that is used whole passes that on to what it holds.
func (a *analyser) use(t term, uses Use) {
	seen := map[*dict]bool{}
	var mark func(term)
	mark = func(t term) {
		t = t.flat()
		a.note(t.paths)
		for _, p := range t.paths {
			n := a.usage.Values.ensure(p)
			a.noteUse(n, uses)
			n.Uses |= uses
		}
		for _, d := range t.dicts {
			if uses&Whole != 0 && !d.context && !seen[d] {
				seen[d] = true
				for _, inner := range d.fields {
					mark(inner)
				}
			}
		}
	}
	mark(t)
}
