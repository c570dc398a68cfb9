package install

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// walk compares a value with the Go type that the API server reads it into.
func (o *object) walk(at place, value any, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	entries, isMap := value.(map[string]any)
	items, isList := value.([]any)
	_, isText := value.(string)
	switch kind := t.Kind(); {
	case value == nil, isText && kind == reflect.String:
	case isLeaf(t):
		if data, _ := json.Marshal(value); json.Unmarshal(data, reflect.New(t).Interface()) != nil {
			o.mistyped(at, value, t)
		}
	case isList && kind == reflect.Slice:
		for i, item := range items {
			o.walk(at.item(i), item, t.Elem())
		}
	case isMap && kind == reflect.Map:
		for key, entry := range entries {
			o.walk(at.field(key), entry, t.Elem())
		}
	case isMap && kind == reflect.Struct:
		o.walkStruct(at, entries, fieldsOf(t))
	default:
		o.mistyped(at, value, t)
	}
}

func isLeaf(t reflect.Type) bool {
	kind := t.Kind()
	return kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice || t == reflect.TypeFor[[]byte]() ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func (o *object) walkStruct(at place, entries map[string]any, fields map[string]reflect.StructField) {
	for name, entry := range entries {
		field, known := fields[name]
		if !known {
			o.report(UnknownField, "%s is no field: Helm 3 drops it, and Helm 4 refuses it; %s", at.field(name), instead(name, fields))
			continue
		}
		o.walk(at.field(name), entry, field.Type)
		if items, ok := entry.([]any); ok && field.Type.Kind() == reflect.Slice {
			o.checkEntries(at.field(name), items, field)
		}
	}
}

func instead(name string, fields map[string]reflect.StructField) string {
	for _, known := range slices.Sorted(maps.Keys(fields)) {
		if len(name) < maxQuote && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(known)) <= len(known)/5 {
			return "write " + known
		}
	}
	return "move it to where it belongs, or remove it"
}

var knownFields sync.Map

// fieldsOf returns a struct's fields by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	if fields, ok := knownFields.Load(t); ok {
		return fields.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field
		}
	}
	knownFields.Store(t, fields)
	return fields
}

func (o *object) mistyped(at place, value any, t reflect.Type) {
	var got string
	switch value := value.(type) {
	case map[string]any:
		got = "a map"
	case []any:
		got = "a list"
	case string:
		got = "the text " + quote(value)
		if t == reflect.TypeFor[[]byte]() {
			got = "plain text" // which may be a password
		}
	case bool:
		got = fmt.Sprint("the boolean ", value)
	default:
		got = fmt.Sprint("the number ", value)
	}
	fix := "make it " + expected(t)
	if t.Kind() == reflect.String && !strings.HasPrefix(got, "a ") {
		fix = "put it in quotes, as the function quote does"
	}
	o.report(MistypedField, "%s is %s; %s", at, got, fix)
}

func expected(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		return "a quantity, such as 500m or 2Gi"
	case t == reflect.TypeFor[intstr.IntOrString]():
		return "a whole number or text"
	case t == reflect.TypeFor[[]byte]():
		return "base64, as the function b64enc does"
	case kind == reflect.String:
		return "text"
	case kind == reflect.Bool:
		return "true or false, without quotes"
	case kind == reflect.Slice:
		return "a list"
	case reflect.Zero(t).CanInt():
		return fmt.Sprintf("a whole number of %d bits, without quotes", t.Bits())
	case isLeaf(t):
		return "a valid " + t.Name()
	}
	return "a map"
}

// listKeys holds the keys of server-side apply, where the Go types do not name them all.
var listKeys = map[reflect.Type][]string{
	reflect.TypeFor[corev1.ContainerPort]():            {"containerPort", "protocol"},
	reflect.TypeFor[corev1.ServicePort]():              {"port", "protocol"},
	reflect.TypeFor[corev1.TopologySpreadConstraint](): {"topologyKey", "whenUnsatisfiable"},
	reflect.TypeFor[corev1.ResourceClaim]():            {"name"},
}

// checkEntries finds what server-side apply refuses of a list that it merges.
func (o *object) checkEntries(at place, items []any, field reflect.StructField) {
	keys := listKeys[field.Type.Elem()]
	if keys == nil && !strings.Contains(field.Tag.Get("patchStrategy"), "merge") {
		return
	} else if keys == nil {
		keys = strings.Fields(field.Tag.Get("patchMergeKey"))
	}
	seen := map[string]int{}
	for i, item := range items {
		if item == nil {
			o.report(MistypedField, "%s is empty, which Helm 4 refuses; remove the entry", at.item(i))
		} else if id := entryID(item, keys); id != "" {
			if seen[id]++; seen[id] == 2 {
				o.report(DuplicateEntry, "%s has %s twice, which Helm 4 refuses; remove one", at, id)
			}
		}
	}
}

func entryID(item any, keys []string) string {
	if text, ok := item.(string); ok {
		return quote(text)
	}
	entries, _ := item.(map[string]any)
	var parts []string
	for _, key := range keys {
		value := entries[key]
		if value == nil && key == "protocol" {
			value = string(corev1.ProtocolTCP)
		}
		if value != nil {
			text, _ := json.Marshal(value)
			parts = append(parts, key+" "+string(text))
		}
	}
	return strings.Join(parts, " with ")
}
