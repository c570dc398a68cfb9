package render

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// documentedUpgrades returns the releases whose maintainers wrote down a break.
func documentedUpgrades(tb testing.TB) (pairs []releasePair) {
	root := testenv.Reference(tb, "corpus", "upgrades")
	archives, _ := filepath.Glob(filepath.Join(root, "*", "old.tgz"))
	for _, archive := range archives {
		dir := filepath.Dir(archive)
		pairs = append(pairs, releasePair{name: filepath.Base(dir), dir: dir, old: Side{Archive: readFile(tb, dir, "old.tgz")}, next: Side{Archive: readFile(tb, dir, "new.tgz")}})
	}
	return pairs
}

func rowsOf(tb testing.TB, dir, name string) (rows [][]string) {
	for _, line := range strings.Split(strings.TrimSpace(string(readFile(tb, dir, name))), "\n")[1:] {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows
}

// successor follows the closest move of a key. The labels join keys by dots, with no quotes.
func successor(moves []compat.Move, key string) (to string) {
	closest := ""
	for _, m := range moves {
		from := strings.ReplaceAll(m.From, `"`, "")
		if (key == from || strings.HasPrefix(key, from+".")) && len(from) > len(closest) {
			closest, to = from, strings.ReplaceAll(m.To, `"`, "")+key[len(from):]
		}
	}
	return to
}

func TestDocumentedUpgrades(t *testing.T) {
	t.Parallel()
	renames := rowsOf(t, testenv.Reference(t, "corpus", "upgrades"), "renames.tsv")
	var right, wrong, missed []string
	for _, pair := range documentedUpgrades(t) {
		report, err := Sandbox{}.Compare(t.Context(), pair.old, pair.next, nil)
		if err != nil {
			t.Fatalf("%s: %v", pair.name, err)
		}
		t.Logf("%s%s", pair.name, describe(report))
		for _, row := range slices.DeleteFunc(slices.Clone(renames), func(row []string) bool { return row[0] != pair.name }) {
			switch to := successor(report.Moves, row[1]); to {
			case row[2]:
				right = append(right, row[1])
			case "":
				missed = append(missed, pair.name+" "+row[1])
			default:
				wrong = append(wrong, pair.name+" "+row[1]+" to "+to)
			}
		}
	}
	t.Logf("of %d renames, %d are right.\nWrong:\n%s\nMissed:\n%s", len(renames), len(right), strings.Join(wrong, "\n"), strings.Join(missed, "\n"))
	if len(right) < 72 || len(wrong) > 1 {
		t.Error("want at least 72 right, and at most one wrong")
	}
}
