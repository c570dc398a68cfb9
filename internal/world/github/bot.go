package github

import (
	"strings"

	"github.com/chartwright/chartwright/internal/world/git"
)

// Made reports whether a commit has the App as its author, and the App or GitHub itself as its committer.
// As with Wrote, no approval may rest on it.
func (b Bot) Made(r git.Revision) bool {
	return b.Wrote(r.AuthorEmail) && (b.Wrote(r.CommitterEmail) || strings.HasPrefix(strings.ReplaceAll(r.CommitterEmail, "-", ""), "noreply@"))
}
