package deployment

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

type values = map[string]string

// runAction runs action.yml's step as a runner would, against a server of these releases.
// It returns the log and the program that the step put on PATH.
func runAction(t *testing.T, releases fs.FS, runner []string, inputs values) (log, program string, err error) {
	t.Helper()
	testenv.Program(t, "curl")
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env values
			}
		}
	}
	must(t, yaml.Unmarshal(read(t, inRepo("action.yml")), &action))
	step := action.Runs.Steps[0]
	if len(action.Runs.Steps) != 1 || strings.Contains(step.Run, "${{") {
		t.Fatal("the action must be one step, with no expression in its script")
	}
	server := httptest.NewServer(http.FileServerFS(releases))
	defer server.Close()
	inputs["releases-url"] = server.URL

	dir := t.TempDir()
	path, output := filepath.Join(dir, "path"), filepath.Join(dir, "output")
	env := append([]string{"GITHUB_ACTION_PATH=" + inRepo("."), "RUNNER_TEMP=" + dir, "GITHUB_PATH=" + path, "GITHUB_OUTPUT=" + output, "no_proxy=127.0.0.1"}, runner...)
	for variable, expression := range step.Env {
		name := regexp.MustCompile(`^\$\{\{ inputs\.(\S+) }}$`).FindStringSubmatch(expression)[1]
		value, given := inputs[name]
		if !given {
			value = action.Inputs[name].Default
		}
		env = append(env, variable+"="+value)
	}
	log, err = shell{dir, env}.try(t, testenv.Program(t, "bash"), "-e", "-c", step.Run)
	if added, _ := os.ReadFile(path); len(added) > 0 {
		program = filepath.Join(strings.TrimSpace(string(added)), "chartwright")
		if got := string(read(t, output)); got != "path="+program+"\n" {
			t.Errorf("the output is %q", got)
		}
	}
	return log, program, err
}

func TestAction(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	must(t, files.AddFS(fstest.MapFS{"chartwright": {Mode: 0o755, Data: []byte("#!/bin/sh\n[ \"$1\" != --help=true ] || exec printf '%s\\n' '      --offline        a switch' '  -t, --title TITLE    a text'\n" +
		"printf '[%s]' \"$@\"\n[ \"$1\" != fail ]\n")}}))
	must(t, files.Close())
	must(t, zipped.Close())
	const name = "chartwright_linux_arm64.tar.gz"
	sum := fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))
	releases := fstest.MapFS{}
	for dir, listed := range (values{
		"latest/download": sum + "  " + name, "download/v1.0.0": sum + "  " + name,
		"download/v2.0.0": strings.Repeat("0", 64) + "  " + name, "download/v3.0.0": sum + "  another.tar.gz",
	}) {
		releases[dir+"/"+name] = &fstest.MapFile{Data: archive.Bytes()}
		releases[dir+"/checksums.txt"] = &fstest.MapFile{Data: []byte(listed + "\n")}
	}

	for _, c := range []struct {
		inputs          values
		want            string
		installs, fails bool
	}{
		{values{}, `^$`, true, false},
		{values{"version": "1.0.0", "sha256": sum, "args": "bump\r\n\n$(echo a); * 'b'\n"}, `^\[bump]\[\$\(echo a\); \* 'b']$`, true, false},
		{values{"args": "check\n--title\n\n\n--offline\n\n-t\n\n"}, `^\[check]\[--title]\[]\[--offline]\[-t]\[]$`, true, false},
		{values{"version": "v1.0.0", "args": "fail"}, `^\[fail]$`, true, true},
		{values{"version": "v1.0.0", "sha256": "0"}, "not the input sha256", false, true},
		{values{"version": "v2.0.0", "args": "run"}, "does not match checksums.txt", false, true},
		{values{"version": "v3.0.0"}, "does not match checksums.txt", false, true},
		{values{"version": "v4.0.0"}, "check that the release exists", false, true},
		{values{"version": "v1.0.0/../v2.0.0"}, "must be like v0.1.0", false, true},
	} {
		log, program, err := runAction(t, releases, []string{"RUNNER_OS=Linux", "RUNNER_ARCH=ARM64"}, c.inputs)
		if !regexp.MustCompile(c.want).MatchString(log) || (program != "") != c.installs || (err != nil) != c.fails {
			t.Errorf("%q: installed %q, %v\n%s", c.inputs, program, err, log)
		}
	}
}
