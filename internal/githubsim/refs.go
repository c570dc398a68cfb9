package githubsim

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const (
	headsPrefix = "refs/heads/"
	tagsPrefix  = "refs/tags/"
	pullsPrefix = "refs/pull/"
)

// refChange is a ref going from one value to another, either of which may be absent.
type refChange struct {
	name     string
	from, to gitdb.Ref
}

func (c refChange) creates() bool  { return c.from.Commit == nil }
func (c refChange) deletes() bool  { return c.to.Commit == nil }
func (c refChange) before() string { return cmp.Or(c.from.SHA, gitdb.ZeroSHA) }
func (c refChange) after() string  { return cmp.Or(c.to.SHA, gitdb.ZeroSHA) }

func (c refChange) forced() bool {
	return !c.creates() && !c.deletes() && !c.to.Commit.Contains(c.from.Commit)
}

// Head returns a branch's SHA, or "" if there is no such branch.
func (r *Repo) Head(branch string) string {
	defer r.s.lock()()
	return r.git.Ref(headsPrefix + branch).SHA
}

// SetBranch creates, fast-forwards or force-pushes a branch.
func (r *Repo) SetBranch(login, branch, sha string) error {
	return r.pushRev(login, headsPrefix+branch, sha)
}

// Tag pushes a lightweight tag, by force if it exists.
func (r *Repo) Tag(login, name, rev string) error {
	return r.pushRev(login, tagsPrefix+name, rev)
}

func (r *Repo) pushRev(login, ref, rev string) error {
	defer r.s.lock()()
	commit, err := r.mustResolve(rev)
	if err != nil {
		return err
	}
	return r.moveRef(r.s.user(login), ref, gitdb.At(commit))
}

// DeleteBranch deletes a branch, which closes the pull requests from and to it.
func (r *Repo) DeleteBranch(login, branch string) error {
	defer r.s.lock()()
	if r.tip(branch) == nil {
		return fmt.Errorf("%s has no branch %q", r.fullName(), branch)
	}
	return r.moveRef(r.s.user(login), headsPrefix+branch, gitdb.Ref{})
}

func (r *Repo) tip(branch string) *gitdb.Commit { return r.git.Ref(headsPrefix + branch).Commit }

// resolve finds a commit by ref or SHA in git's order of preference, or returns nil.
func (r *Repo) resolve(rev string) *gitdb.Commit {
	if rev == "HEAD" {
		return r.tip(r.defaultBranch)
	}
	if commit, err := r.git.Peel(rev); err == nil {
		return commit
	}
	for _, prefix := range []string{"", "refs/", tagsPrefix, headsPrefix} {
		if commit := r.git.Ref(prefix + rev).Commit; commit != nil {
			return commit
		}
	}
	return r.git.Abbreviated(rev)
}

func (r *Repo) mustResolve(rev string) (*gitdb.Commit, error) {
	if commit := r.resolve(rev); commit != nil {
		return commit, nil
	}
	return nil, fmt.Errorf("revision %q of %s: %w", rev, r.fullName(), fs.ErrNotExist)
}

func (r *Repo) changeTo(name string, to gitdb.Ref) refChange {
	return refChange{name: name, from: r.git.Ref(name), to: to}
}

// moveRef is a push that has already been allowed.
func (r *Repo) moveRef(by *account, name string, to gitdb.Ref) error {
	change := r.changeTo(name, to)
	return r.apply(by, change, kindOf(change))
}

// apply is the one way in which a branch or tag changes, so that all its consequences follow.
func (r *Repo) apply(by *account, change refChange, kind activityKind) error {
	if change.from == change.to {
		return nil
	}
	known := r.git.Tips()
	if err := r.git.SetRef(change.name, change.to); err != nil {
		return err
	}
	r.pushed = r.s.stamp()
	branch, isBranch := strings.CutPrefix(change.name, headsPrefix)
	if isBranch || strings.HasPrefix(change.name, tagsPrefix) {
		r.emitPush(by, change, known)
	}
	if !isBranch {
		return nil
	}
	r.activity = append(r.activity, &activity{id: r.s.nextID(), change: change, kind: kind, actor: by, at: r.pushed})
	for _, repo := range r.s.repos {
		for _, p := range repo.pulls {
			if err := p.follow(by, r, branch, change); err != nil {
				return err
			}
		}
	}
	if r.site != nil && r.site.branch == branch && r.pagesMode != PagesOnRequest {
		r.buildSite(by)
	}
	return nil
}
