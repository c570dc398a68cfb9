package edit

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// The parser recurses without a limit of its own.
const (
	maxHCLSize  = 1 << 20
	maxHCLDepth = 1000
)

func hclLayer(p Path) layer {
	return func(text string) ([]value, error) {
		body, err := parseHCL(text)
		if err != nil {
			return nil, err
		}
		var values []value
		for _, expr := range inBody(body, p.steps) {
			at := expr.Range()
			written := text[at.Start.Byte:at.End.Byte]
			content, ok := literal(expr, written)
			if !ok {
				return nil, fault.Fixable("line %d: %s is not a plain string or number; name the place where its value is written out", at.Start.Line, p)
			}
			values = append(values, hclValue(text, content, at.Start.Byte, at.End.Byte))
		}
		if len(values) == 0 {
			return nil, fault.Fixable("%s: %w", p, ErrNotFound)
		}
		slices.SortFunc(values, func(a, b value) int { return a.from - b.from })
		return values, nil
	}
}

func hclValue(text, content string, from, to int) value {
	v := value{text: content, start: from, from: from, to: to}
	if strings.HasPrefix(text[from:], "<<") {
		v.from += strings.IndexByte(text[from:], '\n')
	}
	v.holds = func(edited, want string) bool {
		written := edited[from : len(edited)-(len(text)-to)]
		expr, problems := hclsyntax.ParseExpression([]byte(written+"\n"), "", hcl.InitialPos)
		if problems.HasErrors() || isDigit(text[from]) || expr.Range().End.Byte != len(written) {
			return false
		}
		got, ok := literal(expr, written)
		return ok && got == want
	}
	v.respell = func(want string) (splice, error) {
		if isDigit(text[from]) && staysNumber(want) {
			return splice{from, to, want}, nil
		}
		return splice{from, to, strings.NewReplacer("${", "$${", "%{", "%%{").Replace(doubleQuote(want))}, nil
	}
	return v
}

func parseHCL(text string) (*hclsyntax.Body, error) {
	if len(text) > maxHCLSize {
		return nil, fault.Fixable("the HCL is larger than the limit of %d MiB; find the value with a pattern", maxHCLSize>>20)
	}
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos)
	depth, signs := 0, 0 // signs nest with no bracket to show where they end
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenTemplateControl:
			depth, signs = depth+1, signs+1
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(0, depth-1)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar:
			signs++
		default:
		}
		if depth > maxHCLDepth || signs > 10*maxHCLDepth {
			return nil, fault.Fixable("line %d: the HCL nests too deeply; find the value with a pattern", token.Range.Start.Line)
		}
	}
	parsed, problems := hclsyntax.ParseConfig([]byte(text), "", hcl.InitialPos)
	for _, problem := range problems {
		if problem.Severity == hcl.DiagError && problem.Subject != nil {
			return nil, fault.Fixable("line %d: not valid HCL: %s. %s", problem.Subject.Start.Line, problem.Summary, problem.Detail)
		}
	}
	body, ok := parsed.Body.(*hclsyntax.Body)
	if !ok || problems.HasErrors() {
		return nil, fault.Fixable("not valid HCL: %v", problems)
	}
	return body, nil
}

// inBody follows every block that fits, since a file may repeat one.
func inBody(body *hclsyntax.Body, steps []step) (found []hclsyntax.Expression) {
	if len(steps) == 0 || steps[0].isIndex {
		return nil
	}
	if attribute := body.Attributes[steps[0].key]; attribute != nil {
		found = inExpression(attribute.Expr, steps[1:])
	}
	for _, block := range body.Blocks {
		names := append([]string{block.Type}, block.Labels...)
		if len(steps) > len(names) && slices.EqualFunc(names, steps[:len(names)], func(name string, s step) bool { return s == step{key: name} }) {
			found = append(found, inBody(block.Body, steps[len(names):])...)
		}
	}
	return found
}

func inExpression(expr hclsyntax.Expression, steps []step) []hclsyntax.Expression {
	if wrapped, ok := expr.(*hclsyntax.ParenthesesExpr); ok {
		return inExpression(wrapped.Expression, steps)
	}
	if len(steps) == 0 {
		return []hclsyntax.Expression{expr}
	}
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		if s := steps[0]; s.isIndex && s.index < len(expr.Exprs) {
			return inExpression(expr.Exprs[s.index], steps[1:])
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range slices.Backward(expr.Items) {
			if key, ok := objectKey(item.KeyExpr); ok && steps[0] == (step{key: key}) {
				return inExpression(item.ValueExpr, steps[1:])
			}
		}
	}
	return nil
}

func objectKey(expr hclsyntax.Expression) (string, bool) {
	key, ok := expr.(*hclsyntax.ObjectConsKeyExpr)
	if !ok || key.ForceNonLiteral {
		return "", false
	}
	if name := hcl.ExprAsKeyword(key.Wrapped); name != "" {
		return name, true
	}
	return literal(key.Wrapped, "")
}

// literal returns a number as it is written, or a string that has no interpolation. It evaluates nothing.
func literal(expr hclsyntax.Expression, written string) (string, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return written, written != "" && isDigit(written[0])
	case *hclsyntax.TemplateExpr:
		var b strings.Builder
		for _, part := range expr.Parts {
			text, ok := part.(*hclsyntax.LiteralValueExpr)
			if !ok || text.Val.Type().FriendlyName() != "string" {
				return "", false
			}
			b.WriteString(text.Val.AsString())
		}
		return strings.ReplaceAll(b.String(), "\r\n", "\n"), true
	default:
		return "", false
	}
}
