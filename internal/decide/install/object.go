package install

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// identity is what makes two objects the same one to a cluster.
type identity struct{ group, kind, namespace, name string }

func (id identity) String() string {
	return strings.Join(slices.DeleteFunc([]string{id.kind, id.namespace, id.name}, func(part string) bool { return part == "" }), "/")
}

// object is one rendered object, and what is found in it.
type object struct {
	body     map[string]any
	kind     schema.GroupVersionKind
	id       identity
	hook     string
	findings []Finding
}

func newObject(body map[string]any) *object {
	u := unstructured.Unstructured{Object: body}
	o := &object{body: body, kind: u.GroupVersionKind()}
	o.kind.Kind = u.GetKind()
	o.id = identity{o.kind.Group, o.kind.Kind, u.GetNamespace(), u.GetName()}
	if o.id.namespace == compat.Namespace {
		o.id.namespace = ""
	}
	o.hook, _, _ = unstructured.NestedString(body, "metadata", "annotations", "helm.sh/hook")
	return o
}

func (o *object) isTest() bool {
	for event := range strings.SplitSeq(o.hook, ",") {
		if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(event)), "test") {
			return false
		}
	}
	return true
}

func (o *object) report(rule compat.Rule, format string, args ...any) {
	o.findings = append(o.findings, Finding{Rule: rule, Severity: Error, Object: o.id.String(), Detail: fmt.Sprintf(format, args...)})
}

// check goes from the kind to the fields' types to their values. Of a custom resource, only the metadata is known.
func (o *object) check(kubernetes int) {
	if !o.checkKind(kubernetes) {
		return
	}
	typed, err := builtIn().New(o.kind)
	body := o.body
	if err != nil {
		typed, body = &metav1.PartialObjectMetadata{}, map[string]any{"metadata": o.body["metadata"]}
	}
	o.walk("", body, reflect.TypeOf(typed))
	if slices.ContainsFunc(o.findings, func(f Finding) bool { return f.Rule == MistypedField }) || runtime.DefaultUnstructuredConverter.FromUnstructured(body, typed) != nil {
		return
	}
	if meta, ok := typed.(metav1.Object); ok {
		o.checkMetadata(meta)
	}
	o.checkSpec(typed)
}

// place is a path in an object, such as spec.ports[0].name.
type place string

func (p place) field(name string) place {
	if strings.ContainsAny(name, ". \n[") || name == "" {
		return p + place("["+quote(name)+"]")
	}
	return place(strings.TrimPrefix(string(p)+"."+text.Cut(name, maxQuote), "."))
}

func (p place) item(i int) place { return p + place(fmt.Sprintf("[%d]", i)) }

func (p place) String() string { return cmp.Or(string(p), "the object") }

// require reports a field that has nothing.
func (o *object) require(at place, has bool) bool {
	if !has {
		o.report(MissingField, "%s is missing or empty; set it", at)
	}
	return has
}

// oneOf lets an empty value pass, since the server gives it a default.
func oneOf[T ~string](o *object, at place, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		o.report(InvalidValue, "%s is %s; make it one of %s", at, quote(string(value)), strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", "))
	}
}
