package githubsim

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// Files are changes to a tree, by slash-separated path.
type Files map[string]File

// File is the new state of a path.
type File struct {
	Data []byte
	// Link, if set, makes a symbolic link to that target.
	Link string
	// Delete removes the file, or the whole directory.
	Delete     bool
	Executable bool
}

// Text makes regular files.
func Text(texts map[string]string) Files {
	files := Files{}
	for path, text := range texts {
		files[path] = File{Data: []byte(text)}
	}
	return files
}

// Commit describes a commit.
type Commit struct {
	SHA, Message, AuthorName, AuthorEmail string
	Parents                               []string
	// Verified is true for the commits that GitHub signs.
	Verified bool
}

// Commit pushes changes on top of a branch. A missing branch starts from the
// default branch or, if that is missing too, from nothing.
func (r *Repo) Commit(login, branch, message string, f Files) (sha string, err error) {
	defer r.s.lock()()
	parent := r.tip(branch)
	if parent == nil {
		parent = r.tip(r.defaultBranch)
	}
	return r.commitFiles(r.s.user(login), branch, message, parent, f)
}

// CommitOrphan pushes a commit without parents that holds only f, by force if the branch exists.
func (r *Repo) CommitOrphan(login, branch, message string, f Files) (string, error) {
	defer r.s.lock()()
	return r.commitFiles(r.s.user(login), branch, message, nil, f)
}

func (r *Repo) commitFiles(by *account, branch, message string, parent *gitdb.Commit, files Files) (string, error) {
	draft := gitdb.Commit{Message: message, Author: r.s.signature(by), Committer: r.s.signature(by)}
	listing := gitdb.Listing{}
	if parent != nil {
		draft.Parents, listing = []*gitdb.Commit{parent}, parent.Tree.List()
	}
	// Deletions go first, so that one commit can replace a directory.
	for path, file := range files {
		if file.Delete {
			listing.Remove(path)
		}
	}
	for path, file := range files {
		mode, data := gitdb.Regular, file.Data
		switch {
		case file.Delete:
			continue
		case file.Link != "":
			mode, data = gitdb.Symlink, []byte(file.Link)
		case file.Executable:
			mode = gitdb.Executable
		}
		sha, err := r.git.WriteBlob(data)
		if err != nil {
			return "", err
		}
		listing.Put(path, gitdb.Entry{Mode: mode, SHA: sha})
	}
	var err error
	if draft.Tree, err = r.git.WriteTree(listing); err != nil {
		return "", err
	}
	commit, err := r.git.WriteCommit(draft)
	if err != nil {
		return "", err
	}
	return commit.SHA, r.moveRef(by, headsPrefix+branch, gitdb.At(commit))
}

// ReadFile returns a file's content, or a link's target, at a branch, tag or
// SHA. If either is missing, the error matches fs.ErrNotExist.
func (r *Repo) ReadFile(rev, path string) ([]byte, error) {
	defer r.s.lock()()
	commit, err := r.mustResolve(rev)
	if err != nil {
		return nil, err
	}
	entry := commit.Tree.Find(path)
	if entry.SHA == "" {
		return nil, fmt.Errorf("%s at %s: %w", path, rev, fs.ErrNotExist)
	}
	data, err := r.git.Blob(entry.SHA)
	return slices.Clone(data), err
}

// ReadTree returns every file at a branch, tag or SHA.
func (r *Repo) ReadTree(rev string) (map[string][]byte, error) {
	defer r.s.lock()()
	commit, err := r.mustResolve(rev)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for path, entry := range commit.Tree.List() {
		if entry.Mode == gitdb.Submodule {
			continue
		}
		data, err := r.git.Blob(entry.SHA)
		if err != nil {
			return nil, err
		}
		files[path] = slices.Clone(data)
	}
	return files, nil
}

// Log returns the first-parent history, newest first.
func (r *Repo) Log(rev string) ([]Commit, error) {
	defer r.s.lock()()
	c, err := r.mustResolve(rev)
	if err != nil {
		return nil, err
	}
	var log []Commit
	for ; ; c = c.Parents[0] {
		log = append(log, Commit{
			SHA: c.SHA, Message: c.Message, AuthorName: c.Author.Name, AuthorEmail: c.Author.Email,
			Parents: each(c.Parents, func(p *gitdb.Commit) string { return p.SHA }), Verified: r.s.signed[c.SHA],
		})
		if len(c.Parents) == 0 {
			return log, nil
		}
	}
}
