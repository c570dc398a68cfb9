package notes

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

func release(chart, version string) string {
	return fmt.Sprintf("**%s %s**", Text(chart), Text(version))
}

func breakRows(breaks []bump.Evidence) []string {
	rows := make([]string, len(breaks))
	for i, e := range breaks {
		rows[i] = "- " + evidenceText(e)
	}
	return rows
}

// MergedDiffers asks for the approval of a merge that took in more than was approved.
func (c Commands) MergedDiffers(commit string) string {
	return fmt.Sprintf("The base branch changed the chart during the merge, so the merged chart is not the one that was approved, and it is not published yet. "+
		"Once you have read %s, comment %s.", commit, c.code("approve "+commit))
}

// Understated is a merged version that hides a break.
type Understated struct {
	Chart, Version, From string
	// Right is the version that would show it.
	Right  string
	Breaks []bump.Evidence
	// Changes holds what went into it.
	Changes []bump.Change
	// Commit is what an approval names. It is empty if there is no pull request to give one on.
	Commit string
	// Differs is set if the base changed the chart during a proposal's merge.
	Differs bool
}

// Understated asks for a person's word on a version that hides a break, and offers the right one.
func (c Commands) Understated(u Understated) string {
	var out page
	if u.Differs {
		out.add("The base branch changed the chart during the merge, so the merged chart is not the one that was approved.")
	}
	out.add("%s is not published yet: it is **breaking** for users of %s, its number does not show that, and nobody has accepted that knowingly.", release(u.Chart, u.Version), Code(u.From))
	out.addRows("", breakRows(u.Breaks), 8000)
	var changes []string
	for _, change := range u.Changes {
		changes = append(changes, "- "+Link(change.Name+" "+change.Title, change.URL))
	}
	out.addRows("It holds:", changes, 3000)
	offer := fmt.Sprintf("The next proposal offers %s in its place.", Code(u.Right))
	if u.Commit == "" {
		out.add("%s Approve that or, for a smaller step all the same, comment %s there first.", offer, c.code("bump LEVEL"))
	} else {
		out.add("%s Approve that or, to publish this as %s all the same, comment %s here.", offer, Code(u.Version), c.code("approve "+u.Commit))
	}
	return out.String()
}

// Offers answers a command for another number on a version that is held.
func Offers(right string) string {
	return fmt.Sprintf("This is already merged, so its version stands, but it is held. To release it as %s, approve the chart's open proposal.", Code(right))
}

// Replaced takes the place of the request for a person's word once a later version is out.
func Replaced(chart, version, by string) string {
	return fmt.Sprintf("%s hid a breaking change, so it is never published. %s has taken its place.", release(chart, version), Code(by))
}

// Breaks lists what a version breaks, though its number does not show it.
func Breaks(chart, version string, breaks []bump.Evidence) string {
	var out page
	out.add("⚠️ %s has breaking changes that its number does not show. A maintainer chose to release it so.", release(chart, version))
	out.addRows("", breakRows(breaks), 8000)
	return out.String()
}

// Unasked asks for a person's word on a version that a bot merged.
func (c Commands) Unasked(chart, version, commit, reason string) string {
	return fmt.Sprintf("%s is not published yet: a bot merged it, and %s. To publish it, comment %s.", release(chart, version), Text(reason), c.code("approve "+commit))
}

// StoppedAfterMerge says that a person's no keeps a merged version from being published. why is a sentence of our own.
func StoppedAfterMerge(chart, version, why string) string {
	return fmt.Sprintf("%s is merged, but not published. %s", release(chart, version), why)
}

// Blocked says that a label holds a release.
func Blocked(labels []string) string { return "it has the label " + codeList(labels) }

// News tells a merged pull request what has come to light about its version.
func (c Commands) News(chart, version string, breaks []bump.Evidence, withdrawn string) string {
	var out page
	if withdrawn != "" {
		out.add("⚠️ %s carries the app's %s, whose release has been withdrawn.", release(chart, version), Code(withdrawn))
	} else {
		out.add("⚠️ %s is now known to break, which its number does not show.", release(chart, version))
		out.addRows("", breakRows(breaks), 8000)
	}
	out.add("It stays published. To take it out of the index, comment %s here.", c.code("yank REASON"))
	return out.String()
}

// Declined says what closing a proposal has turned down.
func Declined(what []string) string {
	var out page
	out.addRows("This is declined now:", bullets(what), 6000)
	out.add("It is not proposed again until something newer arrives, and that proposal then needs a person's approval. To undo this, reopen the pull request.")
	return out.String()
}

// The answers to commands on a pull request that is no open proposal.
const (
	IsClosed       = "This is closed, so commands here do nothing. Reopen it, and comment again."
	IsMerged       = "This is already merged, and nothing here waits for that."
	NotAProposal   = "That command counts only on a release proposal."
	NoChartChanged = "This pull request changes no chart."
	NothingWaits   = "The chart has no changes that wait for a release."
	OnceMerged     = "Once this is merged, the chart's release is proposed without waiting for the app."
	NothingToYank  = "Only a merged pull request that set a chart's version has one to yank."
)

// Yank is what became of a version at one destination. Problem says why it stays there, and Pull is the request that would take it out.
type Yank struct{ Chart, Version, Destination, Problem, Pull string }

// Yanked answers a /yank.
func Yanked(yanks []Yank) string {
	rows := make([]string, len(yanks))
	for i, y := range yanks {
		switch version := release(y.Chart, y.Version); {
		case y.Problem != "":
			rows[i] = fmt.Sprintf("❌ %s is not yanked from %s:\n%s\n", version, Code(y.Destination), Block("text", y.Problem))
		case y.Pull != "":
			rows[i] = fmt.Sprintf("⏳ %s is yanked from %s once %s is merged.\n", version, Code(y.Destination), Link("its pull request there", y.Pull))
		default:
			rows[i] = fmt.Sprintf("✅ %s is yanked from %s, and is never published there again.\n", version, Code(y.Destination))
		}
	}
	var out page
	out.addRows("", rows, maxBodyBytes-1000)
	if len(yanks) == 0 {
		return "No destination is configured, so there is nothing to yank it from."
	}
	return strings.TrimSpace(out.String())
}
