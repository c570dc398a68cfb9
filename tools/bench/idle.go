//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// idle publishes 100 charts, and then again with nothing new.
func (b *bench) idle() error {
	const charts = 100
	dir := filepath.Join(b.dir, "idle")
	err := writeFiles(dir, map[string]string{".github/chartwright.yaml": "charts: [charts/*]\npublish:\n  - pages: acme/idle\n"})
	// Once published, each chart gets a schema that fails packaging, so a run that succeeds has packaged none.
	traps := map[string]string{}
	for i := 0; i < charts && err == nil; i++ {
		name := fmt.Sprint("chart", i)
		err, traps["charts/"+name+"/values.schema.json"] = writeChart(filepath.Join(dir, "charts", name), name), "{"
	}
	remote := filepath.Join(b.dir, "acme", "idle.git")
	if err == nil {
		_, err = b.measure(dir, []string{"git", "init", "--quiet", "--bare", remote}, []string{"git", "init", "--quiet"},
			[]string{"git", "remote", "add", "origin", remote}, []string{b.chartwright, "publish"})
	}
	if err == nil {
		err = writeFiles(dir, traps)
	}
	if err != nil {
		return err
	}
	out, _ := b.command(dir, b.chartwright, "publish").Output()
	packaged := charts - strings.Count(string(out), "unchanged")
	b.row("Nothing new in 100 charts: charts packaged", "", fmt.Sprint(packaged), "", "none", packaged == 0)
	if packaged > 0 {
		return nil
	}
	costs, err := b.compare(func() (cost, error) { return b.measure(dir, []string{b.chartwright, "publish"}) })
	if err == nil {
		b.row("Nothing new in 100 charts: time", "", costs[0].seconds(), "", "", true)
	}
	return err
}
