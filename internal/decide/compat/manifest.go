package compat

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"go.yaml.in/yaml/v2"
)

// resource is one rendered object. Its body is shared between renders, and is never changed.
type resource struct {
	id   identity
	file string
	hook bool
	body map[string]any
	// vetted is shared with the body.
	vetted *vetted
}

type vetted struct {
	once   sync.Once
	faults []Fault
}

func (r resource) faults(find func(Values) []Fault) []Fault {
	r.vetted.once.Do(func() { r.vetted.faults = find(r.body) })
	return r.vetted.faults
}

// identity is what makes two objects the same one to a cluster. The API version is no part of it.
type identity struct{ group, kind, namespace, name string }

func (id identity) String() string {
	if id.namespace != "" {
		return id.kind + "/" + id.namespace + "/" + id.name
	}
	return id.kind + "/" + id.name
}

func identify(body map[string]any) identity {
	id := identity{kind: textOf(body["kind"]), name: textOf(dig(body, "metadata", "name")), namespace: textOf(dig(body, "metadata", "namespace"))}
	// Built-in kinds have moved between groups, as Ingress did from extensions.
	if group, _, _ := strings.Cut(textOf(body["apiVersion"]), "/"); strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") {
		id.group = group
	}
	if id.namespace == Namespace || clusterScoped(id.kind) {
		id.namespace = ""
	}
	return id
}

func clusterScoped(kind string) bool {
	switch kind {
	case crdKind, "Namespace", "PersistentVolume", "APIService", "CSIDriver", "PodSecurityPolicy", "ServiceCIDR",
		"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding":
		return true
	default:
		return strings.HasPrefix(kind, "Cluster") || strings.HasSuffix(kind, "Class")
	}
}

// parser reads each distinct document once; most are the same in most renders.
type parser struct{ documents sync.Map }

type parsedDocument func() ([]resource, error)

// parse splits a file where Helm does, and reads it as YAML 1.1, as Helm does.
func (p *parser) parse(file, content string, keep bool) ([]resource, error) {
	var all []resource
	for document := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSpace(content), "---"), "\n---") {
		document = strings.TrimSpace(document)
		if document == "" {
			continue
		}
		once, known := p.documents.Load(document)
		if !known {
			once = parsedDocument(sync.OnceValues(func() ([]resource, error) {
				var body map[any]any
				if err := yaml.Unmarshal([]byte(document+"\n"), &body); err != nil {
					return nil, err
				}
				return resourcesIn(table(jsonTypes(body))), nil
			}))
		}
		if !known && keep {
			once, _ = p.documents.LoadOrStore(document, once)
		}
		resources, err := once.(parsedDocument)()
		if err != nil {
			return nil, err
		}
		for _, r := range resources {
			r.file = file
			all = append(all, r)
		}
	}
	return all, nil
}

func resourcesIn(body map[string]any) []resource {
	id := identify(body)
	if _, hasItems := body["items"]; hasItems && strings.HasSuffix(id.kind, "List") {
		var all []resource
		for _, item := range items(body["items"]) {
			all = append(all, resourcesIn(table(item))...)
		}
		return all
	}
	if id.kind == "" || id.name == "" {
		return nil
	}
	return []resource{{id: id, hook: dig(body, "metadata", "annotations", "helm.sh/hook") != nil, body: body, vetted: &vetted{}}}
}

func jsonTypes(node any) any {
	switch node := node.(type) {
	case map[any]any:
		out := make(map[string]any, len(node))
		for key, value := range node {
			name, _ := key.(string)
			if name == "" {
				name = fmt.Sprint(key)
			}
			out[name] = jsonTypes(value)
		}
		return out
	case []any:
		for i, item := range node {
			node[i] = jsonTypes(item)
		}
		return node
	case int:
		return float64(node)
	case int64:
		return float64(node)
	case uint64:
		return float64(node)
	default:
		return node
	}
}

// keptOnRemoval reports whether Helm leaves a resource in the cluster when a chart drops it.
func (r resource) keptOnRemoval() bool {
	return strings.EqualFold(strings.TrimSpace(textOf(dig(r.body, "metadata", "annotations", "helm.sh/resource-policy"))), "keep")
}

func (r resource) stringAt(fallback string, keys ...string) string {
	return cmp.Or(textOf(dig(r.body, keys...)), fallback)
}
