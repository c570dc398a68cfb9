package install

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

// syntax is one of Kubernetes' ways of spelling a name.
type syntax struct {
	rule   compat.Rule
	faults func(string) []string
	use    string
}

const betweenAlphanumerics = ", with a letter or a digit at each end"

var (
	subdomain   = syntax{InvalidName, content.IsDNS1123Subdomain, "at most 253 lower-case letters, digits, dashes and dots" + betweenAlphanumerics}
	dnsLabel    = syntax{InvalidName, content.IsDNS1123Label, "at most 63 lower-case letters, digits and dashes" + betweenAlphanumerics}
	serviceName = syntax{InvalidName, validation.IsDNS1035Label, "at most 63 lower-case letters, digits and dashes, with a letter first and no dash last"}
	pathSegment = syntax{InvalidName, content.IsPathSegmentName, "a name without / and %"}
	portName    = syntax{InvalidName, validation.IsValidPortName, "at most 15 lower-case letters, digits and single dashes, with a letter among them and no dash at an end"}
	dataKey     = syntax{InvalidName, validation.IsConfigMapKey, "letters, digits, dashes, underscores and dots"}
	envName     = syntax{InvalidName, validation.IsRelaxedEnvVarName, "printable ASCII without ="}
	labelValue  = syntax{InvalidLabel, content.IsLabelValue, "at most 63 letters, digits, dashes, underscores and dots" + betweenAlphanumerics}
	labelKey    = syntax{InvalidLabel, content.IsLabelKey, "an optional domain and /, then " + labelValue.use}
)

// shortest returns text as the shortest release name gives it, so that no finding is of our own name's making.
func shortest(text string) string { return strings.ReplaceAll(text, Release, "r") }

// spell requires a name.
func (o *object) spell(at place, name string, s syntax) {
	if o.require(at, name != "") {
		o.spellIfSet(at, name, s)
	}
}

func (o *object) spellIfSet(at place, name string, s syntax) {
	if name != "" && len(s.faults(shortest(name))) > 0 {
		o.report(s.rule, "%s is %s; use %s", at, quote(name), s.use)
	}
}

func (o *object) nameSyntax() syntax {
	switch kind := o.kind.Kind; {
	case strings.HasSuffix(kind, "Role"), strings.HasSuffix(kind, "RoleBinding"):
		return pathSegment
	case !builtIn().Recognizes(o.kind):
		return subdomain
	case kind == "Service":
		return serviceName
	case kind == "Namespace", kind == "StatefulSet":
		return dnsLabel
	case kind == "PodDisruptionBudget", kind == "CSIDriver", kind == "CertificateSigningRequest", kind == "ClusterTrustBundle", kind == "IPAddress", kind == "Event":
		return pathSegment
	}
	return subdomain
}

func (o *object) checkMetadata(meta metav1.Object) {
	if meta.GetGenerateName() == "" || meta.GetName() != "" {
		o.spell("metadata.name", meta.GetName(), o.nameSyntax())
	}
	o.spellIfSet("metadata.namespace", meta.GetNamespace(), dnsLabel)
	o.checkLabelsAndAnnotations("metadata", meta)
}

func (o *object) nameFits(limit int) {
	if len(shortest(o.id.name)) > limit {
		o.report(InvalidName, "metadata.name is too long for a %s; cut it to %d characters, as the function trunc does", o.kind.Kind, limit)
	}
}

func (o *object) checkLabelsAndAnnotations(at place, meta metav1.Object) {
	o.checkLabels(at.field("labels"), meta.GetLabels())
	for key := range meta.GetAnnotations() {
		if len(content.IsLabelKey(shortest(strings.ToLower(key)))) > 0 {
			o.report(InvalidLabel, "%s has the key %s; use %s", at.field("annotations"), quote(key), labelKey.use)
		}
	}
	if apivalidation.ValidateAnnotationsSize(meta.GetAnnotations()) != nil {
		o.report(InvalidLabel, "%s hold more than %d KiB; move their content to a ConfigMap", at.field("annotations"), apivalidation.TotalAnnotationSizeLimitB>>10)
	}
}

func (o *object) checkLabels(at place, set map[string]string) {
	for key, value := range set {
		if len(labelKey.faults(shortest(key))) > 0 {
			o.report(InvalidLabel, "%s has the key %s; use %s", at, quote(key), labelKey.use)
		}
		o.spellIfSet(at.field(key), value, labelValue)
	}
}

// checkSelector lets a missing one pass.
func (o *object) checkSelector(at place, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	o.checkLabels(at.field("matchLabels"), selector.MatchLabels)
	for i, expression := range selector.MatchExpressions {
		lenient := metavalidation.LabelSelectorValidationOptions{AllowInvalidLabelValueInSelector: true}
		if faults := metavalidation.ValidateLabelSelectorRequirement(expression, lenient, nil); len(faults) > 0 {
			o.report(InvalidLabel, "%s is no valid requirement (%s); correct it", at.field("matchExpressions").item(i), oneLine(faults[0].Error()))
		}
	}
}

// checkSelects holds a workload's selector against its own pods.
func (o *object) checkSelects(selector *metav1.LabelSelector, pods map[string]string) {
	if !o.require("spec.selector", selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0) {
		return
	}
	o.checkSelector("spec.selector", selector)
	for key, value := range selector.MatchLabels {
		if own, has := pods[key]; !has || own != value {
			o.report(SelectorMismatch, "spec.selector asks for %s, which its pods lack; give spec.template.metadata.labels the same", quote(key+": "+value))
		}
	}
	expressions, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions})
	if err == nil && !expressions.Matches(labels.Set(pods)) {
		o.report(SelectorMismatch, "spec.selector asks for %s, which its pods do not meet; change it, or spec.template.metadata.labels", quote(expressions.String()))
	}
}
