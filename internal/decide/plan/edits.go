package plan

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// ChartFile returns the path of Chart.yaml.
func (p Plan) ChartFile() string { return p.Selection.Chart.file.Path }

// files returns every file in which the release sets something, as it was read.
func (p Plan) files() []File {
	if !p.Moves() {
		return nil
	}
	files := []File{p.Selection.Chart.file, p.inputs.Lock.Declaring, p.inputs.Lock.File}
	for _, pin := range p.pins {
		files = append(files, pin.file)
	}
	for _, copied := range p.replaced() {
		files = append(files, copied.File)
	}
	if p.published != nil {
		files = append(files, p.inputs.Changelog)
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Path == "" })
}

func (p Plan) replaced() []Copy { return slices.Concat(p.inputs.Copies, p.inputs.Generated.Files) }

// Batch is the plans of charts that are released together, each after those of its dependencies.
type Batch []Plan

func (b Batch) base() map[string][]byte {
	base := map[string][]byte{}
	for _, p := range b {
		for _, file := range p.files() {
			base[file.Path] = file.Data
		}
	}
	return base
}

// Files returns the sorted paths of the files in which the plans set something.
func (b Batch) Files() []string { return slices.Sorted(maps.Keys(b.base())) }

// Edits returns the files that change, with their new content, which is nil for one that is removed. Each
// Chart.yaml comes last: a writer that is cut short then leaves a state that gives the same plans again.
func (b Batch) Edits() ([]File, error) {
	base := b.base()
	rank := map[string]int{}
	for i, p := range b {
		rank[p.ChartFile()] = len(b) - i
	}
	var edits []File
	for _, file := range slices.SortedFunc(maps.Keys(base), func(x, y string) int { return cmp.Or(rank[x]-rank[y], cmp.Compare(x, y)) }) {
		data, err := b.Apply(file, base[file])
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(data, base[file]) || (data == nil) != (base[file] == nil) {
			edits = append(edits, File{file, data})
		}
	}
	return edits, nil
}

// Replaces reports whether a file is a copy or is generated, so that its earlier content plays no part.
func (b Batch) Replaces(file string) bool {
	return slices.ContainsFunc(b, func(p Plan) bool {
		return slices.ContainsFunc(p.replaced(), func(c Copy) bool { return c.Path == file })
	})
}

// Apply sets the plans' values in any revision of a file. nil stands for a missing one.
func (b Batch) Apply(file string, data []byte) (_ []byte, err error) {
	for _, p := range b {
		if err == nil && slices.ContainsFunc(p.files(), func(f File) bool { return f.Path == file }) {
			data, err = p.apply(file, data)
		}
	}
	return data, err
}

func (p Plan) apply(file string, data []byte) (_ []byte, err error) {
	// A command has seen all other edits.
	if i := slices.IndexFunc(p.inputs.Generated.Files, func(c Copy) bool { return c.Path == file }); i >= 0 {
		return p.inputs.Generated.Files[i].Content, nil
	}
	if i := slices.IndexFunc(p.inputs.Copies, func(c Copy) bool { return c.Path == file }); i >= 0 {
		data = p.inputs.Copies[i].Content
		if data == nil {
			return nil, nil
		}
	}
	if file == p.ChartFile() {
		if data, err = p.applyVersions(data); err != nil {
			return nil, fault.Fixable("%s: cannot set the versions: %w", file, err)
		}
		if data, err = p.applyHub(data); err != nil {
			return nil, fault.Fixable("%s: %w", file, err)
		}
	}
	for _, pin := range p.pins {
		if pin.file.Path != file {
			continue
		}
		if data, err = p.applyPin(pin, data); err != nil {
			return nil, fault.Fixable("%s: cannot set pin %s: %w", file, pin, err)
		}
	}
	if data, err = p.applyDependencies(file, data); err != nil {
		return nil, err
	}
	return p.applyChangelog(file, data), nil
}

func (p Plan) applyPin(pin pin, data []byte) ([]byte, error) {
	if pin.Value == config.ChartVersion {
		pin.from, pin.to = p.Selection.Chart.Version, p.Next()
	}
	if pin.DigestOf != "" && !pin.to.IsZero() {
		pin.digest = p.inputs.Digests[pin.image()]
	}
	return pin.apply(data)
}

func (p Plan) applyVersions(data []byte) ([]byte, error) {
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
