package compat

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
)

// pruned copies a tree without what is empty, since the server does not tell that from what is absent.
func pruned(node any) any { return without(node, func(string, any) bool { return false }) }

// without is pruned, and also drops the fields that hold their default.
func without(node any, isDefault func(key string, value any) bool) any {
	switch node := node.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, value := range node {
			switch key {
			case "labels", "matchLabels", "annotations", "nodeSelector":
				value = freeForm(value)
			case "storageClassName": // an empty one asks for no class, and an absent one for the default
			case "requests", "limits":
				value = quantities(value)
			default:
				value = without(value, isDefault)
			}
			if value != nil && !isDefault(key, value) {
				out[key] = value
			}
		}
		if len(out) > 0 {
			return out
		}
	case []any:
		var out []any
		for _, item := range node {
			out = append(out, without(item, isDefault))
		}
		if len(out) > 0 {
			return out
		}
	default:
		if node != "" {
			return node
		}
	}
	return nil
}

// freeForm keeps empty entries: a label with no value is still a label.
func freeForm(node any) any {
	if blank(node) {
		return nil
	}
	return node
}

func quantities(node any) any {
	if shapeOf(node) != mapShape || blank(node) {
		return pruned(node)
	}
	out := map[string]any{}
	for key, value := range table(node) {
		out[key] = value
		if q, err := quantity.ParseQuantity(textOf(value)); err == nil {
			q.Add(quantity.Quantity{}) // makes it forget how it was written
			q.Format = quantity.DecimalSI
			if q.Value()%(1<<20) == 0 {
				q.Format = quantity.BinarySI
			}
			out[key] = q.String()
		}
	}
	return out
}

func or(fallback any) func(any) any {
	return func(value any) any {
		value = pruned(value)
		if value != nil {
			return value
		}
		return fallback
	}
}

func unordered(list any) any { return slices.Sorted(slices.Values(texts(list))) }

// selectorOf falls back on the pod's labels, as the beta APIs did.
func selectorOf(workload resource) any {
	if selector := pruned(dig(workload.body, "spec", "selector")); selector != nil {
		return selector
	}
	return pruned(Values{"matchLabels": dig(workload.body, "spec", "template", "metadata", "labels")})
}

// asStored passes a tree through its Kubernetes type, which drops unknown fields and zeroes that mean nothing.
func asStored[T any](node any) any {
	var typed T
	var out any
	if json.Unmarshal([]byte(encode(node)), &typed) != nil || json.Unmarshal([]byte(encode(typed)), &out) != nil {
		return node
	}
	return out
}

func claimTemplates(node any) any {
	return without(asStored[[]core.PersistentVolumeClaim](node), func(key string, value any) bool {
		return key == "apiVersion" || key == "status" || key == "kind" && value == "PersistentVolumeClaim" || key == "volumeMode" && value == "Filesystem"
	})
}

func podTemplate(node any) any {
	template := asStored[core.PodTemplateSpec](node)
	return pruned(Values{"metadata": dig(template, "metadata"), "spec": podSpec(dig(template, "spec"))})
}

func podSpec(node any) Values {
	defaults := Values{
		"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30.0,
		"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "protocol": "TCP", "defaultMode": 420.0,
		"apiVersion": "v1", "scheme": "HTTP", "timeoutSeconds": 1.0, "periodSeconds": 10.0, "successThreshold": 1.0, "failureThreshold": 3.0,
		"divisor": "0", "expirationSeconds": 3600.0, "volumeMode": "Filesystem",
	}
	spec := overlay(nil, table(without(node, func(key string, value any) bool { return reflect.DeepEqual(defaults[key], value) })))
	if spec["serviceAccountName"] == nil {
		spec["serviceAccountName"] = spec["serviceAccount"]
	}
	delete(spec, "serviceAccount")
	for _, container := range containers(spec) {
		image, _, pinned := strings.Cut(textOf(container["image"]), "@")
		_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
		switch {
		case container["imagePullPolicy"] != nil:
		case tag == "latest" || tag == "" && !pinned:
			container["imagePullPolicy"] = "Always"
		default:
			container["imagePullPolicy"] = "IfNotPresent"
		}
	}
	return spec
}

func containers(spec Values) []map[string]any {
	var all []map[string]any
	for _, item := range slices.Concat(items(spec["initContainers"]), items(spec["containers"])) {
		if container := table(item); container != nil {
			all = append(all, container)
		}
	}
	return all
}

// barePodSpec leaves out the little that may change in a Pod.
func barePodSpec(node any) any {
	spec := podSpec(asStored[core.PodSpec](node))
	for _, container := range containers(spec) {
		delete(container, "image")
	}
	delete(spec, "activeDeadlineSeconds")
	delete(spec, "tolerations")
	return pruned(spec)
}
