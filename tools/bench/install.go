//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// install measures what the install check adds to a chart's first publication.
func (b *bench) install() error {
	dirs, _ := filepath.Glob(b.sample)
	if len(dirs) == 0 {
		return fmt.Errorf("there is no chart at %s; name one with -chart", b.sample)
	}
	for _, dir := range dirs {
		copied := filepath.Join(b.dir, "install", filepath.Base(dir))
		if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
			return err
		}
		if err := b.installOf(copied); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) installOf(chart string) error {
	sets, _ := filepath.Glob(filepath.Join(chart, "ci", "*-values.yaml"))
	publish := func(lint string) func() (cost, error) {
		return func() (cost, error) {
			remote, err := os.MkdirTemp(b.dir, "remote")
			if err == nil {
				_, err = b.measure(remote, []string{"git", "init", "--quiet", "--bare"})
			}
			if err != nil {
				return cost{}, err
			}
			return b.measure(b.dir, []string{b.chartwright, "publish", chart, "--repo", remote, "--lint", lint})
		}
	}
	// A render that the chart refuses takes its time too. The defaults count twice, as the one more that is allowed.
	helm := func() (total cost, _ error) {
		for _, values := range append([]string{os.DevNull, os.DevNull}, sets...) {
			spent, _ := b.measure(b.dir, []string{b.helm, "template", chart, "--values", values})
			total.time += spent.time
		}
		return total, nil
	}
	costs, err := b.compare(helm, publish("off"), publish("show"))
	if err != nil {
		return err
	}
	added := cost{time: costs[2].time - costs[1].time}
	b.row(fmt.Sprintf("The install check of %s, beside %d runs of `helm template`", filepath.Base(chart), len(sets)+2),
		costs[0].seconds(), added.seconds(), fmt.Sprintf("%.2f of Helm's", added.over(costs[0])), "at most 1", added.time <= costs[0].time)
	return nil
}
