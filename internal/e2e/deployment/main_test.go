package deployment

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

const asProgram = "DEPLOYMENT_TEST_AS_PROGRAM"

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inRepo(name string) string { return filepath.Join(testenv.ModuleRoot(), name) }

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return data
}

// shell runs programs in a directory, with more variables.
type shell struct {
	dir string
	env []string
}

func (s shell) try(t *testing.T, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s shell) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := s.try(t, program, args...)
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return out
}

func chartwright(t *testing.T, dir string, args ...string) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	return shell{dir, []string{asProgram + "=1"}}.run(t, self, args...)
}
