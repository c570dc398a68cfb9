package chartlock

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// IsExact reports whether wanted names one version. To Helm, 1.2 is a range.
func IsExact(wanted string) bool {
	_, err := semver.StrictNewVersion(strings.TrimLeft(wanted, "=v "))
	return err == nil
}

// BestVersion returns the version that is spelled as wanted, else the highest
// in that range, else "". An empty range takes any, and prefers a release.
func BestVersion(versions []string, wanted string) string {
	if wanted == "" {
		if release := BestVersion(versions, "*"); release != "" {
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
		if err != nil || !constraint.Check(v) || IsExact(wanted) && build != "" && v.Metadata() != build {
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

// Satisfies reports whether a version or range admits the version.
func Satisfies(version, wanted string) bool { return BestVersion([]string{version}, wanted) != "" }

// IsStrict reports whether Helm sees a version among a registry's tags. It finds any other, such as v1.2.3 or 1.2, only by its exact name.
func IsStrict(version string) bool {
	_, err := semver.StrictNewVersion(version)
	return err == nil
}
