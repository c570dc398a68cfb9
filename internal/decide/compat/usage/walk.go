package usage

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"text/template/parse"
)

type scope struct {
	dot       term
	variables map[string]*term
}

func newScope(dot term) scope { return scope{dot, map[string]*term{"$": &dot}} }

func (s scope) inner() scope { return scope{s.dot, maps.Clone(s.variables)} }

var indexVariable = regexp.MustCompile(`(?i)^\$(_|[ijn]|.*(idx|index))$`)

func (a *analyser) walk(list *parse.ListNode, s scope) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		if node.Type() != parse.NodeText {
			a.site, a.action = siteAt(a.text, node.Position()), len(a.touched)
		}
		switch node := node.(type) {
		case *parse.ActionNode:
			a.discarding = len(node.Pipe.Decl) == 1 && node.Pipe.Decl[0].Ident[0] == "$_"
			result := a.pipeline(node.Pipe, s)
			a.discarding = false
			if len(node.Pipe.Decl) == 0 {
				a.use(result, Printed)
			}
		case *parse.TemplateNode:
			a.include(node.Name, a.pipeline(node.Pipe, s))
		case *parse.IfNode:
			a.branch(&node.BranchNode, s.inner())
		case *parse.WithNode:
			a.branch(&node.BranchNode, s.inner())
		case *parse.RangeNode:
			a.loop(node, s.inner())
		}
	}
}

func (a *analyser) branch(node *parse.BranchNode, s scope) {
	start := len(a.touched)
	a.negated = false
	condition := a.pipeline(node.Pipe, s)
	a.use(condition, Tested)
	involved := term{paths: slices.Clone(a.touched[start:])}
	switch whenOn := structural(node.List); {
	case structural(node.ElseList), whenOn && a.negated:
		a.use(involved, Decides|Hides)
	case whenOn:
		a.use(involved, Decides)
	}

	outer, whenOn, whenOff := slices.Clip(a.wanted), a.wants(node.Pipe, s, true), a.wants(node.Pipe, s, false)
	a.noteBeside(whenOn)
	a.noteBeside(whenOff)
	a.conditions = append(a.conditions, involved.paths)
	body := s.inner()
	if node.NodeType == parse.NodeWith {
		body.dot = condition
	}
	a.wanted = slices.Concat(outer, whenOn)
	a.walk(node.List, body)
	a.wanted = slices.Concat(outer, whenOff)
	a.walk(node.ElseList, s)
	a.conditions, a.wanted = a.conditions[:len(a.conditions)-1], outer
}

// structural reports whether a branch holds a resource, or a part of one that cannot be updated.
func structural(list *parse.ListNode) bool {
	return list != nil && slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		switch node := node.(type) {
		case *parse.TextNode:
			return slices.ContainsFunc([]string{"\nkind:", "volumeClaimTemplates:", "matchLabels:", "serviceName:", "clusterIP:"},
				func(word string) bool { return bytes.Contains(node.Text, []byte(word)) })
		case *parse.IfNode:
			return structural(node.List) || structural(node.ElseList)
		case *parse.WithNode:
			return structural(node.List)
		case *parse.RangeNode:
			return structural(node.List)
		default:
			return false
		}
	})
}

func (a *analyser) loop(node *parse.RangeNode, s scope) {
	over := a.commands(node.Pipe, s)
	a.use(over, Ranged)
	if structural(node.List) {
		a.use(over, Decides)
	}
	body := s.inner()
	body.dot = a.field(over, Each)
	if variables := node.Pipe.Decl; len(variables) > 0 {
		body.variables[variables[0].Ident[0]] = &term{keysOf: body.dot.paths}
		body.variables[variables[len(variables)-1].Ident[0]] = new(body.dot)
		if len(variables) == 2 && !indexVariable.MatchString(variables[0].Ident[0]) {
			a.use(over, Keyed)
		}
	}
	a.walk(node.List, body)
	a.walk(node.ElseList, s)
}

func (a *analyser) pipeline(pipe *parse.PipeNode, s scope) term {
	if pipe == nil {
		return term{}
	}
	result := a.commands(pipe, s)
	for _, variable := range pipe.Decl {
		// Either of two assignments may be the one that ran.
		if known := s.variables[variable.Ident[0]]; pipe.IsAssign && known != nil {
			*known = union(*known, result)
		} else {
			s.variables[variable.Ident[0]] = new(result)
		}
	}
	return result
}

func (a *analyser) commands(pipe *parse.PipeNode, s scope) term {
	var result term
	if slices.ContainsFunc(pipe.Cmds, isChecksum) && !a.hashing {
		a.hashing = true
		defer func() { a.hashing = false }()
	}
	for i, command := range pipe.Cmds {
		var args []term
		for _, arg := range command.Args[1:] {
			args = append(args, a.operand(arg, s))
		}
		if i > 0 {
			args = append(args, result)
		}
		if function, ok := command.Args[0].(*parse.IdentifierNode); ok {
			result = a.call(function.Ident, args)
			continue
		}
		// With arguments, it is a method such as .Files.Get.
		result = a.operand(command.Args[0], s)
		a.use(union(args...), Printed)
	}
	return result
}

func isChecksum(command *parse.CommandNode) bool {
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	return isCall && slices.Contains(Checksums(), function.Ident)
}

// Checksums lists the functions that make one.
func Checksums() []string { return []string{"sha1sum", "sha256sum", "sha512sum", "adler32sum"} }

func (a *analyser) operand(node parse.Node, s scope) term {
	var t term
	var keys []string
	switch node := node.(type) {
	case *parse.DotNode:
		t = s.dot
	case *parse.FieldNode:
		t, keys = s.dot, node.Ident
	case *parse.VariableNode:
		if known := s.variables[node.Ident[0]]; known != nil {
			t, keys = *known, node.Ident[1:]
			a.touched = append(a.touched, t.paths...)
			a.note(t.keysOf)
		}
	case *parse.ChainNode:
		t, keys = a.operand(node.Node, s), node.Field
	case *parse.PipeNode:
		t = a.pipeline(node, s)
	case *parse.StringNode:
		t = term{strings: []string{node.Text}}
	case *parse.IdentifierNode:
		t = a.call(node.Ident, nil)
	}
	for _, key := range keys {
		t = a.field(t, key)
	}
	a.note(t.paths)
	return t
}
