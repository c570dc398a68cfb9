//go:build unix

package main

import (
	"fmt"
	"path/filepath"
)

const sampleURL = "https://charts.example.com"

// index adds one version to a small index and to a large one.
func (b *bench) index() error {
	const small, large = 3_000, 30_000
	archive, err := b.newArchive()
	if err != nil {
		return err
	}
	onCopy := func(command ...string) func() (cost, error) {
		return func() (cost, error) {
			if _, err := b.measure(b.dir, []string{"cp", "sample.yaml", "index.yaml"}, []string{"sync", "index.yaml"}); err != nil {
				return cost{}, err
			}
			return b.measure(b.dir, command)
		}
	}
	costs := map[int][]cost{}
	for _, entries := range []int{small, large} {
		if err := writeIndex(filepath.Join(b.dir, "sample.yaml"), entries); err != nil {
			return err
		}
		costs[entries], err = b.compare(
			onCopy(b.helm, "repo", "index", "new", "--url", sampleURL, "--merge", "index.yaml"),
			onCopy(b.chartwright, "index", archive, "--url", sampleURL, "--index", "index.yaml"),
		)
		if err != nil {
			return err
		}
		helm, ours := costs[entries][0], costs[entries][1]
		var timeTarget, memoryTarget string
		if entries == large {
			timeTarget, memoryTarget = "at least 100×", "at least 20×"
		}
		memory := float64(helm.memory) / float64(ours.memory)
		b.row(fmt.Sprintf("Add to %d entries: time", entries), helm.seconds(), ours.seconds(), times(helm.over(ours)), timeTarget, helm.over(ours) >= 100)
		b.row(fmt.Sprintf("Add to %d entries: peak memory", entries), megabytes(helm.memory), megabytes(ours.memory), times(memory), memoryTarget, memory >= 20)
	}
	growth := costs[large][1].over(costs[small][1])
	b.row("Growth in time for ten times the entries", times(costs[large][0].over(costs[small][0])), times(growth), "", "at most 10×", growth <= large/small)
	return nil
}
