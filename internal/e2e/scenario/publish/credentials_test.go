package publish

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/e2e/testenv/s3server"
	"github.com/chartwright/chartwright/internal/world/credentials"
)

// operator runs the App, with a registry, a bucket and a signing key that acme/controller may use.
type operator struct {
	world.Terminal
	registry, bucket *world.Door
	// oci and s3 are destinations that the credentials cover, and verify makes Helm check a signature.
	oci, s3, verify string
}

func newOperator(t *testing.T, registry, bucket, path string) operator {
	o := operator{Terminal: world.NewTerminal(t), registry: world.NewDoor(t, registry), bucket: world.NewDoor(t, bucket)}
	key, err := openpgp.NewEntity("Acme", "", "charts@example.com", nil)
	world.Succeed(t, err)
	var public, secret bytes.Buffer
	world.Succeed(t, key.Serialize(&public))
	world.Succeed(t, key.EncryptPrivateKeys([]byte(world.KeyPassphrase), nil))
	world.Succeed(t, key.SerializePrivateWithoutSigning(&secret, nil))
	o.Write("key.gpg", secret.String())
	o.Write("password", world.RegistryPassword+"\n")
	o.Write("credentials.yaml", fmt.Sprintf(`credentials:
  - name: registry
    repositories: [{repo: acme/controller, charts: [controller]}]
    registry: {url: "oci://%[1]s/%[3]s", username: robot, password: {file: password}, plain-http: true}
  - name: bucket
    repositories: [acme/controller]
    s3: {endpoint: "http://%[2]s", bucket: charts, dir: %[3]s, access-key-id: robot, secret-access-key: %[4]s}
  - name: release
    repositories: [acme/controller]
    signing: {keyring: {file: key.gpg}, passphrase: %[5]q}
  - name: theirs
    repositories: [acme/other, {repo: acme/controller, id: 999999}]
    signing: {keyring: {file: key.gpg}, passphrase: %[5]q}
`, o.registry.Host, o.bucket.Host, path, world.BucketSecret, world.KeyPassphrase))
	o.oci = fmt.Sprintf(`oci: {url: "oci://%s/%s/stable", credential: registry, sign: release}`, o.registry.Host, path)
	o.s3 = fmt.Sprintf("s3: {bucket: charts, dir: %s/stable, credential: bucket, sign: release}", path)
	o.verify = "--verify --keyring " + o.Write("public.gpg", public.String())
	return o
}

func (o operator) serve(options *server.Options) {
	var err error
	options.Credentials, err = credentials.Load(o.Dir+"/credentials.yaml", time.Now)
	world.Succeed(o.T, err)
}

// user returns the shell of someone who has logged in to the registry.
func (o operator) user() world.Terminal {
	u := world.NewTerminal(o.T, "PASSWORD="+world.RegistryPassword)
	u.Run(fmt.Sprintf(`printf %%s "$PASSWORD" | '%s' registry login %s --plain-http --username robot --password-stdin`, testenv.Program(o.T, "helm"), o.registry.Host))
	return u
}

const chartsPages = "pages: acme/helm-charts"

func TestOperatorsCredentials(t *testing.T) {
	t.Parallel()
	registry, bucket := world.StartRegistry(t), s3server.Start(t, "robot", world.BucketSecret).EndpointURL().Host
	for path, test := range map[string]func(*testing.T, operator){
		"signed-everywhere": signedEverywhere,
		"one-is-down":       oneIsDown,
		"one-hangs":         oneHangs,
		"not-lent":          notLent,
		"rotated":           rotatedPassword,
	} {
		t.Run(path, func(t *testing.T) { test(t, newOperator(t, registry, bucket, path)) })
	}
}

func signedEverywhere(t *testing.T, o operator) {
	w := world.New(t, world.Setting{Service: o.serve, Config: world.PublishingTo("pages: {repo: acme/helm-charts, sign: release}", o.oci, o.s3)})
	pr, u := w.LandVersion("0.11.0+b1"), o.user()
	for _, place := range []string{"/acme/helm-charts", o.registry.Host, o.bucket.Host} {
		pr.WantInstallable(u, place, o.verify)
	}

	before := o.registry.Requests.Load()
	w.WantNoFetch()
	if asked := o.registry.Requests.Load() - before; asked > 0 {
		t.Errorf("an idle resync made %d requests to the registry", asked)
	}
	w.WantNoSecret()
	since := len(w.Sim.Requests())
	w.RestartEmpty()
	if writes := w.Writes(since); len(writes) > 0 {
		t.Errorf("a new database caused %v", writes)
	}
}

