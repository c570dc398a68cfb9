package check

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

var (
	address = regexp.MustCompile(`\]\(http[^)]+\)`)
	date    = regexp.MustCompile(`20[2-9]\d-\d\d-\d\d`)
)

func steady(text string) string {
	return date.ReplaceAllString(address.ReplaceAllString(strings.ReplaceAll(text, "\u200b", ""), "](…)"), "DATE")
}

func wantGolden(t *testing.T, pr world.Pull, name string) {
	t.Helper()
	info := pr.Info()
	_, body, _ := strings.Cut(info.Body, "\n")
	page := "# " + info.Title + "\n\n" + steady(body) + "\n"
	testenv.Golden(t, filepath.Join("testdata", name), page)
	if line := slices.Index(strings.Split(page, "\n"), "## Before you upgrade") + 1; line < 1 || line > 15 {
		t.Errorf(`"Before you upgrade" is on line %d, want it within 15`, line)
	}
}

func definition(plural, generator, fields string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + plural + `.example.com, annotations: {generator: ` + generator + `}}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: ` + plural + `, kind: X` + plural + `}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}` + fields + `}}}}}}
`
}

func role(rules string) string {
	return "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: '{{ .Release.Name }}-manager'}\nrules:\n  - {apiGroups: [''], resources: [pods], verbs: [get]}\n" + rules
}

const (
	chartDir = "charts/controller/"
	roleFile = chartDir + "templates/role.yaml"
	settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}-settings'}\ndata:\n"
)

func TestGuideOfAControllerWithCRDs(t *testing.T) {
	proxy := settings + "  proxy: {{ .Values.proxy.tag }}\n"
	w := world.New(t, world.Setting{Files: world.Files{
		chartDir + "crds/jobs.yaml": definition("jobs", "one", ""), chartDir + "crds/pools.yaml": definition("pools", "one", ""),
		roleFile: role(""), world.ExtraFile: proxy, world.ValuesFile: world.ValuesYAML("v0.17.0") + "proxy: {tag: v0.12.0}\n",
	}})
	const mode = ", mode: {type: string}"
	w.Land("feat: `mode` option to run jobs in pods", world.Files{
		chartDir + "crds/jobs.yaml": definition("jobs", "one", mode+", priority: {type: integer}"), chartDir + "crds/pools.yaml": definition("pools", "one", mode),
		roleFile: role("  - {apiGroups: [''], resources: [secrets], verbs: [get, list, watch]}\n"),
	})
	w.Land("Take a token for webhooks, and update the proxy", world.Files{
		world.ExtraFile:  proxy + "  {{- with .Values.token }}\n  token: {{ . }}\n  {{- end }}\n",
		world.ValuesFile: world.ValuesYAML("v0.17.0") + "proxy: {tag: v0.13.0}\n# -- The webhooks' token. Keep it secret.\ntoken: ''\n",
	})
	notes := "## Upgrading\n\nApply the CRDs, as always.\n\n## Breaking changes\n\n- Support for `--once` is dropped.\n"
	wantGolden(t, w.ReleaseWith(githubsim.NewRelease{Tag: "v0.18.0", Body: notes}).Proposal(), "crds.md")
}

func TestGuideBesidePeoplesOwnChangelog(t *testing.T) {
	const released = "## [v0.10.2] - 2025-06-04\n\n### Added\n\n- The chart.\n"
	values := func(more string) string { return world.ValuesYAML("v0.17.0") + more }
	w := world.New(t, world.Setting{
		Config:  strings.Replace(withChartSettings(world.BaseConfig, "    changelog: true\n    artifacthub: true\n"), "acme/helm-charts", "{repo: acme/helm-charts, releases: {}, catalogue: true}", 1),
		Consent: world.BaseConsent + "    releases: true\n    catalogue: true\n",
		Files: world.Files{
			changelogFile: "# Changelog\n\n## [UNRELEASED]\n\n" + released, chartDir + "crds/zones.yaml": definition("zones", "one", ""), roleFile: role(""),
			world.ValuesFile: values("logLevel: info\n"), world.ExtraFile: settings + "  level: {{ .Values.logLevel }}\n",
		},
	})
	w.AppChange("feat(source)!: read slices of endpoints")
	w.Land("fix(chart): keep the log's settings together", world.Files{
		world.ValuesFile: values("log: {level: info}\n"), world.ExtraFile: settings + "  level: {{ .Values.log.level }}\n",
		changelogFile: "# Changelog\n\n## [UNRELEASED]\n\n### Changed\n\n- The log's settings are under `log` now. (#2)\n\n" + released,
	})
	w.Land("fix: let the manager read slices", world.Files{
		roleFile: role("  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list]}\n"), chartDir + "crds/zones.yaml": definition("zones", "two", ""),
	})
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1"})
	pr := w.Release("v0.18.0").Proposal()
	wantGolden(t, pr, "changelog.md")
	changelog := pr.File(changelogFile)
	testenv.Golden(t, filepath.Join("testdata", "changelog-file.md"), steady(changelog))
	w.WantStable()

	// The same guide is the release's text, and the catalogue's entry.
	pr.Approve().WantMerged().WantAnnounced("controller 0.11.0")
	_, section, _ := strings.Cut(strings.TrimSuffix(changelog, "\n\n"+released), "### Before")
	releases := w.Charts.Releases()
	text := releases[slices.IndexFunc(releases, func(r githubsim.Release) bool { return r.Tag == "controller-0.11.0" })].Body
	w.WantIn(text, section, "helm upgrade --install controller acme/controller --version 0.11.0")
	w.WantIn(w.Read(w.Charts, "gh-pages", "README.md"), "##### Before you upgrade\n\n1. **Breaking:** ", "- The log's settings are under `log` now.")
}
