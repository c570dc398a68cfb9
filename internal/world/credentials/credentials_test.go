package credentials_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/credentials"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, dir string, files map[string]string) (credentials.Set, error) {
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return credentials.Load(filepath.Join(dir, "credentials.yaml"), time.Now)
}

// documented loads the operator's file of docs/credentials.md, and the destinations that go with it there.
func documented(t *testing.T, dir string) (credentials.Set, []config.Destination) {
	page, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(), "docs", "credentials.md"))
	must(t, err)
	examples := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	key, err := openpgp.NewEntity("Acme", "", "charts@example.com", nil)
	must(t, err)
	var keyring bytes.Buffer
	must(t, key.EncryptPrivateKeys([]byte(" with spaces "), nil))
	must(t, key.SerializePrivateWithoutSigning(&keyring, nil))
	set, err := load(t, dir, map[string]string{
		"credentials.yaml": examples[0][1], "registry-password": "hunter2\n", "bucket-secret": "hunter3",
		"key.gpg": keyring.String(), "passphrase": "\ufeff with spaces \r\n",
	})
	must(t, err)
	file, err := config.Parse(config.Path, []byte(examples[1][1]))
	must(t, err)
	return set, file.Publish
}

func TestDocumentedExample(t *testing.T) {
	dir := t.TempDir()
	set, destinations := documented(t, dir)
	var loans []credentials.Loan
	for _, d := range destinations {
		loan, err := set.Lend(config.RepoIdentity{Name: "Acme/Controller", ID: 1}, "controller", d)
		must(t, err)
		loans = append(loans, loan)
	}
	_, err := loans[0].Signer()
	must(t, err)
	if login, _ := loans[1].RegistryLogin(); login.Username != "robot" || login.Password != "hunter2" || loans[1].PlainHTTP() {
		t.Errorf("the login is %+v", login)
	}
	if access, _ := loans[2].BucketAccess(); access.KeyID != "EXAMPLE-ID" || access.Secret != "hunter3" || access.Endpoint != "https://s3.example.com" {
		t.Errorf("the access is %+v", access)
	}
	if _, err := loans[2].Signer(); err == nil {
		t.Error("a destination that names no key got one")
	}

	must(t, os.Remove(filepath.Join(dir, "registry-password")))
	if _, err := loans[1].RegistryLogin(); !fault.IsFixable(err) || strings.Contains(err.Error(), dir) {
		t.Errorf("a secret that has gone gave %v", err)
	}
}

func TestWhoMayUseWhatAndWhere(t *testing.T) {
	set, _ := documented(t, t.TempDir())
	controller, agents := config.RepoIdentity{Name: "acme/controller", ID: 1}, config.RepoIdentity{Name: "acme/agents", ID: 4711}
	registry := func(path string) string { return "oci: {credential: registry, url: 'oci://" + path + "'}" }
	for _, c := range []struct {
		who                config.RepoIdentity
		chart, destination string
		lent               bool
	}{
		{agents, "agent-a", registry("registry.example.com/acme"), true},
		{agents, "controller", registry("registry.example.com/acme"), false},
		{config.RepoIdentity{Name: agents.Name, ID: 2}, "agent-a", registry("registry.example.com/acme"), false},
		{config.RepoIdentity{Name: "acme/renamed", ID: agents.ID}, "agent-a", registry("registry.example.com/acme"), false},
		{agents, "agent-a", "pages: {repo: acme/agents, sign: release}", false},
		{controller, "a", registry("registry.example.com/acme-labs"), false},
		{controller, "a", registry("registry.example.com"), false},
		{controller, "a", registry("registry.example.com:8443/acme"), false},
		{controller, "a", registry("registry.example.com.example.org/acme"), false},
		{controller, "a", "oci: {credential: bucket, url: 'oci://registry.example.com/acme'}", false},
		{controller, "a", "pages: {repo: acme/charts, sign: registry}", false},
		{controller, "a", "s3: {credential: bucket, bucket: acme-charts, dir: platform, endpoint: 'https://s3.example.com/'}", true},
		{controller, "a", "s3: {credential: bucket, bucket: acme-charts, dir: platform, endpoint: 'http://s3.example.com'}", false},
		{controller, "a", "s3: {credential: bucket, bucket: acme-charts, dir: platform2}", false},
		{controller, "a", "s3: {credential: bucket, bucket: acme-charts, dir: platform/../data}", false},
		{controller, "a", "s3: {credential: bucket, bucket: acme-charts}", false},
		{controller, "a", "s3: {credential: bucket, bucket: acme-data, dir: platform}", false},
		{controller, "a", "s3: {bucket: acme-charts, dir: platform}", false},
	} {
		file, err := config.Parse(config.Path, []byte("publish:\n- "+c.destination))
		must(t, err)
		_, refusal := set.Lend(c.who, c.chart, file.Publish[0])
		_, unknown := credentials.Set{}.Lend(c.who, c.chart, file.Publish[0])
		if c.lent != (refusal == nil) || !c.lent && (!fault.IsFixable(refusal) || refusal.Error() != unknown.Error()) {
			t.Errorf("%v, %s, %s: got %v; an unknown name gives %v", c.who, c.chart, c.destination, refusal, unknown)
		}
	}
}

