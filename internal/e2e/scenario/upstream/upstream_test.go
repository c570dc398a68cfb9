package upstream

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestPinsFollowOtherUpstreams(t *testing.T) {
	const (
		terraform = "charts/controller/files/main.tf"
		readme    = "charts/controller/README.md"
	)
	providers := func(version string) string {
		return "terraform {\r\n  required_providers {\r\n    aws = { version = \"~> " + version + "\" } # keep\r\n  }\r\n}\r\n"
	}
	var aws *githubsim.Repo
	w := world.New(t, world.Setting{
		Config: strings.Replace(world.AtOnce, "[values.yaml:image.tag]", `
      - values.yaml:image.tag
      - {file: README.md, match: 'Version-([\d.]+)-', value: chart}
      - {file: files/main.tf, hcl: terraform.required_providers.aws.version, follows: {repo: other/aws, prefix: provider/}}`, 1),
		Files: world.Files{terraform: providers("4.54"), readme: "![](Version-0.10.2-informational)\n"},
		Before: func(w *world.World) {
			aws = w.Stranger("other/aws", world.Files{"main.go": "package aws\n"})
			w.Must(aws.Tag(world.Maintainer, "provider/v4.54.1", "main"))
		},
	})
	w.WantNoProposal() // the range admits that already
	w.Must(aws.Tag(world.Maintainer, "provider/v4.55.0", "main"))
	w.Resync()
	pr := w.Proposal().WantChart("0.11.0", "0.17.0").WantBody("other/aws moves from 4.54 to 4.55.0")
	if pr.File(terraform) != providers("4.55") || pr.File(readme) != "![](Version-0.11.0-informational)\n" {
		t.Fatalf("the pins are %q and %q", pr.File(terraform), pr.File(readme))
	}
	pr.Close()
	w.WantNoProposal()
	w.Release("v0.17.1")
	w.WantIn(w.Proposal().WantChart("0.10.3", "0.17.1").File(terraform), "4.54")

	w.Sim.Advance(time.Minute)
	w.Must(aws.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "provider/v5.0.0", Body: "## Breaking changes\n- @everyone <img src=x> closes #1\n/approve\n"}))
	w.Resync()
	pr = w.Proposal().WantChart("0.11.0", "0.17.1")
	if body := pr.Info().Body; strings.Contains(body, "@everyone") || strings.Contains(body, "<img") || strings.Contains(body, "closes #1") {
		t.Errorf("a stranger's text is live in:\n%s", body)
	}
	pr.Approve().WantMerged()
	w.Push(world.Files{terraform: providers("4.54")})
	w.WantIn(w.Proposal().File(terraform), "4.54") // taken back by a person, so not proposed again

	w.Push(world.Files{terraform: "terraform {}\n"})
	w.WantStatus("failure", "matches nothing in "+terraform)
}

func TestTagsWaitForTheMinimumAge(t *testing.T) {
	var app *githubsim.Repo
	w := world.New(t, world.Setting{Config: world.Following("{repo: other/app, min-age: 3d}"), Before: func(w *world.World) {
		app = w.Stranger("other/app", world.Files{"main.go": "package app\n"})
		w.Must(app.Tag(world.Maintainer, "v0.17.1", "main"))
		w.Must(app.Tag(world.Maintainer, "nightly", "main"))
	}})
	w.WantNoProposal()
	w.Sim.Advance(72 * time.Hour)
	w.Must(app.Tag(world.Maintainer, "v0.18.0", w.Commit(app, world.Maintainer, "main", world.Files{"new.go": "package app\n"})))
	w.Resync()
	w.Proposal().WantChart("0.10.3", "0.17.1")
}

