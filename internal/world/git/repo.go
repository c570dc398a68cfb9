// Package git moves data through the git program, without a work tree: a
// blobless fetch, new objects made with plumbing, and one push.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

// OID is the name of a git object.
type OID = forge.OID

// Repo is a bare repository that holds what was fetched from one remote. It is
// not safe for concurrent use.
type Repo struct {
	dir     string
	remote  Remote
	objects *objectReader
	trees   map[OID][]treeEntry
	release func()
	route   Route
	// damaged is set once git was killed, or failed in a way that may outlast its cause.
	damaged bool
}

// Open opens the bare repository in dir, and creates it if need be.
func Open(ctx context.Context, dir string, remote Remote) (*Repo, error) {
	r := &Repo{dir: dir, remote: remote, trees: map[OID][]treeEntry{}, release: func() {}}
	if _, err := os.Stat(filepath.Join(dir, "objects")); err == nil {
		return r, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if _, err := r.run(ctx, call{args: []string{"init", "--quiet", "--bare", "--template=", "--object-format=sha1"}}); err != nil {
		return nil, err
	}
	return r, nil
}

// Temp opens a repository that Close removes.
func Temp(ctx context.Context, remote Remote) (*Repo, error) {
	dir, err := os.MkdirTemp("", "chartwright-git-")
	if err != nil {
		return nil, err
	}
	r, err := Open(ctx, dir, remote)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	r.release = func() { _ = os.RemoveAll(dir) }
	return r, nil
}

// Close ends the repository's processes.
func (r *Repo) Close() {
	r.stopReader()
	r.release()
}

// setting is one line of git configuration.
type setting struct{ key, value string }

// call is one run of git.
type call struct {
	args   []string
	stdin  io.Reader
	env    []string
	config []setting
}

// Error is a failed run of git.
type Error struct {
	Command string
	Status  int
	Stderr  string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Stderr) }

func exitedWith(err error, status int) bool {
	var failed *Error
	return errors.As(err, &failed) && failed.Status == status
}

func (r *Repo) run(ctx context.Context, c call) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, c)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err, r.damaged = context.Cause(ctx), true
	case errors.Is(err, exec.ErrNotFound):
		err = fault.Fixable("the git program is not on PATH; install git 2.34 or later")
	case errors.As(err, &exit):
		err = &Error{c.args[0], exit.ExitCode(), strings.TrimSpace(stderr.String())}
		if !exit.Exited() || damage.Match(stderr.Bytes()) {
			r.damaged, err = true, fault.Passing(err, 0)
		}
	}
	return stdout.Bytes(), err
}

func (r *Repo) runForOID(ctx context.Context, c call) (OID, error) {
	out, err := r.run(ctx, c)
	return OID(bytes.TrimSpace(out)), err
}

// command passes configuration through the environment, where a credential is
// neither in an argument list nor on disk.
func (r *Repo) command(ctx context.Context, c call) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", c.args...)
	cmd.Stdin, cmd.WaitDelay = c.stdin, 5*time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), notForGit), "GIT_DIR="+r.dir, "LC_ALL=C", "GIT_LITERAL_PATHSPECS=1")
	if r.remote.Unattended {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=")
		c.config = append(slices.Clip(c.config), setting{"core.fsync", "none"}) // a mirror that a crash damages is fetched anew
	}
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, s := range append(c.config, setting{"gc.auto", "0"}, setting{"maintenance.auto", "false"}, setting{"log.showSignature", "false"}, setting{"log.follow", "false"}) {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, s.value))
		n++
	}
	cmd.Env = append(append(cmd.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(n)), c.env...)
	return cmd
}

// notForGit picks out our own secrets, and what a git hook that runs us sets for its own repository.
func notForGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "CHARTWRIGHT_") || slices.Contains([]string{
		"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
		"GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_PREFIX",
	}, name)
}
