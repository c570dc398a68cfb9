package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/install"
)

// Silence turns off one rule of the upgrade analysis or of the install check for a chart.
type Silence struct {
	Rule    RuleName `yaml:"rule" required:"true" doc:"The rule's name."`
	Subject string   `yaml:"subject" doc:"Silence only the findings with this subject, which for the install check is an object or a file; * stands for any text."`
	Reason  Reason   `yaml:"reason" required:"true" doc:"Why the rule does not apply. It is shown beside each silenced finding."`
}

// RuleName names a rule that can be silenced.
type RuleName compat.Rule

func (RuleName) choices() []string {
	var names []string
	for _, rule := range compat.Rules() {
		names = append(names, string(rule.Name))
	}
	for _, rule := range install.Rules() {
		if rule != install.TemplateSyntax {
			names = append(names, string(rule))
		}
	}
	return names
}

// UnmarshalText refuses a rule that does not exist.
func (r *RuleName) UnmarshalText(text []byte) error {
	name := string(text[:min(len(text), 64)])
	if name == string(install.TemplateSyntax) {
		return fmt.Errorf(`%s cannot be silenced, since Helm loads no such template; correct it, or say "lint: off"`, name)
	}
	nearest := slices.MinFunc(r.choices(), func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
	*r = RuleName(nearest)
	if nearest != name {
		return fmt.Errorf("there is no rule %q; did you mean %q?", name, nearest)
	}
	return nil
}

// Reason is text that must say something.
type Reason string

// UnmarshalText refuses blank text.
func (r *Reason) UnmarshalText(text []byte) error {
	*r = Reason(strings.TrimSpace(string(text)))
	if *r == "" {
		return fmt.Errorf("%q gives no reason; say why the rule does not apply", text)
	}
	return nil
}

// Silences returns the chart's silences as the analysis takes them.
func (c Chart) Silences() []compat.Silence {
	silences := make([]compat.Silence, len(c.Silence))
	for i, s := range c.Silence {
		silences[i] = compat.Silence{Rule: compat.Rule(s.Rule), Subject: s.Subject, Reason: string(s.Reason)}
	}
	return silences
}
