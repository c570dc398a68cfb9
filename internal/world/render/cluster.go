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

	newest, _ := strconv.Atoi(strings.Split(kubeVersion, ".")[1])
	cluster.KubeVersion = kubeMinor(newest)
	for minor := newest; minor > 0; minor-- {
		refuses := func(c *helmchart.Chart) bool {
			return c.Metadata.KubeVersion != "" && !chartutil.IsCompatibleRange(c.Metadata.KubeVersion, kubeMinor(minor).Version)
		}
		if !slices.ContainsFunc(charts, refuses) {
			cluster.KubeVersion = kubeMinor(minor)
			break
		}
	}
	return cluster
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
