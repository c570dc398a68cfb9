package render

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

// someUpgrades returns the documented upgrades: all of them, or else a few quick ones with moves.
func someUpgrades(t *testing.T) []releasePair {
	quick := regexp.MustCompile(`^(traefik-(20|23|24|29)|velero-[25]|private-action-runner-0)`)
	return slices.DeleteFunc(documentedUpgrades(t), func(p releasePair) bool {
		return os.Getenv("CHARTWRIGHT_TEST_FULL") == "" && !quick.MatchString(p.name)
	})
}

var dottedKey = regexp.MustCompile(`[a-z]{2,}(\.[a-zA-Z]+)+`)

var spelling = regexp.MustCompile(`["' ]|v?\d+(\.\d+)+|[0-9a-f]{64}`)

// changeByHelm returns the lines that Helm's own engine renders with one set of values and not with the other, and the reverse.
func changeByHelm(t *testing.T, e engine, without, with compat.Values) map[string]bool {
	count, change := map[string]int{}, map[string]bool{}
	for sign, values := range map[int]compat.Values{-1: without, 1: with} {
		out := e.output(e.chart, firstRoll.values(values))
		// A template that the key does not reach may ask for a switch.
		if len(out.refusals) > 0 {
			values = copyOf(values)
			_ = strvals.ParseInto(dottedKey.FindString(out.refusals[0].Message)+"=true", values)
			out = e.output(e.chart, firstRoll.values(values))
		}
		if len(out.refusals) > 0 {
			t.Errorf("Helm refuses %v: %s", values, out.refusals[0])
		}
		for name, text := range out.files {
			for line := range strings.Lines(text) {
				if line = strings.ToLower(strings.TrimLeft(spelling.ReplaceAllString(strings.TrimSpace(line), ""), "-")); line != "" && !strings.HasSuffix(name, "NOTES.txt") {
					count[line] += sign
				}
			}
		}
	}
	for line, n := range count {
		if n != 0 {
			change[fmt.Sprint(n > 0, " ", line)] = true
		}
	}
	return change
}

func TestRenderedMovesMakeTheSameChangeInHelm(t *testing.T) {
	t.Parallel()
	var all, same int
	for _, pair := range someUpgrades(t) {
		report, err := compareArchives(pair.old, pair.next, nil)
		before, _ := load(pair.old)
		after, _ := load(pair.next)
		if err != nil {
			t.Fatal(err)
		}
		cluster := clusterFor(before.helm, after.helm)
		old, next := newEngine(before, cluster), newEngine(after, cluster)
		old.schemas, next.schemas = nil, nil // a made-up text is none of a schema's choices
		for _, m := range report.Moves {
			if m.Witness == nil {
				continue
			}
			was, is := changeByHelm(t, old, m.Witness.OldWithout, m.Witness.Old), changeByHelm(t, next, m.Witness.NewWithout, m.Witness.New)
			gained := func(change map[string]bool) []string {
				return slices.DeleteFunc(slices.Sorted(maps.Keys(change)), func(line string) bool { return strings.HasPrefix(line, "false") })
			}
			if all++; slices.Equal(gained(was), gained(is)) {
				same++
				continue
			}
			t.Logf("%s: %s gives %.300q, and %s %.300q", pair.name, m.From, gained(was), m.To, gained(is))
			shared := func(line string) bool {
				return is[line] || strings.Contains(line, "image:") && strings.Contains(fmt.Sprint(gained(is)), "image:")
			}
			if !slices.ContainsFunc(slices.Collect(maps.Keys(was)), shared) {
				t.Errorf("%s: %s and %s have no change in common", pair.name, m.From, m.To)
			}
		}
	}
	if t.Logf("of %d moves, %d give the very same new lines", all, same); all == 0 {
		t.Error("no move was tried")
	}
}

// A copy of the old values.yaml has every key that a user could have, and hundreds of comments.
func TestMigrationLosesNothingAndIsDoneInOneRun(t *testing.T) {
	t.Parallel()
	content := func(data []byte) (found []string) {
		for _, comment := range regexp.MustCompile(`(?m)(^| )#.*`).FindAll(data, -1) {
			found = append(found, string(bytes.TrimSpace(comment)))
		}
		var visit func(any)
		visit = func(node any) {
			inner, _ := node.(compat.Values)
			for _, child := range inner {
				visit(child)
			}
			// An empty map that a value is moved into is one no longer.
			if inner == nil && node != nil {
				found = append(found, fmt.Sprint(node))
			}
		}
		values, _ := chartutil.ReadValues(data)
		visit(values.AsMap())
		return slices.Sorted(slices.Values(found))
	}
	moved := 0
	for _, pair := range someUpgrades(t) {
		l, _ := load(pair.old)
		original := valuesText(l.helm)
		first, err := Sandbox{}.Migrate(t.Context(), pair.old, pair.next, valuesFile, original)
		if err != nil {
			t.Fatalf("%s: %v", pair.name, err)
		}
		second, err := Sandbox{}.Migrate(t.Context(), pair.old, pair.next, valuesFile, first.File)
		if err != nil || !bytes.Equal(first.File, second.File) || !slices.Equal(content(original), content(first.File)) {
			t.Errorf("%s: %v; a second run moves %v; the content is the same: %v", pair.name, err, second.Moved, slices.Equal(content(original), content(first.File)))
		}
		moved += len(first.Moved)
		t.Logf("%s: %d moved, %d left to a person", pair.name, len(first.Moved), len(first.Manual))
	}
	if moved == 0 {
		t.Error("nothing was moved")
	}
}
