package githubsim

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const (
	maxListedCommits = 250
	maxFilesPerPage  = 300
	maxListedFiles   = 3000
)

type pointerJSON struct {
	SHA string `json:"sha"`
	URL string `json:"url"`
}

func (r *Repo) pointer(collection, sha string) pointerJSON {
	return pointerJSON{sha, r.apiURL() + collection + sha}
}

type commitPointerJSON struct {
	pointerJSON
	HTMLURL string `json:"html_url"`
}

func (r *Repo) commitPointer(collection string, c *gitdb.Commit) commitPointerJSON {
	return commitPointerJSON{r.pointer(collection, c.SHA), r.htmlURL() + "/commit/" + c.SHA}
}

type signatureJSON struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	When  time.Time `json:"date"`
}

type verificationJSON struct {
	Verified   bool       `json:"verified"`
	Reason     string     `json:"reason"`
	Signature  null       `json:"signature"`
	Payload    null       `json:"payload"`
	VerifiedAt *time.Time `json:"verified_at"`
}

// commitCoreJSON is what the two views of a commit have in common.
type commitCoreJSON struct {
	Message      string           `json:"message"`
	Author       signatureJSON    `json:"author"`
	Committer    signatureJSON    `json:"committer"`
	Tree         pointerJSON      `json:"tree"`
	Verification verificationJSON `json:"verification"`
}

func (r *Repo) commitCore(c *gitdb.Commit) commitCoreJSON {
	verification := verificationJSON{Reason: "unsigned"}
	if r.s.signed[c.SHA] {
		verification = verificationJSON{Verified: true, Reason: "valid", VerifiedAt: &c.Committer.When}
	}
	return commitCoreJSON{
		Message: c.Message, Author: signatureJSON(c.Author), Committer: signatureJSON(c.Committer),
		Tree: r.pointer("/git/trees/", c.Tree.SHA), Verification: verification,
	}
}

type commitDetailJSON struct {
	commitCoreJSON
	URL          string `json:"url"`
	CommentCount int    `json:"comment_count"`
}

type commitJSON struct {
	commitPointerJSON
	NodeID      string              `json:"node_id"`
	CommentsURL string              `json:"comments_url"`
	Commit      commitDetailJSON    `json:"commit"`
	Author      *userJSON           `json:"author"`
	Committer   *userJSON           `json:"committer"`
	Parents     []commitPointerJSON `json:"parents"`
}

func (r *Repo) commitJSON(c *gitdb.Commit) commitJSON {
	self := r.commitPointer("/commits/", c)
	return commitJSON{
		commitPointerJSON: self, NodeID: "C_" + c.SHA, CommentsURL: self.URL + "/comments",
		Commit:    commitDetailJSON{commitCoreJSON: r.commitCore(c), URL: r.apiURL() + "/git/commits/" + c.SHA},
		Author:    r.s.userJSON(r.s.accountByEmail(c.Author.Email)),
		Committer: r.s.userJSON(r.s.accountByEmail(c.Committer.Email)),
		Parents:   each(c.Parents, func(p *gitdb.Commit) commitPointerJSON { return r.commitPointer("/commits/", p) }),
	}
}

type fileJSON struct {
	SHA              string `json:"sha"`
	Filename         string `json:"filename"`
	PreviousFilename string `json:"previous_filename,omitempty"`
	Status           string `json:"status"`
	Additions        int    `json:"additions"`
	Deletions        int    `json:"deletions"`
	Changes          int    `json:"changes"`
	BlobURL          string `json:"blob_url"`
	RawURL           string `json:"raw_url"`
	ContentsURL      string `json:"contents_url"`
}

func changeStatus(c gitdb.Change) string {
	switch {
	case c.OldPath != "":
		return "renamed"
	case c.Old.SHA == "":
		return "added"
	case c.New.SHA == "":
		return "removed"
	default:
		return "modified"
	}
}