func oneIsDown(t *testing.T, o operator) {
	w := world.New(t, world.Setting{Service: o.serve, Config: strings.Replace(world.BaseConfig, "  - pages", "  - "+o.oci+"\n  - "+o.s3+"\n  - pages", 1)})
	o.registry.Down.Store(true)
	pr := w.Release("v0.18.0").Proposal().WantBody("cannot be read", "does not answer").Approve().WantOpen().WantSaid("not merged", o.registry.Host, "cannot be read")
	o.registry.Down.Store(false)
	w.Sim.Before(http.MethodPut, world.MergePath, func() { o.registry.Down.Store(true) })
	w.Resync()
	pr.WantMerged()
	w.WantPublished("controller", "0.10.2", "0.11.0")
	pr.WantSaid("helm repo add charts-one-is-down-stable ").WantSaid("helm repo add acme ").WantSaid("is not available", o.registry.Host, "does not answer")
	w.WantStatus("failure", "does not answer")
	w.WantStable()

	o.registry.Down.Store(false)
	w.Resync()
	pr.WantNotSaid("is not available").WantInstallable(o.user(), o.registry.Host)
	w.WantStatus("success")
	w.WantNoSecret()
}

func notLent(t *testing.T, o operator) {
	stranger := world.NewDoor(t, o.registry.Host)
	refused := map[string]string{
		fmt.Sprintf(`oci: {url: "oci://%s/not-lent", credential: registry}`, stranger.Host):                          "`credential: registry` for chart controller at oci://" + stranger.Host,
		fmt.Sprintf(`oci: {url: "oci://%s/not-lent-2", credential: registry}`, o.registry.Host):                      "/not-lent-2. Check",
		fmt.Sprintf(`oci: "oci://%s/not-lent"`, o.registry.Host):                                                     "needs `credential: NAME`",
		fmt.Sprintf(`s3: {bucket: charts, dir: not-lent, endpoint: "http://%s", credential: bucket}`, stranger.Host): "at s3://charts/not-lent. Check",
		"s3: {bucket: charts, dir: not-lent/../team, credential: bucket}":                                            "at s3://charts/team. Check",
		"pages: {repo: acme/helm-charts, sign: theirs}":                                                              "may not use `sign: theirs`",
		"directory: site": "cannot publish to `directory: site`",
	}
	var destinations, reasons []string
	for destination, reason := range refused {
		destinations, reasons = append(destinations, destination), append(reasons, reason)
	}
	w := world.New(t, world.Setting{Service: o.serve, Config: world.PublishingTo(destinations...)})
	w.WantStatus("failure", reasons...)
	w.WantStable()
	if asked := stranger.Requests.Load() + o.registry.Requests.Load() + o.bucket.Requests.Load(); asked > 0 || w.Charts.Head("gh-pages") != "" {
		t.Fatalf("%d requests were made, and gh-pages is at %q", asked, w.Charts.Head("gh-pages"))
	}

	pr := w.Land("Add a chart", world.Files{config.Path: world.PublishingTo(o.oci), "charts/agent/Chart.yaml": "apiVersion: v2\nname: agent\nversion: 1.0.0\n"})
	pr.WantSaid("**controller 0.10.2** is published").WantSaid("**agent 1.0.0** is not available", "may not use `credential: registry` for chart agent")
	w.WantNoSecret()
}

func rotatedPassword(t *testing.T, o operator) {
	o.Write("password", "mistyped-secret")
	w := world.New(t, world.Setting{Service: o.serve, Config: world.PublishingTo(o.oci)})
	pr := w.LandVersion("0.11.0").WantSaid("is not available", "refuses the login")
	w.WantStable()

	o.Write("password", world.RegistryPassword)
	pr.Comment(world.Maintainer, "/retry")
	pr.WantSaid("is published").WantNotSaid("is not available")
	w.WantNoSecret()
}

func TestCredentialDoesNotOpenAPrivateNetwork(t *testing.T) {
	inside := world.NewDoor(t, "127.0.0.1:1")
	inside.Down.Store(true)
	// The local GitHub's address is allowed, so the same machine goes by its name.
	address := "oci://" + strings.Replace(inside.Host, "127.0.0.1", "localhost", 1)
	o := operator{Terminal: world.NewTerminal(t)}
	o.Write("credentials.yaml", fmt.Sprintf("credentials: [{name: open, repositories: [acme/controller], registry: {url: %q, plain-http: true}}]", address))
	w := world.New(t, world.Setting{Service: o.serve, Config: world.PublishingTo(chartsPages, fmt.Sprintf("oci: {url: %q, credential: open}", address))})

	w.WantStatus("failure", "--allow-network localhost")
	w.WantPublished("controller", "0.10.2")
	if inside.Requests.Load() > 0 {
		t.Error("a private address was reached")
	}
}

func oneHangs(t *testing.T, o operator) {
	w := world.New(t, world.Setting{Service: o.serve, Config: strings.Replace(world.BaseConfig, "  - pages", "  - "+o.oci+"\n  - pages", 1)})
	pr := w.Release("v0.18.0").Proposal()
	w.Sim.Before(http.MethodPut, world.MergePath, func() { o.registry.Stuck.Store(true) })
	w.Sim.Before(http.MethodPost, `/helm-charts\.git/git-receive-pack$`, func() {
		if o.registry.Stuck.Store(false); o.registry.Waiting.Load() == 0 {
			t.Error("the site was written only once the registry had been given up")
		}
	})
	pr.Approve().WantSaid("helm repo add acme ").WantSaid("helm upgrade --install controller oci://")
}
