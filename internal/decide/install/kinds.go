package install

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// checkSpec holds those of the API server's rules that charts break most. The server's own are in no library.
func (o *object) checkSpec(typed runtime.Object) {
	switch t := typed.(type) {
	case *corev1.Pod:
		o.checkPod("spec", &t.Spec, nil)
	case *appsv1.Deployment:
		o.checkSelects(t.Spec.Selector, t.Spec.Template.Labels)
		o.checkTemplate("spec.template", &t.Spec.Template)
		strategy := t.Spec.Strategy
		oneOf(o, "spec.strategy.type", strategy.Type, appsv1.RollingUpdateDeploymentStrategyType, appsv1.RecreateDeploymentStrategyType)
		o.excludes("spec.strategy", "type: Recreate", "rollingUpdate", strategy.Type == appsv1.RecreateDeploymentStrategyType && strategy.RollingUpdate != nil)
	case *appsv1.DaemonSet:
		o.checkSelects(t.Spec.Selector, t.Spec.Template.Labels)
		o.checkTemplate("spec.template", &t.Spec.Template)
	case *appsv1.ReplicaSet:
		o.checkSelects(t.Spec.Selector, t.Spec.Template.Labels)
		o.checkTemplate("spec.template", &t.Spec.Template)
	case *appsv1.StatefulSet:
		var claims []string
		for _, claim := range t.Spec.VolumeClaimTemplates {
			claims = append(claims, claim.Name)
		}
		o.checkSelects(t.Spec.Selector, t.Spec.Template.Labels)
		o.checkTemplate("spec.template", &t.Spec.Template, claims...)
	case *batchv1.Job:
		if t.Spec.ManualSelector != nil && *t.Spec.ManualSelector {
			o.checkSelects(t.Spec.Selector, t.Spec.Template.Labels)
		} else {
			o.nameFits(63) // it becomes a label of its pods
		}
		o.checkTemplate("spec.template", &t.Spec.Template)
	case *batchv1.CronJob:
		o.nameFits(52)
		o.require("spec.schedule", t.Spec.Schedule != "")
		o.checkTemplate("spec.jobTemplate.spec.template", &t.Spec.JobTemplate.Spec.Template)
	case *corev1.Service:
		o.checkService(t.Spec)
	case *networkingv1.Ingress:
		o.checkIngress(t.Spec)
	case *networkingv1.NetworkPolicy:
		o.checkSelector("spec.podSelector", &t.Spec.PodSelector)
	case *corev1.ConfigMap:
		o.checkSize(checkData(o, "data", t.Data) + checkData(o, "binaryData", t.BinaryData))
	case *corev1.Secret:
		o.checkSize(checkData(o, "data", t.Data) + checkData(o, "stringData", t.StringData))
	case *corev1.PersistentVolumeClaim:
		o.require("spec.accessModes", len(t.Spec.AccessModes) > 0)
		o.require("spec.resources.requests.storage", !t.Spec.Resources.Requests.Storage().IsZero())
	case *policyv1.PodDisruptionBudget:
		o.checkSelector("spec.selector", t.Spec.Selector)
		o.excludes("spec", "minAvailable", "maxUnavailable", t.Spec.MinAvailable != nil && t.Spec.MaxUnavailable != nil)
	case *autoscalingv2.HorizontalPodAutoscaler:
		if least, most := t.Spec.MinReplicas, t.Spec.MaxReplicas; o.require("spec.maxReplicas", most > 0) && least != nil && *least > most {
			o.report(InvalidValue, "spec.minReplicas is %d, above spec.maxReplicas; lower it", *least)
		}
	case *rbacv1.Role:
		o.checkRules(t.Rules)
	case *rbacv1.ClusterRole:
		o.checkRules(t.Rules)
	case *rbacv1.RoleBinding:
		o.checkBinding(t.RoleRef, t.Subjects, "Role", "ClusterRole")
	case *rbacv1.ClusterRoleBinding:
		o.checkBinding(t.RoleRef, t.Subjects, "ClusterRole")
	case *admissionv1.ValidatingWebhookConfiguration:
		for i, hook := range t.Webhooks {
			o.checkWebhook(i, hook.SideEffects, hook.AdmissionReviewVersions)
		}
	case *admissionv1.MutatingWebhookConfiguration:
		for i, hook := range t.Webhooks {
			o.checkWebhook(i, hook.SideEffects, hook.AdmissionReviewVersions)
		}
	case *apiextensionsv1.CustomResourceDefinition:
		o.checkDefinition(t.Spec)
	}
}

