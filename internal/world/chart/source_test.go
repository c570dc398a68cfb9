package chart

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

func monorepo() repo {
	return repo{
		"app/Chart.yaml":           chartYAML("app", "1.0.0", "name: lib, version: ^1, repository: 'file://../lib'"),
		"app/.helmignore":          "\ufeff*.bak\r\ndocs/\r\nbroken\r\nci/\r\n",
		"app/x.bak":                "",
		"app/docs/a.md":            "",
		"app/ci/a-values.yaml":     "a: 1",
		"app/broken":               "-> nowhere",
		"app/.git/config":          "",
		"app/charts/.gitkeep":      "",
		"app/templates/.swap":      "",
		"app/LICENSE":              "-> ../LICENSE",
		"app/crds":                 "-> ../link/crds",
		"link":                     "-> config",
		"config/crds/a.yaml":       "a",
		"LICENSE":                  "text",
		"lib/Chart.yaml":           chartYAML("lib", "1.2.0", "name: base, version: 1.0.0, repository: 'file://../base'"),
		"base/Chart.yaml":          chartYAML("base", "1.0.0"),
		"base/templates/_base.tpl": "",
	}
}

func TestReadFollowsLinksAndIgnoreRules(t *testing.T) {
	root, err := os.OpenRoot(monorepo().onDisk(t))
	must(t, err)
	defer root.Close()
	var digests []string
	for _, fsys := range []fs.FS{monorepo().fs(), root.FS()} {
		s, err := Read(fsys, "./app/")
		must(t, err)
		want := "LICENSE app/.helmignore app/Chart.yaml app/LICENSE app/crds base/Chart.yaml base/templates/_base.tpl config/crds/a.yaml lib/Chart.yaml link"
		if got := s.Paths(); s.Dir != "app" || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s has the paths %v", s.Dir, got)
		}
		a := mustBuild(t, Builder{}, fsys, "app")
		wantFiles(t, a, ".helmignore Chart.yaml LICENSE charts/lib/Chart.yaml charts/lib/charts/base/Chart.yaml charts/lib/charts/base/templates/_base.tpl crds/a.yaml")
		digests = append(digests, a.Digest)
		if ci, err := CIValues(fsys, "app"); err != nil || string(ci["ci/a-values.yaml"]) != "a: 1" {
			t.Errorf("got the CI values %v, %v", ci, err)
		}
	}
	if digests[0] != digests[1] {
		t.Error("memory and disk give different archives")
	}
}

func TestFingerprintCountsWhatIsPackaged(t *testing.T) {
	fingerprint := func(r repo) string {
		s, err := Read(r.fs(), "app")
		must(t, err)
		return s.Fingerprint()
	}
	for name, counts := range map[string]bool{
		"LICENSE": true, "config/crds/b.yaml": true, "base/templates/_base.tpl": true,
		"app/x.bak": false, "app/docs/b.md": false, "README.md": false, "app/charts/lib/Chart.yaml": false,
	} {
		changed := monorepo()
		changed[name] = chartYAML("lib", "1.1.0")
		if (fingerprint(changed) != fingerprint(monorepo())) != counts {
			t.Errorf("%s: want counted = %v", name, counts)
		}
	}
}

