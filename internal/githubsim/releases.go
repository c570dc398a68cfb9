package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const maxReleaseBody = 125_000

// NewRelease describes a release to create.
type NewRelease struct {
	// Target is where a missing tag is made, and defaults to the default branch.
	Tag, Target, Body string
	Prerelease, Draft bool
}

// Release is a release's state at one moment.
type Release struct {
	ID                                   int64
	Tag, Target, Name, Body, Author, URL string
	Prerelease, Draft, Latest, Immutable bool
	Assets                               []Asset
}

// releaseFields are what a request can set.
type releaseFields struct {
	Tag        string `json:"tag_name"`
	Target     string `json:"target_commitish"`
	Name       string `json:"name"`
	Body       string `json:"body"`
	Draft      bool   `json:"draft"`
	Prerelease bool   `json:"prerelease"`
}

type releaseRequest struct {
	releaseFields
	MakeLatest string `json:"make_latest"`
}

type release struct {
	releaseFields
	id                 int64
	repo               *Repo
	author             *account
	created, published time.Time
	immutable          bool
	assets             []*asset
}

// PublishRelease creates a release and, unless it is a draft, its tag. If there
// is a draft with that tag and rel is not one, that draft is published.
func (r *Repo) PublishRelease(login string, rel NewRelease) error {
	defer r.s.lock()()
	by := r.s.user(login)
	target := find(r.releases, func(o *release) bool { return o.Draft && !rel.Draft && o.Tag == rel.Tag })
	if target == nil {
		target = r.newRelease(by)
	}
	return target.save(by, releaseRequest{releaseFields: releaseFields{
		Tag: rel.Tag, Target: cmp.Or(rel.Target, target.Target), Name: rel.Tag, Body: cmp.Or(rel.Body, target.Body),
		Draft: rel.Draft, Prerelease: rel.Prerelease,
	}})
}

// DeleteRelease deletes a release or draft, and leaves its tag.
func (r *Repo) DeleteRelease(login, tag string) error {
	defer r.s.lock()()
	rel := find(r.releases, func(rel *release) bool { return rel.Tag == tag })
	if rel == nil {
		return fmt.Errorf("%s has no release %q", r.fullName(), tag)
	}
	rel.remove(r.s.user(login))
	return nil
}

// Releases returns the releases and drafts, oldest first.
func (r *Repo) Releases() []Release {
	defer r.s.lock()()
	var releases []Release
	for _, rel := range r.releases {
		out := Release{
			ID: rel.id, Tag: rel.Tag, Target: rel.Target, Name: rel.Name, Body: rel.Body, Author: rel.author.login,
			URL: rel.htmlURL(), Prerelease: rel.Prerelease, Draft: rel.Draft, Latest: rel == r.latestRelease(), Immutable: rel.immutable,
		}
		for _, a := range rel.assets {
			out.Assets = append(out.Assets, Asset{Name: a.name, State: a.state, URL: a.downloadURL(), Data: slices.Clone(a.data)})
		}
		releases = append(releases, out)
	}
	return releases
}

// SetImmutableReleases locks the tag and assets of releases published from now on.
func (r *Repo) SetImmutableReleases(on bool) {
	defer r.s.lock()()
	r.immutableReleases = on
}

// newRelease returns a draft that joins the repository when it is first saved.
func (r *Repo) newRelease(by *account) *release {
	return &release{releaseFields: releaseFields{Target: r.defaultBranch, Draft: true}, repo: r, author: by, created: r.s.stamp()}
}

func (r *Repo) publishedRelease(tag string) *release {
	return find(r.releases, func(rel *release) bool { return !rel.Draft && rel.Tag == tag })
}

func (rel *release) isFull() bool { return !rel.Draft && !rel.Prerelease }

// latestRelease is the one chosen or, failing that, the newest full release.
func (r *Repo) latestRelease() *release {
	if rel := r.chosenLatest; rel != nil && rel.isFull() {
		return rel
	}
	return find(reversed(r.releases), (*release).isFull)
}

