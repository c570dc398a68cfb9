package text

import (
	"fmt"
	"slices"
	"strings"
)

// List joins items as a sentence does. Past the first most, it only counts them.
func List(items []string, most int) string {
	if len(items) > most {
		items = append(slices.Clip(items[:most]), fmt.Sprint(len(items)-most, " more"))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Cut ends a text after at most limit bytes, and shows that it did.
func Cut(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// Shorten makes one line of a text, and cuts that.
func Shorten(text string, limit int) string {
	return Cut(strings.Join(strings.Fields(text), " "), limit)
}

// Count gives a number with its noun.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
