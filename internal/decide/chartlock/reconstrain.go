package chartlock

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

var (
	// oneTerm captures an operator, the numbers or wildcards, and a suffix.
	oneTerm = regexp.MustCompile(`^(\s*(?:=|\^|~>?|>=|=>)?\s*v?)([\dxX*]+(?:\.[\dxX*]+){0,2})([-+][\w.+-]+)?\s*$`)
	// twoBounds captures ">=", what leads to the upper bound, and that bound.
	twoBounds = regexp.MustCompile(`^\s*>=?(\s*v?)[\w.+-]+([\s,]+<=?\s*v?)(\d[\w.+-]*)\s*$`)
)

// Reconstrain returns the constraint that a chart gets when its dependency moves
// to a version. It keeps the constraint's style, and always admits the version.
//
// A whole version moves, whatever its operator. A wildcard, or any other range,
// stays while it fits. For a prerelease it gains the -0 that Helm wants.
func Reconstrain(constraint string, to string) (string, error) {
	v, err := semver.NewVersion(to)
	if err != nil {
		return "", fault.Fixable("%q is not a chart version; use one like 1.2.3", to)
	}
	if constraint == "" {
		return "", nil
	}
	if _, err := semver.NewConstraint(constraint); err != nil {
		return "", fault.Fixable("%q is neither a version nor a range; write it like 1.2.3 or ^1.2.0", constraint)
	}
	for _, candidate := range restyled(constraint, v) {
		if Satisfies(to, candidate) {
			return candidate, nil
		}
	}
	return to, nil
}

// restyled lists constraints that may admit v, the most faithful first.
func restyled(constraint string, v *semver.Version) []string {
	if m := twoBounds.FindStringSubmatch(constraint); m != nil {
		lower := ">=" + m[1] + v.String()
		return []string{lower + upperBound(m[2], m[3], v), "^" + v.String()}
	}
	m := oneTerm.FindStringSubmatch(constraint)
	switch {
	case m == nil && strings.Contains(constraint, "||"):
		return []string{constraint, constraint + " || ^" + v.String()}
	case m == nil:
		return []string{constraint, "^" + v.String()}
	}
	operator, parts := m[1], strings.Split(m[2], ".")
	if len(parts) == 3 && !strings.ContainsAny(m[2], "xX*") {
		if operator == "" || operator == "v" {
			return []string{v.Original()} // it is also the tag in a registry
		}
		return []string{operator + v.String()}
	}
	if strings.ContainsAny(parts[0], "xX*") {
		return []string{constraint, ">=0.0.0-0"}
	}
	for i, number := range []uint64{v.Major(), v.Minor(), v.Patch()}[:len(parts)] {
		if !strings.ContainsAny(parts[i], "xX*") {
			parts[i] = strconv.FormatUint(number, 10)
		}
	}
	moved := operator + strings.Join(parts, ".")
	return []string{constraint, moved + m[3], moved + "-0", "^" + v.String()}
}

// upperBound keeps a bound that lies above v, and otherwise takes the next major
// or minor version, whichever the old bound was.
func upperBound(lead, bound string, v *semver.Version) string {
	old, err := semver.NewVersion(bound)
	if err != nil {
		return lead + bound
	}
	release := semver.New(v.Major(), v.Minor(), v.Patch(), "", "")
	if !Satisfies(release.String(), strings.TrimLeft(lead, ", \t")+bound) {
		bound = fmt.Sprintf("%d.%d.0", v.Major(), v.Minor()+1)
		if old.Minor() == 0 && old.Patch() == 0 {
			bound = fmt.Sprintf("%d.0.0", v.Major()+1)
		}
		lead = strings.Replace(lead, "<=", "<", 1)
	}
	// Older Helms admit a prerelease only if both bounds name one.
	if v.Prerelease() != "" && !strings.ContainsAny(bound, "-+") && !strings.Contains(lead, "=") {
		bound += "-0"
	}
	return lead + bound
}
