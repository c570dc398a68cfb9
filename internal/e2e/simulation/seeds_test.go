package simulation

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/render"
)

const (
	// manySeeds is the length of a run in which every kind of event must occur.
	manySeeds = 100
)

func TestMain(m *testing.M) {
	render.RunIfChild()
	debug.SetGCPercent(400)
	os.Exit(testenv.Run(m))
}

func TestSeeds(t *testing.T) {
	first, last := testenv.Seeds(t, 10)
	underFaults.playAll(t, first, last, servers{})
}

func TestNumberSeeds(t *testing.T) {
	first, last := testenv.Seeds(t, 10)
	aboutNumbers.playAll(t, first, last, startServers(t, first, last), withRegistry, withBucket, registryDown)
}

func TestRunSeeds(t *testing.T) {
	first, last := testenv.Seeds(t, 6)
	inRuns.playAll(t, first, last, servers{})
}

// In this seed, another run announces a version that has no pull request, after the first has read that nobody did.
func TestOverlappingRunsAnnounceOnce(t *testing.T) {
	if w := inRuns.play(t.Context(), 1106, servers{}); len(w.problems) > 0 || w.counts[overlapped] == 0 {
		t.Errorf("%s", w)
	}
}

// playAll expects each of the family's events to occur in a long run. Those that are optional are only counted.
func (f family) playAll(t *testing.T, first, last int, servers servers, optional ...event) {
	var (
		seeds   = make(chan int)
		workers sync.WaitGroup
		mu      sync.Mutex
		totals  = map[event]int{}
	)
	// Unlike t.Parallel, this starts seeds in order, and lets -failfast stop them.
	for range flag.Lookup("test.parallel").Value.(flag.Getter).Get().(int) {
		workers.Go(func() {
			for seed := range seeds {
				t.Run(strconv.Itoa(seed), func(t *testing.T) {
					r := f.play(t.Context(), seed, servers)
					if len(r.problems) > 0 {
						t.Error(r)
					} else if first == last {
						t.Log(r)
					}
					mu.Lock()
					defer mu.Unlock()
					for kind, n := range r.counts {
						totals[kind] += n
					}
				})
			}
		})
	}
	for seed := first; seed <= last; seed++ {
		seeds <- seed
	}
	close(seeds)
	workers.Wait()

	var table strings.Builder
	for _, kind := range slices.Concat(*f.events, optional) {
		fmt.Fprintf(&table, "\n%7d  %s", totals[kind], kind)
		if totals[kind] == 0 && last-first+1 >= manySeeds && !t.Failed() && !slices.Contains(optional, kind) {
			defer t.Errorf("no story had this: %s", kind)
		}
	}
	t.Logf("in seeds %d to %d:%s", first, last, &table)
}

func TestSameSeedSameStory(t *testing.T) {
	once, again := underFaults.play(t.Context(), 2, servers{}), underFaults.play(t.Context(), 2, servers{})
	if !slices.Equal(once.story, again.story) {
		t.Errorf("first:\n%s\nthen:\n%s", once, again)
	}
}

// record is what became of a seed.
type record struct {
	test            string
	seed            int
	story, problems []string
	counts          map[event]int
}

func (r record) String() string {
	return fmt.Sprintf("seed %d\n%s\n\nThe story:\n%s\n\nRun it alone:\n%s=%[1]d-%[1]d go test -v -run %[5]s ./internal/e2e/simulation",
		r.seed, strings.Join(r.problems, "\n"), strings.Join(r.story, "\n"), testenv.SeedsVariable, r.test)
}
