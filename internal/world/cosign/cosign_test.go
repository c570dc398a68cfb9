package cosign

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
)

func TestKeylessSignerNamesTheWorkflowAndGetsNoOtherSecret(t *testing.T) {
	const subject = "https://github.com/acme/charts/.github/workflows/chartwright.yaml@refs/heads/main"
	t.Setenv("GITHUB_WORKFLOW_REF", strings.TrimPrefix(subject, "https://github.com/"))
	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_URL", "http://127.0.0.1/identity")
	for _, name := range []string{"GITHUB_TOKEN", "CHARTWRIGHT_PRIVATE_KEY", KeyVariable} {
		t.Setenv(name, "not-for-it")
	}
	s, err := Own(config.Cosign{Key: "keyless"})
	if err != nil || strings.Contains(strings.Join(s.Env, "\n"), "not-for-it") || !slices.Contains(s.Env, "ACTIONS_ID_TOKEN_REQUEST_URL=http://127.0.0.1/identity") {
		t.Fatalf("its environment is wrong: %v", err)
	}
	v := s.Verification(Manifest{Reference: "ghcr.io/acme/web@sha256:00"})
	want := "cosign verify --certificate-oidc-issuer " + actionsIssuer + " --certificate-identity " + subject + " ghcr.io/acme/web@sha256:00"
	if v.Command != want {
		t.Errorf("the command is %q", v.Command)
	}
	forFlux := regexp.MustCompile(v.Subject)
	if !forFlux.MatchString(subject) || forFlux.MatchString(subject+"-other") || forFlux.MatchString(strings.Replace(subject, "github.com", "githubxcom", 1)) {
		t.Errorf("the subject is %q", v.Subject)
	}
}
