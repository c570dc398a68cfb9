package scenario

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/credentials"
	"github.com/chartwright/chartwright/internal/server"
	"github.com/chartwright/chartwright/internal/testenv"
	"github.com/chartwright/chartwright/internal/testenv/s3server"
)

// operator runs the App, with a registry, a bucket and a signing key that acme/controller may use.
type operator struct {
	terminal
	registry, bucket *door
	// oci and s3 are destinations that the credentials cover, and verify makes Helm check a signature.
	oci, s3, verify string
}

func newOperator(t *testing.T, registry, bucket, path string) operator {
	o := operator{terminal: newTerminal(t), registry: newDoor(t, registry), bucket: newDoor(t, bucket)}
	key, err := openpgp.NewEntity("Acme", "", "charts@example.com", nil)
	succeed(t, err)
	var public, secret bytes.Buffer
	succeed(t, key.Serialize(&public))
	succeed(t, key.EncryptPrivateKeys([]byte(keyPassphrase), nil))
	succeed(t, key.SerializePrivateWithoutSigning(&secret, nil))
	o.write("key.gpg", secret.String())
	o.write("password", registryPassword+"\n")
	o.write("credentials.yaml", fmt.Sprintf(`credentials:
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
`, o.registry.host, o.bucket.host, path, bucketSecret, keyPassphrase))
	o.oci = fmt.Sprintf(`oci: {url: "oci://%s/%s/stable", credential: registry, sign: release}`, o.registry.host, path)
	o.s3 = fmt.Sprintf("s3: {bucket: charts, dir: %s/stable, credential: bucket, sign: release}", path)
	o.verify = "--verify --keyring " + o.write("public.gpg", public.String())
	return o
}

func (o operator) serve(options *server.Options) {
	var err error
	options.Credentials, err = credentials.Load(o.dir+"/credentials.yaml", time.Now)
	succeed(o.t, err)
}

// user returns the shell of someone who has logged in to the registry.
func (o operator) user() terminal {
	u := newTerminal(o.t, "PASSWORD="+registryPassword)
	u.run(fmt.Sprintf(`printf %%s "$PASSWORD" | '%s' registry login %s --plain-http --username robot --password-stdin`, testenv.Program(o.t, "helm"), o.registry.host))
	return u
}

// wantNoSecret looks through the log, and all that the App wrote in the charts' repository.
func (w *world) wantNoSecret() {
	w.Helper()
	var all strings.Builder
	for _, entry := range w.logs.AllEntries() {
		line, _ := entry.String()
		all.WriteString(line)
	}
	for _, p := range w.repo.Pulls() {
		fmt.Fprint(&all, p.Info(), p.Comments())
	}
	log, err := w.repo.Log("main")
	w.must(err)
	for _, commit := range log {
		fmt.Fprint(&all, w.repo.CheckRuns(commit.SHA))
	}
	w.wantNotIn(all.String(), registryPassword, bucketSecret, keyPassphrase, "mistyped-secret")
}

const chartsPages = "pages: acme/helm-charts"

func TestOperatorsCredentials(t *testing.T) {
	t.Parallel()
	registry, bucket := startRegistry(t), s3server.Start(t, "robot", bucketSecret).EndpointURL().Host
	for path, test := range map[string]func(*testing.T, operator){
		"signed-everywhere": signedEverywhere,
		"one-is-down":       oneIsDown,
		"not-lent":          notLent,
		"rotated":           rotatedPassword,
	} {
		t.Run(path, func(t *testing.T) { test(t, newOperator(t, registry, bucket, path)) })
	}
}

func signedEverywhere(t *testing.T, o operator) {
	w := newWorld(t, setting{service: o.serve, config: publishingTo("pages: {repo: acme/helm-charts, sign: release}", o.oci, o.s3)})
	pr, u := w.landVersion("0.11.0+b1"), o.user()
	for _, place := range []string{"/acme/helm-charts", o.registry.host, o.bucket.host} {
		pr.wantInstallable(u, place, o.verify)
	}

	before := o.registry.requests.Load()
	w.wantNoFetch()
	if asked := o.registry.requests.Load() - before; asked > 0 {
		t.Errorf("an idle resync made %d requests to the registry", asked)
	}
	w.wantNoSecret()
	since := len(w.sim.Requests())
	w.restartEmpty()
	if writes := w.writes(since); len(writes) > 0 {
		t.Errorf("a new database caused %v", writes)
	}
}

