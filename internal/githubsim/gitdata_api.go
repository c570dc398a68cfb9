package githubsim

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// withHistory guards the Git Data operations, none of which work in an empty repository.
func withHistory(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if c.repo.git.Empty() {
			return failed(errEmptyRepo())
		}
		return handle(c)
	}
}

func (c *call) createBlob() reply {
	var in struct {
		Content  *string `json:"content"`
		Encoding string  `json:"encoding"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if err := checkEnum("encoding", in.Encoding, "utf-8", "base64"); err != nil {
		return failed(err)
	}
	if in.Content == nil {
		return failed(errNotSupplied("content"))
	}
	data := []byte(*in.Content)
	if in.Encoding == "base64" {
		var err error
		if data, err = base64.StdEncoding.DecodeString(*in.Content); err != nil {
			return failed(invalidField("Blob", "content", "invalid"))
		}
	}
	sha, err := c.repo.git.WriteBlob(data)
	if err != nil {
		return failed(err)
	}
	return created(c.repo.pointer("/git/blobs/", sha))
}

func objectType(m gitdb.Mode) string {
	switch m {
	case gitdb.Directory:
		return "tree"
	case gitdb.Submodule:
		return "commit"
	default:
		return "blob"
	}
}

type treeEdit struct {
	Path string     `json:"path"`
	Mode gitdb.Mode `json:"mode"`
	// SHA is raw because null, which deletes, differs from leaving it out.
	SHA     json.RawMessage `json:"sha"`
	Content *string         `json:"content"`
}

func (e treeEdit) apply(objects *gitdb.Objects, listing gitdb.Listing) error {
	modes := []gitdb.Mode{gitdb.Regular, gitdb.Executable, gitdb.Symlink, gitdb.Submodule, gitdb.Directory}
	if !slices.Contains(modes, e.Mode) {
		return unprocessable("Must supply a valid tree.mode")
	}
	if (e.SHA == nil) == (e.Content == nil) {
		return unprocessable("Must supply either tree.sha or tree.content. Request will be rejected if both are present.")
	}
	if string(e.SHA) == "null" {
		if !listing.Remove(e.Path) {
			return unprocessable("GitRPC::BadObjectState")
		}
		return nil
	}
	sha := strings.Trim(string(e.SHA), `"`)
	var err error
	if e.Content != nil {
		if sha, err = objects.WriteBlob([]byte(*e.Content)); err != nil {
			return err
		}
	}
	bad := unprocessable("tree.sha %s is not a valid %s", sha, objectType(e.Mode))
	if e.Mode == gitdb.Directory {
		tree, err := objects.Tree(sha)
		if err != nil {
			return bad
		}
		listing.Remove(e.Path)
		listing.Graft(e.Path, tree)
		return nil
	}
	if _, err := objects.Blob(sha); err != nil && (e.Mode != gitdb.Submodule || !gitdb.IsSHA(sha)) {
		return bad
	}
	listing.Put(e.Path, gitdb.Entry{Mode: e.Mode, SHA: sha})
	return nil
}

func (c *call) createTree() reply {
	var in struct {
		BaseTree string     `json:"base_tree"`
		Tree     []treeEdit `json:"tree"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if len(in.Tree) == 0 {
		return failed(unprocessable("Invalid tree info"))
	}
	objects := c.repo.git.Objects
	var base *gitdb.Tree
	if commit, err := objects.Commit(in.BaseTree); err == nil {
		base = commit.Tree
	} else if base, err = objects.Tree(in.BaseTree); err != nil && in.BaseTree != "" {
		return failed(unprocessable("base_tree is not a valid tree oid"))
	}
	listing := base.List()
	for _, edit := range in.Tree {
		if err := edit.apply(objects, listing); err != nil {
			return failed(err)
		}
	}
	tree, err := objects.WriteTree(listing)
	if errors.Is(err, gitdb.ErrBadPath) {
		return failed(unprocessable("tree.path contains a malformed path component"))
	}
	if err != nil {
		return failed(err)
	}
	type entryJSON struct {
		Path string     `json:"path"`
		Mode gitdb.Mode `json:"mode"`
		Type string     `json:"type"`
		SHA  string     `json:"sha"`
	}
	entries := each(slices.Sorted(maps.Keys(tree.Entries)), func(name string) entryJSON {
		e := tree.Entries[name]
		return entryJSON{name, e.Mode, objectType(e.Mode), e.SHA}
	})
	return created(struct {
		pointerJSON
		Truncated bool        `json:"truncated"`
		Tree      []entryJSON `json:"tree"`
	}{pointerJSON: c.repo.pointer("/git/trees/", tree.SHA), Tree: entries})
}

type gitCommitJSON struct {
	commitPointerJSON
	commitCoreJSON
	NodeID  string              `json:"node_id"`
	Parents []commitPointerJSON `json:"parents"`
}

func (r *Repo) gitCommitJSON(c *gitdb.Commit) gitCommitJSON {
	pointer := func(c *gitdb.Commit) commitPointerJSON { return r.commitPointer("/git/commits/", c) }
	return gitCommitJSON{pointer(c), r.commitCore(c), "C_" + c.SHA, each(c.Parents, pointer)}
}

// over fills in what a request left out of a signature.
func (s *signatureJSON) over(fallback gitdb.Signature) gitdb.Signature {
	if s == nil {
		return fallback
	}
	return gitdb.Signature{Name: cmp.Or(s.Name, fallback.Name), Email: cmp.Or(s.Email, fallback.Email), When: cmp.Or(s.When, fallback.When)}
}

func (c *call) createGitCommit() reply {
	var in struct {
		Message   string         `json:"message"`
		Tree      string         `json:"tree"`
		Parents   []string       `json:"parents"`
		Author    *signatureJSON `json:"author"`
		Committer *signatureJSON `json:"committer"`
		Signature string         `json:"signature"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if in.Message == "" {
		return failed(errNotSupplied("message"))
	}
	r := c.repo
	tree, err := r.git.Tree(in.Tree)
	if err != nil {
		return failed(unprocessable("Tree SHA does not exist"))
	}
	draft := gitdb.Commit{Message: in.Message, Tree: tree, Author: in.Author.over(c.signature(c.who.account))}
	draft.Committer = in.Committer.over(draft.Author)
	for _, sha := range in.Parents {
		parent, err := r.git.Commit(sha)
		if err != nil {
			return failed(unprocessable("Parent SHA does not exist or is not a commit object"))
		}
		draft.Parents = append(draft.Parents, parent)
	}
	store := r.git.WriteCommit
	if c.who.installation != nil && in.Author == nil && in.Committer == nil && in.Signature == "" {
		store = r.writeSigned
	}
	commit, err := store(draft)
	if err != nil {
		return failed(err)
	}
	return created(r.gitCommitJSON(commit))
}

// writeSigned commits as GitHub itself. The API shows the commit as verified, though the object has no signature.
func (r *Repo) writeSigned(draft gitdb.Commit) (*gitdb.Commit, error) {
	draft.Committer = r.s.webFlow()
	commit, err := r.git.WriteCommit(draft)
	if err != nil {
		return nil, err
	}
	r.s.signed[commit.SHA] = true
	return commit, nil
}

func (c *call) getGitCommit() reply {
	commit, err := c.repo.git.Commit(c.args[0])
	if err != nil {
		return notFound()
	}
	return ok(c.repo.gitCommitJSON(commit))
}
