package planner

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

var testNow = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

const newDigest = "sha256:1111111111111111111111111111111111111111111111111111111111111111"

func (tags) Digest(context.Context, string) (string, error) { return newDigest, nil }

func TestPublicPinsChangeOnlyTheirVersion(t *testing.T) {
	// One pin for each row of pins.tsv, in its order, with how many places it has.
	pins := []struct {
		pin    string
		places int
	}{
		{"path: controller.image.tag", 1},
		{"path: image.tag", 1},
		{"path: kube_rbac_proxy.image.tag", 1},
		{"path: controller.image.tag", 1},
		{"path: controller.image.digest, digest-of: example.com/app", 1},
		{"path: controller.admissionWebhooks.patch.image.tag", 1},
		{"path: defaultBackend.image.tag", 1},
		{"path: image.keda", 1},
		{"path: image.metricsAdapter", 1},
		{"path: fluentbit.image.tag", 1},
		{"path: fluentd.image.tag", 1},
		{"path: 'spec.template.spec.containers[0].image'", 1},
		{"path: 'images[0].newTag'", 1},
		{"hcl: terraform.required_providers.aws.version", 1},
		{"hcl: terraform.required_providers.tls.version", 1},
		{"path: version", 1},
		{"path: spec.schematic.terraform.configuration, hcl: terraform.required_providers.aws.version", 1},
		{`match: '[\[/]Version(?:: |-)([\d.]+)'`, 2},
		{"match: '(?:AppVersion(?:: |-)|tag of the image \\| `\")(v[\\d.]+)'", 3},
		{`match: 'ARG DOCKER_VERSION=(\S+)'`, 1},
		{`match: 'ARG DOCKER_COMPOSE_VERSION=(\S+)'`, 1},
	}
	read := func(name string) string {
		data, err := os.ReadFile(testenv.Reference(t, "corpus", "pins", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	rows := strings.Split(strings.TrimSpace(read("pins.tsv")), "\n")[1:]
	if len(rows) != len(pins) {
		t.Fatalf("pins.tsv has %d rows, and the test %d pins", len(rows), len(pins))
	}
	for i, row := range rows {
		cells := strings.Split(row, "\t")
		name, old, want := cells[0], cells[2], "99.98.97"
		switch {
		case strings.HasPrefix(old, "sha256:"):
			want = newDigest
		case strings.HasPrefix(old, "v"):
			want = "v" + want
		}
		for _, owner := range []string{"", ", follows: o/other"} {
			before := read(name)
			repo := fstest.MapFS{"Chart.yaml": {Data: []byte("name: c\nversion: 1.0.0\n")}, name: {Data: []byte(before)}}
			release(t, repo, configured(t, "app: o/app, pins: [{file: "+name+", "+pins[i].pin+owner+"}]"), tags{releases: []bump.Release{{Tag: "v99.98.97"}}})
			after := string(repo[name].Data)
			if strings.Count(after, want) != pins[i].places || strings.ReplaceAll(after, want, old) != before {
				t.Errorf("%s%s: %s is in %d places, want %d and no other change", row, owner, want, strings.Count(after, want), pins[i].places)
			}
		}
	}
}
