package plan

import (
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// What one release may copy.
const (
	maxCopies    = 300
	maxCopyBytes = 30 << 20
)

// ownFiles are what a release sets or reads itself, which no copy may replace.
var ownFiles = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", ".helmignore"}

// Copy is a file of the chart that the app's takes the place of.
type Copy struct {
	File
	// Content is nil if the original is gone, so that the copy is removed.
	Content []byte
}

// CopyTargets returns the app's file for each path in the chart. sizes holds those of the app's files at a tag.
func CopyTargets(rules []config.Copy, sizes map[string]int64, tag string) (map[string]string, error) {
	targets, total := map[string]string{}, int64(0)
	for _, rule := range rules {
		before := len(targets)
		for from, size := range sizes {
			target, copied := rule.Target(from)
			if !copied {
				continue
			}
			if _, taken := targets[target]; taken || slices.Contains(ownFiles, target) {
				return nil, fault.Fixable("%s: copy from %s would replace Chart.yaml, a lock, .helmignore or another copy; narrow it, or choose another directory", config.Path, rule.From)
			}
			targets[target], total = from, total+size
			if size > MaxFileBytes || total > maxCopyBytes || len(targets) > maxCopies {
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
func GoneCopies(rules []config.Copy, present []string, targets map[string]string) (gone []string) {
	for _, from := range present {
		for _, rule := range rules {
			if target, copied := rule.Target(from); copied && targets[target] == "" && !slices.Contains(ownFiles, target) {
				gone = append(gone, target)
			}
		}
	}
	return gone
}
