package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"
	"unicode/utf8"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/world/git"
)

// FileEdit sets a path to Data or, if that is nil, to an object that GitHub
// has already. With neither, it deletes the path.
type FileEdit struct {
	Path   string
	Object git.Object
	Data   []byte
}

const maxInlineBytes = 4 << 20

// isPlainText leaves out whatever a server might normalise.
func isPlainText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsAny(data, "\x00\r\ufeff")
}

// CreateCommit makes a commit from a tree and edits to it. It names no author, so GitHub signs it as the App.
func (r *Repo) CreateCommit(ctx context.Context, message string, parents []git.OID, tree git.OID, edits []FileEdit) (git.OID, error) {
	type entry struct {
		Path string   `json:"path"`
		Mode git.Mode `json:"mode"`
		Type string   `json:"type"`
		// A null SHA deletes the path, so it is left out only beside content.
		SHA     json.RawMessage `json:"sha,omitempty"`
		Content string          `json:"content,omitempty"`
	}
	var (
		entries []entry
		inline  int
	)
	for _, edit := range edits {
		e := entry{Path: edit.Path, Mode: edit.Object.Mode, Type: "blob", SHA: json.RawMessage("null")}
		switch e.Mode {
		case "":
			e.Mode = git.ModeFile
		case git.ModeSubmodule:
			e.Type = "commit"
		default:
		}
		// Text travels with the tree, since each further request counts against GitHub's limit on writes.
		if len(edit.Data) > 0 && inline+len(edit.Data) <= maxInlineBytes && isPlainText(edit.Data) {
			e.SHA, e.Content, inline = nil, string(edit.Data), inline+len(edit.Data)
			entries = append(entries, e)
			continue
		}
		if edit.Data != nil {
			// Base64 keeps every byte, whatever the file's encoding.
			content := base64.StdEncoding.EncodeToString(edit.Data)
			blob, _, err := r.write.Git.CreateBlob(ctx, r.owner, r.name, &gh.Blob{Content: &content, Encoding: gh.String("base64")})
			if err != nil {
				return "", classify("store "+edit.Path, err)
			}
			edit.Object.ID = git.OID(blob.GetSHA())
		}
		if edit.Object.ID != "" {
			e.SHA = json.RawMessage(`"` + edit.Object.ID + `"`)
		}
		entries = append(entries, e)
	}
	var created struct {
		SHA git.OID `json:"sha"`
	}
	if len(entries) > 0 {
		body := struct {
			Base    git.OID `json:"base_tree,omitempty"`
			Entries []entry `json:"tree"`
		}{tree, entries}
		if err := send(ctx, r.write, "create a tree", http.MethodPost, r.path("git/trees"), body, &created); err != nil {
			return "", err
		}
		tree = created.SHA
	}
	body := struct {
		Message string    `json:"message"`
		Tree    git.OID   `json:"tree"`
		Parents []git.OID `json:"parents,omitempty"`
	}{message, tree, parents}
	err := send(ctx, r.write, "create a commit", http.MethodPost, r.path("git/commits"), body, &created)
	return created.SHA, err
}

func branchRef(branch string, commit git.OID) *gh.Reference {
	return &gh.Reference{Ref: gh.String("refs/heads/" + branch), Object: &gh.GitObject{SHA: gh.String(string(commit))}}
}

// CreateBranch creates a branch.
func (r *Repo) CreateBranch(ctx context.Context, branch string, commit git.OID) error {
	_, _, err := r.write.Git.CreateRef(ctx, r.owner, r.name, branchRef(branch, commit))
	return classify("create branch "+branch, err)
}

// AdvanceBranch moves a branch forward. GitHub refuses if someone pushed in between.
func (r *Repo) AdvanceBranch(ctx context.Context, branch string, commit git.OID) error {
	_, _, err := r.write.Git.UpdateRef(ctx, r.owner, r.name, branchRef(branch, commit), false)
	return classify("update branch "+branch, err)
}

// ResetBranch points a branch at a commit, whatever it held.
func (r *Repo) ResetBranch(ctx context.Context, branch string, commit git.OID) error {
	_, _, err := r.write.Git.UpdateRef(ctx, r.owner, r.name, branchRef(branch, commit), true)
	return classify("reset branch "+branch, err)
}

// DeleteBranch deletes a branch.
func (r *Repo) DeleteBranch(ctx context.Context, branch string) error {
	_, err := r.write.Git.DeleteRef(ctx, r.owner, r.name, "heads/"+branch)
	return classify("delete branch "+branch, err)
}

// Pushes returns the newest page of GitHub's log of pushes to a branch, newest
// first. It is empty on a server that has no such log.
func (r *Repo) Pushes(ctx context.Context, branch string) ([]approval.Push, error) {
	var entries []struct {
		Before    string    `json:"before"`
		After     string    `json:"after"`
		Timestamp time.Time `json:"timestamp"`
		Type      string    `json:"activity_type"`
		Actor     *gh.User  `json:"actor"`
	}
	query := url.Values{"ref": {"refs/heads/" + branch}, "direction": {"desc"}, "per_page": {"100"}}
	err := send(ctx, r.read, "read the activity log", http.MethodGet, r.path("activity?%s", query.Encode()), nil, &entries)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	pushes := make([]approval.Push, len(entries))
	for i, e := range entries {
		pushes[i] = approval.Push{Before: e.Before, After: e.After, At: e.Timestamp, ByApp: e.Actor.GetID() == r.Bot.ID, FastForward: e.Type == "push", Forced: e.Type == "force_push"}
		pushes[i].By = e.Actor.GetLogin()
		pushes[i].Merge = e.Type == "pr_merge" || e.Type == "merge_queue_merge"
	}
	return pushes, err
}