func TestMistakesAreLocatedAndRepeatNoSecret(t *testing.T) {
	const head = "credentials:\n- name: a\n  repositories: [acme/app]\n"
	login := func(rest string) string {
		return head + "  registry: {url: 'oci://registry.example.com', username: robot, " + rest + "}\n"
	}
	for text, want := range map[string]string{
		login("pasword: hunter2"):                                 `credentials.yaml:4:66: unknown key "pasword" in credentials[0].registry; did you mean "password"?`,
		login("password:hunter2"):                                 ":4:66: unknown key (not shown)",
		login("password: *hunter2"):                               "put quotes around",
		login("password: !hunter2 "):                              "needs either the secret itself",
		login("password: {file: hunter2}"):                        ":2:3: credentials[0] cannot be used: the file of its password cannot be read",
		login("password: {value: hunter2, file: a}"):              "needs either the secret itself",
		login("plain-http: hunter2"):                              "needs true or false",
		login("plain-http: true"):                                 "needs both username and password",
		login("password: hunter2") + "  signing: {keyring: a}":    "needs exactly one of",
		login("password: hunter2") + head[len("credentials:\n"):]: ":5:9: credentials[1].name repeats",
		head + "  registry: hunter2":                              "expected keys and values",
		head + "  registry: {url: hunter2}":                       "is not a path in a registry",
		head + "  registry: {url: 'oci://a:hunter2@b'}":           "cannot hold a login",
		head + "  signing: {keyring: hunter2}":                    "not an OpenPGP keyring",
		head + "  s3: {bucket: charts, access-key-id: hunter2}":   `lacks "secret-access-key"`,
		"credentials: [{name: a, signing: {keyring: hunter2}}]":   `lacks "repositories"`,
		"hunter2": "expected keys and values",
	} {
		_, err := load(t, t.TempDir(), map[string]string{"credentials.yaml": text})
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngave %s\nwant %s", text, got, want)
		}
	}
}

func TestExpiredKeyStopsOnlyWhatItSigns(t *testing.T) {
	dir := t.TempDir()
	_, destinations := documented(t, dir)
	longAgo := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: 1, Time: func() time.Time { return time.Unix(1e9, 0) }}
	key, err := openpgp.NewEntity("Acme", "", "charts@example.com", longAgo)
	must(t, err)
	var keyring bytes.Buffer
	must(t, key.SerializePrivateWithoutSigning(&keyring, nil))
	set, err := load(t, dir, map[string]string{"key.gpg": keyring.String()})
	if must(t, err); !strings.Contains(strings.Join(set.Warnings, "\n"), "expired") {
		t.Errorf("the warnings are %q", set.Warnings)
	}
	controller := config.RepoIdentity{Name: "acme/controller", ID: 1}
	signed, err := set.Lend(controller, "controller", destinations[0])
	must(t, err)
	if _, err := signed.Signer(); !fault.IsFixable(err) {
		t.Errorf("the expired key gave %v", err)
	}
	unsigned, err := set.Lend(controller, "controller", destinations[2])
	must(t, err)
	_, err = unsigned.BucketAccess()
	must(t, err)
}
