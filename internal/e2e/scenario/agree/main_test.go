// Package agree holds the App, the command line and the job by itself to one decision.
package agree

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

// asProgram makes the test binary the command line.
const asProgram = "CHARTWRIGHT_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main())
	}
	world.Main(m)
}

// clone is a maintainer's checkout of the charts' repository.
type clone struct {
	world.Terminal
	// transcript holds each command with what it printed.
	transcript strings.Builder
}

func newClone(w *world.World, ref string) *clone {
	c := &clone{Terminal: world.NewTerminal(w.T, asProgram+"=1", "GITHUB_SERVER_URL="+w.Sim.URL())}
	c.Run("git clone -q '" + w.Repo.GitDir() + "' clone; git -C clone checkout -q " + ref)
	c.Dir += "/clone"
	return c
}

// chartwright returns a command's standard output, and whether it succeeded.
func (c *clone) chartwright(args ...string) (stdout string, ok bool) {
	c.T.Helper()
	program, err := os.Executable()
	world.Succeed(c.T, err)
	cmd := c.Command(program, args...)
	c.transcript.WriteString("$ chartwright " + strings.Join(args, " ") + "\n")
	cmd.Stderr = &c.transcript
	out, err := cmd.Output()
	c.transcript.Write(out)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		world.Succeed(c.T, err)
	}
	return string(out), err == nil
}

// fail ends the test with the transcript.
func (c *clone) fail(format string, args ...any) {
	c.T.Helper()
	c.T.Fatalf(format+"\n\n%s", append(args, c.transcript.String())...)
}
