package plan

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
)

// Edit is a file's new content.
type Edit struct {
	Path string
	Data []byte
}

// Files returns the paths of the files in which the plan sets something.
func (p *Plan) Files() []string { return slices.Sorted(maps.Keys(p.state.files)) }

// ChartFile returns the path of Chart.yaml.
func (p *Plan) ChartFile() string { return p.state.appVersion.file }

// Edits returns the files that the plan changes, with Chart.yaml last: a
// writer that is cut short then leaves a state that gives the same plan again.
func (p *Plan) Edits() ([]Edit, error) {
	if p.Level == bump.None {
		return nil, nil
	}
	files := slices.DeleteFunc(p.Files(), func(file string) bool { return file == p.ChartFile() })
	var edits []Edit
	for _, file := range append(files, p.ChartFile()) {
		data, err := p.Apply(file, p.state.files[file])
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(data, p.state.files[file]) {
			edits = append(edits, Edit{file, data})
		}
	}
	return edits, nil
}

// Apply sets the plan's values in any revision of one of its files.
func (p *Plan) Apply(file string, data []byte) ([]byte, error) {
	version := slot{file: p.ChartFile(), path: edit.Key("version"), value: p.Version.To}
	for i, s := range append([]slot{p.state.appVersion, version}, p.state.pins...) {
		if s.file != file {
			continue
		}
		old, err := edit.GetYAML(data, s.path)
		switch missingAppVersion := i == 0 && errors.Is(err, edit.ErrNotFound); {
		case missingAppVersion && s.value == "", err == nil && old.Value == s.value:
			continue
		case missingAppVersion:
			data, err = edit.AddYAML(data, "appVersion", s.value, "version")
		case err == nil:
			data, err = edit.SetYAML(data, s.path, s.value)
		}
		if err != nil {
			return nil, fault.Fixable("%s: cannot set %s: %w", file, s.path, err)
		}
	}
	return p.applyNotes(file, data)
}
