package target_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// startRegistry runs a real registry on loopback, for the user ci with the password.
func startRegistry(t *testing.T, password string) string {
	c := newCheckout(t)
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	must(t, err)
	c.write("users", "ci:"+string(hash)+"\n")
	c.write("config.yml", fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: '127.0.0.1:0'}\nauth: {htpasswd: {realm: test, path: users}}\n", c.home))
	cmd := c.command(testenv.Program(t, "docker-registry"), "serve", "config.yml")
	return testenv.StartRegistry(t, cmd)
}

func TestHelmPullsFromARegistry(t *testing.T) {
	t.Parallel()
	const password = "open-sesame"
	helm, host, c := testenv.Program(t, "helm"), startRegistry(t, password), newCheckout(t)
	verified, registry := c.withKey(), "oci://"+host+"/acme/charts"
	c.configure("oci: {url: " + registry + ", sign: release, credential: any}")
	c.chart("web", "1.0.0+b1")
	wantText(t, c.fails("publish", "--plain-http"), "helm registry login "+host)

	login := c.command(helm, "registry", "login", host, "--plain-http", "--username", "ci", "--password-stdin")
	login.Stdin = strings.NewReader(password)
	must(t, login.Run())
	wantText(t, c.fails("publish"), "--plain-http")
	first := c.publish("published", "--plain-http", "--wait", "1m")[0]
	c.wantPulled(registry, first, verified...)
	wantText(t, first.Install, registry+"/web --version 1.0.0+b1")

	c.write("charts/web/values.yaml", "greeting: goodbye\n")
	wantText(t, c.fails("publish", "--plain-http", "--compare"), "These files differ: values.yaml")
	c.wantPulled(registry, first)

	// Helm's own archive has other bytes, but the same content.
	c.chart("web", "2.0.0")
	c.run(helm, "package", "charts/web")
	c.run(helm, "push", "web-2.0.0.tgz", registry, "--plain-http")
	if got := c.publish("unchanged", "--plain-http", "--compare")[0]; got.Digest != digestOf([]byte(c.read("web-2.0.0.tgz"))) {
		t.Error("the tag was overwritten")
	}

	c.chart("Upper", "1.0.0")
	wantText(t, c.fails("publish", "--plain-http"), "use lower-case letters", "unchanged  web 2.0.0")
}