func oneIsDown(t *testing.T, o operator) {
	w := newWorld(t, setting{service: o.serve, config: strings.Replace(baseConfig, "  - pages", "  - "+o.oci+"\n  - "+o.s3+"\n  - pages", 1)})
	o.registry.down.Store(true)
	pr := w.release("v0.18.0").proposal().wantBody("accepts it, but", "does not answer").approve().wantMerged()
	w.wantPublished("controller", "0.10.2", "0.11.0")
	pr.wantSaid("helm repo add charts ").wantSaid("helm repo add acme ").wantSaid("is not available", o.registry.host, "does not answer")
	w.wantStatus("failure", "does not answer")
	w.wantStable()

	o.registry.down.Store(false)
	w.resync()
	pr.wantNotSaid("is not available").wantInstallable(o.user(), o.registry.host)
	w.wantStatus("success")
	w.wantNoSecret()
}

func notLent(t *testing.T, o operator) {
	stranger := newDoor(t, o.registry.host)
	refused := map[string]string{
		fmt.Sprintf(`oci: {url: "oci://%s/not-lent", credential: registry}`, stranger.host):                          "`credential: registry` for chart controller at oci://" + stranger.host,
		fmt.Sprintf(`oci: {url: "oci://%s/not-lent-2", credential: registry}`, o.registry.host):                      "/not-lent-2. Check",
		fmt.Sprintf(`oci: "oci://%s/not-lent"`, o.registry.host):                                                     "needs `credential: NAME`",
		fmt.Sprintf(`s3: {bucket: charts, dir: not-lent, endpoint: "http://%s", credential: bucket}`, stranger.host): "at s3://charts/not-lent. Check",
		"s3: {bucket: charts, dir: not-lent/../team, credential: bucket}":                                            "at s3://charts/team. Check",
		"pages: {repo: acme/helm-charts, sign: theirs}":                                                              "may not use `sign: theirs`",
		"directory: site": "cannot publish to `directory: site`",
	}
	var destinations, reasons []string
	for destination, reason := range refused {
		destinations, reasons = append(destinations, destination), append(reasons, reason)
	}
	w := newWorld(t, setting{service: o.serve, config: publishingTo(destinations...)})
	w.wantStatus("failure", reasons...)
	w.wantStable()
	if asked := stranger.requests.Load() + o.registry.requests.Load() + o.bucket.requests.Load(); asked > 0 || w.charts.Head("gh-pages") != "" {
		t.Fatalf("%d requests were made, and gh-pages is at %q", asked, w.charts.Head("gh-pages"))
	}

	pr := w.land("Add a chart", files{config.Path: publishingTo(o.oci), "charts/agent/Chart.yaml": "apiVersion: v2\nname: agent\nversion: 1.0.0\n"})
	pr.wantSaid("**controller 0.10.2** is published").wantSaid("**agent 1.0.0** is not available", "may not use `credential: registry` for chart agent")
	w.wantNoSecret()
}

func rotatedPassword(t *testing.T, o operator) {
	o.write("password", "mistyped-secret")
	w := newWorld(t, setting{service: o.serve, config: publishingTo(o.oci)})
	pr := w.landVersion("0.11.0").wantSaid("is not available", "refuses the login")
	w.wantStable()

	o.write("password", registryPassword)
	pr.comment(maintainer, "/retry")
	pr.wantSaid("is published").wantNotSaid("is not available")
	w.wantNoSecret()
}

func TestCredentialDoesNotOpenAPrivateNetwork(t *testing.T) {
	inside := newDoor(t, "127.0.0.1:1")
	inside.down.Store(true)
	// The local GitHub's address is allowed, so the same machine goes by its name.
	address := "oci://" + strings.Replace(inside.host, "127.0.0.1", "localhost", 1)
	o := operator{terminal: newTerminal(t)}
	o.write("credentials.yaml", fmt.Sprintf("credentials: [{name: open, repositories: [acme/controller], registry: {url: %q, plain-http: true}}]", address))
	w := newWorld(t, setting{service: o.serve, config: publishingTo(chartsPages, fmt.Sprintf("oci: {url: %q, credential: open}", address))})

	w.wantStatus("failure", "--allow-network localhost")
	w.wantPublished("controller", "0.10.2")
	if inside.requests.Load() > 0 {
		t.Error("a private address was reached")
	}
}
