package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/checks"
)

// Freeze is why a repository releases nothing for now. It is empty if it does release.
type Freeze string

const frozenWithoutReason Freeze = "true"

// UnmarshalText takes any spelling of a boolean, or a reason.
func (f *Freeze) UnmarshalText(text []byte) error {
	*f = Freeze(strings.TrimSpace(string(text)))
	switch strings.ToLower(string(*f)) {
	case "false", "no", "off":
		*f = ""
	case "true", "yes", "on":
		*f = frozenWithoutReason
	}
	return nil
}

// Clause says that releases are frozen, and why.
func (f Freeze) Clause() string {
	if f == frozenWithoutReason {
		return "releases are frozen in " + Path
	}
	return fmt.Sprintf("releases are frozen in %s (%s)", Path, f)
}

// Wildcard matches names in any letter case. In it, * stands for any text.
type Wildcard string

// UnmarshalText refuses blank text.
func (w *Wildcard) UnmarshalText(text []byte) error {
	*w = Wildcard(strings.TrimSpace(string(text)))
	if *w == "" {
		return fmt.Errorf("%q names nothing; write a name, with * for any text", text)
	}
	return nil
}

func matchesAny(wildcards []Wildcard, name string) bool {
	return slices.ContainsFunc(wildcards, func(w Wildcard) bool {
		matches, _ := regexp.MatchString("(?is)^"+strings.ReplaceAll(regexp.QuoteMeta(string(w)), `\*`, ".*")+"$", name)
		return matches
	})
}

// Blocking returns those of a proposal's labels that hold it.
func (a Approval) Blocking(labels []string) []string {
	wildcards := a.BlockingLabels
	if wildcards == nil {
		wildcards = []Wildcard{"do-not-merge", "do-not-merge/*"}
	}
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !matchesAny(wildcards, label) })
}

// IsAdvisory reports whether a check holds no merge. The App's own always do.
func (a Approval) IsAdvisory(check string) bool {
	return !checks.IsChartwrights(check) && matchesAny(a.AdvisoryChecks, check)
}
