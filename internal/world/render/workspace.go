package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

var schemaPath = regexp.MustCompile(`^(?:charts/[^/]+/)*values\.schema\.json$`)

// writeConfined writes a chart into the scratch directory, because Helm lints
// only directories. It leaves out, and reports, each schema that vetSchema refuses.
func writeConfined(files map[string][]byte) (dir string, findings []Finding, err error) {
	if dir, err = filepath.Abs("chart"); err != nil {
		return "", nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()

	vetted := map[string]bool{"": true}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name == ".helmignore" {
			continue // it has done its work, and would now hide files of unpacked subcharts
		}
		if schemaPath.MatchString(name) {
			if f := vetSchema(name, files[name]); f != nil {
				findings = append(findings, *f)
				continue
			}
			vetted[string(files[name])] = true
		}
		if err := writeFile(root, name, files[name]); err != nil {
			return "", nil, err
		}
	}

	// A file system that folds case can show Helm a schema under a name that was not vetted.
	own, _ := root.ReadFile(schemaFile)
	loaded, err := loader.LoadDir(dir)
	if err != nil {
		return "", nil, fault.Fixable("Helm cannot load the unpacked chart; look for file names that differ only in case")
	}
	if !vetted[string(own)] || !allVetted(loaded, vetted) {
		return "", nil, fault.Fixable("a schema's path differs from %s only in case; rename it", schemaFile)
	}
	return dir, findings, nil
}

func writeFile(root *os.Root, name string, data []byte) error {
	err := root.MkdirAll(path.Dir(name), 0o700)
	if err == nil {
		err = root.WriteFile(name, data, 0o600)
	}
	for _, unusable := range []error{fs.ErrExist, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EINVAL} {
		if errors.Is(err, unusable) {
			return fault.Fixable("%q cannot be unpacked (%v); rename it", name, unusable)
		}
	}
	if err != nil {
		return fmt.Errorf("unpack the chart: %w", err)
	}
	return nil
}

func allVetted(c *helmchart.Chart, vetted map[string]bool) bool {
	return vetted[string(c.Schema)] &&
		!slices.ContainsFunc(c.Dependencies(), func(sub *helmchart.Chart) bool { return !allVetted(sub, vetted) })
}
