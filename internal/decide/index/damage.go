package index

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

const restoreAdvice = "repair it or restore it from its history"

func damaged(line int, format string, args ...any) error {
	return fault.Fixable("line %d: the index is damaged: %s; %s", line, fmt.Sprintf(format, args...), restoreAdvice)
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

func isTimestamp(s string) bool {
	var t time.Time
	return t.UnmarshalText([]byte(s)) == nil
}

// endsWhole judges the entry with which a file ends. Helm writes `generated`
// below the entries and `version` last in each, so a file that was cut anywhere
// but between two entries fails here even when it is valid YAML.
func endsWhole(version string, urls []string, lineEnded bool) bool {
	if version == "" || len(urls) == 0 {
		return false
	}
	return lineEnded || slices.ContainsFunc(urls, func(u string) bool {
		return strings.HasSuffix(strings.ReplaceAll(u, "%2B", "+"), "-"+version+".tgz")
	})
}
