package world

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/netguard"
)

// The people, the usual chart and its configuration.
const (
	Maintainer  = "maintainer"
	Colleague   = "colleague"
	Contributor = "contributor"
	Outsider    = "outsider"
	Bot         = "chartwright[bot]"

	ChartFile  = "charts/controller/Chart.yaml"
	ValuesFile = "charts/controller/values.yaml"
	ExtraFile  = "charts/controller/templates/extra.yaml"

	BaseConfig = `charts:
  - path: charts/controller
    app: acme/controller
    pins: [values.yaml:image.tag]
publish:
  - pages: acme/helm-charts
`
	BaseConsent = "accept:\n  - repo: acme/controller\n    charts: [controller]\n"
)

// AtOnce makes chart changes release without waiting for the app.
var AtOnce = strings.Replace(BaseConfig, "    pins:", "    changes: at-once\n    pins:", 1)

// Files are changes by path. An empty text deletes the file.
type Files map[string]string

// ChartYAML is the usual chart's Chart.yaml.
func ChartYAML(version, appVersion string) string {
	return fmt.Sprintf("apiVersion: v2\nname: controller\nversion: %s # the chart\nappVersion: %q\n", version, appVersion)
}

// ValuesYAML is the usual chart's values.yaml, with its image at a tag.
func ValuesYAML(tag string) string {
	return "replicas: 1\n\n# The image.\nimage:\n  repository: example.com/controller\n  tag: " + tag + "\n"
}

// ConfigMap is a template that uses each of the usual values.
func ConfigMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n  replicas: {{ .Values.replicas | quote }}\n"
}

// MergePath matches the request that merges a pull request.
const MergePath = `/pulls/\d+/merge$`

// ConfigTemplate is the usual chart's one template.
const ConfigTemplate = "charts/controller/templates/config.yaml"

// SeparateApp keeps the chart in acme/chart, and its app in a repository of that name.
func SeparateApp(name string, private bool) Setting {
	return Setting{
		Home:    "acme/chart",
		Config:  strings.Replace(BaseConfig, "app: acme/controller", "app: "+name, 1),
		Consent: strings.Replace(BaseConsent, "acme/controller", "acme/chart", 1),
		Before: func(w *World) {
			w.App = w.NewRepo(name, private)
			w.Commit(w.App, Maintainer, "main", Files{"main.go": "package main\n"})
			w.Must(w.App.PublishRelease(Maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
		},
	}
}

// Plain is a chart at 1.0.0 in charts/NAME, with these lines of dependencies.
func Plain(name string, needs ...string) Files {
	metadata, note := "apiVersion: v2\nname: "+name+"\nversion: 1.0.0\n", "none"
	if len(needs) > 0 {
		metadata += "dependencies:\n  - " + strings.Join(needs, "\n  - ") + "\n"
	}
	if strings.Contains(metadata, "name: common") {
		note = `{{ include "common.note" . }}`
	}
	return Files{
		"charts/" + name + "/Chart.yaml":        metadata,
		"charts/" + name + "/templates/cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  note: " + note + "\n",
	}
}

// OnLoopback lets charts download from, and wait for, the test's own servers.
func OnLoopback(o *server.Options) { o.Network, _ = netguard.ParsePolicy([]string{"127.0.0.1"}) }

// PushPath matches a push to the charts repository.
const PushPath = `/helm-charts\.git/git-receive-pack$`

// ChartWith is the usual configuration with more keys for its chart.
func ChartWith(keys ...string) string {
	return strings.Replace(BaseConfig, "    pins:", "    "+strings.Join(keys, "\n    ")+"\n    pins:", 1)
}

// Following is ChartWith for a chart of another app.
func Following(app string, keys ...string) string {
	return strings.Replace(ChartWith(append(keys, "#")...), "app: acme/controller", "app: "+app, 1)
}

// PublishingTo returns a configuration with these destinations.
func PublishingTo(destinations ...string) string {
	return "charts: [charts/*]\npublish:\n  - " + strings.Join(destinations, "\n  - ") + "\n"
}
