package githubsim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// Load gives a new Server the state that Save wrote, and returns its repositories by full name. It sends no delivery.
// Text outside git that names the old server's address gets this one's.
func (s *Server) Load(ctx context.Context, dir string) (map[string]*Repo, error) {
	defer s.lock()()
	text, err := os.ReadFile(filepath.Join(dir, savedFile))
	if err != nil {
		return nil, err
	}
	var origin struct{ URL string }
	if err := json.Unmarshal(text, &origin); err != nil {
		return nil, err
	}
	var saved savedServer
	if err := json.Unmarshal(bytes.ReplaceAll(text, []byte(origin.URL), []byte(s.url)), &saved); err != nil {
		return nil, err
	}

	for _, a := range saved.Accounts {
		*s.mention(a.Login, a.Kind) = account{a.ID, a.Login, a.Kind, a.Created}
	}
	for _, sha := range saved.Signed {
		s.signed[sha] = true
	}
	s.installations = each(saved.Installations, func(i savedInstallation) *installation {
		return &installation{id: i.ID, account: s.findAccount(i.By), selected: i.Selected, permissions: i.Permissions, created: i.At}
	})
	repos := map[string]*Repo{}
	s.lastID, s.manifest = saved.LastID, saved.Manifest
	for _, repo := range saved.Repos {
		r, err := s.loadRepo(ctx, repo, packFile(dir, repo.ID))
		if err != nil {
			return nil, err
		}
		repos[r.fullName()] = r
	}
	return repos, nil
}

// loader turns names back into what they stand for, and gathers the errors.
type loader struct {
	repo *Repo
	err  error
}

func (l *loader) ref(sha string) gitdb.Ref {
	if sha == "" {
		return gitdb.Ref{}
	}
	commit, err := l.repo.git.Peel(sha)
	l.err = errors.Join(l.err, err)
	return gitdb.Ref{SHA: sha, Commit: commit}
}

func (l *loader) commit(sha string) *gitdb.Commit { return l.ref(sha).Commit }

func (l *loader) label(name string) *label {
	return find(l.repo.labels, func(other *label) bool { return strings.EqualFold(other.name, name) })
}

func (s *Server) loadRepo(ctx context.Context, saved savedRepo, file string) (*Repo, error) {
	pack, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	lastID := s.lastID
	s.lastID = saved.ID - 1 // the id also names its directory
	r, err := s.addRepo(s.findAccount(saved.By), saved.Name, RepoOptions{saved.Private, saved.DefaultBranch}, nil)
	if err != nil {
		return nil, err
	}
	if err := r.git.Unpack(ctx, pack); err != nil {
		return nil, err
	}
	l := &loader{repo: r}
	r.created, r.pushed = saved.At, saved.Pushed
	for login, name := range saved.Roles {
		r.roles[s.findAccount(login)] = role(slices.Index(roleNames(), name))
	}
	for name, sha := range saved.Refs {
		if err := r.git.SetRef(name, l.ref(sha)); err != nil {
			return nil, errors.Join(l.err, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Labels)) {
		r.labels = append(r.labels, &label{saved.Labels[name], name})
	}
	r.activity = each(saved.Activity, func(a savedActivity) *activity {
		return &activity{a.ID, refChange{a.Ref, l.ref(a.From), l.ref(a.To)}, a.Kind, s.findAccount(a.By), a.At}
	})
	s.lastID = lastID // for the suites, which are not saved
	r.checkRuns = each(saved.CheckRuns, func(c savedCheckRun) *checkRun {
		return &checkRun{c.CheckRun, c.ID, c.AppID, c.SHA, c.ExternalID, c.DetailsURL, c.At, c.Completed, r.suiteOf(c.AppID, c.SHA)}
	})
	r.releases = each(saved.Releases, func(rel savedRelease) *release {
		return &release{releaseFields: rel.releaseFields, id: rel.ID, repo: r, author: s.findAccount(rel.By), created: rel.At, published: rel.Published}
	})
	for i, pull := range saved.Pulls {
		r.pulls = append(r.pulls, l.pull(i+1, pull))
	}
	if pages := saved.Site; pages != nil {
		r.site, r.pagesMode = &site{branch: pages.Branch, dir: pages.Dir, served: l.commit(pages.Served)}, pages.Mode
		if b := pages.Latest; b != nil {
			r.site.latest = &pagesBuild{b.ID, l.commit(b.Commit), s.findAccount(b.By), b.Status, b.Failure, b.At, b.Updated}
		}
	}
	return r, l.err
}

func (l *loader) pull(number int, saved savedPull) *Pull {
	who := l.repo.s.findAccount
	p := &Pull{
		s: l.repo.s, repo: l.repo, source: l.repo, id: saved.ID, number: number, author: who(saved.By),
		title: saved.Title, body: saved.Body, draft: saved.Draft, headRef: saved.HeadRef, baseRef: saved.BaseRef,
		head: l.commit(saved.Head), shownBase: l.commit(saved.ShownBase), finalBase: l.commit(saved.FinalBase),
		created: saved.At, updated: saved.Updated, closed: saved.Closed, revision: saved.Revision,
		mergeCommit: l.commit(saved.MergeCommit), mergedBy: who(saved.MergedBy), labels: each(saved.Labels, l.label),
		events: each(saved.Events, func(e savedEvent) *issueEvent {
			return &issueEvent{e.ID, e.Kind, who(e.By), e.At, l.label(e.Label), l.commit(e.Commit)}
		}),
		reviews: each(saved.Reviews, func(r savedReview) *review {
			return &review{r.ID, who(r.By), r.State, r.Body, l.commit(r.Commit), r.At}
		}),
	}
	p.comments = each(saved.Comments, func(c savedComment) *comment {
		return &comment{c.ID, p, who(c.By), c.Body, c.At, c.Updated, each(c.Reactions, func(r savedReaction) *reaction {
			return &reaction{r.ID, who(r.By), r.Content, r.At}
		})}
	})
	return p
}
