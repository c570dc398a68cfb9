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

// Changes reads both forms of the annotation: a list of strings, and one of maps. Anything else gives none.
func Changes(m *chart.Metadata) []notes.Item {
	text := m.Annotations[changesAnnotation]
	var document yaml.Node // a node's aliases are not expanded
	if len(text) > maxChangesBytes || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.SequenceNode {
		return nil
	}
	var changes []notes.Item
	for _, item := range document.Content[0].Content {
		if change := readChange(item); change.Text != "" && len(changes) < maxChanges {
			changes = append(changes, change)
		}
	}
	return changes
}

func readChange(item *yaml.Node) notes.Item {
	if item.Kind == yaml.ScalarNode {
		return notes.Item{Text: notes.Line(item.Value)}
	}
	var change notes.Item
	for i := 0; item.Kind == yaml.MappingNode && i < len(item.Content); i += 2 {
		switch key, value := item.Content[i].Value, item.Content[i+1].Value; {
		case key == "kind":
			change.Kind = notes.Kind(notes.Line(value))
		case key == "description":
			change.Text = notes.Line(value)
		case key == "links" && len(item.Content[i+1].Content) > 0:
			var link struct{ Name, URL string }
			if first := item.Content[i+1].Content[0]; first.Kind == yaml.MappingNode && len(first.Content) == 4 && first.Decode(&link) == nil {
				change.Ref, change.URL = notes.Line(link.Name), link.URL
			}
		case len(item.Content) == 2 && value != "":
			// An unquoted "Breaking: text" is a map to YAML.
			change.Text = notes.Line(key + ": " + value)
		}
	}
	return change
}

// isBreaking judges a release by its major step from the one before, which may be zero, and by its own word.
func isBreaking(previous, version bump.Version, changes []notes.Item) bool {
	for _, change := range changes {
		if strings.HasPrefix(strings.ToLower(change.Text), "breaking:") {
			return true
		}
	}
	return !previous.IsZero() && previous.Step(version) == bump.Major
}
