package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// MaxBytes is the largest configuration that is read.
const MaxBytes = 512 << 10

// maxProblems keeps a report readable when the file is something else altogether.
const maxProblems = 20

// Problem is one mistake in a configuration.
type Problem struct {
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

// InvalidError lists the mistakes in a configuration.
type InvalidError struct {
	File     string
	Problems []Problem
}

func (e *InvalidError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = fmt.Sprintf("%s:%d:%d: %s", e.File, p.Line, p.Column, p.Message)
	}
	return strings.Join(lines, "\n")
}

// Parse reads a configuration. Its error is fixable and wraps an
// *InvalidError, in which name stands for the file.
func Parse(name string, data []byte) (*File, error) {
	file := &File{}
	d := &decoder{places: map[string]*yaml.Node{}}
	root, problem := document(data)
	switch {
	case problem != nil:
		d.problems = []Problem{*problem}
	case root != nil:
		d.decodeRoot(root, reflect.ValueOf(file).Elem())
		if len(d.problems) == 0 {
			d.check(file)
		}
	}
	if len(d.problems) > 0 {
		return nil, d.invalid(name)
	}
	return file, nil
}

func (d *decoder) invalid(name string) error {
	return fault.Fixable("%w", &InvalidError{name, d.problems[:min(len(d.problems), maxProblems)]})
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// document returns the one document that holds something, or nil.
func document(data []byte) (*yaml.Node, *Problem) {
	if len(data) > MaxBytes {
		return nil, &Problem{1, 1, fmt.Sprintf("the file is over %d KiB; list charts by glob", MaxBytes>>10)}
	}
	var root *yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		err := stream.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			line, message := 1, err.Error()
			if match := syntaxError.FindStringSubmatch(message); match != nil {
				line, _ = strconv.Atoi(match[1])
				message = match[2]
			}
			return nil, &Problem{max(line, 1), 1, "not valid YAML: " + message + "; check the indentation (spaces, not tabs), the quotes and that the file is UTF-8"}
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, &Problem{doc.Line, doc.Column, "a second YAML document would be ignored; remove the --- line"}
		default:
			root = doc.Content[0]
		}
	}
}

// check finds the mistakes that lie between values.
func (d *decoder) check(file *File) {
	failAt := func(place, problem string) {
		at := place
		for d.places[at] == nil { // the key is one of the defaults
			at = at[:max(strings.LastIndexAny(at, ".["), 0)]
		}
		d.fail(d.places[at], "%s %s", place, problem)
	}
	for i, chart := range file.Charts {
		chart.check(func(key, problem string) { failAt(fmt.Sprintf("charts[%d].%s", i, key), problem) })
	}
	checkDestinations(file.Publish, "publish", failAt)
	a := file.Approval
	if a.Permission == "" && len(a.Teams) == 0 && len(a.Users) > 0 && int(a.Count) > len(a.Users) {
		failAt("approval.count", fmt.Sprintf("asks for %d people, but only %d may approve; lower it or name more", a.Count, len(a.Users)))
	}
}
