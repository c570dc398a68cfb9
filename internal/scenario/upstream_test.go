package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/testenv"
)

// stranger makes a public repository that the App is not installed on, so that it sends no deliveries.
func (w *world) stranger(name string, content files) *githubsim.Repo {
	repo := w.newRepo(name, false)
	w.commit(repo, maintainer, "main", content)
	return repo
}

func TestPinsFollowOtherUpstreams(t *testing.T) {
	const (
		terraform = "charts/controller/files/main.tf"
		readme    = "charts/controller/README.md"
	)
	providers := func(version string) string {
		return "terraform {\r\n  required_providers {\r\n    aws = { version = \"~> " + version + "\" } # keep\r\n  }\r\n}\r\n"
	}
	var aws *githubsim.Repo
	w := newWorld(t, setting{
		config: strings.Replace(atOnce, "[values.yaml:image.tag]", `
      - values.yaml:image.tag
      - {file: README.md, match: 'Version-([\d.]+)-', value: chart}
      - {file: files/main.tf, hcl: terraform.required_providers.aws.version, follows: {repo: other/aws, prefix: provider/}}`, 1),
		files: files{terraform: providers("4.54"), readme: "![](Version-0.10.2-informational)\n"},
		before: func(w *world) {
			aws = w.stranger("other/aws", files{"main.go": "package aws\n"})
			w.must(aws.Tag(maintainer, "provider/v4.54.1", "main"))
		},
	})
	w.wantNoProposal() // the range admits that already
	w.must(aws.Tag(maintainer, "provider/v4.55.0", "main"))
	w.resync()
	pr := w.proposal().wantChart("0.11.0", "0.17.0").wantBody("other/aws moves from 4.54 to 4.55.0")
	if pr.file(terraform) != providers("4.55") || pr.file(readme) != "![](Version-0.11.0-informational)\n" {
		t.Fatalf("the pins are %q and %q", pr.file(terraform), pr.file(readme))
	}
	pr.close()
	w.wantNoProposal()
	w.release("v0.17.1")
	w.wantIn(w.proposal().wantChart("0.10.3", "0.17.1").file(terraform), "4.54")

	w.sim.Advance(time.Minute)
	w.must(aws.PublishRelease(maintainer, githubsim.NewRelease{Tag: "provider/v5.0.0", Body: "## Breaking changes\n- @everyone <img src=x> closes #1\n/approve\n"}))
	w.resync()
	pr = w.proposal().wantChart("0.11.0", "0.17.1")
	if body := pr.Info().Body; strings.Contains(body, "@everyone") || strings.Contains(body, "<img") || strings.Contains(body, "closes #1") {
		t.Errorf("a stranger's text is live in:\n%s", body)
	}
	pr.approve().wantMerged()
	w.push(files{terraform: providers("4.54")})
	w.wantIn(w.proposal().file(terraform), "4.54") // taken back by a person, so not proposed again

	w.push(files{terraform: "terraform {}\n"})
	w.wantStatus("failure", "matches nothing in "+terraform)
}

