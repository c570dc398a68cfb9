package compat_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/e2e/testenv/cluster"
)

var refusedUpdate = regexp.MustCompile(`immutable|[Ff]orbidden|may not (be )?change|cannot change|may not be set to|as indicated by .ipFamilies`)

func TestImmutableFieldsAgreeWithAPIServer(t *testing.T) {
	cluster := cluster.Start(t)
	verdicts := map[bool]int{}
	for _, c := range readCases(t, "immutable.txtar") {
		for i := range c.wants {
			t.Run(fmt.Sprint(c.name, "/", i+1), func(t *testing.T) {
				old, next := c.archive(t, 0), c.archive(t, i+1)
				cluster.Write(t, "old.tgz", old)
				cluster.Write(t, "new.tgz", next)
				defer func() {
					if output, err := cluster.Helm(t, "uninstall", "app", "--no-hooks"); err != nil {
						t.Errorf("uninstall: %s", output)
					}
				}()
				if output, err := cluster.Helm(t, "install", "app", "old.tgz", "--disable-openapi-validation"); err != nil {
					t.Fatalf("install: %s", output)
				}
				switch c.name {
				case "claim":
					cluster.Await(t, http.MethodPatch, "/api/v1/namespaces/default/persistentvolumeclaims/a/status", `{"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}}`, "Bound")
				case "CRD":
					cluster.Await(t, http.MethodGet, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/as.example.com", "", "InitialNamesAccepted")
				}
				output, err := cluster.Helm(t, "upgrade", "app", "new.tgz", "--disable-openapi-validation")
				refused := err != nil
				if refused && !refusedUpdate.MatchString(output) {
					t.Fatalf("the upgrade fails for another reason: %s", output)
				}
				verdicts[refused]++
				if report := compare(t, old, next); (report.Level == bump.Breaking) != refused {
					t.Errorf("we say %+v\nHelm says %s", report, output)
				}
			})
		}
	}
	t.Logf("the server refused %d upgrades and accepted %d", verdicts[true], verdicts[false])
}

func TestWaysOfUpgradingAgreeWithAPIServer(t *testing.T) {
	server := cluster.Start(t)
	ways := []struct {
		helm  string
		flags []string
		rule  compat.Rule
	}{{"helm", nil, ""}, {"helm4", nil, compat.ServerSideApply}, {"helm", []string{"--reuse-values"}, compat.ReuseValuesFails}}
	verdicts := map[bool]int{}
	for n, c := range readCases(t, "failures.txtar") {
		for i := range c.wants {
			old, next := c.archive(t, 0), c.archive(t, i+1)
			server.Write(t, "old.tgz", old)
			server.Write(t, "new.tgz", next)
			report := compare(t, old, next)
			for w, way := range ways {
				client, namespace := server.Using(t, way.helm), fmt.Sprintf("--namespace=way-%d-%d-%d", n, i, w)
				if output, err := client.Helm(t, "install", "app", "old.tgz", namespace, "--create-namespace"); err != nil {
					t.Fatalf("%s: install: %s", c.name, output)
				}
				output, err := client.Helm(t, append([]string{"upgrade", "app", "new.tgz", namespace}, way.flags...)...)
				verdicts[err != nil]++
				warned := report.Level == bump.Breaking || slices.ContainsFunc(report.Findings, func(f compat.Finding) bool { return f.Rule == way.rule })
				if warned != (err != nil) {
					t.Errorf("%s/%d: we say %+v\n%s %v says %s", c.name, i+1, report.Findings, way.helm, way.flags, output)
				}
			}
		}
	}
	t.Logf("%d upgrades failed and %d passed", verdicts[true], verdicts[false])
}
