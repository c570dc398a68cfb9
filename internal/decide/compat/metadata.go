package compat

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/Masterminds/semver/v3"
)

func checkMetadata(l *ledger, old, next Chart) {
	if lost := lostKubeVersion(old.KubeVersion, next.KubeVersion); lost != nil {
		l.add(KubeVersionNarrowed, "kubeVersion", "The chart now needs Kubernetes %s where it allowed %s, so Helm refuses a cluster such as %s. Check your cluster's version before upgrading.",
			shorten(next.KubeVersion), shorten(cmp.Or(old.KubeVersion, "any version")), lost)
	}
	switch {
	case !old.Library && next.Library:
		l.add(ChartTypeChanged, "type", "The chart is now a library, which Helm cannot install. Move your release to a chart that uses it.")
	case old.Library && !next.Library:
		l.add(ChartTypeChanged, "type", "The chart is no longer a library, so its resources become part of every chart that depends on it. Check what your chart renders.")
	}
}

var versionInRange = regexp.MustCompile(`\d+\.\d+\.\d+`)

// lostKubeVersion returns the highest version that only the old range allows.
// Ranges cannot be subtracted, so it tries each version at which one could end.
func lostKubeVersion(old, next string) *semver.Version {
	if old == next || next == "" {
		return nil
	}
	const lastMinor = 60
	var candidates []*semver.Version
	for minor := range uint64(lastMinor) {
		candidates = append(candidates, semver.New(1, minor, 0, "", ""))
	}
	for _, text := range versionInRange.FindAllString(old+" "+next, -1) {
		if v, err := semver.NewVersion(text); err == nil && v.Major() == 1 {
			candidates = append(candidates, v, semver.New(1, v.Minor(), v.Patch()+1, "", ""))
		}
	}
	slices.SortFunc(candidates, func(a, b *semver.Version) int { return b.Compare(a) })
	// Managed clusters report versions such as 1.30.2-eks, which only a range with "-0" allows.
	for _, suffix := range []string{"", "eks"} {
		for _, c := range candidates {
			if v := semver.New(1, c.Minor(), c.Patch(), suffix, ""); allows(old, v) && !allows(next, v) {
				return v
			}
		}
	}
	return nil
}

func allows(versions string, v *semver.Version) bool {
	if versions == "" {
		return true
	}
	constraint, err := semver.NewConstraint(versions)
	return err == nil && constraint.Check(v)
}
