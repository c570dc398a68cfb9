package render

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// newestMinor matches the client-go in go.mod, as in a release of helm. The SDK's own default is 1.20.
const newestMinor = 37

var quotedAPI = regexp.MustCompile(`"([a-z0-9.-]+/v\d[a-z0-9]*)(/[A-Za-z]+)?"`)

// clusterFor imagines one cluster for both charts. It has the newest Kubernetes
// that both allow, and every API that either asks about, so that guarded
// resources are rendered. OpenShift's are left out, as charts take them for a sign of the platform.
func clusterFor(charts ...*helmchart.Chart) *chartutil.Capabilities {
	cluster := chartutil.DefaultCapabilities.Copy()
	apis := slices.Clone(cluster.APIVersions)
	for _, c := range charts {
		eachChart(c, func(part *helmchart.Chart) {
			for _, f := range part.Templates {
				for _, action := range actions(string(f.Data)) {
					for _, match := range quotedAPI.FindAllStringSubmatch(action, -1) {
						if !strings.Contains(match[1], "openshift") {
							apis = append(apis, match[1], match[1]+match[2])
						}
					}
				}
			}
		})
	}
	slices.Sort(apis)
	cluster.APIVersions = slices.Compact(apis)

	cluster.KubeVersion = kubeMinor(newestAllowed(charts...))
	return cluster
}

// newestAllowed returns the highest minor version of Kubernetes that all of some charts take, or the newest if there is none.
func newestAllowed(charts ...*helmchart.Chart) int {
	for minor := newestMinor; minor > 0; minor-- {
		refuses := func(c *helmchart.Chart) bool {
			allows := func(patch int) bool {
				return chartutil.IsCompatibleRange(c.Metadata.KubeVersion, fmt.Sprintf("v1.%d.%d", minor, patch))
			}
			return c.Metadata.KubeVersion != "" && !allows(0) && !allows(99)
		}
		if !slices.ContainsFunc(charts, refuses) {
			return minor
		}
	}
	return newestMinor
}

func kubeMinor(minor int) chartutil.KubeVersion {
	return chartutil.KubeVersion{Version: fmt.Sprintf("v1.%d.0", minor), Major: "1", Minor: strconv.Itoa(minor)}
}

// actions roughly cuts out what stands between {{ and }}, which spares a search megabytes of plain text.
func actions(template string) []string {
	pieces := strings.Split(template, "{{")[1:]
	for i, piece := range pieces {
		pieces[i], _, _ = strings.Cut(piece, "}}")
	}
	return pieces
}