func crd(field string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.example}
spec:
  group: acme.example
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {` + field + `: {type: string}}}}}}}
`
}

func TestCopiedCRDsAreAnalysed(t *testing.T) {
	const widgets, gone, added = "charts/controller/crds/widgets.yaml", "charts/controller/crds/gone.yaml", "charts/controller/crds/more/new.yaml"
	w := world.New(t, world.Setting{
		Config: world.Following("other/app", "copy: [{from: 'config/crd/**/*.yaml', to: crds}]"),
		Files:  world.Files{widgets: crd("size"), gone: "# old\n", "charts/controller/crds/own.yaml": "# ours\n"},
		Before: func(w *world.World) {
			w.App = w.Stranger("other/app", world.Files{"config/crd/widgets.yaml": crd("size"), "config/crd/gone.yaml": "# old\n"})
			w.Must(w.App.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
		},
	})
	w.Commit(w.App, world.Maintainer, "main", world.Files{"config/crd/widgets.yaml": crd("width"), "config/crd/gone.yaml": "", "config/crd/more/new.yaml": "# new\n"})
	w.Release("v0.17.1").Resync()
	pr := w.Proposal().WantChart("0.11.0", "0.17.1").WantBody("spec.size")
	wantFiles := func(present map[string]bool) {
		t.Helper()
		tree, err := w.Repo.ReadTree(pr.Info().HeadSHA)
		w.Must(err)
		for file, want := range present {
			if _, has := tree[file]; has != want {
				t.Errorf("%s is there: %t", file, has)
			}
		}
	}
	wantFiles(map[string]bool{widgets: true, gone: false, added: true, "charts/controller/crds/own.yaml": true})
	w.WantStable()

	w.Commit(w.App, world.Maintainer, "main", world.Files{"config/crd/widgets.yaml": crd("size"), "config/crd/gone.yaml": "# old\n", "config/crd/more/new.yaml": ""})
	w.Release("v0.17.2").Resync()
	pr.WantChart("0.10.3", "0.17.2")
	wantFiles(map[string]bool{gone: true, added: false})

	w.Push(world.Files{config.Path: world.Following("other/app", "copy: [{from: 'config/nothing/*', to: crds}]")})
	pr.WantSaid("on hold", "matches no file at the app's tag v0.17.2")
}

func TestPrivateAppsFilesNeedConsent(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.Following("acme/secret", "copy: [{from: secret.yaml, to: files}]"), Before: func(w *world.World) {
		w.App = w.NewRepo("acme/secret", true)
		w.Commit(w.App, world.Maintainer, "main", world.Files{"secret.yaml": "# ours\n", config.Path: "share: [acme/controller]\n"})
	}})
	w.Release("v0.18.0").WantNoProposal()
	w.WantStatus("failure", "quote: true")
	w.Commit(w.App, world.Maintainer, "main", world.Files{config.Path: "share: [{repo: acme/controller, quote: true}]\n"})
	w.WantIn(w.Proposal().File("charts/controller/files/secret.yaml"), "# ours")
}

func TestOldImageIsPointedOut(t *testing.T) {
	w := world.New(t, world.Setting{Config: strings.Replace(world.BaseConfig, "pins: [values.yaml:image.tag]", "auto-approve: minor", 1)})
	pr := w.Release("v0.18.0").Proposal().WantBody("still runs example.com/controller:v0.17.0")
	w.Later(2 * time.Minute)
	pr.WantOpen().WantSaid("still runs an old image")
}

func TestMergeWaitsForTheImage(t *testing.T) {
	u := world.NewTerminal(t)
	settings := u.Write("registry.yaml", "version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {inmemory: {}}\n")
	name := testenv.StartRegistry(t, u.Command(testenv.Program(t, "docker-registry"), "serve", settings)) + "/acme/controller"
	build := func(tag string) string {
		repo, err := remote.NewRepository(name)
		world.Succeed(t, err)
		repo.PlainHTTP = true
		manifest, err := oras.PackManifest(t.Context(), repo, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{ManifestAnnotations: map[string]string{"tag": tag}})
		world.Succeed(t, err)
		world.Succeed(t, repo.Tag(t.Context(), manifest, tag))
		return manifest.Digest.String()
	}
	values := strings.Replace(world.ValuesYAML("v0.17.0"), "example.com/controller", name, 1) + "  digest: \"\"\n"
	w := world.New(t, world.Setting{Config: world.ChartWith("images: {wait: true}"), Files: world.Files{world.ValuesFile: values}, Service: world.OnLoopback})
	pr := w.Release("v0.18.0").Proposal().Approve().WantOpen().WantBody(name + ":v0.18.0 is not in its registry yet").WantSaid("cannot be pulled yet")
	build("v0.18.0")
	w.Resync()
	pr.WantMerged()

	w.Push(world.Files{config.Path: strings.Replace(world.BaseConfig, "image.tag]", fmt.Sprintf("image.tag, {file: values.yaml, path: image.digest, digest-of: %q}]", name), 1)})
	w.Release("v0.19.0").WantNoProposal()
	w.WantStatus("neutral", "v0.19.0 is not in its registry yet")
	digest := build("v0.19.0")
	w.Resync()
	w.WantIn(w.Proposal().File(world.ValuesFile), "tag: v0.19.0\n", `digest: "`+digest+`"`)

	// A later release that lacks its image keeps this one from nothing.
	pr = w.Release("v0.20.0").Proposal().WantBody("its image is not in its registry yet").WantNotSaid("on hold").Approve().WantMerged()
	w.WantIn(pr.File(world.ValuesFile), "tag: v0.19.0\n")
	w.WantStatus("neutral", "v0.20.0 is not in its registry yet")
}

func TestDeclinedTagHidesNoLaterOne(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.Following("other/app"), Before: func(w *world.World) {
		w.App = w.Stranger("other/app", world.Files{"main.go": "package app\n"})
		w.Must(errors.Join(w.App.Tag(world.Maintainer, "v0.18.0", "main"), w.App.Tag(world.Maintainer, "v1.0.0", "main")))
	}})
	w.Proposal().Close()
	w.WantNoProposal()
	w.Sim.Advance(time.Hour)
	w.Must(w.App.Tag(world.Maintainer, "v0.17.1", w.Commit(w.App, world.Maintainer, "main", world.Files{"new.go": "package app\n"})))
	w.Resync()
	w.Proposal().WantChart("0.10.3", "0.17.1")
}

func TestEachPinFollowsItsOwnVersions(t *testing.T) {
	pinning := func(keys ...string) string {
		pins := ""
		for _, key := range keys {
			pins += fmt.Sprintf(", {file: values.yaml, path: %s, follows: {repo: acme/tool, pattern: '^v%c'}}", key, key[1])
		}
		return strings.Replace(world.BaseConfig, "image.tag]", "image.tag"+pins+"]", 1)
	}
	w := world.New(t, world.Setting{Config: pinning("a1", "b2"), Files: world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0") + "a1: 1.0.0\nb2: 2.0.0\nc1: 1.0.0\n"}, Before: func(w *world.World) {
		tool := w.NewRepo("acme/tool", true)
		w.Commit(tool, world.Maintainer, "main", world.Files{config.Path: "share: [acme/controller]\n"})
		w.Must(tool.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v1.0.1", Body: "## Breaking changes\n- Secret.\n"}))
		w.Must(tool.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v2.0.2"}))
	}})
	w.WantNoProposal() // they wait for the app
	pr := w.Release("v0.17.1").Proposal().WantChart("0.11.0", "0.17.1")
	w.WantNotIn(pr.Info().Body, "Secret")
	w.WantIn(pr.File(world.ValuesFile), "a1: 1.0.1\nb2: 2.0.2\n")
	pr.Approve()
	w.Push(world.Files{config.Path: pinning("a1", "b2", "c1")})
	w.WantIn(w.Release("v0.17.2").Proposal().File(world.ValuesFile), "c1: 1.0.1\n")
}

func TestOldDigestIsPointedOut(t *testing.T) {
	w := world.New(t, world.Setting{Files: world.Files{world.ExtraFile: strings.Replace(world.ConfigMap("extra"), "tag }}", "tag }}@sha256:"+strings.Repeat("a", 64), 1)}})
	w.Release("v0.17.1").Proposal().WantBody("still runs example.com/controller:v0.17.1@")
}

func TestCopiesAreJoinedAndWrapped(t *testing.T) {
	const joined = "charts/controller/templates/crds.yaml"
	gadgets := strings.NewReplacer("widget", "gadget", "Widget", "Gadget", "type: string", "type: string, description: '{{ .Name }} or {{{x}}}'").Replace(crd("size"))
	w := world.New(t, world.Setting{
		Config: world.Following("other/app", "copy: [{from: 'crd/*.yaml', to: templates, as: crds.yaml, wrap: '{{- if not .Values.skipCRDs }}'}]"),
		Before: func(w *world.World) {
			w.App = w.Stranger("other/app", world.Files{"crd/widgets.yaml": "\ufeff---\n" + crd("size"), "crd/gadgets.yaml": strings.TrimSpace(gadgets)})
		},
	})
	w.Release("v0.17.1").Resync()
	pr := w.Proposal()
	version := pr.Approve().Announced()[0][len("controller "):]
	for skip, want := range map[bool]string{false: gadgets + "---\n" + crd("size"), true: ""} {
		released := w.Pulled("controller", version)
		values, err := chartutil.ToRenderValues(released, map[string]any{"skipCRDs": skip}, chartutil.ReleaseOptions{Name: "r"}, nil)
		w.Must(err)
		rendered, err := engine.Render(released, values)
		w.Must(err)
		if got := rendered["controller/templates/crds.yaml"]; strings.TrimSpace(got) != strings.TrimSpace(want) {
			t.Errorf("with skipCRDs %t, Helm renders %q, want %q", skip, got, want)
		}
	}

	// A break inside the wrapped file is found.
	w.Commit(w.App, world.Maintainer, "main", world.Files{"crd/widgets.yaml": crd("width")})
	w.Release("v0.17.2").Resync()
	w.WantIn(w.Proposal().WantBody("spec.size").File(joined), "width")
	w.WantStable()
}
