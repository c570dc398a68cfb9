package github

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/world/git"
)

// Site is a repository's GitHub Pages site.
type Site struct {
	// URL has no trailing slash.
	URL string
	// Branch and Dir are what is served, unless Workflow is set: then a workflow decides.
	Branch, Dir string
	Workflow    bool
	// Private sites need a login, which Helm cannot give.
	Private bool
}

// Site returns the Pages site, or ErrNotFound if Pages is off.
func (r *Repo) Site(ctx context.Context) (Site, error) {
	info, _, err := r.read.Repositories.GetPagesInfo(ctx, r.owner, r.name)
	if err != nil {
		return Site{}, classify("read the Pages settings of "+string(r.Name), err)
	}
	return Site{
		URL:    strings.TrimRight(info.GetHTMLURL(), "/"),
		Branch: info.GetSource().GetBranch(), Dir: strings.Trim(info.GetSource().GetPath(), "/"),
		Workflow: info.GetBuildType() == "workflow", Private: info.Public != nil && !*info.Public,
	}, nil
}

// Build is one attempt to build the site.
type Build struct {
	Commit  git.OID
	Started time.Time
	Failed  bool
	Message string
}

// LatestBuild returns the last attempt, or the zero Build if there was none.
func (r *Repo) LatestBuild(ctx context.Context) (Build, error) {
	build, _, err := r.read.Repositories.GetLatestPagesBuild(ctx, r.owner, r.name)
	if err = classify("read the latest Pages build", err); err != nil && !errors.Is(err, ErrNotFound) {
		return Build{}, err
	}
	return Build{git.OID(build.GetCommit()), build.GetCreatedAt().Time, build.GetStatus() == "errored", build.GetError().GetMessage()}, nil
}

// RequestBuild asks GitHub to build the site from its branch again.
func (r *Repo) RequestBuild(ctx context.Context) error {
	_, _, err := r.write.Repositories.RequestPageBuild(ctx, r.owner, r.name)
	return classify("ask for a Pages build", err)
}