// slug is the tag, which a draft's URLs do not use yet.
func (rel *release) slug() string {
	if rel.Draft {
		return fmt.Sprintf("untagged-%d", rel.id)
	}
	return rel.Tag
}

func (rel *release) htmlURL() string { return rel.repo.htmlURL() + "/releases/tag/" + rel.slug() }

// releaseCommit returns the tag's commit or, if there is no such tag, the target's.
func (r *Repo) releaseCommit(f releaseFields) *gitdb.Commit {
	return cmp.Or(r.git.Ref(tagsPrefix+f.Tag).Commit, r.resolve(cmp.Or(f.Target, r.defaultBranch)))
}

func (rel *release) check(in releaseRequest) error {
	r := rel.repo
	rival := r.publishedRelease(in.Tag)
	switch {
	case in.Tag == "":
		return errNotSupplied("tag_name")
	case r.git.CheckRefName(tagsPrefix+in.Tag) != nil:
		return invalidBecause("Release", "tag_name is not a valid tag")
	case rel.immutable && (in.Tag != rel.Tag || in.Target != rel.Target || in.Draft):
		return invalidBecause("Release", "The tag and state of an immutable release cannot be changed")
	case !in.Draft && rival != nil && rival != rel:
		return invalidField("Release", "tag_name", "already_exists")
	case !in.Draft && !rel.immutable && r.retiredTags[in.Tag]:
		return invalidBecause("Release", "tag_name was used by an immutable release")
	case r.releaseCommit(in.releaseFields) == nil:
		return invalidField("Release", "target_commitish", "invalid")
	}
	return cmp.Or(checkEnum("make_latest", in.MakeLatest, "true", "false", "legacy"), checkLength("Release", "body", in.Body, maxReleaseBody))
}

func (rel *release) save(by *account, in releaseRequest) error {
	r := rel.repo
	if err := rel.check(in); err != nil {
		return err
	}
	commit := r.releaseCommit(in.releaseFields)
	if !in.Draft && r.git.Ref(tagsPrefix+in.Tag).Commit == nil {
		if err := r.moveRef(by, tagsPrefix+in.Tag, gitdb.At(commit)); err != nil {
			return err
		}
	}

	was, latest := *rel, r.latestRelease()
	rel.releaseFields = in.releaseFields
	if was.id == 0 {
		rel.id = r.s.nextID()
		r.releases = append(r.releases, rel)
	}
	if rel.Draft {
		rel.published = time.Time{}
	} else if was.Draft {
		// A release's created_at is its commit's date.
		rel.created, rel.published = commit.Committer.When, r.s.stamp()
		if r.immutableReleases {
			rel.immutable, r.retiredTags[rel.Tag] = true, true
		}
	}
	switch {
	case !rel.isFull():
	case in.MakeLatest == "legacy":
		r.chosenLatest = nil
	case in.MakeLatest == "true", in.MakeLatest == "" && !was.isFull():
		r.chosenLatest = rel
	default:
		r.chosenLatest = latest
	}
	for _, action := range rel.actionsSince(was) {
		rel.emit(by, action)
	}
	return nil
}

// actionsSince names the webhooks that one change sends, of which there can be three.
func (rel *release) actionsSince(was release) []string {
	actions := []string{"edited"}
	if was.id == 0 {
		actions = []string{"created"}
	}
	if was.Draft && !rel.Draft {
		actions = append(actions, "published")
	}
	switch {
	case rel.Draft && !was.Draft:
		actions = append(actions, "unpublished")
	case rel.isFull() && !was.isFull():
		actions = append(actions, "released")
	case was.id == 0 && !rel.Draft && rel.Prerelease:
		actions = append(actions, "prereleased")
	}
	return actions
}

func (rel *release) remove(by *account) {
	r := rel.repo
	r.releases = without(r.releases, rel)
	if r.chosenLatest == rel {
		r.chosenLatest = nil
	}
	rel.emit(by, "deleted")
}
