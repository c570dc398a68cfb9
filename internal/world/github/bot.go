package github

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/world/git"
)

// ActionsBot is the user that every workflow's token acts as.
const ActionsBot = actionsApp + botSuffix

const botSuffix = "[bot]"

// Bot is the user that the App, or a run, acts as.
type Bot struct {
	ID int64
	git.Identity
	// Shared is set for ActionsBot. What it did, any workflow may have done.
	Shared bool
}

func (a *App) newBot(id int64, login string) Bot {
	return Bot{id, git.Identity{Name: login, Email: fmt.Sprintf("%d+%s@users.noreply.%s", id, login, a.Host())}, login == ActionsBot}
}

// IsApp is unset for a person.
func (b Bot) IsApp() bool { return strings.HasSuffix(b.Name, botSuffix) }

// Trailer ends each commit on a proposal. It tells them from other workflows' commits, and lets the App and a run know each other's. It is a stored format.
const Trailer = "Proposed-by: Chartwright"

// GeneratedTrailer is beside it in a commit that holds generated files.
const GeneratedTrailer = "Generated-by: Chartwright"

var botAuthor = regexp.MustCompile(`^\d+\+([^@]+\[bot\])@`)

// Wrote reports whether a commit's author is Chartwright, as this bot or another. opener is the author of the commit's pull
// request, or "". Anyone can write such a commit, which is then replaced; no approval may rest on it.
func (b Bot) Wrote(r git.Revision, opener string) bool {
	author := botAuthor.FindStringSubmatch(r.AuthorEmail)
	return author != nil && (slices.Contains(r.Trailers, Trailer) || author[1] != ActionsBot && (author[1] == b.Name || author[1] == opener))
}

// Made is Wrote for a commit that nobody has amended: its committer is its author, or GitHub itself.
func (b Bot) Made(r git.Revision, opener string) bool {
	return b.Wrote(r, opener) && (r.CommitterEmail == r.AuthorEmail || strings.HasPrefix(strings.ReplaceAll(r.CommitterEmail, "-", ""), "noreply@"))
}
