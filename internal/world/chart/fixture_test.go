package chart

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// repo describes a repository by path. A text that starts with "-> " is a symbolic link.
type repo map[string]string

func (r repo) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range r {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return fsys
}

func (r repo) onDisk(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, r.fs()))
	return dir
}

func chartYAML(name, version string, dependencies ...string) string {
	text := "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n"
	if len(dependencies) > 0 {
		text += "dependencies:\n- {" + strings.Join(dependencies, "}\n- {") + "}\n"
	}
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tryBuild(t *testing.T, b Builder, fsys fs.FS, dir string) (*Archive, error) {
	s, err := Read(fsys, dir)
	if err != nil {
		return nil, err
	}
	return b.Build(t.Context(), s, Stamp{})
}

func mustBuild(t *testing.T, b Builder, fsys fs.FS, dir string) *Archive {
	t.Helper()
	a, err := tryBuild(t, b, fsys, dir)
	must(t, err)
	return a
}

func simple(t *testing.T, name, version string) *Archive {
	t.Helper()
	return mustBuild(t, Builder{}, repo{"Chart.yaml": chartYAML(name, version)}.fs(), ".")
}

func filesOf(t *testing.T, a *Archive) fileSet {
	t.Helper()
	files, err := a.Files()
	must(t, err)
	return files
}

func wantFiles(t *testing.T, a *Archive, want string) {
	t.Helper()
	if got := filesOf(t, a).names(); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got the files %v, want %s", got, want)
	}
}

func wantFixable(t *testing.T, err error, text string) {
	t.Helper()
	if !fault.IsFixable(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a fixable error with %q", err, text)
	}
}

func wantDifferences(t *testing.T, a, b *Archive, want string) {
	t.Helper()
	if got, err := Differences(a, b); err != nil || !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got the differences %v, %v; want %q", got, err, want)
	}
}

// helm is the real program, with a home of its own.
type helm struct {
	t             *testing.T
	program, home string
}

func newHelm(t *testing.T, name string) helm { return helm{t, testenv.Program(t, name), t.TempDir()} }

func (h helm) try(args ...string) (string, error) {
	cmd := exec.CommandContext(h.t.Context(), h.program, args...)
	cmd.Env, cmd.Dir = []string{"HOME=" + h.home}, h.home
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (h helm) run(args ...string) string {
	h.t.Helper()
	out, err := h.try(args...)
	if err != nil {
		h.t.Fatalf("helm %v: %v\n%s", args, err, out)
	}
	return out
}

func (h helm) pack(dir string) *Archive {
	h.t.Helper()
	out := h.t.TempDir()
	h.run("package", dir, "-d", out)
	names, _ := filepath.Glob(filepath.Join(out, "*.tgz"))
	data, err := os.ReadFile(names[0])
	must(h.t, err)
	a, err := Open(data)
	must(h.t, err)
	return a
}

func save(t *testing.T, a *Archive) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), a.FileName())
	must(t, os.WriteFile(name, a.Data, 0o600))
	return name
}
