package plan

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
)

// Edit is a file's new content. If that is nil, the file is removed.
type Edit struct {
	Path string
	Data []byte
}

// Dir returns the chart's directory.
func (p *Plan) Dir() string { return p.req.Dir }

// ChartFile returns the path of Chart.yaml.
func (p *Plan) ChartFile() string { return p.state.chartFile }

// Batch is the plans of charts that are released together, each after those of its dependencies.
type Batch []*Plan

// base returns the files in which the plans set something, as they were read.
func (b Batch) base() map[string][]byte {
	files := map[string][]byte{}
	for _, p := range b {
		if p.Level != bump.None {
			maps.Copy(files, p.state.files)
		}
	}
	return files
}

// Files returns the sorted paths of the files in which the plans set something.
func (b Batch) Files() []string { return slices.Sorted(maps.Keys(b.base())) }

// Edits returns the files that change, with each Chart.yaml last: a writer
// that is cut short then leaves a state that gives the same plans again.
func (b Batch) Edits() ([]Edit, error) {
	base := b.base()
	rank := map[string]int{}
	for i, p := range b {
		rank[p.ChartFile()] = len(b) - i
	}
	var edits []Edit
	for _, file := range slices.SortedFunc(maps.Keys(base), func(x, y string) int { return cmp.Or(rank[x]-rank[y], cmp.Compare(x, y)) }) {
		data, err := b.Apply(file, base[file])
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(data, base[file]) || (data == nil) != (base[file] == nil) {
			edits = append(edits, Edit{file, data})
		}
	}
	return edits, nil
}

// Replaces reports whether a file is a copy, whose earlier content plays no part.
func (b Batch) Replaces(file string) bool {
	return slices.ContainsFunc(b, func(p *Plan) bool {
		_, copied := p.copies[file]
		return copied
	})
}

// Apply sets the plans' values in any revision of a file. nil stands for a missing one.
func (b Batch) Apply(file string, data []byte) (_ []byte, err error) {
	for _, p := range b {
		if _, planned := p.state.files[file]; planned && p.Level != bump.None && err == nil {
			data, err = p.apply(file, data)
		}
	}
	return data, err
}

func (p *Plan) apply(file string, data []byte) (_ []byte, err error) {
	if content, copied := p.copies[file]; copied {
		if data = content; content == nil {
			return nil, nil
		}
	}
	if file == p.ChartFile() {
		if data, err = p.applyVersions(data); err != nil {
			return nil, fault.Fixable("%s: cannot set the versions: %w", file, err)
		}
	}
	for _, pin := range p.state.pins {
		if pin.file != file {
			continue
		}
		if pin.Value == config.ChartVersion {
			pin.from = p.state.version
			pin.to, _ = bump.ParseVersion(p.Version.To)
		}
		if data, err = pin.apply(data); err != nil {
			return nil, fault.Fixable("%s: cannot set pin %s: %w", file, pin, err)
		}
	}
	if data, err = p.applyDependencies(file, data); err != nil {
		return nil, err
	}
	return p.applyNotes(file, data)
}

func (p *Plan) applyVersions(data []byte) ([]byte, error) {
	for _, set := range [][2]string{{"appVersion", p.AppVersion.To}, {"version", p.Version.To}} {
		key, value := set[0], set[1]
		old, err := edit.GetYAML(data, edit.Key(key))
		switch missing := key == "appVersion" && errors.Is(err, edit.ErrNotFound); {
		case missing && value == "", err == nil && old.Value == value:
			continue
		case missing:
			data, err = edit.AddYAML(data, key, value, "version")
		case err == nil:
			data, err = edit.SetYAML(data, edit.Key(key), value)
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}
