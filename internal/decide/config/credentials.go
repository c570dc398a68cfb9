package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Credentials is the operator's file of secrets. No repository can change it.
type Credentials struct {
	Credentials []Credential `yaml:"credentials" doc:"The logins and keys that repositories may name."`
}

// Credential is one named secret, with who may use it. Exactly one kind is set.
type Credential struct {
	Name         SecretName     `yaml:"name" required:"true" doc:"What a destination's credential, sign or cosign calls it."`
	Repositories []Borrower     `yaml:"repositories" required:"true" doc:"The repositories that may use it."`
	Registry     *RegistryLogin `yaml:"registry" doc:"A login to an OCI registry."`
	S3           *BucketKey     `yaml:"s3" doc:"An access key to a bucket."`
	Signing      *SigningKey    `yaml:"signing" doc:"An OpenPGP key."`
	Cosign       *CosignKey     `yaml:"cosign" doc:"A key for cosign."`
}

// CosignKey is a key for a registry's signatures. Only the cosign program gets it.
type CosignKey struct {
	Key      *Secret `yaml:"key" required:"true" doc:"The private key, as cosign generate-key-pair writes it."`
	Password *Secret `yaml:"password" doc:"What unlocks the key."`
}

// Borrower is a repository that may use a credential.
type Borrower struct {
	Repo   RepoName `yaml:"repo" required:"true" short:"true" doc:"The publishing repository, as OWNER/NAME."`
	ID     int64    `yaml:"id" doc:"Its numeric id, so that a later owner of the name gains nothing."`
	Charts []Glob   `yaml:"charts" doc:"The names of the charts that it may be used for; globs are allowed. By default all."`
}

// RegistryLogin is a login, and the only path that it is used for.
type RegistryLogin struct {
	URL       RegistryURL `yaml:"url" required:"true" doc:"The path that it may push to or below, as oci://HOST/PATH."`
	Username  string      `yaml:"username" doc:"The user. Leave it and the password out for a registry without logins."`
	Password  *Secret     `yaml:"password" doc:"The password or token."`
	PlainHTTP bool        `yaml:"plain-http" doc:"Speak to the registry without TLS."`
}

// BucketKey is an access key, and the only prefix that it is used for.
type BucketKey struct {
	Endpoint        Endpoint `yaml:"endpoint" doc:"The store's address. By default Amazon S3."`
	Region          Region   `yaml:"region" doc:"The region, for a destination that names none."`
	Bucket          Bucket   `yaml:"bucket" required:"true" doc:"The bucket that it may write to."`
	Dir             Dir      `yaml:"dir" doc:"The prefix that it may write to or below. By default the whole bucket."`
	AccessKeyID     *Secret  `yaml:"access-key-id" required:"true" doc:"The access key's id."`
	SecretAccessKey *Secret  `yaml:"secret-access-key" required:"true" doc:"The access key's secret."`
	SessionToken    *Secret  `yaml:"session-token" doc:"The token of a temporary key."`
}

// SigningKey is a key for provenance files. It is sent nowhere.
type SigningKey struct {
	Keyring    *Secret `yaml:"keyring" required:"true" doc:"The secret key, armoured or, in a file, binary."`
	Key        string  `yaml:"key" doc:"The name, address or fingerprint of the key, if the keyring has several."`
	Passphrase *Secret `yaml:"passphrase" doc:"What unlocks the key."`
}

// Secret is given in place, or is a file's content.
type Secret struct {
	Value string `yaml:"value" short:"true" doc:"The secret itself."`
	File  string `yaml:"file" doc:"The file that holds it, from the directory of this one."`
}

// Format keeps the secret out of anything that prints it by mistake.
func (Secret) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte("[secret]")) }

func (b *BucketKey) setDefaults() { b.Dir = Root }

// Lends reports whether the publisher may use the credential for the chart.
func (c Credential) Lends(publisher RepoIdentity, chart string) bool {
	return slices.ContainsFunc(c.Repositories, func(b Borrower) bool {
		return publisher.is(b.Repo, b.ID) && (b.Charts == nil || slices.ContainsFunc(b.Charts, func(g Glob) bool { return g.Matches(chart) }))
	})
}

// Covers reports whether the destination lies at or below the login's path.
func (r *RegistryLogin) Covers(settings OCI) bool {
	return r != nil && strings.HasPrefix(string(settings.URL)+"/", string(r.URL)+"/")
}

