package plan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// Generated is what a chart's commands have made of a release's files.
type Generated struct {
	Files []Copy
	// Warning says what is missing from them.
	Warning string
}

// NotGenerated is for commands that were not run. why is a clause.
func NotGenerated(commands []config.Command, why string) Generated {
	var files []string
	for _, c := range commands {
		for _, glob := range c.Writes {
			files = append(files, string(glob))
		}
	}
	return Generated{Warning: fmt.Sprintf("Not regenerated: %s, since %s. Regenerate and commit by hand or, where only a version is out of date, add a pin in %s.", text.List(files, 6), why, config.Path)}
}

// Without notes the files that the commands changed, though they do not name them.
func (g Generated) Without(others []string) Generated {
	if len(others) > 0 {
		g.Warning = fmt.Sprintf("What generate did to %s is left out. Only what writes in %s names is taken, and never Chart.yaml, a lock or .helmignore.", text.List(others, 6), config.Path)
	}
	return g
}

// HasGenerated reports whether a command wrote some file of the plans.
func (b Batch) HasGenerated() bool {
	return slices.ContainsFunc(b, func(p Plan) bool { return p.Moves() && len(p.inputs.Generated.Files) > 0 })
}

// undonePins warns of each pin that a command has written over. It is not set again, since the file would then differ from what the command gives.
func (p Plan) undonePins() (warnings []string) {
	wouldChange := func(pin pin, data []byte) bool {
		pinned, err := p.applyPin(pin, data)
		return err != nil || !bytes.Equal(pinned, data)
	}
	for _, pin := range p.pins {
		for _, file := range p.inputs.Generated.Files {
			if file.Path == pin.file.Path && wouldChange(pin, pin.file.Data) && wouldChange(pin, file.Content) {
				warnings = append(warnings, fmt.Sprintf("generate wrote over the pin %s, so that lacks its new value. In %s, pin what the command reads instead.", pin, config.Path))
			}
		}
	}
	return warnings
}
