// Package generate runs the commands that write a chart's generated files, in a copy of its repository and without any secret in their environment.
package generate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/helmpath"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// limit is how long one command may take.
const limit = 5 * time.Minute

// Runner runs the commands of one process. It is not safe for concurrent use.
type Runner struct {
	// Refuses, if it is set, says why a chart's commands are not to be run, or returns "".
	Refuses func(config.Match) string
	// Omit holds the files and directories that are left out of the copy.
	Omit []string

	done map[string]Output
}

// Output is what a chart's commands changed.
type Output struct {
	// Files holds those that the commands say they write. One that was removed has no data.
	Files []plan.File
	// Others holds the other paths in the chart.
	Others []string
}

// Run runs a chart's commands on a repository's files. key stands for those, so that the same are not worked on twice.
func (r *Runner) Run(ctx context.Context, files fs.FS, key string, chart config.Match) (out Output, err error) {
	key = fmt.Sprintln(key, chart.Dir, chart.Generate)
	if out, known := r.done[key]; known {
		return out, nil
	}
	scratch, err := os.MkdirTemp("", "chartwright-generate-")
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(scratch)
	tree, home := filepath.Join(scratch, "repository"), filepath.Join(scratch, "home")
	if err := errors.Join(os.Mkdir(tree, 0o700), os.Mkdir(home, 0o700)); err != nil {
		return out, err
	}
	root, err := os.OpenRoot(tree)
	if err != nil {
		return out, err
	}
	defer root.Close()
	if err := r.lay(root, files); err != nil {
		return out, err
	}
	before, err := regularFiles(root.FS(), chart.Dir)
	if err != nil {
		return out, err
	}
	for _, command := range chart.Generate {
		if err := run(ctx, command.Run, filepath.Join(tree, filepath.FromSlash(chart.Dir)), home); err != nil {
			// The directory's name differs each time, and GitHub would be told of each as news.
			return out, fault.Fixable("%s: generate, for %s: %s", config.Path, chart.Dir, strings.ReplaceAll(err.Error(), scratch, ""))
		}
	}
	if out, err = changes(root.FS(), before, chart); err != nil {
		return out, err
	}
	if r.done == nil {
		r.done = map[string]Output{}
	}
	r.done[key] = out
	return out, nil
}

func run(ctx context.Context, command, dir, home string) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(limited, "sh", "-e")
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, strings.NewReader("{\n"+command+"\n} </dev/null\n"), time.Second
	// Helm finds its plugins by the home directory, which holds logins too and so is not passed on.
	cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "HELM_PLUGINS=" + cmp.Or(os.Getenv("HELM_PLUGINS"), helmpath.DataPath("plugins"))}
	for _, name := range []string{"PATH", "LANG", "SYSTEMROOT"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	said, err := cmd.CombinedOutput()
	const notFound, shown = 127, 2000
	subject, tail := fmt.Sprintf("%q", text.Shorten(command, 200)), bytes.TrimSpace(said[max(0, len(said)-shown):])
	switch {
	case err == nil:
		return nil
	case limited.Err() != nil:
		return fmt.Errorf("%s did not end within %s; make it quicker", subject, wire.Duration(limit))
	case errors.Is(err, exec.ErrWaitDelay):
		return fmt.Errorf("%s left a process running; have it wait for what it starts", subject)
	case cmd.ProcessState.ExitCode() == notFound:
		return fmt.Errorf("%s needs a program that is not on PATH; install it first, in a workflow by an earlier step:\n%s", subject, tail)
	}
	return fmt.Errorf("%s failed (%w); correct it, or what it reads:\n%s", subject, err, tail)
}
