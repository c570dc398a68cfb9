package testenv

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"testing"
)

// SeedsVariable holds a count of random stories, or a range of their seeds.
const SeedsVariable = "CHARTWRIGHT_TEST_SEEDS"

// Seeds returns the first and the last seed to play.
func Seeds(tb testing.TB, usual int) (first, last int) {
	tb.Helper()
	text := cmp.Or(os.Getenv(SeedsVariable), strconv.Itoa(usual))
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		from, to = "1", from
	}
	first, badFirst := strconv.Atoi(from)
	last, badLast := strconv.Atoi(to)
	if badFirst != nil || badLast != nil || first > last {
		tb.Fatalf("%s is %q; give a count, such as 100, or a range, such as 101-200", SeedsVariable, text)
	}
	return first, last
}
