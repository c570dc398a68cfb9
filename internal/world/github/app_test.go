package github

import "testing"

func TestEndpoints(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com":                  "https://github.com https://api.github.com/",
		"https://api.github.com/":             "https://github.com https://api.github.com/",
		"https://acme.ghe.com":                "https://acme.ghe.com https://api.acme.ghe.com/",
		"https://git.example.com/":            "https://git.example.com https://git.example.com/api/v3/",
		"https://git.example.com:8443/api/v3": "https://git.example.com:8443 https://git.example.com:8443/api/v3/",
		"git.example.com":                     "",
		"https://me:secret@git.example.com":   "",
	} {
		got := ""
		if web, api, err := endpoints(address); err == nil {
			got = web.String() + " " + api.String()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}
