package compat

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	quantity "k8s.io/apimachinery/pkg/api/resource"
)

// frozen is a field that Kubernetes 1.34 refuses to update.
type frozen struct {
	path string
	// canonical brings the spellings of one value to the same form. It is given nil for an absent field.
	canonical func(any) any
	// applies, if set, says whether the field is frozen between two objects.
	applies func(old, next resource) bool
}

func plain(paths ...string) []frozen {
	var fields []frozen
	for _, path := range paths {
		fields = append(fields, frozen{path: path, canonical: pruned})
	}
	return fields
}

func defaulted(path string, fallback any) frozen { return frozen{path: path, canonical: or(fallback)} }

func (f frozen) when(applies func(old, next resource) bool) frozen {
	f.applies = applies
	return f
}

func frozenFields(kind string) []frozen {
	switch kind {
	case "StatefulSet":
		return append(plain("spec.serviceName"), defaulted("spec.podManagementPolicy", "OrderedReady"), frozen{path: "spec.volumeClaimTemplates", canonical: claimTemplates})
	case "Job":
		return append(plain("spec.selector", "spec.podFailurePolicy", "spec.backoffLimitPerIndex", "spec.managedBy", "spec.successPolicy"),
			defaulted("spec.completionMode", "NonIndexed"),
			defaulted("spec.completions", 1.0).when(func(_, next resource) bool {
				spec := table(next.body["spec"])
				return spec["completionMode"] != "Indexed" || !reflect.DeepEqual(spec["completions"], spec["parallelism"])
			}),
			frozen{path: "spec.template", canonical: podTemplate})
	case "Pod":
		return []frozen{{path: "spec", canonical: barePodSpec}}
	case "Service":
		return serviceFields()
	case "PersistentVolumeClaim":
		return append(plain("spec.accessModes", "spec.selector", "spec.dataSource", "spec.dataSourceRef"),
			defaulted("spec.volumeMode", "Filesystem"),
			// Unlike elsewhere, an empty class is not an absent one: it asks for no class, rather than the default.
			frozen{path: "spec.storageClassName", canonical: func(v any) any { return v }},
			defaulted("spec.volumeName", nil).when(func(old, _ resource) bool { return !blank(dig(old.body, "spec", "volumeName")) }),
			defaulted(claimSize, nil).when(func(old, next resource) bool { return growth(old, next) < 0 }))
	case "PersistentVolume":
		return append(plain("spec.csi", "spec.hostPath", "spec.local", "spec.nfs", "spec.iscsi", "spec.fc", "spec.cephfs", "spec.rbd", "spec.glusterfs", "spec.flexVolume",
			"spec.awsElasticBlockStore", "spec.gcePersistentDisk", "spec.azureDisk", "spec.azureFile", "spec.cinder", "spec.vsphereVolume", "spec.portworxVolume"),
			defaulted("spec.volumeMode", "Filesystem"),
			defaulted("spec.nodeAffinity", nil).when(func(old, _ resource) bool { return !blank(dig(old.body, "spec", "nodeAffinity")) }))
	case "Secret":
		return []frozen{defaulted("type", "Opaque"), defaulted("immutable", false).when(sealed), defaulted("data", nil).when(sealed)}
	case "ConfigMap":
		return []frozen{defaulted("immutable", false).when(sealed), defaulted("data", nil).when(sealed), defaulted("binaryData", nil).when(sealed)}
	case "RoleBinding", "ClusterRoleBinding":
		return plain("roleRef.kind", "roleRef.name")
	case "StorageClass":
		return append(plain("provisioner", "parameters"), defaulted("reclaimPolicy", "Delete"), defaulted("volumeBindingMode", "Immediate"))
	case "VolumeAttributesClass":
		return plain("driverName", "parameters")
	case "CSIDriver":
		return []frozen{defaulted("spec.attachRequired", true), defaulted("spec.volumeLifecycleModes", []any{"Persistent"})}
	case "PriorityClass":
		return []frozen{defaulted("value", 0.0), defaulted("preemptionPolicy", "PreemptLowerPriority")}
	case "IngressClass", "GatewayClass":
		return plain("spec.controller", "spec.controllerName")
	case "RuntimeClass":
		return plain("handler")
	case "ResourceQuota":
		return []frozen{{path: "spec.scopes", canonical: unordered}}
	case "EndpointSlice":
		return plain("addressType")
	case "ResourceClaim", "ResourceClaimTemplate":
		return plain("spec")
	case crdKind:
		return append(plain("spec.names.kind"), defaulted("spec.scope", "Namespaced"))
	default:
		return nil
	}
}

