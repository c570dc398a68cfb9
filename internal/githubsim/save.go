package githubsim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const savedFile = "github.json"

func packFile(dir string, repo int64) string { return filepath.Join(dir, fmt.Sprint(repo, ".pack")) }

// Save writes the state to a directory, for Load. It leaves out keys and tokens, and also teams, forks, branch rules,
// merge settings and queues, commit statuses, requested reviewers and release assets.
func (s *Server) Save(dir string) error {
	defer s.lock()()
	saved := savedServer{URL: s.url, LastID: s.lastID, Manifest: s.manifest, Signed: slices.Sorted(maps.Keys(s.signed))}
	for _, login := range slices.Sorted(maps.Keys(s.accounts)) {
		a := s.accounts[login]
		saved.Accounts = append(saved.Accounts, savedAccount{a.id, a.login, a.kind, a.created})
	}
	saved.Installations = each(s.installations, func(i *installation) savedInstallation {
		return savedInstallation{act(i.id, i.account, i.created), i.selected, i.permissions}
	})
	for _, r := range s.repos {
		saved.Repos = append(saved.Repos, r.saved())
		if err := r.savePack(packFile(dir, r.id)); err != nil {
			return err
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(saved); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, savedFile), text.Bytes(), 0o644)
}

// savePack takes every object, since the activity log names commits that no ref reaches.
func (r *Repo) savePack(file string) error {
	names, err := exec.Command("git", "--git-dir", r.git.Dir(), "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").Output()
	if err != nil {
		return err
	}
	packer := exec.Command("git", "--git-dir", r.git.Dir(), "pack-objects", "--stdout", "--quiet")
	packer.Stdin = bytes.NewReader(names)
	pack, err := packer.Output()
	if err != nil {
		return err
	}
	return os.WriteFile(file, pack, 0o644)
}

func act(id int64, by *account, at time.Time) savedAct { return savedAct{id, savedLogin(by), at} }

func savedLogin(a *account) string {
	if a == nil {
		return ""
	}
	return a.login
}

func savedSHA(c *gitdb.Commit) string {
	if c == nil {
		return ""
	}
	return c.SHA
}

func (r *Repo) saved() savedRepo {
	saved := savedRepo{
		savedAct: act(r.id, r.owner, r.created), Name: r.name, DefaultBranch: r.defaultBranch, Private: r.private, Pushed: r.pushed,
		Roles: map[string]string{}, Refs: map[string]string{}, Labels: map[string]int64{},
		Pulls: each(r.pulls, (*Pull).saved),
		Activity: each(r.activity, func(a *activity) savedActivity {
			return savedActivity{act(a.id, a.actor, a.at), a.kind, a.change.name, a.change.from.SHA, a.change.to.SHA}
		}),
		CheckRuns: each(r.checkRuns, func(c *checkRun) savedCheckRun {
			return savedCheckRun{act(c.id, nil, c.started), c.CheckRun, c.appID, c.sha, c.externalID, c.detailsURL, c.completed}
		}),
		Releases: each(r.releases, func(rel *release) savedRelease {
			return savedRelease{act(rel.id, rel.author, rel.created), rel.releaseFields, rel.published}
		}),
	}
	for who, role := range r.roles {
		saved.Roles[who.login] = roleNames()[role]
	}
	for _, name := range r.git.RefNames("refs/") {
		saved.Refs[name] = r.git.Ref(name).SHA
	}
	for _, l := range r.labels {
		saved.Labels[l.name] = l.id
	}
	if r.site != nil {
		saved.Site = &savedSite{Branch: r.site.branch, Dir: r.site.dir, Served: savedSHA(r.site.served), Mode: r.pagesMode}
		if b := r.site.latest; b != nil {
			saved.Site.Latest = &savedBuild{act(b.id, b.pusher, b.created), b.commit.SHA, b.status, b.failure, b.updated}
		}
	}
	return saved
}

func (p *Pull) saved() savedPull {
	return savedPull{
		savedAct: act(p.id, p.author, p.created), Title: p.title, Body: p.body, HeadRef: p.headRef, BaseRef: p.baseRef,
		Head: savedSHA(p.head), ShownBase: savedSHA(p.shownBase), FinalBase: savedSHA(p.finalBase),
		MergeCommit: savedSHA(p.mergeCommit), MergedBy: savedLogin(p.mergedBy),
		Draft: p.draft, Updated: p.updated, Closed: p.closed, Revision: p.revision,
		Labels: each(p.labels, func(l *label) string { return l.name }),
		Comments: each(p.comments, func(c *comment) savedComment {
			return savedComment{act(c.id, c.author, c.created), c.body, c.updated, each(c.reactions, func(r *reaction) savedReaction {
				return savedReaction{act(r.id, r.author, r.created), r.content}
			})}
		}),
		Events: each(p.events, func(e *issueEvent) savedEvent {
			saved := savedEvent{savedAct: act(e.id, e.actor, e.at), Kind: e.kind, Commit: savedSHA(e.commit)}
			if e.label != nil {
				saved.Label = e.label.name
			}
			return saved
		}),
		Reviews: each(p.reviews, func(r *review) savedReview {
			return savedReview{act(r.id, r.author, r.submitted), r.state, r.body, savedSHA(r.commit)}
		}),
	}
}
