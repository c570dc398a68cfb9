package render

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// BenchmarkReleasePairs times Compare, with the start of its child, and one
// `helm template` of the new chart, in turns. Each figure is the best of three.
func BenchmarkReleasePairs(b *testing.B) {
	helm, pairs := testenv.Program(b, "helm"), releasePairs(b)
	type timing struct {
		name          string
		size          int
		compare, helm time.Duration
	}
	var timings []timing
	for b.Loop() {
		timings = nil
		for _, pair := range pairs {
			best := timing{pair.name, len(pair.next.Archive), time.Hour, time.Hour}
			for range 3 {
				start := time.Now()
				if _, err := (Sandbox{}).Compare(b.Context(), pair.old, pair.next, nil); err != nil {
					b.Fatal(err)
				}
				best.compare = min(best.compare, time.Since(start))
				start = time.Now()
				// Some charts refuse their defaults, which only makes Helm look faster.
				_ = exec.CommandContext(b.Context(), helm, "template", filepath.Join(pair.dir, "new.tgz")).Run()
				best.helm = min(best.helm, time.Since(start))
			}
			timings = append(timings, best)
		}
	}
	slices.SortFunc(timings, func(x, y timing) int { return cmp.Compare(x.compare, y.compare) })
	show := func(role string, t timing) {
		b.Logf("%s: %s, %d ms, %.1f times helm template's %d ms", role, t.name, t.compare.Milliseconds(), float64(t.compare)/float64(t.helm), t.helm.Milliseconds())
	}
	show("median", timings[len(timings)/2])
	show("largest", slices.MaxFunc(timings, func(x, y timing) int { return cmp.Compare(x.size, y.size) }))
	show("slowest", timings[len(timings)-1])
}