func (o *object) checkService(spec corev1.ServiceSpec) {
	oneOf(o, "spec.type", spec.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeExternalName)
	o.checkLabels("spec.selector", spec.Selector)
	if spec.Type == corev1.ServiceTypeExternalName {
		o.require("spec.externalName", spec.ExternalName != "")
	} else if spec.ClusterIP != corev1.ClusterIPNone && len(spec.ClusterIPs) == 0 {
		o.require("spec.ports", len(spec.Ports) > 0)
	}
	inside := spec.Type == "" || spec.Type == corev1.ServiceTypeClusterIP
	o.excludes("spec", "type: ClusterIP", "externalTrafficPolicy", inside && spec.ExternalTrafficPolicy != "" && len(spec.ExternalIPs) == 0)
	names := map[string]bool{}
	for i, port := range spec.Ports {
		at := place("spec.ports").item(i)
		if len(spec.Ports) > 1 || port.Name != "" {
			o.spell(at.field("name"), port.Name, dnsLabel)
		}
		o.isUnique(at.field("name"), port.Name, names)
		o.checkPort(at.field("port"), intstr.FromInt32(port.Port))
		o.checkProtocol(at, port.Protocol)
		if port.TargetPort.IntVal != 0 || port.TargetPort.StrVal != "" {
			o.checkPort(at.field("targetPort"), port.TargetPort)
		}
		o.excludes("spec", "type: ClusterIP", "a nodePort", inside && port.NodePort != 0)
	}
}

func (o *object) checkIngress(spec networkingv1.IngressSpec) {
	o.require("spec.rules", len(spec.Rules) > 0 || spec.DefaultBackend != nil)
	for i, rule := range spec.Rules {
		at := place("spec.rules").item(i)
		o.spellIfSet(at.field("host"), strings.TrimPrefix(rule.Host, "*."), subdomain)
		if rule.HTTP == nil || !o.require(at+".http.paths", len(rule.HTTP.Paths) > 0) {
			continue
		}
		for j, route := range rule.HTTP.Paths {
			at := (at + ".http.paths").item(j)
			o.require(at+".backend.service", route.Backend.Service != nil || route.Backend.Resource != nil)
			if o.require(at.field("pathType"), route.PathType != nil) {
				oneOf(o, at.field("pathType"), *route.PathType, networkingv1.PathTypePrefix, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific)
			}
		}
	}
}

// checkData returns the size of the values.
func checkData[T string | []byte](o *object, at place, data map[string]T) (size int) {
	for key, value := range data {
		if size += len(value); len(dataKey.faults(key)) > 0 {
			o.report(InvalidName, "%s has the key %s; use %s", at, quote(key), dataKey.use)
		}
	}
	return size
}

func (o *object) checkSize(size int) {
	if size > corev1.MaxSecretSize {
		o.report(InvalidValue, "it holds %d bytes, and a %s takes %d; split it", size, o.kind.Kind, corev1.MaxSecretSize)
	}
}

func (o *object) checkRules(rules []rbacv1.PolicyRule) {
	for i, rule := range rules {
		at := place("rules").item(i)
		o.require(at.field("verbs"), len(rule.Verbs) > 0)
		if len(rule.NonResourceURLs) == 0 {
			o.require(at.field("apiGroups"), len(rule.APIGroups) > 0)
			o.require(at.field("resources"), len(rule.Resources) > 0)
		} else {
			o.excludes("", "kind: Role", "nonResourceURLs", o.kind.Kind == "Role")
		}
	}
}

func (o *object) checkBinding(role rbacv1.RoleRef, subjects []rbacv1.Subject, kinds ...string) {
	o.spell("roleRef.name", role.Name, pathSegment)
	if o.require("roleRef.kind", role.Kind != "") {
		oneOf(o, "roleRef.kind", role.Kind, kinds...)
	}
	for i, subject := range subjects {
		at := place("subjects").item(i)
		o.require(at.field("name"), subject.Name != "")
		if subject.Kind == rbacv1.ServiceAccountKind && o.kind.Kind == "ClusterRoleBinding" {
			o.require(at.field("namespace"), subject.Namespace != "")
		}
	}
}

func (o *object) checkWebhook(i int, sideEffects *admissionv1.SideEffectClass, versions []string) {
	at := place("webhooks").item(i)
	o.require(at.field("admissionReviewVersions"), len(versions) > 0)
	if o.require(at.field("sideEffects"), sideEffects != nil) {
		oneOf(o, at.field("sideEffects"), *sideEffects, admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun)
	}
}

func (o *object) checkDefinition(spec apiextensionsv1.CustomResourceDefinitionSpec) {
	if want := spec.Names.Plural + "." + spec.Group; o.id.name != want {
		o.report(InvalidName, "metadata.name is not its plural and its group; make it %s", quote(want))
	}
	stored := 0
	for i, version := range spec.Versions {
		o.require(place("spec.versions").item(i)+".schema.openAPIV3Schema", version.Schema != nil && version.Schema.OpenAPIV3Schema != nil)
		if version.Storage {
			stored++
		}
	}
	if stored != 1 {
		o.report(InvalidValue, "%d of spec.versions have storage: true; give it to one", stored)
	}
}
