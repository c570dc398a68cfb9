// Package install says, with no cluster, what Helm, Flux or an API server would refuse of a rendered chart.
package install

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// The rules. docs/install-check.md describes them.
const (
	TemplateSyntax   compat.Rule = "template-syntax"
	InvalidYAML      compat.Rule = "invalid-yaml"
	RenderFails      compat.Rule = "render-fails"
	NeedsHelm4       compat.Rule = "needs-helm-4"
	DuplicateKey     compat.Rule = "duplicate-key"
	DuplicateEntry   compat.Rule = "duplicate-entry"
	DuplicateObject  compat.Rule = "duplicate-object"
	UnknownKind      compat.Rule = "unknown-kind"
	APIRemoved       compat.Rule = "api-removed"
	UnknownField     compat.Rule = "unknown-field"
	MistypedField    compat.Rule = "mistyped-field"
	MissingField     compat.Rule = "missing-field"
	InvalidName      compat.Rule = "invalid-name"
	InvalidLabel     compat.Rule = "invalid-label"
	InvalidValue     compat.Rule = "invalid-value"
	SelectorMismatch compat.Rule = "selector-mismatch"
	ReleaseTooLarge  compat.Rule = "release-too-large"
	HubAnnotation    compat.Rule = "artifacthub-annotation"
)

// Rules lists every rule.
func Rules() []compat.Rule {
	return []compat.Rule{
		TemplateSyntax, InvalidYAML, RenderFails, NeedsHelm4, DuplicateKey, DuplicateEntry, DuplicateObject, UnknownKind, APIRemoved,
		UnknownField, MistypedField, MissingField, InvalidName, InvalidLabel, InvalidValue, SelectorMismatch, ReleaseTooLarge, HubAnnotation,
	}
}

// Severity says how much a finding matters.
type Severity int

// The severities, in rising order.
const (
	// Note says what was not checked.
	Note Severity = iota
	// Warning stops no install.
	Warning
	// Error stops an install with some tool or some values.
	Error
	// Fatal means that the chart is broken for everybody.
	Fatal
)

// Finding is one fault of a chart. One of Helm's own lint has no rule.
type Finding struct {
	Rule     compat.Rule
	Severity Severity
	// File is a path in the chart, and Object is KIND/NAME if the fault is an object's.
	File, Object string
	// Values names the ci file that brings the fault out, if the defaults do not.
	Values string
	// Detail is plain text that ends with the fix. It quotes the chart.
	Detail string
}

func (f Finding) String() string {
	place := f.File
	if f.Values != "" {
		place += ", with " + f.Values
	}
	if f.Object != "" {
		place += ": " + f.Object
	}
	if f.Rule == "" {
		return place + ": " + f.Detail
	}
	return fmt.Sprintf("%s: %s [%s]", place, f.Detail, f.Rule)
}

// SilencedBy returns the silence that covers a finding by its object or its file, or nil.
func (f Finding) SilencedBy(silences []compat.Silence) *compat.Silence {
	for _, s := range silences {
		if s.Covers(f.Rule, f.File) || f.Object != "" && s.Covers(f.Rule, f.Object) {
			return &s
		}
	}
	return nil
}

const (
	maxFindings = 200
	maxDetail   = 4 << 10
	maxQuote    = 120
)

// Tidy orders findings, the worst first, and bounds their number and size. Of those that differ only in their values, the plainest stays.
func Tidy(findings []Finding) []Finding {
	order := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Detail, b.Detail))
	}
	slices.SortFunc(findings, func(a, b Finding) int { return cmp.Or(order(a, b), cmp.Compare(a.Values, b.Values)) })
	findings = slices.CompactFunc(findings, func(a, b Finding) bool { return order(a, b) == 0 })
	// The rest stays as grave as it is, so that silencing the listed ones does not hide it.
	if more := len(findings) - maxFindings; more > 0 {
		rest := Finding{Severity: findings[maxFindings].Severity, File: "templates", Detail: fmt.Sprintf("%d more findings are left out; mend the others to see them", more)}
		findings = append(findings[:maxFindings], rest)
	}
	for i, f := range findings {
		findings[i].Object, findings[i].Detail = text.Cut(f.Object, 2*maxQuote), text.Cut(f.Detail, maxDetail)
	}
	return findings
}

func quote(value string) string { return fmt.Sprintf("%q", text.Cut(value, maxQuote)) }
