package deployment

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/e2e/testenv/cluster"
)

// The Prometheus operator's kind, without its schema.
const serviceMonitors = `{"metadata": {"name": "servicemonitors.monitoring.coreos.com"}, "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
	"names": {"kind": "ServiceMonitor", "plural": "servicemonitors"}, "versions": [{"name": "v1", "served": true, "storage": true,
	"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

func restrictedNamespace(t *testing.T, c *cluster.Cluster, name string) {
	c.Await(t, http.MethodPost, "/api/v1/namespaces", fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, name), name)
}

// admit does the controllers' part, since Pod Security is enforced on pods and not on Deployments.
func admit(t *testing.T, c *cluster.Cluster, namespace string) (answer string, ok bool) {
	t.Helper()
	var d appsv1.Deployment
	answer, _ = c.Request(t, http.MethodGet, "/apis/apps/v1/namespaces/"+namespace+"/deployments/chartwright", "")
	must(t, json.Unmarshal([]byte(answer), &d))
	d.Spec.Template.Name = "chartwright"
	pod, err := json.Marshal(corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec})
	must(t, err)
	return c.Request(t, http.MethodPost, "/api/v1/namespaces/"+namespace+"/pods?dryRun=All", string(pod))
}

func TestChartOnAPIServer(t *testing.T) {
	server := cluster.Start(t)
	server.Await(t, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", serviceMonitors, "ServiceMonitor")
	server.Await(t, http.MethodGet, "/apis/monitoring.coreos.com/v1", "", "ServiceMonitor")
	next := t.TempDir()
	chartwright(t, next, "package", inRepo(chartDir), "--version", "99.0.0", "--app-version", "99.0.0")
	next += "/chartwright-99.0.0.tgz"

	for _, program := range []string{"helm", "helm4"} {
		for _, move := range [][2]string{{"defaults", "sqlite"}, {"sqlite", "postgres"}, {"postgres", "ephemeral"}, {"ephemeral", "defaults"}} {
			namespace := program + "-" + move[0]
			t.Run(namespace, func(t *testing.T) {
				c := server.Using(t, program)
				restrictedNamespace(t, c, namespace)
				deploy := func(verb, chart string, values ...string) (string, bool) {
					t.Helper()
					if out, err := c.Helm(t, append([]string{verb, "chartwright", chart, "--namespace", namespace}, values...)...); err != nil {
						t.Fatalf("%s %q: %s", verb, values, out)
					}
					return admit(t, c, namespace)
				}
				if pod, ok := deploy("install", inRepo(chartDir), variants()[move[0]]...); !ok {
					t.Fatal(pod)
				}
				for _, variant := range move {
					if pod, ok := deploy("upgrade", next, append(variants()[variant], "--reset-values")...); !ok || !strings.Contains(pod, "chartwright:99.0.0") {
						t.Fatalf("%s: %s", variant, pod)
					}
				}
				if pod, ok := deploy("upgrade", next, "--reuse-values", "--set", "podSecurityContext.runAsNonRoot=false"); ok || !strings.Contains(pod, "violates PodSecurity") {
					t.Errorf("the namespace does not enforce its level: %s", pod)
				}
			})
		}
	}

	t.Run("plain manifests", func(t *testing.T) {
		restrictedNamespace(t, server, "plain")
		for _, document := range strings.Split(string(read(t, inRepo("deploy/kubernetes.yaml"))), "---\n")[1:] {
			var object struct{ APIVersion, Kind string }
			must(t, yaml.Unmarshal([]byte(document), &object))
			body, err := yaml.YAMLToJSON([]byte(document))
			must(t, err)
			group := map[string]string{"v1": "/api/v1", "apps/v1": "/apis/apps/v1"}[object.APIVersion]
			if answer, ok := server.Request(t, http.MethodPost, group+"/namespaces/plain/"+strings.ToLower(object.Kind)+"s?fieldValidation=Strict", string(body)); !ok {
				t.Fatal(answer)
			}
		}
		if pod, ok := admit(t, server, "plain"); !ok {
			t.Error(pod)
		}
	})
}
