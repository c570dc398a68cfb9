package githubsim

import (
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const maxPushedCommits = 2048

// envelopeJSON is what every event about a repository carries.
type envelopeJSON struct {
	Action       string       `json:"action,omitempty"`
	Repository   repoJSON     `json:"repository"`
	Sender       *userJSON    `json:"sender"`
	Installation identityJSON `json:"installation"`
}

type fromJSON struct {
	From string `json:"from"`
}

type changesJSON struct {
	Title      *fromJSON       `json:"title,omitempty"`
	Body       *fromJSON       `json:"body,omitempty"`
	Base       *baseChangeJSON `json:"base,omitempty"`
	Repository *renameJSON     `json:"repository,omitempty"`
	Owner      *transferJSON   `json:"owner,omitempty"`
}

type transferJSON struct {
	From struct {
		User *userJSON `json:"user"`
	} `json:"from"`
}

type baseChangeJSON struct {
	Ref fromJSON `json:"ref"`
	SHA fromJSON `json:"sha"`
}

type renameJSON struct {
	Name fromJSON `json:"name"`
}

// emit queues an event if the App is there to hear it. Only then is the payload built.
func (r *Repo) emit(event, action string, by *account, payload func(envelopeJSON) []byte) {
	r.noteForWorkflows(event, action, by, payload)
	if inst := r.installation(); inst != nil && inst.suspended.IsZero() && r.s.hears(event, action) {
		r.s.outbox.add(event, payload(envelopeJSON{action, r.json(), r.s.userJSON(by), identity(inst.id)}))
	}
}

func (r *Repo) emitRepository(by *account, action string, changes *changesJSON) {
	r.emit("repository", action, by, func(e envelopeJSON) []byte {
		return encode(struct {
			envelopeJSON
			Changes *changesJSON `json:"changes,omitempty"`
		}{e, changes})
	})
}

type gitUserJSON struct {
	Name     string `json:"name"`
	Email    string `json:"email"`
	Username string `json:"username,omitempty"`
}

type eventCommitJSON struct {
	ID        string      `json:"id"`
	TreeID    string      `json:"tree_id"`
	Message   string      `json:"message"`
	Timestamp time.Time   `json:"timestamp"`
	Author    gitUserJSON `json:"author"`
	Committer gitUserJSON `json:"committer"`
}

func (s *Server) eventCommit(c *gitdb.Commit) eventCommitJSON {
	user := func(sig gitdb.Signature) gitUserJSON {
		return gitUserJSON{sig.Name, sig.Email, s.accountByEmail(sig.Email).name()}
	}
	return eventCommitJSON{c.SHA, c.Tree.SHA, c.Message, c.Committer.When, user(c.Author), user(c.Committer)}
}

type pushedCommitJSON struct {
	eventCommitJSON
	URL      string   `json:"url"`
	Distinct bool     `json:"distinct"`
	Added    []string `json:"added"`
	Removed  []string `json:"removed"`
	Modified []string `json:"modified"`
}

func (r *Repo) pushedCommit(c *gitdb.Commit, distinct bool) pushedCommitJSON {
	paths := map[string][]string{"added": {}, "removed": {}, "modified": {}}
	for _, change := range gitdb.Diff(c.ParentTree(), c.Tree) {
		paths[changeStatus(change)] = append(paths[changeStatus(change)], change.Path)
	}
	return pushedCommitJSON{r.s.eventCommit(c), r.htmlURL() + "/commit/" + c.SHA, distinct, paths["added"], paths["removed"], paths["modified"]}
}

// emitPush takes the tips from before the push, to tell which commits are new to the repository.
func (r *Repo) emitPush(by *account, change refChange, known []*gitdb.Commit) {
	// In this event, two of the repository's times are numbers.
	type pushRepoJSON struct {
		repoJSON
		CreatedAt int64 `json:"created_at"`
		PushedAt  int64 `json:"pushed_at"`
	}
	r.emit("push", "", by, func(e envelopeJSON) []byte {
		commits, distinct := change.to.Commit.Since(known...), map[*gitdb.Commit]bool{}
		for _, c := range commits {
			distinct[c] = true
		}
		if !change.creates() {
			commits = change.to.Commit.Since(change.from.Commit)
		}
		render := func(c *gitdb.Commit) pushedCommitJSON { return r.pushedCommit(c, distinct[c]) }
		var head *pushedCommitJSON
		if !change.deletes() {
			head = new(render(change.to.Commit))
		}
		return encode(struct {
			envelopeJSON
			Repository pushRepoJSON       `json:"repository"`
			Ref        string             `json:"ref"`
			Before     string             `json:"before"`
			After      string             `json:"after"`
			Created    bool               `json:"created"`
			Deleted    bool               `json:"deleted"`
			Forced     bool               `json:"forced"`
			BaseRef    null               `json:"base_ref"`
			Compare    string             `json:"compare"`
			Pusher     gitUserJSON        `json:"pusher"`
			Commits    []pushedCommitJSON `json:"commits"`
			HeadCommit *pushedCommitJSON  `json:"head_commit"`
		}{
			envelopeJSON: e, Repository: pushRepoJSON{e.Repository, r.created.Unix(), r.pushed.Unix()},
			Ref: change.name, Before: change.before(), After: change.after(),
			Created: change.creates(), Deleted: change.deletes(), Forced: change.forced(),
			Compare: r.htmlURL() + "/compare/" + change.before() + "..." + change.after(),
			Pusher:  gitUserJSON{Name: by.login, Email: by.email()},
			Commits: each(firstN(commits, maxPushedCommits), render), HeadCommit: head,
		})
	})
}

// pullEventJSON holds the fields that only some pull_request actions have.
type pullEventJSON struct {
	Before            string       `json:"before,omitempty"`
	After             string       `json:"after,omitempty"`
	Label             *labelJSON   `json:"label,omitempty"`
	Changes           *changesJSON `json:"changes,omitempty"`
	RequestedReviewer *userJSON    `json:"requested_reviewer,omitempty"`
	RequestedTeam     *teamJSON    `json:"requested_team,omitempty"`
}

// announce marks the pull request as updated, and sends the event.
func (p *Pull) announce(by *account, action string, extra pullEventJSON) {
	p.touch()
	p.repo.emit("pull_request", action, by, func(e envelopeJSON) []byte {
		return encode(struct {
			envelopeJSON
			pullEventJSON
			Number      int          `json:"number"`
			PullRequest fullPullJSON `json:"pull_request"`
		}{e, extra, p.number, p.fullJSON()})
	})
	p.startWorkflows(by, "pull_request", action, p.head)
}

func (p *Pull) emitReview(by *account, action string, rv *review) {
	p.repo.emit("pull_request_review", action, by, func(e envelopeJSON) []byte {
		// Unlike the API, the event has the state in lower case.
		out := p.reviewJSON(rv)
		out.State = strings.ToLower(out.State)
		return encode(struct {
			envelopeJSON
			Review      reviewJSON `json:"review"`
			PullRequest pullJSON   `json:"pull_request"`
		}{e, out, p.json()})
	})
}

// announce marks the comment's pull request as updated, and sends the event.
func (cm *comment) announce(by *account, action string, changes *changesJSON) {
	type issuePullJSON struct {
		URL     string `json:"url"`
		HTMLURL string `json:"html_url"`
	}
	type issueJSON struct {
		identityJSON
		issueCoreJSON
		URL         string        `json:"url"`
		Comments    int           `json:"comments"`
		PullRequest issuePullJSON `json:"pull_request"`
	}
	p := cm.pull
	p.touch()
	p.repo.emit("issue_comment", action, by, func(e envelopeJSON) []byte {
		issue := issueJSON{identity(p.id), p.issueCore(), p.issueURL(), len(p.comments), issuePullJSON{p.apiURL(), p.htmlURL()}}
		return encode(struct {
			envelopeJSON
			Issue   issueJSON    `json:"issue"`
			Comment commentJSON  `json:"comment"`
			Changes *changesJSON `json:"changes,omitempty"`
		}{e, issue, cm.json(), changes})
	})
}

func (p *Pull) emitMergeGroup(by *account) {
	type groupJSON struct {
		HeadSHA    string          `json:"head_sha"`
		HeadRef    string          `json:"head_ref"`
		BaseSHA    string          `json:"base_sha"`
		BaseRef    string          `json:"base_ref"`
		HeadCommit eventCommitJSON `json:"head_commit"`
	}
	g := p.group
	p.repo.emit("merge_group", "checks_requested", by, func(e envelopeJSON) []byte {
		return encode(struct {
			envelopeJSON
			MergeGroup groupJSON `json:"merge_group"`
		}{e, groupJSON{g.head.SHA, g.ref, g.base.SHA, headsPrefix + p.baseRef, p.s.eventCommit(g.head)}})
	})
}

func (r *Repo) emitCheckRun(by *account, action string, run *checkRun) {
	r.emit("check_run", action, by, func(e envelopeJSON) []byte {
		return encode(struct {
			envelopeJSON
			CheckRun checkRunJSON `json:"check_run"`
		}{e, r.checkRunJSON(run)})
	})
}

func (r *Repo) emitStatus(by *account, st *commitStatus) {
	r.emit("status", "", by, func(e envelopeJSON) []byte {
		var commit *commitJSON
		if c := r.resolve(st.sha); c != nil {
			commit = new(r.commitJSON(c))
		}
		return encode(struct {
			envelopeJSON
			ID        int64       `json:"id"`
			SHA       string      `json:"sha"`
			Name      string      `json:"name"`
			Context   string      `json:"context"`
			State     string      `json:"state"`
			Commit    *commitJSON `json:"commit"`
			CreatedAt time.Time   `json:"created_at"`
			UpdatedAt time.Time   `json:"updated_at"`
		}{e, st.id, st.sha, r.fullName(), st.context, st.state, commit, st.created, st.created})
	})
}

func (r *Repo) emitPageBuild(b *pagesBuild) {
	r.emit("page_build", "", b.pusher, func(e envelopeJSON) []byte {
		return encode(struct {
			envelopeJSON
			ID    int64     `json:"id"`
			Build buildJSON `json:"build"`
		}{e, b.id, r.buildJSON(b)})
	})
}

func (rel *release) emit(by *account, action string) {
	rel.repo.emit("release", action, by, func(e envelopeJSON) []byte {
		return encode(struct {
			envelopeJSON
			Release releaseJSON `json:"release"`
		}{e, rel.json()})
	})
}

// installationEventJSON is the envelope of the events that have no repository.
type installationEventJSON struct {
	Action       string                `json:"action"`
	Installation eventInstallationJSON `json:"installation"`
	Sender       *userJSON             `json:"sender"`
}

// eventInstallationJSON has its times as numbers, which GitHub sends in some of these events.
type eventInstallationJSON struct {
	installationJSON
	CreatedAt int64 `json:"created_at"`
	UpdatedAt int64 `json:"updated_at"`
}

type briefRepoJSON struct {
	identityJSON
	Name     string `json:"name"`
	FullName string `json:"full_name"`
	Private  bool   `json:"private"`
}

func (r *Repo) briefJSON() briefRepoJSON {
	return briefRepoJSON{identity(r.id), r.name, r.fullName(), r.private}
}

func (s *Server) installationEvent(inst *installation, action string) installationEventJSON {
	created := inst.created.Unix()
	return installationEventJSON{action, eventInstallationJSON{s.installationJSON(inst), created, created}, s.userJSON(inst.account)}
}

func (s *Server) emitInstallation(inst *installation, action string) {
	var repos []*Repo
	if action != "suspend" && action != "unsuspend" {
		repos = filter(s.repos, inst.covers)
	}
	s.outbox.add("installation", encode(struct {
		installationEventJSON
		Repositories []briefRepoJSON `json:"repositories,omitempty"`
	}{s.installationEvent(inst, action), each(repos, (*Repo).briefJSON)}))
}

func (s *Server) emitSelection(inst *installation, action string, added, removed []*Repo) {
	if len(added)+len(removed) == 0 {
		return
	}
	s.outbox.add("installation_repositories", encode(struct {
		installationEventJSON
		Selection string          `json:"repository_selection"`
		Added     []briefRepoJSON `json:"repositories_added"`
		Removed   []briefRepoJSON `json:"repositories_removed"`
	}{s.installationEvent(inst, action), inst.selection(), each(added, (*Repo).briefJSON), each(removed, (*Repo).briefJSON)}))
}
