package compat

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

var (
	featureSwitch = regexp.MustCompile(`^(enabled?|create|install|deploy)$|[a-z](Enabled|Create)$|^(enable|create|install)[A-Z]`)
	choiceKey     = regexp.MustCompile(`(?i)(kind|mode|type)$`)
)

// eachNamed visits, in order, the values that templates name outside lists.
func eachNamed(at usage.Path, node *usage.Node, visit func(usage.Path, *usage.Node)) {
	for _, key := range keysOf(node.Children) {
		if key != usage.Each {
			visit(at.Child(key), node.Children[key])
			eachNamed(at.Child(key), node.Children[key], visit)
		}
	}
}

// switches returns the feature switches that are off, and the other flags that are.
func (s *side) switches(values Values) (features, flags []usage.Path) {
	seen := map[string]bool{}
	consider := func(at usage.Path, node *usage.Node) {
		value := s.effective(values, at)
		if len(at) == 0 || seen[at.String()] || value != false && value != nil {
			return
		}
		seen[at.String()] = true
		parent := shapeOf(s.effective(values, at[:len(at)-1]))
		switch {
		case parent == scalarShape || parent == listShape:
		case featureSwitch.MatchString(at.Last()) && (value == false || node.Has(usage.Tested) && len(node.Children) == 0 && parent == mapShape):
			features = append(features, at)
		case value == false && node.Has(usage.Tested):
			flags = append(flags, at)
		}
	}
	eachNamed(nil, s.usage.Values, consider)
	leaves(nil, s.Defaults, func(at usage.Path, _ any) {
		if s.usage.Values.Covers(at) {
			consider(at, nil)
		}
	})
	// A switch comes before those that it governs.
	slices.SortStableFunc(features, func(a, b usage.Path) int { return cmp.Compare(len(a), len(b)) })
	return features, flags
}

func switchedOn(values Values, switches []usage.Path) Values {
	for _, at := range switches {
		values = with(values, at, true)
	}
	return values
}

// turnOn turns on as many switches as works allows, by splitting the groups that
// it refuses. works may add to the values. It returns the switches that stay off.
func (c *comparison) turnOn(values Values, switches []usage.Path, works func(Values) (Values, *Refusal)) (on Values, refused, untried []usage.Path) {
	groups := [][]usage.Path{switches}
	for budget := c.budget.switchTrials; len(groups) > 0 && len(switches) > 0; budget-- {
		if budget == 0 {
			return values, refused, slices.Concat(groups...)
		}
		group := groups[0]
		groups = groups[1:]
		switch more, refusal := works(switchedOn(values, group)); {
		case refusal == nil:
			values = more
		case len(group) == 1:
			refused = append(refused, group[0])
		default:
			likely, doubtful := c.split(group, refusal)
			groups = append(groups, likely, doubtful)
			slices.SortStableFunc(groups, func(a, b []usage.Path) int { return cmp.Compare(len(b), len(a)) })
		}
	}
	return values, refused, nil
}

// split sets apart the switches that a refusal, or else the template at fault,
// mentions. That mostly finds the culprit in fewer renders than halving does.
func (c *comparison) split(group []usage.Path, refusal *Refusal) (likely, doubtful []usage.Path) {
	for _, clue := range []string{refusal.Message, c.next.templates[refusal.Place] + c.old.templates[refusal.Place]} {
		likely, doubtful = nil, nil
		for _, at := range group {
			if strings.Contains(clue, at[max(len(at)-2, 0):].String()) {
				doubtful = append(doubtful, at)
			} else {
				likely = append(likely, at)
			}
		}
		if len(likely) > 0 && len(doubtful) > 0 {
			return likely, doubtful
		}
	}
	return group[:len(group)/2], group[len(group)/2:]
}

