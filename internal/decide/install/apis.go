package install

import (
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// builtIn knows the Go type of each built-in kind.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	known := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensionsv1.AddToScheme, apiextensionsv1beta1.AddToScheme)
	_ = builder.AddToScheme(known) // these never fail
	return known
})

// life is the minor versions of Kubernetes that have a kind. removed is 0 while it stays.
type life struct{ introduced, removed int }

func kindOf(apiVersion, kind string) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind)
}

// untyped holds the built-in kinds that client-go has dropped, or never had.
var untyped = map[schema.GroupVersionKind]life{
	kindOf("extensions/v1beta1", "PodSecurityPolicy"):        {3, 16},
	kindOf("policy/v1beta1", "PodSecurityPolicy"):            {10, 25},
	kindOf("autoscaling/v2beta1", "HorizontalPodAutoscaler"): {8, 25},
	kindOf("autoscaling/v2beta2", "HorizontalPodAutoscaler"): {12, 26},
	kindOf("apiregistration.k8s.io/v1beta1", "APIService"):   {7, 22},
	kindOf("apiregistration.k8s.io/v1", "APIService"):        {10, 0},
	kindOf("batch/v2alpha1", "CronJob"):                      {5, 21},
}

func lifeOf(kind schema.GroupVersionKind) (l life, known bool) {
	typed, err := builtIn().New(kind)
	if err != nil {
		l, known = untyped[kind]
		return l, known
	}
	if t, ok := typed.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, l.introduced = t.APILifecycleIntroduced()
	}
	if t, ok := typed.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, l.removed = t.APILifecycleRemoved()
	}
	return l, true
}

func (l life) isOver(minor int) bool { return l.removed != 0 && l.removed <= minor }

func kinds() (all []schema.GroupVersionKind) {
	for kind := range builtIn().AllKnownTypes() {
		if typed, _ := builtIn().New(kind); isObject(typed) {
			all = append(all, kind)
		}
	}
	for kind := range untyped {
		all = append(all, kind)
	}
	return all
}

func isObject(typed runtime.Object) bool {
	_, ok := typed.(metav1.Object)
	return ok
}

// betasOff is the version since which a new beta API is off by default.
const betasOff = 24

func isServed(kind schema.GroupVersionKind, minor int) bool {
	l, _ := lifeOf(kind)
	off := strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta") && l.introduced >= betasOff
	return !off && l.introduced <= minor && !l.isOver(minor)
}

// Served returns what a plain cluster of a minor version offers, as .Capabilities.APIVersions lists it.
func Served(minor int) (apis []string) {
	for _, kind := range kinds() {
		if isServed(kind, minor) {
			apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// servedAs returns the apiVersion under which a cluster has a kind of this name, or "".
func servedAs(name string, minor int) (apiVersion string) {
	for _, kind := range kinds() {
		if kind.Kind == name && isServed(kind, minor) && !strings.Contains(kind.Version, "beta") {
			apiVersion = max(apiVersion, kind.GroupVersion().String())
		}
	}
	return apiVersion
}

// checkKind reports whether the kind is one that a cluster may have.
func (o *object) checkKind(minor int) bool {
	if !o.require("apiVersion", o.kind.Version != "") || !o.require("kind", o.kind.Kind != "") {
		return false
	}
	apiVersion := o.kind.GroupVersion().String()
	l, known := lifeOf(o.kind)
	// A custom resource's group has a dot.
	if custom := strings.Contains(o.kind.Group, ".") && !builtIn().IsGroupRegistered(o.kind.Group); !known && custom || known && l.introduced <= minor && !l.isOver(minor) {
		return true
	}
	instead := servedAs(o.kind.Kind, minor)
	switch {
	case l.isOver(minor) && instead != "":
		o.report(APIRemoved, "Kubernetes 1.%d removed it from %s, and the chart allows later versions; use %s, or set kubeVersion", l.removed, apiVersion, instead)
	case l.isOver(minor):
		o.report(APIRemoved, "Kubernetes 1.%d removed it from %s, and the chart allows later versions; make it only if .Capabilities.APIVersions has it, or set kubeVersion", l.removed, apiVersion)
	case known:
		o.report(UnknownKind, "%s has it since Kubernetes 1.%d, and the chart allows none so new; widen kubeVersion", apiVersion, l.introduced)
	case instead != "":
		o.report(UnknownKind, "Kubernetes has no such kind in %s; use %s", quote(apiVersion), instead)
	default:
		o.report(UnknownKind, "Kubernetes has no such kind in %s; correct kind or apiVersion", quote(apiVersion))
	}
	return false
}
