package compat

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// fact is one line of what is rendered. In its field, an item of a list is known by its name and not by its position.
type fact struct {
	owner       identity
	field, text string
}

// effect is what setting a value does to a render.
type effect struct {
	gained, lost []fact
	refusal      *Refusal
	// void is set if the chart does not render without the value either.
	void bool
}

func (e effect) changes() bool { return len(e.gained)+len(e.lost) > 0 }

func effectOf(before, after *outcome) (e effect) {
	switch {
	case !before.ok():
		return effect{void: true, refusal: before.refusal}
	case !after.ok():
		return effect{refusal: after.refusal}
	}
	was := map[identity]resource{}
	for _, r := range before.resources {
		was[r.id] = r
	}
	for _, r := range after.resources {
		if was[r.id].vetted != r.vetted {
			e.compare(r.id, "", was[r.id].telling(), r.telling())
		}
		delete(was, r.id)
	}
	for _, r := range before.resources {
		if _, gone := was[r.id]; gone {
			e.compare(r.id, "", r.telling(), nil)
		}
	}
	// What is on both sides has only moved in a list, or its resource is renamed.
	unnamed := func(f fact) fact { f.owner.name, f.owner.namespace = "", ""; return f }
	balance := map[fact]int{}
	for _, f := range e.gained {
		balance[unnamed(f)]++
	}
	for _, f := range e.lost {
		balance[unnamed(f)]--
	}
	e.gained = slices.DeleteFunc(e.gained, func(f fact) bool { return balance[unnamed(f)] <= 0 })
	e.lost = slices.DeleteFunc(e.lost, func(f fact) bool { return balance[unnamed(f)] >= 0 })
	return e
}

// telling returns as much of a resource as tells what a value does.
func (r resource) telling() any {
	switch {
	case r.body == nil || r.isTest():
		return nil
	case r.id.kind == crdKind:
		return Values{"metadata": r.body["metadata"]}
	case r.id.kind != "Secret" || r.id.group != "":
		return r.body
	}
	data := Values{}
	for key, value := range secretData(r) {
		plain, _ := base64.StdEncoding.DecodeString(textOf(value))
		data[key] = string(plain)
	}
	body := maps.Clone(r.body)
	body["data"], body["stringData"] = data, nil
	return body
}

func (e *effect) compare(owner identity, field string, before, after any) {
	switch {
	case equal(before, after):
	case shapeOf(before) == mapShape && shapeOf(after) == mapShape:
		for _, key := range keysOf(table(before), table(after)) {
			e.compare(owner, field+fieldMark+key, dig(before, key), dig(after, key))
		}
	case shapeOf(before) == listShape && slices.EqualFunc(items(before), items(after), func(a, b any) bool { return nameOf(a) != "" && nameOf(a) == nameOf(b) }):
		for i, item := range items(before) {
			e.compare(owner, itemField(field, i, item), item, items(after)[i])
		}
	default:
		e.lost, e.gained = factsOf(e.lost, owner, field, before), factsOf(e.gained, owner, field, after)
	}
}

// fieldMark parts the keys of a field, which may have dots in them.
const fieldMark = "\x00"

func (f fact) place() string {
	return strings.ReplaceAll(strings.TrimPrefix(f.field, fieldMark), fieldMark, ".")
}

// key returns the field's last key.
func (f fact) key() string { return f.field[strings.LastIndex(f.field, fieldMark)+1:] }

// itemField leaves out the name of a pod's first container, which is its main one whatever it is called.
func itemField(list string, i int, item any) string {
	if i == 0 && strings.HasSuffix(list, fieldMark+"containers") {
		return list + "[]"
	}
	return list + "[" + nameOf(item) + "]"
}

func nameOf(item any) string {
	name, _ := dig(item, "name").(string)
	return name
}

func factsOf(all []fact, owner identity, field string, node any) []fact {
	switch node := node.(type) {
	case nil:
	case map[string]any:
		for _, key := range keysOf(node) {
			all = factsOf(all, owner, field+fieldMark+key, node[key])
		}
	case []any:
		flag := ""
		for i, item := range node {
			word, isWord := item.(string)
			if isWord && flag != "" && !strings.HasPrefix(word, "-") {
				item = flag + "=" + word // a flag's value may be an argument of its own
			}
			if all, flag = factsOf(all, owner, itemField(field, i, item), item), ""; strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "= ") {
				flag = word
			}
		}
	default:
		for line := range strings.Lines(textOf(node)) {
			if line = strings.TrimSpace(line); line != "" {
				all = append(all, fact{owner, field, line})
			}
		}
	}
	return all
}

