package inactions

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv/s3server"
)

const (
	hubPath     = ".github/artifacthub-repo.yml"
	hubMetadata = "repositoryID: 0b3b7a3c-1c8e-4d0e-9d0a-6c5e0f6a7b8c\n"
)

func listedAt(repository string) string {
	return strings.Replace(world.BaseConfig, "pages: acme/helm-charts", "pages: {repo: "+repository+", artifacthub-repo: "+hubPath+"}", 1)
}

func TestHubFileIsKeptBesideTheIndex(t *testing.T) {
	a := newActions(t, world.Setting{Config: listedAt("acme/controller"), Files: world.Files{hubPath: hubMetadata}, Before: servesItself})
	a.run().want("done: publish controller 0.10.2")
	a.WantIn(a.Read(a.Repo, "gh-pages", config.HubFileName), hubMetadata)
	a.wantIdle().want("nothing to do")
	a.run("--dry-run").want("nothing to do")

	a.Push(world.Files{hubPath: hubMetadata + "owners: [{name: A, email: a@example.com}]\n"})
	a.run("--dry-run").want("would update artifacthub-repo.yml at acme/controller")
	a.WantNotIn(a.Read(a.Repo, "gh-pages", config.HubFileName), "a@example.com")
	a.react().want("done: update artifacthub-repo.yml at acme/controller")
	a.WantIn(a.Read(a.Repo, "gh-pages", config.HubFileName), "a@example.com")

	// A mistake in it is named, and holds up no version.
	a.Push(world.Files{hubPath: "repositoryId: 1\n", world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	a.run().wantFailure(hubPath+":1", "repositoryID")
	a.WantIn(a.Read(a.Repo, "gh-pages", config.HubFileName), hubMetadata)
	a.WantPublished("controller", "0.10.2", "0.10.3")
}

func TestDryRunLeavesARegistryAndABucketWithoutTheHubFile(t *testing.T) {
	registry, bucket := world.StartRegistry(t), s3server.Start(t, "robot", world.BucketSecret).EndpointURL().String()
	a := newActions(t, world.Setting{Files: world.Files{hubPath: hubMetadata}, Config: world.PublishingTo(
		fmt.Sprintf("oci: {url: 'oci://%s/charts', artifacthub-repo: %s}", registry, hubPath),
		fmt.Sprintf("s3: {bucket: charts, artifacthub-repo: %s}", hubPath),
	)})
	a.env = append(registryLogin(a.terminal(), registry), "AWS_ENDPOINT_URL="+bucket, "AWS_ACCESS_KEY_ID=robot", "AWS_SECRET_ACCESS_KEY="+world.BucketSecret)
	atRegistry, atBucket := "update controller's artifacthub-repo.yml at oci://"+registry, "update artifacthub-repo.yml at s3://charts"

	a.run("--dry-run").want("would "+atRegistry, "would "+atBucket)
	// Only a file that is missing is written.
	a.run().want("done: "+atRegistry, "done: "+atBucket)
	a.run("--dry-run").want("nothing to do")
}

func TestHubFileOfAnotherRepositoryNeedsItsConsent(t *testing.T) {
	w := world.New(t, world.Setting{Config: listedAt("acme/helm-charts"), Files: world.Files{hubPath: hubMetadata}})
	w.WantStatus("failure", "artifacthub-repo: true")
	if files, _ := w.Charts.ReadTree("gh-pages"); files[config.HubFileName] != nil {
		t.Fatal("it was written without consent")
	}
	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: "accept: [{repo: acme/controller, charts: [controller], artifacthub-repo: true}]\n"})
	w.Quiet()
	w.WantIn(w.Read(w.Charts, "gh-pages", config.HubFileName), hubMetadata)
	w.WantPublished("controller", "0.10.2")
	w.WantStable()
}
