package released

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/render"
)

// asProgram is the variable that makes this test binary today's chartwright.
const asProgram = "CHARTWRIGHT_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	render.RunIfChild()
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(testenv.Run(m))
}

// program is one build of chartwright, and the checkout that it came from.
type program struct{ binary, source string }

func today(t *testing.T) program {
	binary, err := os.Executable()
	must(t, err)
	return program{binary, testenv.ModuleRoot()}
}

// command runs a program in dir, with none of the machine's own settings or logins.
func command(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = []string{
		asProgram + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=M", "GIT_AUTHOR_EMAIL=m@example.com", "GIT_COMMITTER_NAME=M", "GIT_COMMITTER_EMAIL=m@example.com",
	}
	return cmd
}

// run returns a command's stdout and exit status.
func run(t *testing.T, cmd *exec.Cmd) (string, int) {
	t.Helper()
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// releases returns the directory of each recorded release.
func releases(t *testing.T) []string {
	offers, err := filepath.Glob("testdata/*/offers")
	if err != nil || len(offers) == 0 {
		t.Fatalf("no release is recorded: %v", err)
	}
	var dirs []string
	for _, dir := range offers {
		dirs = append(dirs, filepath.Dir(dir))
	}
	return dirs
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func write(t *testing.T, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(text), 0o644))
}
