package config_test

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
)

func TestDestinationMistakes(t *testing.T) {
	for item, want := range map[string]string{
		"{}":                                 "names no destination",
		"{pages: a/b, s3: bucket}":           "has both pages and s3",
		"oci: https://example.com/charts":    "write oci://HOST/PATH",
		"oci: oci://me:hunter2@example.com":  "cannot hold a login",
		"s3: s3://bucket/prefix":             "put any prefix in dir",
		"directory: ../site":                 "not inside the repository",
		"pages: {repo: a/b, sign: hunter2!}": "not the secret",
		"s3: {bucket: abc, endpoint: 'https://example.com/abc'}":             "has a path",
		"pages: {repo: a/b, archives: x, releases: {}}":                      "has no effect",
		"pages: {repo: a/b, releases: {name: '{{ .Name }}'}}":                "the same name",
		"pages: {repo: a/b, releases: {name: '{{ .Home }}'}}":                "the fields are",
		"pages: {repo: a/b, releases: {name: 'a b {{ .Version }}'}}":         "not a tag",
		"pages: {repo: a/b, releases: {name: '{{ range 9999 }}x{{ end }}'}}": "remove the rest",
	} {
		_, err := config.Parse("c.yaml", []byte("publish:\n  - "+item+"\n"))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "c.yaml:2:") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %q", item, err, want)
		}
	}
}

func TestEachReachNeedsItsOwnGrant(t *testing.T) {
	parse := func(text string) *config.File {
		file, err := config.Parse("c.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	me := config.RepoIdentity{Name: "acme/app", ID: 1}
	plain := parse("accept: [{repo: acme/app, charts: [web]}, {repo: acme/app, charts: [web], into: [other], catalogue: true}, {repo: acme/app, charts: [api], releases: true}]")
	for _, settings := range []string{"catalogue: true", "archives: packages", "releases: {}", "releases: acme/assets", "sources: main"} {
		d := parse("publish: [{pages: {repo: acme/charts, " + settings + "}}]").Publish[0]
		if d.Key() != "pages:acme/charts:gh-pages" {
			t.Errorf("%s changes the key to %s", settings, d.Key())
		}
		repos := d.Repositories()
		request := d.Asks(repos[len(repos)-1])
		if plain.Grants(me, "web", request) {
			t.Errorf("%s needs no grant", settings)
		}
		granting := parse(request.Entry(me, []string{"web"}))
		if !granting.Grants(me, "web", request) || granting.Grants(me, "api", request) || granting.Grants(config.RepoIdentity{Name: "acme/other"}, "web", request) {
			t.Errorf("the entry for %s does not grant exactly that", settings)
		}
	}
}