func serviceFields() []frozen {
	kind := func(r resource) string { return r.stringAt("ClusterIP", "spec", "type") }
	addressed := func(old, next resource) bool { return kind(old) != "ExternalName" && kind(next) != "ExternalName" }
	balanced := func(old, next resource) bool { return kind(old) == "LoadBalancer" && kind(next) == "LoadBalancer" }
	stated := func(r resource, key string) bool { return !blank(dig(r.body, "spec", key)) }
	return []frozen{
		// The server keeps the address when an update leaves it out, and a headless Service can then take no other type.
		defaulted("spec.clusterIP", nil).when(func(old, next resource) bool {
			return addressed(old, next) && (stated(next, "clusterIP") || dig(old.body, "spec", "clusterIP") == "None" && kind(next) != "ClusterIP")
		}),
		frozen{path: "spec.ipFamilies", canonical: func(v any) any { return append(slices.Clip(items(v)), nil)[0] }}.when(func(old, next resource) bool {
			return addressed(old, next) && stated(old, "ipFamilies") && stated(next, "ipFamilies") && dig(next.body, "spec", "clusterIP") != "None"
		}),
		defaulted("spec.loadBalancerClass", nil).when(balanced),
		defaulted("spec.healthCheckNodePort", nil).when(func(old, next resource) bool {
			return balanced(old, next) && stated(next, "healthCheckNodePort") && dig(old.body, "spec", "externalTrafficPolicy") == "Local"
		}),
	}
}

func sealed(old, _ resource) bool { return old.body["immutable"] == true }

const claimSize = "spec.resources.requests.storage"

func growth(old, next resource) int {
	before, oldErr := quantity.ParseQuantity(old.stringAt("", strings.Split(claimSize, ".")...))
	after, newErr := quantity.ParseQuantity(next.stringAt("", strings.Split(claimSize, ".")...))
	if oldErr != nil || newErr != nil {
		return 0
	}
	return after.Cmp(before)
}

// secretData merges stringData into data, as the server does.
func secretData(secret resource) Values {
	data := overlay(nil, table(secret.body["data"]))
	for key, value := range table(secret.body["stringData"]) {
		data[key] = base64.StdEncoding.EncodeToString([]byte(textOf(value)))
	}
	return data
}

var workloads = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}

func (c *comparison) checkImmutable(t trial, old, next resource) {
	if old.id.group != "" || t.old != nil && t.isGoneByUpgrade(old) {
		return
	}
	remedy := "Delete the " + old.id.kind + " before upgrading, and Helm will create it again."
	switch old.id.kind {
	case "StatefulSet":
		remedy = "Delete the " + old.id.kind + " before upgrading, and Helm will create it again; its volume claims stay unless its retention policy says otherwise."
	case "PersistentVolumeClaim", "PersistentVolume", crdKind:
		remedy = "Set values that keep the field as it was, or back up the data and create it again."
	}
	if slices.Contains(workloads, old.id.kind) {
		if change := difference("spec.selector", selectorOf(old), selectorOf(next)); change != "" {
			c.addFor(t, SelectorChanged, next, "", "%s%s, and Kubernetes refuses that update. %s", change, c.versionHint(change), remedy)
		}
	}
	for _, field := range frozenFields(old.id.kind) {
		if field.applies != nil && !field.applies(old, next) {
			continue
		}
		keys := strings.Split(field.path, ".")
		change := difference(field.path, field.canonical(dig(old.body, keys...)), field.canonical(dig(next.body, keys...)))
		if old.id.kind == "Secret" && field.path == "data" {
			change = ""
			if !reflect.DeepEqual(secretData(old), secretData(next)) {
				change = "the data changes" // which is not for quoting
			}
		}
		if change != "" && !c.madeAnew(t, next) {
			c.addFor(t, ImmutableChanged, next, field.path, "%s%s, and Kubernetes refuses that update. %s", change, c.versionHint(change), remedy)
		}
	}
	if old.id.kind == "PersistentVolumeClaim" && growth(old, next) > 0 {
		c.addFor(t, ClaimGrown, next, "", "it asks for more storage, which only a bound claim of an expandable class accepts. If yours is not one, set the old size in your values.")
	}
}

func (c *comparison) versionHint(change string) string {
	if c.old.Version != c.next.Version && strings.Contains(change, c.old.Version) && strings.Contains(change, c.next.Version) {
		return " because it holds the chart's version"
	}
	return ""
}

// difference describes the first place at which two trees differ, if there is one.
func difference(at string, old, next any) string {
	switch {
	case reflect.DeepEqual(old, next):
		return ""
	case shapeOf(old) == mapShape && shapeOf(next) == mapShape:
		for _, key := range keysOf(table(old), table(next)) {
			if change := difference(at+"."+key, dig(old, key), dig(next, key)); change != "" {
				return change
			}
		}
		return ""
	case shapeOf(old) == listShape && len(items(old)) == len(items(next)):
		for i, item := range items(old) {
			if change := difference(fmt.Sprintf("%s[%d]", at, i), item, items(next)[i]); change != "" {
				return change
			}
		}
		return ""
	case old == nil:
		return fmt.Sprintf("%s is newly set to %s", code(at), shown(next))
	case next == nil:
		return fmt.Sprintf("%s loses its value %s", code(at), shown(old))
	default:
		return fmt.Sprintf("%s changes from %s to %s", code(at), shown(old), shown(next))
	}
}
