package deployment

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/image"
)

const chartDir = "charts/chartwright"

// variants gives Helm's arguments for each way to run the chart.
func variants() map[string][]string {
	all := map[string][]string{"defaults": nil}
	for _, name := range []string{"sqlite", "postgres", "ephemeral"} {
		all[name] = []string{"--values", inRepo(chartDir + "/ci/" + name + "-values.yaml")}
	}
	return all
}

func helm(t *testing.T, args ...string) (string, error) {
	home := t.TempDir()
	return shell{home, []string{"HOME=" + home, "KUBECONFIG="}}.try(t, testenv.Program(t, "helm"), args...)
}

func template(t *testing.T, args ...string) string {
	t.Helper()
	out, err := helm(t, append([]string{"template", "chartwright", inRepo(chartDir)}, args...)...)
	if err != nil {
		t.Fatal(out)
	}
	return out
}

func deployment(t *testing.T, args ...string) (d appsv1.Deployment) {
	t.Helper()
	must(t, yaml.UnmarshalStrict([]byte(template(t, append(args, "--show-only", "templates/deployment.yaml")...)), &d))
	return d
}

func TestPlainManifestsAreCurrent(t *testing.T) {
	const head = "# Rendered from " + chartDir + ". It needs the Secret chartwright: see docs/deploy.md.\n"
	// Without these lines, a release changes only the image, which is a pin.
	helmOnly := regexp.MustCompile(`(?m)^(# Source: | *app\.kubernetes\.io/(version|managed-by): ).*\n`)
	testenv.Golden(t, inRepo("deploy/kubernetes.yaml"), head+helmOnly.ReplaceAllString(template(t, "--set", "existingSecret=chartwright"), ""))
}

func TestChartPassesLint(t *testing.T) {
	for name, args := range variants() {
		if out, err := helm(t, append([]string{"lint", "--strict", inRepo(chartDir)}, args...)...); err != nil {
			t.Errorf("%s: %s", name, out)
		}
	}
}

func TestChartRefusesValuesThatCannotWork(t *testing.T) {
	for value, want := range map[string]string{
		"postgres.enabled=true":               "needs existingSecret",
		"replicas=2":                          "SQLite serves one replica",
		"persistence.enabled=false":           "would lose the App's credentials",
		"ingress.enabled=true":                "needs ingress.host",
		"metrics.serviceMonitor.enabled=true": "needs metrics.enabled",
		"replicaCount=1":                      "replicaCount",
		"publicURL=example.com":               "publicURL",
	} {
		if out, err := helm(t, "template", inRepo(chartDir), "--set", value); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: got %.200s, want %q", value, out, want)
		}
	}
}

func TestPodSuitsItsVariant(t *testing.T) {
	for name, args := range variants() {
		d := deployment(t, args...)
		pod := d.Spec.Template.Spec
		container := pod.Containers[0]
		if recreated := d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType; recreated == (name == "postgres") {
			t.Errorf("%s: the strategy is %s", name, d.Spec.Strategy.Type)
		}
		if probe := container.ReadinessProbe.HTTPGet.Path; (probe == "/healthz") != (name == "defaults") {
			t.Errorf("%s: readiness is %s, but only the setup page must be reachable without an App", name, probe)
		}
		if name == "postgres" && *pod.TerminationGracePeriodSeconds <= 120 {
			t.Errorf("%s: the pod is killed before its work has ended", name)
		}
		for _, variable := range container.Env {
			// Kubernetes never updates a subPath.
			if strings.HasSuffix(variable.Name, "_FILE") && !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool {
				return m.MountPath == filepath.Dir(variable.Value) && m.SubPath == ""
			}) {
				t.Errorf("%s: no volume holds %s", name, variable.Value)
			}
		}
	}
}

func TestOwnReleaseMovesEveryImage(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".github", "charts", "deploy"} {
		must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(inRepo(name))))
	}
	shell{dir: dir}.run(t, "git", "init", "--quiet")
	chartwright(t, dir, "validate")

	var config struct{ Charts []struct{ Pins []string } }
	must(t, yaml.Unmarshal(read(t, inRepo(".github/chartwright.yaml")), &config))
	args := []string{"bump", chartDir, "--app-version", "v99.0.0"}
	for _, pin := range config.Charts[0].Pins {
		args = append(args, "--pin", pin)
	}
	if out := chartwright(t, dir, args...); !strings.Contains(out, "99.0.0") {
		t.Errorf("the bump does not report the new version: %s", out)
	}
	rendered, err := helm(t, "template", filepath.Join(dir, chartDir))
	must(t, err)
	for _, text := range [][]byte{[]byte(rendered), read(t, filepath.Join(dir, "deploy/compose.yaml")), read(t, filepath.Join(dir, "deploy/kubernetes.yaml"))} {
		if got := image.In(text); !slices.Equal(got, []string{"ghcr.io/chartwright/chartwright:99.0.0"}) {
			t.Errorf("got the images %q in %.80s", got, text)
		}
	}
}
