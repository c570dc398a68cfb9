package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/world/git"
)

// refs returns the objects of the refs below a prefix such as "tags/", by the rest of their names. GitHub does not page this list.
func (r *Repo) refs(ctx context.Context, prefix string) (map[string]git.OID, error) {
	var refs []*gh.Reference
	err := send(ctx, r.read, "list "+strings.Split(prefix, "/")[0], http.MethodGet, r.path("git/matching-refs/%s", escapeRef(prefix)), nil, &refs)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusConflict {
		err = nil // the repository is empty
	}
	named := make(map[string]git.OID, len(refs))
	for _, ref := range refs {
		named[strings.TrimPrefix(ref.GetRef(), "refs/"+prefix)] = git.OID(ref.GetObject().GetSHA())
	}
	return named, err
}

// hasRef takes a name below refs/, such as "tags/v1".
func (r *Repo) hasRef(ctx context.Context, name string) (bool, error) {
	refs, err := r.refs(ctx, name)
	return refs[""] != "", err
}

// Branches returns every branch's last commit.
func (r *Repo) Branches(ctx context.Context) (map[string]git.OID, error) {
	return r.refs(ctx, "heads/")
}

// Tags lists the tags as releases without notes or dates, in no order.
func (r *Repo) Tags(ctx context.Context) ([]bump.Release, error) {
	refs, err := r.refs(ctx, "tags/")
	var tags []bump.Release
	for name := range refs {
		tags = append(tags, bump.Release{Tag: name, URL: r.URL + "/releases/tag/" + escapeRef(name)})
	}
	return tags, err
}

// TagDate returns the date of a tag's commit. GitHub does not say when a tag was pushed.
func (r *Repo) TagDate(ctx context.Context, tag string) (time.Time, error) {
	commit, err := r.tagged(ctx, tag)
	return commit.GetCommit().GetCommitter().GetDate().Time, err
}

// TagCommit returns the commit that a tag stands for.
func (r *Repo) TagCommit(ctx context.Context, tag string) (git.OID, error) {
	commit, err := r.tagged(ctx, tag)
	return git.OID(commit.GetSHA()), err
}

func (r *Repo) tagged(ctx context.Context, tag string) (*gh.RepositoryCommit, error) {
	var commit gh.RepositoryCommit
	return &commit, send(ctx, r.read, "read tag "+tag, http.MethodGet, r.path("commits/tags/%s", escapeRef(tag)), nil, &commit)
}

// CreateTag tags a commit, unless the tag exists: a tag is never moved.
func (r *Repo) CreateTag(ctx context.Context, tag string, commit git.OID) error {
	return r.createRef(ctx, "refs/tags/"+tag, commit)
}

func (r *Repo) createRef(ctx context.Context, ref string, commit git.OID) error {
	_, _, err := r.write.Git.CreateRef(ctx, r.owner, r.name, &gh.Reference{Ref: &ref, Object: &gh.GitObject{SHA: new(string(commit))}})
	err = classify("create "+strings.Replace(ref, "refs/tags/", "tag ", 1), err)
	if refusal, ok := errors.AsType[*Refusal](err); ok && strings.Contains(refusal.Message, "already exists") {
		return nil
	}
	return err
}

// Notes are refs that are neither branches nor tags. Unlike a check run one never expires, and unlike a comment it notifies nobody.
const notePrefix = "chartwright/"

// HasNote reports whether AddNote has recorded a name.
func (r *Repo) HasNote(ctx context.Context, name string) (bool, error) {
	return r.hasRef(ctx, notePrefix+name)
}

// AddNote records a name, at a commit. It is safe to repeat.
func (r *Repo) AddNote(ctx context.Context, name string, commit git.OID) error {
	if r.IsRehearsal() {
		return nil
	}
	return r.createRef(ctx, "refs/"+notePrefix+name, commit)
}
