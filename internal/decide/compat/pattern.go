package compat

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
)

// patternNarrows looks for a string that only the old pattern matches. It draws
// from a fixed sequence, so its answer is the same on every run.
func patternNarrows(old, next string) bool {
	if old == next {
		return false
	}
	after, err := regexp.Compile(next)
	if err != nil {
		return false
	}
	if old == "" {
		old = `^[ -~]*$`
	}
	before, err := regexp.Compile(old)
	tree, treeErr := syntax.Parse(old, syntax.Perl)
	if err != nil || treeErr != nil {
		return false
	}
	const draws = 200
	dice := rand.New(rand.NewPCG(1, 1))
	for range draws {
		var b strings.Builder
		spell(&b, tree, dice)
		if before.MatchString(b.String()) && !after.MatchString(b.String()) {
			return true
		}
	}
	return false
}

// spell writes one of the strings that a pattern describes.
func spell(b *strings.Builder, pattern *syntax.Regexp, dice *rand.Rand) {
	const spread, maxLength = 4, 1 << 10
	times := 1
	switch pattern.Op {
	case syntax.OpLiteral:
		b.WriteString(string(pattern.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		b.WriteRune(' ' + dice.Int32N('~'-' '))
	case syntax.OpCharClass:
		if len(pattern.Rune) > 0 {
			bounds := pattern.Rune[2*dice.IntN(len(pattern.Rune)/2):]
			b.WriteRune(bounds[0] + dice.Int32N(bounds[1]-bounds[0]+1))
		}
	case syntax.OpAlternate:
		spell(b, pattern.Sub[dice.IntN(len(pattern.Sub))], dice)
		return
	case syntax.OpQuest:
		times = dice.IntN(2)
	case syntax.OpStar:
		times = dice.IntN(spread)
	case syntax.OpPlus:
		times = 1 + dice.IntN(spread)
	case syntax.OpRepeat:
		times = []int{pattern.Min, max(pattern.Max, pattern.Min+1)}[dice.IntN(2)]
		if pattern.Max >= 0 {
			times = min(times, pattern.Max)
		}
	default:
	}
	for ; times > 0 && b.Len() < maxLength; times-- {
		for _, part := range pattern.Sub {
			spell(b, part, dice)
		}
	}
}
