package config

import (
	"errors"
	"fmt"
	"strings"
	"text/template"
	"text/template/parse"
)

// Title is a template for a proposal's title.
type Title struct{ template *template.Template }

// TitleFields is what a Title can use.
type TitleFields struct{ Chart, Version, AppVersion, Level string }

// UnmarshalText parses the template and tries it.
func (t *Title) UnmarshalText(text []byte) error {
	parsed, err := template.New("title").Parse(string(text))
	if err == nil && (len(text) > 256 || len(parsed.Templates()) > 1 || !plainTemplate(parsed.Root)) {
		return errors.New("a title takes up to 256 characters of text, fields such as {{ .Version }}, and {{ if .Field }}; remove the rest")
	}
	if err == nil {
		t.template = parsed
		_, err = t.Render(TitleFields{"chart", "1.0.0", "1.0.0", "patch"})
	}
	if err != nil {
		return fmt.Errorf("%w; the fields are .Chart, .Version, .AppVersion and .Level", err)
	}
	return nil
}

// Render returns the title as one line.
func (t *Title) Render(fields TitleFields) (string, error) {
	var out strings.Builder
	if err := t.template.Execute(&out, fields); err != nil {
		return "", err
	}
	title := strings.Join(strings.Fields(out.String()), " ")
	if title == "" {
		return "", errors.New("the title is empty")
	}
	return title, nil
}

// plainTemplate allows only text, fields and conditions on a field, since
// loops and functions could make the service run long or allocate much.
func plainTemplate(list *parse.ListNode) bool {
	if list == nil {
		return true
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
		case *parse.ActionNode:
			if !plainField(node.Pipe) {
				return false
			}
		case *parse.IfNode:
			if !plainField(node.Pipe) || !plainTemplate(node.List) || !plainTemplate(node.ElseList) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func plainField(pipe *parse.PipeNode) bool {
	return len(pipe.Decl) == 0 && len(pipe.Cmds) == 1 && len(pipe.Cmds[0].Args) == 1 && pipe.Cmds[0].Args[0].Type() == parse.NodeField
}