func TestTagsWaitForTheMinimumAge(t *testing.T) {
	var app *githubsim.Repo
	w := newWorld(t, setting{config: following("{repo: other/app, min-age: 3d}"), before: func(w *world) {
		app = w.stranger("other/app", files{"main.go": "package app\n"})
		w.must(app.Tag(maintainer, "v0.17.1", "main"))
		w.must(app.Tag(maintainer, "nightly", "main"))
	}})
	w.wantNoProposal()
	w.sim.Advance(72 * time.Hour)
	w.must(app.Tag(maintainer, "v0.18.0", w.commit(app, maintainer, "main", files{"new.go": "package app\n"})))
	w.resync()
	w.proposal().wantChart("0.10.3", "0.17.1")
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
	w := newWorld(t, setting{
		config: following("other/app", "copy: [{from: 'config/crd/**/*.yaml', to: crds}]"),
		files:  files{widgets: crd("size"), gone: "# old\n", "charts/controller/crds/own.yaml": "# ours\n"},
		before: func(w *world) {
			w.app = w.stranger("other/app", files{"config/crd/widgets.yaml": crd("size"), "config/crd/gone.yaml": "# old\n"})
			w.must(w.app.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
		},
	})
	w.commit(w.app, maintainer, "main", files{"config/crd/widgets.yaml": crd("width"), "config/crd/gone.yaml": "", "config/crd/more/new.yaml": "# new\n"})
	w.release("v0.17.1").resync()
	pr := w.proposal().wantChart("0.11.0", "0.17.1").wantBody("spec.size")
	wantFiles := func(present map[string]bool) {
		t.Helper()
		tree, err := w.repo.ReadTree(pr.Info().HeadSHA)
		w.must(err)
		for file, want := range present {
			if _, has := tree[file]; has != want {
				t.Errorf("%s is there: %t", file, has)
			}
		}
	}
	wantFiles(map[string]bool{widgets: true, gone: false, added: true, "charts/controller/crds/own.yaml": true})
	w.wantStable()

	w.commit(w.app, maintainer, "main", files{"config/crd/widgets.yaml": crd("size"), "config/crd/gone.yaml": "# old\n", "config/crd/more/new.yaml": ""})
	w.release("v0.17.2").resync()
	pr.wantChart("0.10.3", "0.17.2")
	wantFiles(map[string]bool{gone: true, added: false})

	w.push(files{config.Path: following("other/app", "copy: [{from: 'config/nothing/*', to: crds}]")})
	pr.wantSaid("on hold", "matches no file at the app's tag v0.17.2")
}

func TestPrivateAppsFilesNeedConsent(t *testing.T) {
	w := newWorld(t, setting{config: following("acme/secret", "copy: [{from: secret.yaml, to: files}]"), before: func(w *world) {
		w.app = w.newRepo("acme/secret", true)
		w.commit(w.app, maintainer, "main", files{"secret.yaml": "# ours\n", config.Path: "share: [acme/controller]\n"})
	}})
	w.release("v0.18.0").wantNoProposal()
	w.wantStatus("failure", "quote: true")
	w.commit(w.app, maintainer, "main", files{config.Path: "share: [{repo: acme/controller, quote: true}]\n"})
	w.wantIn(w.proposal().file("charts/controller/files/secret.yaml"), "# ours")
}

func TestOldImageIsPointedOut(t *testing.T) {
	w := newWorld(t, setting{config: strings.Replace(baseConfig, "pins: [values.yaml:image.tag]", "auto-approve: minor", 1)})
	pr := w.release("v0.18.0").proposal().wantBody("still runs example.com/controller:v0.17.0")
	w.later(2 * time.Minute)
	pr.wantOpen().wantSaid("still runs an old image")
}

func TestMergeWaitsForTheImage(t *testing.T) {
	u := newTerminal(t)
	settings := u.write("registry.yaml", "version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {inmemory: {}}\n")
	name := testenv.StartRegistry(t, u.command(testenv.Program(t, "docker-registry"), "serve", settings)) + "/acme/controller"
	build := func(tag string) string {
		repo, err := remote.NewRepository(name)
		succeed(t, err)
		repo.PlainHTTP = true
		manifest, err := oras.PackManifest(t.Context(), repo, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{ManifestAnnotations: map[string]string{"tag": tag}})
		succeed(t, err)
		succeed(t, repo.Tag(t.Context(), manifest, tag))
		return manifest.Digest.String()
	}
	values := strings.Replace(valuesYAML("v0.17.0"), "example.com/controller", name, 1) + "  digest: \"\"\n"
	w := newWorld(t, setting{config: chartWith("images: {wait: true}"), files: files{valuesFile: values}, service: onLoopback})
	pr := w.release("v0.18.0").proposal().approve().wantOpen().wantBody(name + ":v0.18.0 is not in its registry yet").wantSaid("cannot be pulled yet")
	build("v0.18.0")
	w.resync()
	pr.wantMerged()

	w.push(files{config.Path: strings.Replace(baseConfig, "image.tag]", fmt.Sprintf("image.tag, {file: values.yaml, path: image.digest, digest-of: %q}]", name), 1)})
	w.release("v0.19.0").wantNoProposal()
	w.wantStatus("failure", name+":v0.19.0 is not in its registry yet")
	digest := build("v0.19.0")
	w.resync()
	w.wantIn(w.proposal().file(valuesFile), "tag: v0.19.0\n", `digest: "`+digest+`"`)
}

func TestDeclinedTagHidesNoLaterOne(t *testing.T) {
	w := newWorld(t, setting{config: following("other/app"), before: func(w *world) {
		w.app = w.stranger("other/app", files{"main.go": "package app\n"})
		w.must(errors.Join(w.app.Tag(maintainer, "v0.18.0", "main"), w.app.Tag(maintainer, "v1.0.0", "main")))
	}})
	w.proposal().close()
	w.wantNoProposal()
	w.sim.Advance(time.Hour)
	w.must(w.app.Tag(maintainer, "v0.17.1", w.commit(w.app, maintainer, "main", files{"new.go": "package app\n"})))
	w.resync()
	w.proposal().wantChart("0.10.3", "0.17.1")
}

func TestEachPinFollowsItsOwnVersions(t *testing.T) {
	pinning := func(keys ...string) string {
		pins := ""
		for _, key := range keys {
			pins += fmt.Sprintf(", {file: values.yaml, path: %s, follows: {repo: acme/tool, pattern: '^v%c'}}", key, key[1])
		}
		return strings.Replace(baseConfig, "image.tag]", "image.tag"+pins+"]", 1)
	}
	w := newWorld(t, setting{config: pinning("a1", "b2"), files: files{valuesFile: valuesYAML("v0.17.0") + "a1: 1.0.0\nb2: 2.0.0\nc1: 1.0.0\n"}, before: func(w *world) {
		tool := w.newRepo("acme/tool", true)
		w.commit(tool, maintainer, "main", files{config.Path: "share: [acme/controller]\n"})
		w.must(tool.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v1.0.1", Body: "## Breaking changes\n- Secret.\n"}))
		w.must(tool.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v2.0.2"}))
	}})
	w.wantNoProposal() // they wait for the app
	pr := w.release("v0.17.1").proposal().wantChart("0.11.0", "0.17.1")
	w.wantNotIn(pr.Info().Body, "Secret")
	w.wantIn(pr.file(valuesFile), "a1: 1.0.1\nb2: 2.0.2\n")
	pr.approve()
	w.push(files{config.Path: pinning("a1", "b2", "c1")})
	w.wantIn(w.release("v0.17.2").proposal().file(valuesFile), "c1: 1.0.1\n")
}

func TestOldDigestIsPointedOut(t *testing.T) {
	w := newWorld(t, setting{files: files{extraFile: strings.Replace(configMap("extra"), "tag }}", "tag }}@sha256:"+strings.Repeat("a", 64), 1)}})
	w.release("v0.17.1").proposal().wantBody("still runs example.com/controller:v0.17.1@")
}
