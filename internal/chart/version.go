package chart

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// isExact reports whether wanted names one version. To Helm, 1.2 is a range.
func isExact(wanted string) bool {
	_, err := semver.StrictNewVersion(strings.TrimLeft(wanted, "=v "))
	return err == nil
}

// bestVersion returns the version that is spelled as wanted, else the highest
// in that range, else "". An empty range takes any, and prefers a release.
func bestVersion(versions []string, wanted string) string {
	if wanted == "" {
		if release := bestVersion(versions, "*"); release != "" {
			return release
		}
		wanted = ">=0.0.0-0"
	}
	if slices.Contains(versions, wanted) {
		return wanted
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return ""
	}
	// A range ignores build metadata, and would take another build for the one named.
	_, build, _ := strings.Cut(wanted, "+")
	var best *semver.Version
	for _, text := range versions {
		v, err := semver.NewVersion(text)
		if err != nil || !constraint.Check(v) || isExact(wanted) && build != "" && v.Metadata() != build {
			continue
		}
		if best == nil || v.GreaterThan(best) {
			best = v
		}
	}
	if best == nil {
		return ""
	}
	return best.Original()
}

func satisfies(version, wanted string) bool { return bestVersion([]string{version}, wanted) != "" }
