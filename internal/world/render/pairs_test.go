package render

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// releasePair is two consecutive releases of a public chart. Its label is model-labelled.
type releasePair struct {
	name, dir         string
	breaking, visible bool
	old, next         Side
}

func readFile(tb testing.TB, elem ...string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func releasePairs(tb testing.TB) []releasePair {
	tb.Helper()
	root := testenv.Reference(tb, "corpus", "pairs")
	var pairs []releasePair
	for _, line := range strings.Split(strings.TrimSpace(string(readFile(tb, root, "labels.tsv"))), "\n")[1:] {
		columns := strings.Split(line, "\t")
		dir := filepath.Join(root, columns[0])
		pairs = append(pairs, releasePair{
			name: columns[0], dir: dir, breaking: columns[2] == "breaking", visible: columns[3] == "yes",
			old: Side{Archive: readFile(tb, dir, "old.tgz")}, next: Side{Archive: readFile(tb, dir, "new.tgz")},
		})
	}
	return pairs
}

func describe(report compat.Report) string {
	var b strings.Builder
	for _, f := range report.Findings {
		b.WriteString("\n" + f.Level.String() + " " + string(f.Rule) + " " + f.Subject + ": " + f.Detail)
	}
	for _, gap := range report.NotChecked {
		b.WriteString("\nnot checked: " + gap)
	}
	return b.String()
}

func TestReleasePairs(t *testing.T) {
	t.Parallel()
	var breaking, harmless int
	var missed, alarms []string
	for _, pair := range releasePairs(t) {
		report, err := Sandbox{}.Compare(t.Context(), pair.old, pair.next, nil)
		if err != nil {
			t.Fatalf("%s: %v", pair.name, err)
		}
		t.Logf("%s (labelled breaking: %v)%s", pair.name, pair.breaking, describe(report))
		switch found := report.Level == bump.Breaking; {
		case !pair.breaking:
			if harmless++; found {
				alarms = append(alarms, pair.name)
			}
		case pair.visible:
			if breaking++; !found {
				missed = append(missed, pair.name)
			}
		}
	}
	t.Logf("found %d of %d visibly breaking pairs, missing %v; called %d of %d harmless pairs breaking: %v", breaking-len(missed), breaking, missed, len(alarms), harmless, alarms)
	if breaking == 0 || len(missed) > 0 || len(alarms) > 1 {
		t.Error("want every visibly breaking pair found, and at most one false alarm")
	}
}
