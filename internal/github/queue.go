package github

import (
	"context"
	"net/http"
	"regexp"
	"strconv"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/git"
)

// MergeGroup is a pull request in a merge queue, on top of those before it.
type MergeGroup struct {
	Pull       int
	Base, Head git.OID
}

var groupBranch = regexp.MustCompile(`/pr-(\d+)-([0-9a-f]{40})$`)

// MergeGroups returns the groups that wait to land on a branch. They are read
// from their branches, so that a lost delivery cannot stall the queue.
func (r *Repo) MergeGroups(ctx context.Context, branch string) ([]MergeGroup, error) {
	var refs []*gh.Reference
	err := send(ctx, r.read, "list merge groups", http.MethodGet, r.path("git/matching-refs/heads/gh-readonly-queue/%s/pr-", escapeRef(branch)), nil, &refs)
	var groups []MergeGroup
	for _, ref := range refs {
		if match := groupBranch.FindStringSubmatch(ref.GetRef()); match != nil {
			number, _ := strconv.Atoi(match[1])
			groups = append(groups, MergeGroup{number, git.OID(match[2]), git.OID(ref.GetObject().GetSHA())})
		}
	}
	return groups, err
}
