package releases

import (
	"fmt"
	"path"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/catalogue"
)

// maxTextRunes leaves room for generated notes within GitHub's 125,000 characters.
const maxTextRunes = 60_000

// text returns a new release's notes: the named file as its author wrote it, or else the description and changes.
func (u *upload) text() (string, error) {
	body := notes.Text(u.archive.Metadata.Description) + "\n"
	for _, change := range catalogue.Changes(u.archive.Metadata) {
		body += "\n- " + notes.Text(change.String())
	}
	if name := u.Settings.NotesFile; name != "" {
		files, err := u.archive.Files()
		if err != nil {
			return "", err
		}
		if file, ok := files[path.Clean(name)]; ok {
			body = strings.ReplaceAll(string(text.Decode(file)), "\r\n", "\n")
		} else {
			u.warnings = append(u.warnings, fmt.Sprintf("%s has no %s, so its description is the release's text", u.archive.FileName(), name))
		}
	}
	if u.Breaks != nil {
		var warning string
		for _, broken := range u.Breaks(u.archive) {
			warning += "- Breaking: " + notes.Text(broken) + "\n"
		}
		body = warning + "\n" + body
	}
	if runes := []rune(body); len(runes) > maxTextRunes {
		body = string(runes[:maxTextRunes]) + "…"
	}
	return strings.TrimSpace(body), nil
}