func TestReadRefusals(t *testing.T) {
	local := func(name, path string) string {
		return chartYAML(name, "1.0.0", "name: d, repository: 'file://"+path+"'")
	}
	many, big := repo{}, repo{}
	for i := range maxFiles {
		many[fmt.Sprint("c/", i)] = ""
	}
	block := strings.Repeat("x", maxFileSize)
	for i := range maxChartSize / maxFileSize {
		big[fmt.Sprint("c/", i)] = "-> ../block"
	}
	big["block"] = block
	for _, c := range []struct {
		files repo
		want  string
	}{
		{repo{"c/l": "-> /outside"}, "c/l is absolute"},
		{repo{"c/l": "-> ../../outside"}, "c/l: cannot follow the symbolic link: the path leads out"},
		{repo{"c/l": "-> ../.git/config", ".git/config": ""}, "leads into .git"},
		{repo{"c/l": "-> m", "c/m": "-> l"}, "leads in a circle"},
		{repo{"c/d/l": "-> .."}, "c/d/l: a symbolic link leads in a circle"},
		{repo{"c/l": "-> gone"}, "c/gone: file does not exist"},
		{repo{"c/Chart.yaml": local("c", "../../d")}, "c/Chart.yaml: dependency d: the path leads out"},
		{repo{"c/Chart.yaml": local("c", "/d")}, "/d is an absolute path"},
		{repo{"c/Chart.yaml": local("c", "../gone")}, "gone: file does not exist; correct the path"},
		{repo{"c/Chart.yaml": local("c", "../d"), "d/Chart.yaml": local("d", "../c")}, "circle (c -> d -> c)"},
		{repo{"c/Chart.yaml": local("c", "../e"), "e/Chart.yaml": chartYAML("e", "1.0.0")}, "e holds e 1.0.0, not d"},
		{repo{"c/Chart.yaml": chartYAML("c", "1.0.0", "name: d")}, "charts/ holds no d"},
		{repo{"c/Chart.yaml": chartYAML("c", "1.0.0", "name: d, repository: '@x'")}, "write the URL instead"},
		{repo{"c/Chart.yaml": chartYAML("a?b", "1.0.0")}, "not safe as a file name"},
		{repo{"c/Chart.yaml": chartYAML("c", "one")}, `c/Chart.yaml: version "one" is invalid`},
		{repo{"c/values.yaml": "a: 1\nb: c: d\n"}, "c/values.yaml: line 2"},
		{repo{"c/values.yaml": "a: &a " + block[:1<<20] + "\nb: [" + strings.Repeat("*a,", 20) + "]"}, "c/values.yaml: line 2: the aliases expand"},
		{repo{"c/values.schema.json": "{\n,}"}, "c/values.schema.json:2:"},
		{repo{"c/.helmignore": "a\n**/b\n"}, "c/.helmignore:2:"},
		{repo{"c/.helmignore": "!keep\n"}, "excludes Chart.yaml"},
		{repo{"c/charts/README.md": ""}, "c/charts/README.md: Helm takes everything"},
		{repo{"c/charts/d.tgz": "version https://git-lfs.github.com/spec/v1"}, "c/charts/d.tgz: this is a Git LFS pointer"},
		{repo{`c/a\b`: ""}, "backslash"},
		{repo{"c/big": block + "x"}, "c/big: Helm refuses a file over 5 MiB"},
		{big, "limit of 100 MiB"},
		{many, "more than 10000 files"},
	} {
		files := repo{"c/Chart.yaml": chartYAML("c", "1.0.0")}
		maps.Copy(files, c.files)
		_, err := tryBuild(t, Builder{}, files.fs(), "c")
		if wantFixable(t, err, c.want); errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v: reads as if there were no chart", err)
		}
	}
	for _, dir := range []string{"absent", "config"} {
		if _, err := Read(monorepo().fs(), dir); !errors.Is(err, fs.ErrNotExist) || !fault.IsFixable(err) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

func TestSubmoduleIsRefusedUnlessIgnored(t *testing.T) {
	fsys := monorepo().fs()
	fsys["app/vendor"] = &fstest.MapFile{Mode: fs.ModeIrregular}
	_, err := Read(fsys, "app")
	wantFixable(t, err, "app/vendor is a git submodule")

	fsys["app/.helmignore"].Data = []byte("broken\nvendor/\n")
	_, err = Read(fsys, "app")
	must(t, err)
}

// unreadable fails to list one directory.
type unreadable struct {
	fstest.MapFS
	dir string
}

func (u unreadable) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == u.dir {
		return nil, os.ErrDeadlineExceeded
	}
	return u.MapFS.ReadDir(name)
}

func TestReadErrorsAreNotTheMaintainers(t *testing.T) {
	if _, err := Read(unreadable{monorepo().fs(), "base/templates"}, "app"); !errors.Is(err, os.ErrDeadlineExceeded) || fault.IsFixable(err) {
		t.Errorf("got %v", err)
	}
	if _, err := Read(unreadable{monorepo().fs(), "app/docs"}, "app"); err != nil {
		t.Errorf("an ignored directory was walked: %v", err)
	}
}
