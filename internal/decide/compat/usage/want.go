package usage

import (
	"slices"
	"text/template/parse"
)

// Want is what a condition asks of one value, so that a branch runs. One with no path stands for a condition that is not understood.
type Want struct {
	Path Path
	// Is holds the text that the value is compared with, if it is. Not turns the whole round.
	Is  string
	Not bool
}

func (w Want) equal(other Want) bool {
	return w.Is == other.Is && w.Not == other.Not && slices.Equal(w.Path, other.Path)
}

var unknownWant = []Want{{}}

// wants returns one way to give a condition an outcome.
func (a *analyser) wants(node parse.Node, s scope, outcome bool) []Want {
	switch node := node.(type) {
	case *parse.PipeNode:
		// A piped argument is the last one of the next command.
		last := node.Cmds[len(node.Cmds)-1].Args
		if len(node.Cmds) > 1 {
			last = append(slices.Clip(last), &parse.PipeNode{Cmds: node.Cmds[:len(node.Cmds)-1]})
		}
		if function, isCall := last[0].(*parse.IdentifierNode); isCall && len(last) > 1 {
			return a.callWants(function.Ident, last[1:], s, outcome)
		}
		if len(last) > 1 { // a method, such as .Capabilities.APIVersions.Has
			return nil
		}
		return a.wants(last[0], s, outcome)
	case *parse.StringNode, *parse.NumberNode, *parse.BoolNode, *parse.NilNode:
		return nil
	default:
		return wantOf(a.operand(node, s), outcome)
	}
}

func wantOf(t term, outcome bool) []Want {
	if t = t.flat(); len(t.paths) == 0 {
		return unknownWant
	}
	return []Want{{Path: t.paths[0], Not: !outcome}}
}

func (a *analyser) callWants(function string, args []parse.Node, s scope, outcome bool) (wanted []Want) {
	switch function {
	case "and", "or", "coalesce", "all", "any":
		needsAll := outcome == (function == "and" || function == "all")
		for _, arg := range args {
			more := a.wants(arg, s, outcome)
			if needsAll || len(wanted) == 0 || wanted[0].Path == nil {
				if !needsAll {
					wanted = nil
				}
				wanted = append(wanted, more...)
			}
		}
		return wanted
	case "not", "empty":
		return a.wants(args[0], s, !outcome)
	case "default", "toString", "lower", "upper", "trim", "int", "len", "keys":
		return a.wants(args[len(args)-1], s, outcome)
	case "gt", "ge":
		return a.wants(args[0], s, outcome)
	case "eq", "ne":
		return a.comparisonWants(args, s, outcome == (function == "eq"))
	case "index", "get", "dig", "hasKey":
		terms := make([]term, len(args))
		for i, arg := range args {
			terms[i] = a.operand(arg, s)
		}
		if function == "dig" {
			return wantOf(a.callOnMap(function, terms), outcome)
		}
		return wantOf(a.descend(terms[0], terms[1:]), outcome)
	default:
		return unknownWant
	}
}

func (a *analyser) comparisonWants(args []parse.Node, s scope, equal bool) []Want {
	for i, arg := range args[:min(len(args), 2)] {
		other := args[min(1-i, len(args)-1)]
		switch constant := arg.(type) {
		case *parse.BoolNode:
			return a.wants(other, s, equal == constant.True)
		case *parse.StringNode:
			if constant.Text == "" || constant.Text == "true" || constant.Text == "false" {
				return a.wants(other, s, equal == (constant.Text == "true"))
			}
			if wanted := a.wants(other, s, true); len(wanted) == 1 && wanted[0].Path != nil {
				return []Want{{Path: wanted[0].Path, Is: constant.Text, Not: !equal}}
			}
		}
	}
	return unknownWant
}