// Covers reports whether the destination lies at or below the key's prefix. One without an endpoint takes the key's.
func (b *BucketKey) Covers(settings S3) bool {
	return b != nil && (settings.Endpoint == "" || settings.Endpoint == b.Endpoint) && settings.Bucket == b.Bucket &&
		(b.Dir == Root || strings.HasPrefix(string(settings.Dir)+"/", string(b.Dir)+"/"))
}

// ParseCredentials reads the operator's file, and has try find out whether each
// well-formed credential works. Errors are as those of Parse, but repeat no
// value, since any may be a secret in the wrong place.
func ParseCredentials(name string, data []byte, try func(Credential) error) (*Credentials, error) {
	file := &Credentials{}
	d := &decoder{places: map[string]*yaml.Node{}}
	root, problem := document(data)
	switch {
	case problem != nil && strings.Contains(problem.Message, "anchor"):
		d.problems = []Problem{{problem.Line, problem.Column, "not valid YAML: an alias names no anchor; put quotes around a value that starts with *"}}
	case problem != nil:
		d.problems = []Problem{*problem}
	case root != nil:
		d.decodeRoot(root, reflect.ValueOf(file).Elem())
		d.unquote(root)
		if len(d.problems) == 0 {
			d.checkCredentials(file.Credentials, try)
		}
	}
	if len(d.problems) > 0 {
		return nil, d.invalid(name)
	}
	return file, nil
}

// unquote takes the file's own text out of the problems, but for a key that is plainly a typo.
func (d *decoder) unquote(node *yaml.Node) {
	for i, p := range d.problems {
		if node.Kind == yaml.ScalarNode && node.Line == p.Line && node.Column == p.Column && !strings.Contains(p.Message, "; did you mean ") {
			d.problems[i].Message = strings.Replace(p.Message, strconv.Quote(node.Value), "(not shown)", 1)
		}
	}
	for _, child := range node.Content {
		d.unquote(child)
	}
}

func (d *decoder) checkCredentials(credentials []Credential, try func(Credential) error) {
	failAt := func(place, problem string) { d.fail(d.places[place], "%s %s", place, problem) }
	for i, c := range credentials {
		place, before := fmt.Sprintf("credentials[%d]", i), len(d.problems)
		if slices.ContainsFunc(credentials[:i], func(earlier Credential) bool { return earlier.Name == c.Name }) {
			failAt(place+".name", "repeats an earlier name; give each credential its own")
		}
		if len(c.Repositories) == 0 {
			failAt(place+".repositories", "is empty; list who may use the credential, or remove it")
		}
		if kinds := slices.DeleteFunc([]bool{c.Registry != nil, c.S3 != nil, c.Signing != nil, c.Cosign != nil}, func(set bool) bool { return !set }); len(kinds) != 1 {
			failAt(place, "needs exactly one of registry, s3, signing and cosign")
		}
		if c.Registry != nil && (c.Registry.Username == "") != (c.Registry.Password == nil) {
			failAt(place+".registry", "needs both username and password, or neither")
		}
		for _, s := range c.secrets() {
			if s.Secret != nil && (s.Value == "") == (s.File == "") {
				failAt(place+"."+s.place, "needs either the secret itself, in quotes, or {file: PATH}")
			}
		}
		if len(d.problems) > before {
			continue
		}
		if err := try(c); err != nil {
			failAt(place, "cannot be used: "+err.Error())
		}
	}
}

type placedSecret struct {
	*Secret
	place string
}

func (c Credential) secrets() []placedSecret {
	switch {
	case c.Registry != nil:
		return []placedSecret{{c.Registry.Password, "registry.password"}}
	case c.S3 != nil:
		return []placedSecret{{c.S3.AccessKeyID, "s3.access-key-id"}, {c.S3.SecretAccessKey, "s3.secret-access-key"}, {c.S3.SessionToken, "s3.session-token"}}
	case c.Signing != nil:
		return []placedSecret{{c.Signing.Keyring, "signing.keyring"}, {c.Signing.Passphrase, "signing.passphrase"}}
	case c.Cosign != nil:
		return []placedSecret{{c.Cosign.Key, "cosign.key"}, {c.Cosign.Password, "cosign.password"}}
	}
	return nil
}
