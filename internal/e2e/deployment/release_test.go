package deployment

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

const origin = "https://github.com/chartwright/chartwright"

// optIn returns CHARTWRIGHT_TEST_RELEASE, or skips the test.
func optIn(t *testing.T) string {
	mode := os.Getenv("CHARTWRIGHT_TEST_RELEASE")
	if mode == "" {
		t.Skip("set CHARTWRIGHT_TEST_RELEASE=1 to build the program as users get it")
	}
	return mode
}

// clone copies the last commit, with no tags.
func clone(t *testing.T) shell {
	s := shell{dir: t.TempDir()}
	s.run(t, "git", "clone", "--quiet", "--no-tags", inRepo("."), ".")
	return s
}

func wantWorkingProgram(t *testing.T, program, version string) {
	t.Helper()
	elsewhere := shell{t.TempDir(), []string{"HOME=" + t.TempDir()}}
	if got := elsewhere.run(t, program, "version"); !strings.Contains(got, version+" ") {
		t.Errorf("got %s, want %s", got, version)
	}
	site := t.TempDir()
	elsewhere.run(t, program, "demo", "--once", "--data", site)
	if index := string(read(t, filepath.Join(site, "site", "index.yaml"))); !strings.Contains(index, "controller-0.10.3.tgz") {
		t.Errorf("the demo published %s", index)
	}
}

func TestGoInstallGivesAWorkingProgram(t *testing.T) {
	optIn(t)
	repo, bin := clone(t), t.TempDir()
	// A commit, since an invented tag would stay in the module cache under a real release's name.
	commit := strings.TrimSpace(repo.run(t, "git", "rev-parse", "HEAD"))
	config := filepath.Join(t.TempDir(), "gitconfig")
	repo.run(t, "git", "config", "--file", config, "url.file://"+repo.dir+".insteadOf", origin)
	shell{t.TempDir(), []string{"GIT_CONFIG_GLOBAL=" + config, "GIT_ALLOW_PROTOCOL=file", "GOPRIVATE=github.com/chartwright", "GOBIN=" + bin}}.
		run(t, "go", "install", "github.com/chartwright/chartwright/cmd/chartwright@"+commit)
	wantWorkingProgram(t, filepath.Join(bin, "chartwright"), commit[:12])
}

func TestReleaseArchiveGivesAWorkingProgram(t *testing.T) {
	exact := optIn(t) == "exact"
	goreleaser, repo := testenv.Program(t, "goreleaser"), clone(t)
	repo.run(t, "git", "remote", "set-url", "origin", origin)
	repo.run(t, "git", "tag", "v0.99.0")
	repo.run(t, goreleaser, "check")

	text := string(read(t, filepath.Join(repo.dir, ".goreleaser.yaml")))
	narrowed := values{"[linux, darwin, windows]": "[" + runtime.GOOS + "]", "[amd64, arm64]": "[" + runtime.GOARCH + "]"}
	if !exact {
		// Either would rebuild every dependency.
		narrowed["-trimpath, "], narrowed["[CGO_ENABLED=0]"] = "", "[]"
	}
	for old, next := range narrowed {
		if !strings.Contains(text, old) {
			t.Fatalf(".goreleaser.yaml no longer has %s", old)
		}
		text = strings.Replace(text, old, next, 1)
	}
	releases := t.TempDir()
	config, err := edit.AddYAML([]byte(text), "dist", filepath.Join(releases, "download", "v0.99.0"), "")
	must(t, err)
	file := filepath.Join(t.TempDir(), "goreleaser.yaml")
	must(t, os.WriteFile(file, config, 0o600))
	repo.run(t, goreleaser, "release", "--snapshot", "--skip=docker", "--config", file)

	names := values{"linux": "Linux", "darwin": "macOS", "amd64": "X64", "arm64": "ARM64"}
	log, program, err := runAction(t, os.DirFS(releases), []string{"RUNNER_OS=" + names[runtime.GOOS], "RUNNER_ARCH=" + names[runtime.GOARCH]}, values{"version": "v0.99.0"})
	if err != nil {
		t.Fatal(log)
	}
	wantWorkingProgram(t, program, "v0.99.0")
}

func TestOwnWorkflowsPassActionlint(t *testing.T) {
	shell{inRepo("."), nil}.run(t, testenv.Program(t, "actionlint"))
}

func TestReleaseFilesPassTheirTools(t *testing.T) {
	optIn(t)
	root := shell{inRepo("."), []string{"CHARTWRIGHT_PUBLIC_URL=https://chartwright.example.com"}}
	root.run(t, testenv.Program(t, "shellcheck"), "deploy/action.sh")
	root.run(t, testenv.Program(t, "docker-compose"), "--file", "deploy/compose.yaml", "config", "--quiet")
}
