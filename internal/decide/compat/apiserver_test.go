package compat_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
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
