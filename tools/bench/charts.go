//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const releasesPerChart = 20

// charts runs the commands that read history in a monorepo, and in one with ten times the charts.
func (b *bench) charts() error {
	const few, many = 50, 500
	dirs := map[int]string{}
	for _, charts := range []int{few, many} {
		dirs[charts] = filepath.Join(b.dir, fmt.Sprint("monorepo", charts))
		if err := b.fillMonorepo(dirs[charts], charts); err != nil {
			return err
		}
	}
	for _, command := range []struct {
		words  string
		target string
	}{
		{"check --base main --offline", "at most 10×"},
		{"bump charts/chart1 --configured --level patch --offline --dry-run", "at most 10×"},
		// It reports every chart, so ten times is the least that it can grow, less the cost of starting.
		{"status --offline", ""},
	} {
		words := strings.Fields(command.words)
		in := func(dir string) func() (cost, error) {
			return func() (cost, error) { return b.measure(dir, append([]string{b.chartwright}, words...)) }
		}
		costs, err := b.compare(in(dirs[few]), in(dirs[many]))
		if err != nil {
			return err
		}
		growth := costs[1].over(costs[0])
		b.row(fmt.Sprintf("`%s` among %d and %d charts", words[0], few, many), "", costs[0].seconds()+", "+costs[1].seconds(), times(growth), command.target, growth <= many/few)
	}
	return nil
}

// fillMonorepo makes a clone in which each release is a commit, and the first chart has an uncommitted bump.
func (b *bench) fillMonorepo(dir string, charts int) error {
	var stream strings.Builder
	commit := func(n int) {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\ndata 8\nRelease\n", 1700000000+n)
	}
	file := func(name, text string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
	for n := range charts * releasesPerChart {
		name, version := sampleVersion(n%charts, n/charts)
		commit(n)
		file("charts/"+name+"/Chart.yaml", "apiVersion: v2\nname: "+name+"\nversion: "+version+"\n")
		file("charts/"+name+"/templates/map.yaml", sampleTemplate)
	}
	commit(charts * releasesPerChart)
	file(".github/chartwright.yaml", "charts: [charts/*]\npublish: [directory: site]\n")

	if _, err := b.measure(b.dir, []string{"git", "init", "--quiet", "--initial-branch=main", dir}); err != nil {
		return err
	}
	importer := b.command(dir, "git", "fast-import", "--quiet")
	importer.Stdin = strings.NewReader(stream.String())
	if err := importer.Run(); err != nil {
		return fmt.Errorf("git fast-import: %w", err)
	}
	_, err := b.measure(dir, []string{"git", "reset", "--quiet", "--hard"}, []string{"git", "gc", "--quiet"},
		[]string{b.chartwright, "bump", "charts/chart0", "--level", "patch"})
	return err
}