// runSwitches shows the optional resources. It turns on only what the old chart
// knew, since nobody can have installed it with the rest.
func (c *comparison) runSwitches() []trial {
	features, flags := c.old.switches(c.base)
	var trials []trial
	var lone, untried []usage.Path
	c.full = c.base
	values := c.base
	for i, switches := range [][]usage.Path{features, flags} {
		var best []trial
		var refused, left []usage.Path
		name := []string{"optional features on", "all options on"}[i]
		values, refused, left = c.turnOn(values, switches, func(values Values) (Values, *Refusal) {
			t := c.try(scenario{name: name, values: values, invented: true, combined: true})
			if t.ok() {
				best = []trial{t}
			}
			return t.values, t.next.refusal
		})
		trials, lone, untried = append(trials, best...), append(lone, refused...), append(untried, left...)
		if i == 0 {
			c.full = values
		}
	}

	lone = append(lone, untried...)
	var scenarios []scenario
	for _, at := range lone[:min(len(lone), c.budget.loneSwitches)] {
		scenarios = append(scenarios, scenario{name: code(at) + " on", values: switchedOn(c.base, append(governing(features, at), at)), invented: true})
	}
	alone := c.tryAll(append(scenarios, c.variants()...))
	var unseen []string
	for i, at := range lone {
		if i >= len(scenarios) || !alone[i].old.ok() {
			unseen = append(unseen, at.String())
		}
	}
	if len(unseen) > 0 {
		c.skip("Nothing was rendered with %s on. Add a ci/*-values.yaml file that does so, with the values that go with it.", codes(unseen))
	}
	return append(trials, alone...)
}

// governing returns the switches of the sections that a value lies in.
func governing(features []usage.Path, at usage.Path) []usage.Path {
	return slices.DeleteFunc(slices.Clone(features), func(other usage.Path) bool {
		return len(other) > len(at) || other.Last() != "enabled" || len(other) == 1 || !at.Within(other[:len(other)-1])
	})
}

// variants show what the switches hide, and each choice such as `kind: DaemonSet`.
// The choices that the new chart may have dropped come first.
func (c *comparison) variants() []scenario {
	var dropped, decisive, others, guarded []scenario
	eachNamed(nil, c.old.usage.Values, func(at usage.Path, node *usage.Node) {
		vary := func(value any) scenario {
			return scenario{name: fmt.Sprintf("%s set to %s", code(at), shown(value)), values: with(c.full, at, value), invented: true, combined: true, choice: at}
		}
		current := c.old.effective(c.full, at)
		if current == true && node.Has(usage.Hides) {
			others = append(others, vary(false))
		}
		if _, isString := current.(string); !isString && current != nil {
			return
		}
		after, gates := c.next.usage.Values.At(at), c.next.usage.Gates[at.String()]
		for _, choice := range node.Compared {
			switch {
			case choice == current || choice == "" || choice == "-":
			case after != nil && !slices.Contains(after.Compared, choice), gates && !c.old.usage.Gates[at.String()]:
				dropped = append(dropped, vary(choice))
			case !node.Has(usage.Decides):
				if gates {
					guarded = append(guarded, vary(choice))
				}
			case choiceKey.MatchString(at.Last()):
				decisive = append(decisive, vary(choice))
			default:
				others = append(others, vary(choice))
			}
		}
	})
	all := slices.Concat(dropped, decisive, others, guarded)
	if len(all) > c.budget.variants {
		c.skip("Only %d of %d alternative settings were rendered.", c.budget.variants, len(all))
	}
	return all[:min(len(all), c.budget.variants)]
}

// showcase renders the new chart with its own switches on, to find its new resources.
func (c *comparison) showcase() *outcome {
	features, _ := c.next.switches(c.full)
	features = slices.DeleteFunc(features, c.old.usage.Values.Reads)
	values, _, _ := c.turnOn(c.full, features, func(values Values) (Values, *Refusal) {
		values, _ = c.next.satisfy(values, Run{})
		return values, c.next.render(values).refusal
	})
	return c.next.render(values)
}
