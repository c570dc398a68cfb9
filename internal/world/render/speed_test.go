//go:build linux

package render

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// BenchmarkDiff times the whole of `chartwright diff`, and one `helm template` of the new chart, in turns. Each figure is the best of three.
func BenchmarkDiff(b *testing.B) {
	helm, program := testenv.Program(b, "helm"), filepath.Join(b.TempDir(), "chartwright")
	if out, err := exec.Command("go", "build", "-o", program, "github.com/chartwright/chartwright/cmd/chartwright").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	type timing struct {
		name       string
		diff, helm time.Duration
		megabytes  int64
	}
	var timings []timing
	for b.Loop() {
		timings = nil
		for _, pair := range append(releasePairs(b), documentedUpgrades(b)...) {
			best, old, next := timing{pair.name, time.Hour, time.Hour, 0}, filepath.Join(pair.dir, "old.tgz"), filepath.Join(pair.dir, "new.tgz")
			for range 3 {
				diff, start := exec.CommandContext(b.Context(), program, "diff", old, next), time.Now()
				if err := diff.Run(); err != nil {
					b.Fatal(err)
				}
				best.diff = min(best.diff, time.Since(start))
				best.megabytes = max(best.megabytes, diff.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10/1e6) // of it or its renderer
				start = time.Now()
				// Some charts refuse their defaults, which only makes Helm look faster.
				_ = exec.CommandContext(b.Context(), helm, "template", next).Run()
				best.helm = min(best.helm, time.Since(start))
			}
			timings = append(timings, best)
		}
	}
	ratio := func(t timing) float64 { return float64(t.diff) / float64(t.helm) }
	slices.SortFunc(timings, func(x, y timing) int { return cmp.Compare(ratio(y), ratio(x)) })
	show := func(role string, t timing) {
		b.Logf("%s: %s, %d ms, %.1f times helm template's %d ms, %d MB", role, t.name, t.diff.Milliseconds(), ratio(t), t.helm.Milliseconds(), t.megabytes)
	}
	show("median", timings[len(timings)/2])
	show("most memory", slices.MaxFunc(timings, func(x, y timing) int { return cmp.Compare(x.megabytes, y.megabytes) }))
	for _, t := range timings[:5] {
		show("slowest", t)
	}
}
