package soak

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

func TestSecretsRotateWithoutARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, os.Args[0], 1, 1)
	s.serve([]string{t.TempDir()})
	r, secret := s.replicas[0], s.sim.App().WebhookSecret
	for _, step := range []struct{ file, accepted, refused string }{
		{"old", "old", secret},
		{"\ufeffold\r\n\r\nnew\r\n", "old new", "other"},
		{"", "old new", "other"},
		{"new\n" + secret, "new " + secret, "old"},
	} {
		s.write(s.secretFile, step.file)
		for accepted := range strings.FieldsSeq(step.accepted) {
			if status := deliver(r.url, accepted, "acme/charts"); status != http.StatusAccepted {
				t.Errorf("with the file %q, %q gets %d", step.file, accepted, status)
			}
		}
		for _, refused := range []string{step.refused, ""} {
			if status := deliver(r.url, refused, "acme/charts"); status != http.StatusUnauthorized {
				t.Errorf("with the file %q, %q gets %d", step.file, refused, status)
			}
		}
	}
	s.awaitQuiet(time.Minute)

	old := string(s.sim.App().PrivateKey)
	must(t, s.sim.ReplaceKey())
	both := strings.TrimSpace(old) + strings.ReplaceAll(string(s.sim.App().PrivateKey), "\n", "\r\n")
	s.write(s.keyFile, both)
	s.sim.ExpireTokens()
	s.release("v1.1.0")
	await(t, "a proposal", time.Minute, func() bool { return len(s.apps[0].Pulls()) == 1 })

	s.write(s.keyFile, both[:len(both)-100])
	s.sim.ExpireTokens()
	await(t, "the announcement", time.Minute, func() bool { return s.approve() == 1 })
	if len(r.logged("keeping the secret")) != 2 || len(r.logged(secret))+len(r.logged("PRIVATE KEY"))+len(r.logged("level=error")) > 0 {
		t.Error("the log should warn once of each half-written file, and hold no secret or error")
	}
}
