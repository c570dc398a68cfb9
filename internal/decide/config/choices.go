package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// MergeMethod is one of GitHub's ways to merge a pull request.
type MergeMethod string

// The values of MergeMethod.
const (
	Squash      MergeMethod = "squash"
	MergeCommit MergeMethod = "merge"
	Rebase      MergeMethod = "rebase"
)

func (MergeMethod) choices() []string { return []string{"squash", "merge", "rebase"} }

// UnmarshalText refuses any other value.
func (m *MergeMethod) UnmarshalText(text []byte) error { return oneOf(m, text, m.choices()) }

// LintMode says what lint findings do.
type LintMode string

// The values of LintMode.
const (
	LintShow  LintMode = "show"
	LintBlock LintMode = "block"
	LintOff   LintMode = "off"
)

func (LintMode) choices() []string { return []string{"show", "block", "off"} }

// UnmarshalText refuses any other value.
func (l *LintMode) UnmarshalText(text []byte) error { return oneOf(l, text, l.choices()) }

// Suffixes says what an unknown suffix of an upstream's version marks.
type Suffixes bump.Suffixes

func (Suffixes) choices() []string {
	return []string{string(bump.AsPrereleases), string(bump.AsRebuilds)}
}

// UnmarshalText refuses any other value.
func (s *Suffixes) UnmarshalText(text []byte) error { return oneOf(s, text, s.choices()) }

// ChangesMode says when a change to a chart is proposed.
type ChangesMode string

// The values of ChangesMode.
const (
	AtOnce  ChangesMode = "at-once"
	WithApp ChangesMode = "with-app"
)

func (ChangesMode) choices() []string { return []string{"at-once", "with-app"} }

// UnmarshalText refuses any other value.
func (c *ChangesMode) UnmarshalText(text []byte) error { return oneOf(c, text, c.choices()) }

// FeatureLevel says what a minor change counts as.
type FeatureLevel string

// FeaturesAsPatches is the value of FeatureLevel that is not the default.
const FeaturesAsPatches FeatureLevel = "patch"

func (FeatureLevel) choices() []string { return []string{"minor", "patch"} }

// UnmarshalText refuses any other value.
func (f *FeatureLevel) UnmarshalText(text []byte) error { return oneOf(f, text, f.choices()) }

// SchemeKind is one of bump's schemes.
type SchemeKind bump.Scheme

func (SchemeKind) choices() []string {
	return []string{string(bump.Independent), string(bump.Lockstep), string(bump.Suffix), string(bump.Metadata)}
}

// UnmarshalText refuses any other value.
func (k *SchemeKind) UnmarshalText(text []byte) error { return oneOf(k, text, k.choices()) }

// Channel names a chart's prereleases.
type Channel string

func (Channel) choices() []string { return []string{"alpha", "beta", "rc"} }

// UnmarshalText refuses any other value.
func (c *Channel) UnmarshalText(text []byte) error { return oneOf(c, text, c.choices()) }

// Feed says what announces a project's versions.
type Feed string

// The values of Feed. With neither, tags count only while no release is a version.
const (
	FromReleases Feed = "releases"
	FromTags     Feed = "tags"
)

func (Feed) choices() []string { return []string{"releases", "tags"} }

// UnmarshalText refuses any other value.
func (f *Feed) UnmarshalText(text []byte) error { return oneOf(f, text, f.choices()) }

// Pinned says whose version a pin holds.
type Pinned string

// The values of Pinned.
const (
	AppVersion   Pinned = "app"
	ChartVersion Pinned = "chart"
)

func (Pinned) choices() []string { return []string{"app", "chart"} }

// UnmarshalText refuses any other value.
func (p *Pinned) UnmarshalText(text []byte) error { return oneOf(p, text, p.choices()) }

// DependencyMode says whether a chart follows the repository's other charts that it depends on.
type DependencyMode string

// The values of DependencyMode.
const (
	FollowDependencies DependencyMode = "follow"
	KeepDependencies   DependencyMode = "keep"
)

func (DependencyMode) choices() []string { return []string{"follow", "keep"} }

// UnmarshalText refuses any other value.
func (m *DependencyMode) UnmarshalText(text []byte) error { return oneOf(m, text, m.choices()) }

// Role is a permission level on a repository.
type Role string

// The values of Role.
const (
	Triage   Role = "triage"
	Write    Role = "write"
	Maintain Role = "maintain"
	Admin    Role = "admin"
)

func (Role) choices() []string { return []string{"triage", "write", "maintain", "admin"} }

// UnmarshalText refuses any other value.
func (r *Role) UnmarshalText(text []byte) error { return oneOf(r, text, r.choices()) }

// AtLeast reports whether r includes other. The empty role includes none.
func (r Role) AtLeast(other Role) bool {
	return r != "" && slices.Index(r.choices(), string(r)) >= slices.Index(r.choices(), string(other))
}

func oneOf[T ~string](dst *T, text []byte, choices []string) error {
	choice := strings.ToLower(string(text))
	if !slices.Contains(choices, choice) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
	*dst = T(choice)
	return nil
}
