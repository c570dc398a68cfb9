//go:build unix

package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const (
	branchArchives = 5_000
	archiveBytes   = 30_000
)

// branch publishes one version to a branch of many archives, with nothing cached.
func (b *bench) branch() error {
	archive, err := b.newArchive()
	if err != nil {
		return err
	}
	remote := filepath.Join(b.dir, "pages.git")
	if err := b.fillBranch(remote); err != nil {
		return err
	}
	// git copies every pack that it receives to this file.
	trace := filepath.Join(b.dir, "received")
	var received, old [2]int64
	fromStart := func(commands ...[]string) func() (cost, error) {
		return func() (cost, error) {
			_, err := b.measure(b.dir, []string{"git", "-C", remote, "update-ref", "refs/heads/gh-pages", "refs/bench/start"}, []string{"rm", "-rf", "clone", trace})
			if err != nil {
				return cost{}, err
			}
			return b.measure(b.dir, commands...)
		}
	}
	url := "file://" + remote
	clone := []string{"git", "clone", "--quiet", "--depth=1", "--branch=gh-pages", url, "clone"}
	publish := []string{b.chartwright, "publish", archive, "--repo", url, "--url", sampleURL}
	costs, err := b.compare(
		fromStart(clone,
			[]string{b.helm, "repo", "index", "new", "--url", sampleURL, "--merge", "clone/index.yaml"},
			[]string{"cp", archive, "new/index.yaml", "clone"},
			[]string{"git", "-C", "clone", "add", "."},
			[]string{"git", "-C", "clone", "commit", "--quiet", "--message=Publish"},
			[]string{"git", "-C", "clone", "push", "--quiet"}),
		fromStart(publish),
	)
	// Tracing costs time, so the downloads are counted in runs of their own.
	for side, command := range [][]string{clone, publish} {
		if err == nil {
			_, err = fromStart(append([]string{"env", "GIT_TRACE_PACKFILE=" + trace}, command...))()
		}
		if err == nil {
			received[side], old[side], err = readPacks(trace)
		}
	}
	if err != nil {
		return err
	}
	helm, ours := costs[0], costs[1]
	b.row("Publish to a branch of 5000 archives: time", helm.seconds(), ours.seconds(), times(helm.over(ours)), "at least 8×", helm.over(ours) >= 8)
	b.row("Publish to that branch: downloaded", megabytes(received[0]), megabytes(received[1]), times(float64(received[0])/float64(received[1])), "", true)
	b.row("Publish to that branch: old archives downloaded", fmt.Sprint(old[0]), fmt.Sprint(old[1]), "", "none", old[1] == 0 && old[0] == branchArchives)
	return nil
}

// oldArchiveMark starts each sample archive. Random bytes do not compress, so it is also in a pack as it is.
const oldArchiveMark = "\x1f\x8b old archive "

func readPacks(trace string) (size, archives int64, err error) {
	data, err := os.ReadFile(trace)
	return int64(len(data)), int64(bytes.Count(data, []byte(oldArchiveMark))), err
}

func (b *bench) fillBranch(remote string) error {
	sample := filepath.Join(b.dir, "sample.yaml")
	if err := writeIndex(sample, branchArchives); err != nil {
		return err
	}
	index, err := os.ReadFile(sample)
	if err == nil {
		_, err = b.measure(b.dir, []string{"git", "init", "--quiet", "--bare", remote},
			// As on GitHub: partial clones are served, and a push does not wait for housekeeping.
			[]string{"git", "-C", remote, "config", "uploadpack.allowFilter", "true"},
			[]string{"git", "-C", remote, "config", "uploadpack.allowAnySHA1InWant", "true"},
			[]string{"git", "-C", remote, "config", "receive.autogc", "false"})
	}
	if err != nil {
		return err
	}
	importer := b.command(remote, "git", "fast-import", "--quiet", "--depth=0")
	in, err := importer.StdinPipe()
	if err == nil {
		err = importer.Start()
	}
	if err != nil {
		return err
	}
	stream := bufio.NewWriter(in)
	fmt.Fprint(stream, "commit refs/bench/start\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 5\nStart\n")
	fmt.Fprintf(stream, "M 100644 inline index.yaml\ndata %d\n%s\n", len(index), index)
	for i := range branchArchives {
		name, version := sampleVersion(i%sampleCharts, i/sampleCharts)
		fmt.Fprintf(stream, "M 100644 inline %s-%s.tgz\ndata %d\n%s", name, version, len(oldArchiveMark)+archiveBytes, oldArchiveMark)
		_, _ = io.CopyN(stream, rand.Reader, archiveBytes) // Flush reports a failed write
	}
	return errors.Join(stream.Flush(), in.Close(), importer.Wait())
}
