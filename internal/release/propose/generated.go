package propose

import (
	"slices"

	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// generates reports whether a command of one of the proposal's charts writes a file.
func (t *turn) generates(file string) bool {
	return slices.ContainsFunc(t.state.Group.Charts, func(name string) bool { return t.Repo.Chart(name).Generates(file) })
}

// keepGenerated takes the files that an earlier run generated for a bot's work, which this look cannot make again and must not undo.
func (t *turn) keepGenerated() {
	for _, revision := range t.pull.commits {
		for _, change := range revision.Changes {
			if slices.Contains(revision.Trailers, github.GeneratedTrailer) && t.generates(change.Path) {
				t.pull.touched[change.Path], t.pull.edited[change.Path], t.state.OwnWork = true, true, false
			}
		}
	}
}

// neverSettles reports whether one more commit would change only generated files, as the last two did.
// Each commit starts CI, whose end starts a run, so that would go on for ever.
func (t *turn) neverSettles() bool {
	const repeats = 2
	changesMore := func(revision git.Revision) bool {
		return revision.Merge || slices.ContainsFunc(revision.Changes, func(c git.Change) bool { return !t.generates(c.Path) })
	}
	return t.state.Plans().HasGenerated() && len(t.pull.commits) > repeats && !slices.ContainsFunc(t.pull.commits[:repeats], changesMore) &&
		len(t.outdated) > 0 && !slices.ContainsFunc(t.outdated, func(file string) bool { return !t.generates(file) })
}
