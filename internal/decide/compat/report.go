package compat

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat/usage"
	"github.com/chartwright/chartwright/internal/decide/text"
)

const (
	maxFindingsPerRule = 100
	maxQuote           = 240
)

// Finding is one thing that an upgrade changes.
type Finding struct {
	Rule    Rule       `json:"rule"`
	Level   bump.Level `json:"level"`
	Subject string     `json:"subject"`
	// Detail is text that ends with what a user must do. It quotes the chart, and has code between backticks.
	Detail string `json:"detail"`
}

// Report is the outcome of comparing two charts.
type Report struct {
	Level bump.Level `json:"level"`
	// Findings is never nil, and has the worst first.
	Findings   []Finding  `json:"findings"`
	NotChecked []string   `json:"notChecked,omitempty"`
	Silenced   []Silenced `json:"silenced,omitempty"`
	// Moves is never nil.
	Moves []Move `json:"moves"`
	// Values and Manifests are for the guide: the table of values, and a diff of what the defaults render.
	Values    []ValueChange `json:"-"`
	Manifests string        `json:"-"`
}

// Silence turns off a rule, for every subject or for some.
type Silence struct {
	Rule Rule
	// Subject is an optional pattern in which * stands for any text and ? for one character.
	Subject string
	Reason  string
}

// Silenced is a finding that no longer counts, and why.
type Silenced struct {
	Finding
	Reason string `json:"reason"`
}

// Without moves the findings that a silence covers to Silenced. The chart has
// changed all the same, so the level falls no lower than patch.
func (r Report) Without(silences []Silence) Report {
	findings := r.Findings
	r.Level, r.Findings, r.Silenced = min(r.Level, bump.Patch), []Finding{}, slices.Clone(r.Silenced)
	for _, f := range findings {
		if i := slices.IndexFunc(silences, func(s Silence) bool { return s.Covers(f.Rule, f.Subject) }); i >= 0 {
			r.Silenced = append(r.Silenced, Silenced{f, silences[i].Reason})
			continue
		}
		r.Level, r.Findings = max(r.Level, f.Level), append(r.Findings, f)
	}
	return r
}

// Covers does not use path.Match, to which the slashes and brackets in subjects are special.
func (s Silence) Covers(rule Rule, subject string) bool {
	if s.Rule != rule {
		return false
	}
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(cmp.Or(s.Subject, "*")))
	matches, err := regexp.MatchString("(?s)^"+pattern+"$", subject)
	return err == nil && matches
}

// ledger collects what the rules find. The first finding for a rule and subject
// stays, so the plainest scenario, which comes first, is the one that is quoted.
type ledger struct {
	findings   map[entry]Finding
	notChecked []string
}

type entry struct {
	rule    Rule
	subject string
}

func (l *ledger) add(rule Rule, subject, format string, args ...any) {
	key := entry{rule, shorten(subject)}
	if _, known := l.findings[key]; known {
		return
	}
	if l.findings == nil {
		l.findings = map[entry]Finding{}
	}
	l.findings[key] = Finding{Rule: rule, Level: rule.level(), Subject: key.subject, Detail: fmt.Sprintf(format, args...)}
}

func (l *ledger) has(rule Rule, subject string) bool {
	_, known := l.findings[entry{rule, shorten(subject)}]
	return known
}

func (l *ledger) skip(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.notChecked, text) {
		l.notChecked = append(l.notChecked, text)
	}
}

func (l *ledger) report() Report {
	var all []Finding
	for _, f := range l.findings {
		all = append(all, f)
	}
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject))
	})
	r := Report{Findings: []Finding{}, NotChecked: l.notChecked}
	for len(all) > 0 {
		first, n := all[0], 1
		for n < len(all) && all[n].Rule == first.Rule {
			n++
		}
		r.Level = max(r.Level, first.Level)
		r.Findings = append(r.Findings, all[:min(n, maxFindingsPerRule)]...)
		// The rest stays as a finding, so that silencing the listed ones does not hide it.
		if n > maxFindingsPerRule {
			r.Findings = append(r.Findings, Finding{first.Rule, first.Level, fmt.Sprintf("%d more", n-maxFindingsPerRule),
				"This rule has more findings than can be listed. Compare the two charts for the rest."})
		}
		all = all[n:]
	}
	return r
}

// shorten makes one bounded line of text from a chart.
func shorten(long string) string { return text.Shorten(long, maxQuote) }

// some names the first few of a list.
func some(items []string) string {
	const shown = 4
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", shorten(strings.Join(items[:shown], ", ")), len(items)-shown)
	}
	return shorten(strings.Join(items, ", "))
}

// listed is some for items that are short already.
func listed(items []string) string { return text.List(items, 4) }

// code sets a key or a value off from the sentence around it.
func code[T string | usage.Path](text T) string {
	return "`" + strings.ReplaceAll(shorten(fmt.Sprint(text)), "`", "'") + "`"
}

func codes(items []string) string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = code(item)
	}
	return listed(all)
}