func (r *Repo) filesJSON(at *gitdb.Commit, changes []gitdb.Change) []fileJSON {
	return each(changes, func(c gitdb.Change) fileJSON {
		added, removed := r.git.CountLines(c)
		path := url.PathEscape(c.Path)
		return fileJSON{
			SHA: cmp.Or(c.New.SHA, c.Old.SHA), Filename: c.Path, PreviousFilename: c.OldPath, Status: changeStatus(c),
			Additions: added, Deletions: removed, Changes: added + removed,
			BlobURL:     r.htmlURL() + "/blob/" + at.SHA + "/" + path,
			RawURL:      r.htmlURL() + "/raw/" + at.SHA + "/" + path,
			ContentsURL: r.apiURL() + "/contents/" + path + "?ref=" + at.SHA,
		}
	})
}

func errEmptyRepo() error { return refuse(http.StatusConflict, "Git Repository is empty.") }

// commitArg resolves the first argument.
func (c *call) commitArg() (*gitdb.Commit, error) {
	if c.repo.git.Empty() {
		return nil, errEmptyRepo()
	}
	if commit := c.repo.resolve(c.args[0]); commit != nil {
		return commit, nil
	}
	return nil, unprocessable("No commit found for SHA: %s", c.args[0])
}

func (c *call) getCommit() reply {
	commit, err := c.commitArg()
	if err != nil {
		return failed(err)
	}
	if c.accepts(".sha") {
		return rawReply(http.StatusOK, "application/vnd.github.sha", []byte(commit.SHA))
	}
	size := maxFilesPerPage
	if c.query.Has("per_page") {
		size = c.pageSize()
	}
	changes := firstN(gitdb.DiffWithMoves(commit.ParentTree(), commit.Tree), maxListedFiles)
	return ok(struct {
		commitJSON
		Files []fileJSON `json:"files"`
	}{c.repo.commitJSON(commit), c.repo.filesJSON(commit, pageOf(c, changes, size))})
}

func (c *call) compare() reply {
	r, span := c.repo, c.args[0]
	baseRev, headRev, _ := strings.Cut(span, "...")
	base, head := r.resolve(baseRev), r.resolve(headRev)
	if base == nil || head == nil {
		return notFound()
	}
	common := gitdb.MergeBase(base, head)
	if common == nil {
		return failed(refuse(http.StatusNotFound, "No common ancestor between %s and %s.", baseRev, headRev))
	}
	status := "diverged"
	switch {
	case base == head:
		status = "identical"
	case common == base:
		status = "ahead"
	case common == head:
		status = "behind"
	}
	ahead := head.Since(base)
	// Unpaged, the list is cut to its newest commits without a Link to the rest.
	shown := ahead[max(len(ahead)-maxListedCommits, 0):]
	if c.query.Has("page") || c.query.Has("per_page") {
		shown = page(c, ahead)
	}
	var files []fileJSON
	if c.positive("page", 1) == 1 {
		files = r.filesJSON(head, firstN(gitdb.DiffWithMoves(common.Tree, head.Tree), maxFilesPerPage))
	}
	web := r.htmlURL() + "/compare/" + span
	return ok(struct {
		URL          string       `json:"url"`
		HTMLURL      string       `json:"html_url"`
		PermalinkURL string       `json:"permalink_url"`
		DiffURL      string       `json:"diff_url"`
		PatchURL     string       `json:"patch_url"`
		Base         commitJSON   `json:"base_commit"`
		MergeBase    commitJSON   `json:"merge_base_commit"`
		Status       string       `json:"status"`
		AheadBy      int          `json:"ahead_by"`
		BehindBy     int          `json:"behind_by"`
		TotalCommits int          `json:"total_commits"`
		Commits      []commitJSON `json:"commits"`
		Files        []fileJSON   `json:"files,omitzero"`
	}{
		URL: r.apiURL() + "/compare/" + span, HTMLURL: web, PermalinkURL: web, DiffURL: web + ".diff", PatchURL: web + ".patch",
		Base: r.commitJSON(base), MergeBase: r.commitJSON(common), Status: status,
		AheadBy: len(ahead), BehindBy: len(base.Since(head)), TotalCommits: len(ahead),
		Commits: each(shown, r.commitJSON), Files: files,
	})
}
