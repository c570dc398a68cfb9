package releases

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/catalogue"
)

// maxTextRunes leaves room for generated notes within GitHub's 125,000 characters.
const maxTextRunes = 60_000

// text returns a new release's notes: the named file as its author wrote it, or else the description and the version's guide.
func (u *upload) text() (string, error) {
	m := u.archive.Metadata
	files, err := u.archive.Files()
	if err != nil {
		return "", err
	}
	guide := notes.FromArtifactHub(catalogue.Changes(m)).Markdown(notes.InRelease, 3)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if notes.IsChangelog(name) {
			guide = cmp.Or(notes.SectionOf(files[name], m.Version), guide)
		}
	}
	body := strings.TrimSpace(notes.InRelease.Rich(m.Description) + "\n\n" + guide)
	if u.Install != nil {
		body += "\n\n" + u.Install(u.archive)
	}
	if name := u.Settings.NotesFile; name != "" {
		if file, ok := files[path.Clean(name)]; ok {
			body = strings.ReplaceAll(string(text.Decode(file)), "\r\n", "\n")
		} else {
			u.warnings = append(u.warnings, fmt.Sprintf("%s has no %s, so its description is the release's text", u.archive.FileName(), name))
		}
	}
	if u.Breaks != nil {
		var warning string
		for _, broken := range u.Breaks(u.archive) {
			warning += "- Breaking: " + notes.Rich(broken) + "\n"
		}
		body = warning + "\n" + body
	}
	if runes := []rune(body); len(runes) > maxTextRunes {
		body = string(runes[:maxTextRunes]) + "…"
	}
	return strings.TrimSpace(body), nil
}