func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		other, isMap := b.(map[string]any)
		return isMap && maps.EqualFunc(a, other, equal)
	case []any:
		other, isList := b.([]any)
		return isList && slices.EqualFunc(a, other, equal)
	default:
		return shapeOf(b) != mapShape && shapeOf(b) != listShape && a == b
	}
}

// words returns the scalars and made-up keys in a value, by which it can be found in the output.
func words(value any) (all []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range keysOf(value) {
			if strings.HasPrefix(key, markerKey) {
				all = append(all, key)
			}
			all = append(all, words(value[key])...)
		}
	case []any:
		for _, item := range value {
			all = append(all, words(item)...)
		}
	case string:
		if strings.Contains(value, marker) {
			return []string{marker}
		}
		return strings.Fields(value)
	case float64:
		return []string{fmt.Sprint(value)}
	}
	return all
}

// landings returns the facts that show a value.
func (e effect) landings(value any) []fact {
	wanted := words(value)
	return slices.DeleteFunc(slices.Clone(e.gained), func(f fact) bool {
		return !slices.ContainsFunc(wanted, func(word string) bool {
			return strings.Contains(strings.ToLower(f.text), strings.ToLower(word)) || word == markerKey && strings.Contains(f.field, word)
		})
	})
}

var (
	localName     = regexp.MustCompile(`(volumes|volumeMounts|ports)\[[^\]]*\]`)
	dottedNumbers = regexp.MustCompile(`v?\d+(\.\d+)+`)
	unquoted      = strings.NewReplacer(`"`, "", "'", "", `\`, "", " ", "")
)

// trace is an effect in a form that two charts can share, whatever they call their resources, volumes and ports, and whatever their versions.
type trace map[string]identity

// traceOf goes by where a value shows or, if it shows nowhere, by all that it changes.
func traceOf(e effect, value any) trace {
	return traceWith(e, value, func(field string) string { return localName.ReplaceAllString(field, "$1[]") })
}

// exactTrace keeps the names of volumes and ports.
func exactTrace(e effect, value any) trace {
	return traceWith(e, value, func(field string) string { return field })
}

func traceWith(e effect, value any, spell func(field string) string) trace {
	t := trace{}
	add := func(sign string, f fact, line string) {
		kind := f.owner.kind
		if slices.Contains(workloads, kind) {
			kind = "workload"
		}
		line = dottedNumbers.ReplaceAllString(unquoted.Replace(line), "")
		t[strings.ToLower(sign+kind+spell(f.field)+"="+line)] = f.owner
	}
	landings := e.landings(value)
	for _, f := range landings {
		line := f.text
		if all := words(value); len(all) == 1 { // so that a number and a text leave the same trace
			line = strings.ReplaceAll(strings.ToLower(line), strings.ToLower(all[0]), marker)
		}
		if f.key() == "image" { // the other parts of an image have defaults of their own
			line = imagePart(line)
		}
		add("", f, line)
	}
	if len(landings) == 0 {
		for sign, facts := range map[string][]fact{"+": e.gained, "-": e.lost} {
			for _, f := range facts {
				if f.key() != "image" && !strings.Contains(f.field, fieldMark+"labels"+fieldMark) || len(facts) < 3 {
					add(sign, f, f.text)
				}
			}
		}
	}
	return t
}

// imagePart says which part of an image's reference holds the marker.
func imagePart(image string) string {
	before, after, _ := strings.Cut(image, marker)
	switch {
	case strings.HasSuffix(before, "@") || strings.HasSuffix(before, "sha256:"):
		return "digest"
	case strings.HasSuffix(before, ":"):
		return "tag"
	case strings.Contains(before[strings.LastIndex(before, "/")+1:], ":"):
		return "variant"
	case strings.HasPrefix(after, "/"):
		return "registry"
	case after == "":
		return "whole"
	}
	return "repository"
}

// likeness is the share of two traces that both have. sameOwner is set if some of that is in a resource of one name.
func likeness(a, b trace) (share float64, sameOwner bool) {
	common := 0
	for line, owner := range a {
		if other, shared := b[line]; shared {
			common, sameOwner = common+1, sameOwner || owner.name == other.name
		}
	}
	return float64(common) / float64(max(len(a)+len(b)-common, 1)), sameOwner
}
