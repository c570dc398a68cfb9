package githubsim

import (
	"encoding/base64"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const maxInlineContent = 1 << 20

type contentJSON struct {
	Type        string           `json:"type"`
	Name        string           `json:"name"`
	Path        string           `json:"path"`
	SHA         string           `json:"sha"`
	Size        int              `json:"size"`
	Encoding    string           `json:"encoding,omitempty"`
	Content     *string          `json:"content,omitempty"`
	Target      string           `json:"target,omitempty"`
	URL         string           `json:"url"`
	GitURL      string           `json:"git_url"`
	HTMLURL     string           `json:"html_url"`
	DownloadURL null             `json:"download_url"`
	Links       contentLinksJSON `json:"_links"`
}

type contentLinksJSON struct {
	Self string `json:"self"`
	Git  string `json:"git"`
	HTML string `json:"html"`
}

func (r *Repo) contentJSON(rev, name string, entry gitdb.Entry) contentJSON {
	var kind string
	switch entry.Mode {
	case gitdb.Directory:
		kind = "dir"
	case gitdb.Symlink:
		kind = "symlink"
	default:
		kind = "file"
	}
	links := contentLinksJSON{
		Self: r.apiURL() + "/contents/" + name + "?ref=" + rev,
		Git:  r.apiURL() + "/git/" + objectType(entry.Mode) + "s/" + entry.SHA,
		HTML: r.htmlURL() + "/" + objectType(entry.Mode) + "/" + rev + "/" + name,
	}
	// A directory has no blob, and its size is given as zero.
	data, _ := r.git.Blob(entry.SHA)
	return contentJSON{
		Type: kind, Name: path.Base(name), Path: name, SHA: entry.SHA, Size: len(data),
		URL: links.Self, GitURL: links.Git, HTMLURL: links.HTML, Links: links,
	}
}

func (c *call) getContents() reply {
	r, name := c.repo, strings.Trim(c.args[0], "/")
	if r.git.Empty() {
		return failed(refuse(http.StatusNotFound, "This repository is empty."))
	}
	rev := c.param("ref", r.defaultBranch)
	commit := r.resolve(rev)
	if commit == nil {
		return failed(refuse(http.StatusNotFound, "No commit found for the ref %s", rev))
	}
	entry := commit.Tree.Find(name)
	if dir, err := r.git.Tree(entry.SHA); err == nil {
		return ok(each(slices.Sorted(maps.Keys(dir.Entries)), func(child string) contentJSON {
			return r.contentJSON(rev, name+"/"+child, dir.Entries[child])
		}))
	}
	data, err := r.git.Blob(entry.SHA)
	if err != nil {
		return notFound()
	}
	if entry.Mode == gitdb.Symlink {
		target := commit.Tree.Find(path.Join(path.Dir(name), string(data)))
		if path.IsAbs(string(data)) || (target.Mode != gitdb.Regular && target.Mode != gitdb.Executable) {
			out := r.contentJSON(rev, name, entry)
			out.Target = string(data)
			return ok(out)
		}
		entry = target
		if data, err = r.git.Blob(entry.SHA); err != nil {
			return failed(err)
		}
	}
	if c.accepts(".raw") {
		return rawReply(http.StatusOK, "application/vnd.github.raw", data)
	}
	out := r.contentJSON(rev, name, entry)
	out.Encoding, out.Content = "none", new("")
	if len(data) <= maxInlineContent {
		out.Encoding, out.Content = "base64", new(wrappedBase64(data))
	}
	return ok(out)
}

// wrappedBase64 breaks lines after 60 characters, as GitHub does.
func wrappedBase64(data []byte) string {
	var text []byte
	for chunk := range slices.Chunk(data, 45) {
		text = append(base64.StdEncoding.AppendEncode(text, chunk), '\n')
	}
	return string(text)
}
