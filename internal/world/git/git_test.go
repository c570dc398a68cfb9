package git_test

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chartwright/chartwright/internal/world/git"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// newRemote returns a repository whose main has the files; a content of "-> TARGET" makes a link.
func newRemote(t *testing.T, files map[string]string) git.Remote {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, "init", "--quiet", "--initial-branch=main")
	run(t, dir, "config", "uploadpack.allowFilter", "true")
	for name, content := range files {
		file := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, file))
		} else {
			err = errors.Join(err, os.WriteFile(file, []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run(t, dir, "add", ".")
	run(t, dir, "commit", "--quiet", "--message", "Start")
	return git.Remote{URL: dir, Unattended: true}
}

func snapshotOf(t *testing.T, remote git.Remote) (*git.Repo, *git.Snapshot) {
	t.Helper()
	repo := must(git.Temp(t.Context(), remote))(t)
	t.Cleanup(repo.Close)
	return repo, must(repo.Snapshot(t.Context(), must(repo.Fetch(t.Context(), "main"))(t)))(t)
}

func TestSnapshotIsAFileSystemThatFetchesWhatIsRead(t *testing.T) {
	repo, snapshot := snapshotOf(t, newRemote(t, map[string]string{"a.txt": "a", "a/b c/é.txt": "b", "a-z": "", "a/link": "-> ../a.txt"}))
	blob := must(snapshot.Object("a.txt"))(t).ID
	if must(repo.Has(t.Context(), blob))(t) {
		t.Error("a blob was fetched before it was read")
	}
	if err := fstest.TestFS(snapshot, "a.txt", "a/b c/é.txt", "a-z", "a/link"); err != nil {
		t.Error(err)
	}
}

func TestSnapshotFollowsNoLinkOutOfIt(t *testing.T) {
	_, snapshot := snapshotOf(t, newRemote(t, map[string]string{"up": "-> ../x", "absolute": "-> /x", "loop": "-> loop"}))
	for _, name := range []string{"up", "absolute", "loop", "../x"} {
		if _, err := fs.ReadFile(snapshot, name); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("reading %s gives %v", name, err)
		}
	}
}

func TestPushNeverForces(t *testing.T) {
	remote := newRemote(t, map[string]string{"a": "a"})
	run(t, remote.URL, "branch", "site")
	repo, _ := snapshotOf(t, remote)
	ctx, before := t.Context(), run(t, remote.URL, "rev-parse", "site")
	file := must(repo.WriteFile(ctx, strings.NewReader("b")))(t)
	unrelated := must(repo.WriteCommit(ctx, must(repo.Snapshot(ctx, ""))(t), map[string]git.Object{"b": file}, git.Identity{Name: "T", Email: "t@example.com"}, "Other"))(t)
	if err := repo.Push(ctx, unrelated, "site"); err == nil || run(t, remote.URL, "rev-parse", "site") != before {
		t.Errorf("the push gave %v, or replaced the branch", err)
	}
	if _, err := repo.Fetch(ctx, "missing"); !errors.Is(err, git.ErrNoBranch) {
		t.Errorf("a missing branch gives %v", err)
	}
}

func TestCredentialInAURLTravelsOnlyInAHeader(t *testing.T) {
	passwords := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		passwords <- password
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer server.Close()
	remote := git.UserRemote(strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/charts.git")
	repo := must(git.Temp(t.Context(), remote))(t)
	defer repo.Close()

	_, err := repo.Fetch(t.Context(), "main")
	if err == nil || errors.Is(err, git.ErrNoBranch) || strings.Contains(err.Error()+remote.URL, "hunter2") || <-passwords != "hunter2" {
		t.Errorf("the fetch from %s gave %v, or sent no password", remote.URL, err)
	}
}

func TestCacheStartsOverAfterAUseThatWasCutShort(t *testing.T) {
	remote, cache := newRemote(t, map[string]string{"a": "a"}), git.NewCache(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	repo := must(cache.Open(ctx, "key", remote))(t)
	tip := must(repo.Fetch(ctx, "main"))(t)
	repo.Close()

	repo = must(cache.Open(ctx, "key", remote))(t)
	if !must(repo.Has(ctx, tip))(t) {
		t.Error("the cache kept nothing")
	}
	cancel()
	repo.Close()

	repo = must(cache.Open(t.Context(), "key", remote))(t)
	defer repo.Close()
	if must(repo.Has(t.Context(), tip))(t) {
		t.Error("a repository that may hold a killed git's locks was used again")
	}
}
