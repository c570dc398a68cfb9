package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

// roll is one fixed outcome for every random and time function. It makes renders
// comparable, and spares each the making of RSA keys and bcrypt hashes.
//
// Helm's engine takes no functions of ours, so the templates are edited instead:
// `randAlpha 5` becomes `coalesce "qqqqq" 5`, which takes any arguments, piped
// ones too, and returns the first. Lines keep their numbers.
type roll int

const (
	firstRoll roll = iota + 1
	secondRoll
)

var unsteadyCall = regexp.MustCompile(`\b(rand[A-Z]|gen[A-Z]|(now|uuidv4|shuffle|bcrypt|htpasswd|encryptAES)\b)`)

// standIn returns what replaces a function's name, or nothing for a steady function.
func (r roll) standIn(function string, length int) string {
	constant := func(text string) string { return fmt.Sprintf("coalesce %q", text) }
	switch function {
	case "now":
		return fmt.Sprintf(`(toDate "2006-01-02 15:04:05" "203%[1]d-0%[1]d-0%[1]d 0%[1]d:0%[1]d:0%[1]d")`, r)
	case "uuidv4":
		return fmt.Sprintf(`"%s-0000-4000-8000-000000000000"`, strings.Repeat(fmt.Sprint(r), 8))
	case "randAlpha", "randAlphaNum", "randAscii", "shuffle":
		return constant(strings.Repeat(string(rune('p'+r)), length))
	case "randBytes", "encryptAES":
		return constant(strings.Repeat(string(rune('p'+r)), 16))
	case "randNumeric":
		return constant(strings.Repeat(fmt.Sprint(r), length))
	case "randInt":
		return map[roll]string{firstRoll: "min", secondRoll: "max"}[r]
	case "bcrypt": // the same for both rolls, as the password is what counts
		return "sha1sum"
	case "htpasswd":
		return `printf "%s:%x"`
	case "genPrivateKey":
		return constant(fmt.Sprint("key", r))
	case "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
		// Charts issue these anew at will, so they do not count as generated state.
		return `coalesce (dict "Cert" "certificate" "Key" "key")`
	default:
		return ""
	}
}

func (r roll) chart(c *helmchart.Chart) *helmchart.Chart {
	c = clone(c)
	eachChart(c, func(part *helmchart.Chart) {
		part.Templates, part.Files, part.Values = r.files(part.Templates), r.files(part.Files), r.values(part.Values)
	})
	return c
}

func (r roll) files(files []*helmchart.File) []*helmchart.File {
	out := make([]*helmchart.File, len(files))
	for i, f := range files {
		out[i] = &helmchart.File{Name: f.Name, Data: []byte(r.template(string(f.Data)))}
	}
	return out
}

// values edits the strings that a chart may pass to tpl.
func (r roll) values(values compat.Values) compat.Values {
	out := make(compat.Values, len(values))
	for key, value := range values {
		out[key] = r.value(value)
	}
	return out
}

func (r roll) value(value any) any {
	switch value := value.(type) {
	case string:
		return r.template(value)
	case compat.Values:
		return r.values(value)
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = r.value(item)
		}
		return out
	default:
		return value
	}
}

func (r roll) template(text string) string {
	if !slices.ContainsFunc(actions(text), unsteadyCall.MatchString) {
		return text
	}
	trees := map[string]*parse.Tree{}
	parser := parse.New("")
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		return text // Helm will say what is wrong
	}
	type edit struct{ name, standIn string }
	edits := map[int]edit{}
	for _, tree := range trees {
		eachCommand(tree.Root, func(command *parse.CommandNode) {
			for i, arg := range command.Args {
				if function, ok := arg.(*parse.IdentifierNode); ok {
					if standIn := r.standIn(function.Ident, lengthIn(command.Args[i+1:])); standIn != "" {
						edits[int(function.Pos)] = edit{function.Ident, standIn}
					}
				}
			}
		})
	}
	var b strings.Builder
	done := 0
	for _, at := range slices.Sorted(maps.Keys(edits)) {
		b.WriteString(text[done:at] + edits[at].standIn)
		done = at + len(edits[at].name)
	}
	return b.String() + text[done:]
}

// lengthIn returns the length that a call asks for, or a usual one if it is computed.
func lengthIn(args []parse.Node) int {
	if len(args) > 0 {
		if n, ok := args[0].(*parse.NumberNode); ok && n.IsInt {
			return int(min(max(n.Int64, 1), 1024))
		}
	}
	return 32
}

func eachCommand(node parse.Node, visit func(*parse.CommandNode)) {
	var children []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			children = node.Nodes
		}
	case *parse.PipeNode:
		if node != nil {
			for _, command := range node.Cmds {
				visit(command)
				children = append(children, command.Args...)
			}
		}
	case *parse.ActionNode:
		children = []parse.Node{node.Pipe}
	case *parse.TemplateNode:
		children = []parse.Node{node.Pipe}
	case *parse.ChainNode:
		if pipe, ok := node.Node.(*parse.PipeNode); ok {
			children = []parse.Node{pipe}
		}
	case *parse.IfNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.WithNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	}
	for _, child := range children {
		eachCommand(child, visit)
	}
}
