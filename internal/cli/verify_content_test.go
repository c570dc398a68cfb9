package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// This script is apart from the others because it needs a real registry.
func TestVerifyComparesARegistry(t *testing.T) {
	settings := filepath.Join(t.TempDir(), "config.yml")
	if err := os.WriteFile(settings, []byte("version: 0.1\nstorage: {inmemory: {}}\nhttp: {addr: '127.0.0.1:0'}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	host := testenv.StartRegistry(t, exec.CommandContext(t.Context(), testenv.Program(t, "docker-registry"), "serve", settings))
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/verify_registry.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("CHARTWRIGHT_ALLOW_NETWORK", "127.0.0.1")
			registry := "charts: [web]\npublish:\n  - oci: oci://" + host + "/charts\n"
			return errors.Join(
				os.WriteFile(filepath.Join(env.WorkDir, "registry.yaml"), []byte(registry), 0o600),
				os.WriteFile(filepath.Join(env.WorkDir, "both.yaml"), []byte(registry+"  - directory: site\n"), 0o600),
			)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}
