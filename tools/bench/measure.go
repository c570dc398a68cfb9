//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cost is what some processes took: their time together, and the most memory of any.
type cost struct {
	time   time.Duration
	memory int64
}

func (c cost) seconds() string { return fmt.Sprintf("%.3f s", c.time.Seconds()) }

func (c cost) over(other cost) float64 { return c.time.Seconds() / other.time.Seconds() }

func (b *bench) command(dir string, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "TMPDIR=" + b.dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Bench", "GIT_AUTHOR_EMAIL=bench@example.com", "GIT_COMMITTER_NAME=Bench", "GIT_COMMITTER_EMAIL=bench@example.com",
	}
	return cmd
}

// measure runs commands one after another.
func (b *bench) measure(dir string, commands ...[]string) (cost, error) {
	var total cost
	for _, words := range commands {
		cmd, start := b.command(dir, words...), time.Now()
		out, err := cmd.CombinedOutput()
		if total.time += time.Since(start); err != nil {
			return total, fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, out)
		}
		peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS != "darwin" {
			peak <<= 10
		}
		total.memory = max(total.memory, int64(peak)) //nolint:unconvert // it has 32 bits on some systems
	}
	return total, nil
}

// compare runs each side in turn, so that a busy moment hits them alike, and returns their medians.
func (b *bench) compare(sides ...func() (cost, error)) ([]cost, error) {
	durations, memories := make([][]time.Duration, len(sides)), make([][]int64, len(sides))
	for range b.runs {
		for i, side := range sides {
			c, err := side()
			if err != nil {
				return nil, err
			}
			durations[i], memories[i] = append(durations[i], c.time), append(memories[i], c.memory)
		}
	}
	medians := make([]cost, len(sides))
	for i := range sides {
		slices.Sort(durations[i])
		slices.Sort(memories[i])
		medians[i] = cost{durations[i][b.runs/2], memories[i][b.runs/2]}
	}
	return medians, nil
}
