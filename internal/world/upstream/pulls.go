package upstream

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/world/github"
)

// maxClosedPulls bounds the search for a release's pull requests.
const maxClosedPulls = 3000

type span struct {
	pulls []github.Pull
	gap   string
}

// Between returns the pull requests between two tags, oldest first, or github.ErrNotFound
// if one is missing. It matches two lists, since asking for each commit's pull request
// would cost a call a commit. gap says what could not be read.
func (p *Project) Between(ctx context.Context, from, to string) (pulls []github.Pull, gap string, err error) {
	key := [2]string{from, to}
	if known, ok := p.spans[key]; ok {
		return known.pulls, known.gap, nil
	}
	commits, err := p.Compare(ctx, from, to)
	if err != nil || len(commits.Commits) == 0 {
		return nil, "", err
	}
	if !p.Home {
		ctx = p.WatchNewest(ctx, "labels")
	}
	// A commit's date is its maker's word, so the bound has some slack.
	pulls, complete, err := p.MergedPulls(ctx, commits.Start.Add(-24*time.Hour), maxClosedPulls)
	if err != nil {
		return nil, "", err
	}
	if !complete {
		gap = fmt.Sprintf("only the app's last %d closed pull requests were read", maxClosedPulls)
	}
	pulls = slices.DeleteFunc(pulls, func(pull github.Pull) bool { return !commits.Commits[pull.MergeCommit] })
	slices.SortFunc(pulls, func(a, b github.Pull) int { return a.Number - b.Number })
	pulls = slices.CompactFunc(pulls, func(a, b github.Pull) bool { return a.Number == b.Number })
	for i := range pulls {
		if !p.Installed() {
			// A plain link would leave a mention on each of a stranger's pull requests.
			pulls[i].URL = strings.Replace(pulls[i].URL, github.PublicURL+"/", "https://redirect.github.com/", 1)
		}
	}
	p.spans[key] = span{pulls, gap}
	return pulls, gap, nil
}
