package webhooks_test

import (
	"strings"
	"testing"
)

func TestMovedRepositoryIsNamedTwice(t *testing.T) {
	for changes, want := range map[string]string{
		`{"repository": {"name": {"from": "old"}}}`:                  "acme/app acme/old",
		`{"owner": {"from": {"user": {"login": "ann"}}}}`:            "acme/app ann/app",
		`{"owner": {"from": {"organization": {"login": "former"}}}}`: "acme/app former/app",
		`{"description": {"from": null}}`:                            "acme/app",
		`{"owner": 7}`:                                               "acme/app",
	} {
		body := `{"repository": {"full_name": "acme/app"}, "changes": ` + changes + `}`
		_, stored := attempt{"s", "repository", sign("s", body), strings.NewReader(body), nil}.deliver()
		if len(stored) != 1 || strings.Join(stored[0].Repositories, " ") != want {
			t.Errorf("%s gives %v, want %s", changes, stored, want)
		}
	}
}
