package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// What one release may copy.
const (
	maxCopies    = 300
	maxCopyBytes = 30 << 20
)

// Copy is a file of the chart that the app's takes the place of.
type Copy struct {
	File
	// Content is nil if the original is gone, so that the copy is removed.
	Content []byte
}

// Originals is the app's files that one copy is made of.
type Originals struct {
	Files []string
	rule  *config.Copy
}

// Content returns the copy. A plain one keeps every byte.
func (o Originals) Content(originals [][]byte) []byte {
	if len(originals) == 1 && o.rule.Wrap == nil {
		return append([]byte{}, originals[0]...)
	}
	var joined strings.Builder
	for i, original := range originals {
		document := strings.TrimRight(string(text.Decode(original)), "\r\n") + "\n"
		if i > 0 && !documentStart.MatchString(document) {
			joined.WriteString("---\n")
		}
		joined.WriteString(document)
	}
	if o.rule.Wrap == nil {
		return []byte(joined.String())
	}
	literal := opening.ReplaceAllString(joined.String(), "{{`$0`}}")
	return []byte(strings.TrimRight(o.rule.Wrap.Before, "\n") + "\n" + literal + strings.TrimRight(o.rule.Wrap.After, "\n") + "\n")
}

var documentStart, opening = regexp.MustCompile(`^---\s`), regexp.MustCompile(`\{{2,}`)

// CopyTargets returns the app's files for each path in the chart. sizes holds those of the app's files at a tag.
func CopyTargets(rules []config.Copy, sizes map[string]int64, tag string) (map[string]Originals, error) {
	targets, total, count := map[string]Originals{}, int64(0), 0
	for i := range rules {
		rule, before := &rules[i], len(targets)
		for _, from := range slices.Sorted(maps.Keys(sizes)) {
			size := sizes[from]
			target, copied := rule.Target(from)
			if !copied {
				continue
			}
			if other, taken := targets[target]; taken && other.rule != rule || slices.Contains(config.OwnFiles, target) {
				return nil, fault.Fixable("%s: copy from %s would replace Chart.yaml, a lock, .helmignore or another copy; narrow it, or choose another directory", config.Path, rule.From)
			}
			targets[target], total, count = Originals{append(targets[target].Files, from), rule}, total+size, count+1
			if size > MaxFileBytes || total > maxCopyBytes || count > maxCopies {
				return nil, fault.Fixable("%s: copy from %s takes more than %d files, %d MiB, or %d MiB in one file; narrow it", config.Path, rule.From, maxCopies, maxCopyBytes>>20, MaxFileBytes>>20)
			}
		}
		if len(targets) == before {
			return nil, fault.Fixable("%s: copy from %s matches no file at the app's tag %s; correct it", config.Path, rule.From, tag)
		}
	}
	return targets, nil
}

// GoneCopies returns the paths in the chart that the app's present files were copied to, and that no new file is.
func GoneCopies(rules []config.Copy, present []string, targets map[string]Originals) (gone []string) {
	for _, from := range present {
		for _, rule := range rules {
			if target, copied := rule.Target(from); copied && targets[target].Files == nil && !slices.Contains(config.OwnFiles, target) {
				gone = append(gone, target)
			}
		}
	}
	return gone
}
