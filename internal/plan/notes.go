package plan

import (
	"errors"
	"io/fs"
	"path"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/notes"
)

// written is the release notes that a plan puts into the chart.
type written struct {
	changelogFile string
	section       notes.Section
	annotation    string
}

// ChangelogFile returns the path of the changelog, if the plan writes one.
func (p *Plan) ChangelogFile() string { return p.written.changelogFile }

// WriteNotes makes the plan put release notes where the chart's settings say.
func (p *Plan) WriteNotes(repo fs.FS, settings config.Settings, changes notes.Changes) error {
	if settings.ArtifactHub {
		p.written.annotation = changes.ArtifactHub()
	}
	if !settings.Changelog {
		return nil
	}
	return p.writeChangelog(repo, changes)
}

// writeChangelog makes the plan add a section to the chart's CHANGELOG.md, which may be missing.
// A section that a person has already written for the version to come is renamed, and otherwise kept.
func (p *Plan) writeChangelog(repo fs.FS, changes notes.Changes) error {
	file := path.Join(p.Dir(), "CHANGELOG.md")
	if _, err := fs.Lstat(repo, file); errors.Is(err, fs.ErrNotExist) {
		p.state.files[file] = nil
	} else if file, err = p.state.load(repo, file); err != nil {
		return err
	}
	section := notes.Section{Changes: changes, Released: p.Floor}
	section.KeepText = section.Pending(string(p.state.files[file]))
	p.written.changelogFile, p.written.section = file, section
	return nil
}

// KeepChangelogText keeps a person's wording of the section.
func (p *Plan) KeepChangelogText() { p.written.section.KeepText = true }

func (p *Plan) applyNotes(file string, data []byte) ([]byte, error) {
	switch w := p.written; {
	case file == w.changelogFile:
		w.section.Version = p.Version.To
		return []byte(w.section.Into(string(data))), nil
	case file == p.ChartFile() && w.annotation != "":
		data, err := edit.PutYAML(data, "annotations", "artifacthub.io/changes", w.annotation)
		if err != nil {
			return nil, fault.Fixable("%s: %w", file, err)
		}
		return data, nil
	}
	return data, nil
}
