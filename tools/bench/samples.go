//go:build unix

package main

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// sampleCharts is how many charts share a sample index. Helm's merge slows down
// with the square of one chart's versions, so fewer charts would flatter us.
const sampleCharts = 40

func sampleVersion(chart, n int) (name, version string) {
	return fmt.Sprint("chart", chart), fmt.Sprintf("1.%d.%d", n/10, n%10)
}

const sampleEntry = `  - annotations:
      artifacthub.io/changes: |
        - kind: changed
          description: Update the controller to v%[2]s, with its new defaults
        - kind: fixed
          description: Keep the labels of the service monitor on an upgrade
      artifacthub.io/license: Apache-2.0
    apiVersion: v2
    appVersion: v%[2]s
    created: "2024-03-01T10:20:30.123456789Z"
    description: A controller that keeps things as they were declared, and its webhook
    digest: %[3]x
    home: https://example.com/%[1]s
    icon: https://example.com/%[1]s/logo.png
    keywords:
    - controller
    - operator
    kubeVersion: '>=1.25.0-0'
    maintainers:
    - email: maintainers@example.com
      name: The maintainers
    name: %[1]s
    sources:
    - https://example.com/source/%[1]s
    type: application
    urls:
    - https://charts.example.com/%[1]s-%[2]s.tgz
    version: %[2]s
`

// writeIndex streams, because Linux counts this process's memory towards the peak of each one that it starts.
func writeIndex(name string, entries int) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprint(out, "apiVersion: v1\nentries:\n")
	for chart := range sampleCharts {
		fmt.Fprintf(out, "  chart%d:\n", chart)
		for n := entries/sampleCharts - 1; n >= 0; n-- {
			name, version := sampleVersion(chart, n)
			fmt.Fprintf(out, sampleEntry, name, version, sha256.Sum256([]byte(name+version)))
		}
	}
	fmt.Fprint(out, "generated: \"2024-03-01T10:20:30.123456789Z\"\n")
	return errors.Join(out.Flush(), file.Close())
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

const sampleTemplate = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n"

func writeChart(dir, name string) error {
	return writeFiles(dir, map[string]string{
		"Chart.yaml":         "apiVersion: v2\nname: " + name + "\nversion: 2.0.0\n",
		"templates/map.yaml": sampleTemplate,
	})
}

// newArchive leaves the version to add alone in the directory "new", so that Helm has no other archive to read.
func (b *bench) newArchive() (string, error) {
	err := writeChart(filepath.Join(b.dir, "chart5"), "chart5")
	if err == nil {
		_, err = b.measure(b.dir, []string{b.chartwright, "package", "chart5", "-d", "new"})
	}
	return "new/chart5-2.0.0.tgz", err
}
