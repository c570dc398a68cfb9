package catalogue

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/chart"
)

const (
	changesAnnotation = "artifacthub.io/changes"
	maxChangesBytes   = 64 << 10
	maxChanges        = 50
)

// Change is one item of a chart's artifacthub.io/changes annotation, as one line of plain text.
type Change struct {
	// Kind is such as "added" or "fixed", and may be empty.
	Kind, Description string
}

func (c Change) String() string {
	if c.Kind == "" {
		return c.Description
	}
	return c.Kind + ": " + c.Description
}

// Changes reads both forms of the annotation: a list of strings, and one of maps. Anything else gives none.
func Changes(m *chart.Metadata) []Change {
	text := m.Annotations[changesAnnotation]
	var document yaml.Node // a node's aliases are not expanded
	if len(text) > maxChangesBytes || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.SequenceNode {
		return nil
	}
	var changes []Change
	for _, item := range document.Content[0].Content {
		if change := readChange(item); change.Description != "" && len(changes) < maxChanges {
			changes = append(changes, change)
		}
	}
	return changes
}

func readChange(item *yaml.Node) Change {
	if item.Kind == yaml.ScalarNode {
		return Change{Description: notes.Line(item.Value)}
	}
	var change Change
	for i := 0; item.Kind == yaml.MappingNode && i < len(item.Content); i += 2 {
		switch key, value := item.Content[i].Value, item.Content[i+1].Value; {
		case key == "kind":
			change.Kind = notes.Line(value)
		case key == "description":
			change.Description = notes.Line(value)
		case len(item.Content) == 2 && value != "":
			// An unquoted "Breaking: text" is a map to YAML.
			change.Description = notes.Line(key + ": " + value)
		}
	}
	return change
}

// isBreaking judges a release by its major step from the one before, which may be zero, and by its own word.
func isBreaking(previous, version bump.Version, changes []Change) bool {
	for _, change := range changes {
		if strings.HasPrefix(strings.ToLower(change.Description), "breaking:") {
			return true
		}
	}
	return !previous.IsZero() && previous.Step(version) == bump.Major
}
