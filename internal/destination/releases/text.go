package releases

import (
	"fmt"
	"path"
	"strings"

	"github.com/chartwright/chartwright/internal/catalogue"
	"github.com/chartwright/chartwright/internal/notes"
)

// maxTextRunes leaves room for generated notes within GitHub's 125,000 characters.
const maxTextRunes = 60_000

// text returns a new release's notes: the named file as its author wrote it, or else the description and changes.
func (u *upload) text() (string, error) {
	text := notes.Text(u.archive.Metadata.Description) + "\n"
	for _, change := range catalogue.Changes(u.archive.Metadata) {
		text += "\n- " + notes.Text(change.String())
	}
	if name := u.Settings.NotesFile; name != "" {
		files, err := u.archive.Files()
		if err != nil {
			return "", err
		}
		if file, ok := files[path.Clean(name)]; ok {
			text = strings.ReplaceAll(string(file), "\r\n", "\n")
		} else {
			u.warnings = append(u.warnings, fmt.Sprintf("%s has no %s, so its description is the release's text", u.archive.FileName(), name))
		}
	}
	if runes := []rune(text); len(runes) > maxTextRunes {
		text = string(runes[:maxTextRunes]) + "…"
	}
	return strings.TrimSpace(text), nil
}
