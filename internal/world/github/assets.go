package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/git"
)

// AssetRelease is a release as a store of files. go-github's own type lacks
// the immutable flag and the assets' digests.
type AssetRelease struct {
	ID        int64   `json:"id"`
	Tag       string  `json:"tag_name"`
	Body      string  `json:"body"`
	URL       string  `json:"html_url"`
	UploadURL string  `json:"upload_url"`
	Draft     bool    `json:"draft"`
	Immutable bool    `json:"immutable"`
	Assets    []Asset `json:"assets"`
}

// Asset is a file attached to a release.
type Asset struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"`
	Size  int64  `json:"size"`
	// Digest is "sha256:" and hexadecimal. Older assets have none.
	Digest string `json:"digest"`
	// URL changes when a draft is published.
	URL string `json:"browser_download_url"`
}

// Whole reports whether the upload was finished.
func (a Asset) Whole() bool { return a.State == "uploaded" }

// Draft describes a release to create.
type Draft struct {
	Tag  string `json:"tag_name"`
	Name string `json:"name"`
	Body string `json:"body"`
	// Commit is where a missing tag is made. If it is empty, GitHub takes the default branch.
	Commit        git.OID `json:"target_commitish,omitempty"`
	Prerelease    bool    `json:"prerelease"`
	GenerateNotes bool    `json:"generate_release_notes"`
}

// ReleaseByTag returns the published release of a tag, or ErrNotFound.
func (r *Repo) ReleaseByTag(ctx context.Context, tag string) (release AssetRelease, err error) {
	escaped := strings.ReplaceAll(escapeRef(tag), "+", "%2B")
	err = send(ctx, r.read, "read release "+tag, http.MethodGet, r.path("releases/tags/%s", escaped), nil, &release)
	return release, err
}

// AssetReleases lists releases and drafts until it has at least limit.
func (r *Repo) AssetReleases(ctx context.Context, limit int) ([]AssetRelease, error) {
	var releases []AssetRelease
	// Only a token that may write is shown drafts.
	for page, err := range pages[[]AssetRelease](ctx, r.write, "list releases", r.path("releases"), nil) {
		if refusal, ok := errors.AsType[*Refusal](err); ok && len(releases) > 0 && refusal.Status == http.StatusUnprocessableEntity {
			break // GitHub may refuse to page past the first 1,000
		}
		if err != nil {
			return nil, err
		}
		releases = append(releases, page...)
		if len(releases) >= limit {
			break
		}
	}
	return releases, nil
}

// UnknownCommitError is GitHub's refusal to tag a commit that the repository does not have. It is fixable.
type UnknownCommitError struct{ error }

func (e UnknownCommitError) Unwrap() error { return e.error }

// CreateDraft creates a release that nobody sees yet. It makes no tag, unless GitHub refuses to be told of the commit.
func (r *Repo) CreateDraft(ctx context.Context, draft Draft) (release AssetRelease, err error) {
	create := func(draft Draft) error {
		return send(ctx, r.write, "create release "+draft.Tag, http.MethodPost, r.path("releases"), struct {
			Draft
			IsDraft bool `json:"draft"`
		}{draft, true}, &release)
	}
	err = create(draft)
	refusal, refused := errors.AsType[*Refusal](err)
	if refused && strings.Contains(refusal.Message, "target_commitish") {
		return release, UnknownCommitError{err}
	}
	// A commit with other workflows than the default branch's takes a permission that no workflow's token has. A tag that exists does not.
	if draft.Commit != "" && (errors.Is(err, ErrNotFound) || refused && refusal.Status == http.StatusForbidden) {
		if err := r.mustHaveTag(ctx, draft.Tag, draft.Commit); err != nil {
			return release, err
		}
		draft.Commit = ""
		err = create(draft)
	}
	if errors.Is(err, ErrNotFound) {
		err = fault.Fixable("could not create release %s in %s; it takes write access to Contents", draft.Tag, r.Name)
	}
	return release, err
}

func (r *Repo) mustHaveTag(ctx context.Context, tag string, commit git.OID) error {
	has, err := r.hasRef(ctx, "tags/"+tag)
	if has || err != nil {
		return err
	}
	if err = r.CreateTag(ctx, tag, commit); fault.IsLasting(err) || errors.Is(err, ErrNotFound) {
		return fault.Fixable("could not create release %s in %s; it takes write access to Contents, and to Workflows if the commit's workflows differ from the default branch's. "+
			"A workflow's token cannot have that, so push the tag yourself: git push origin %s", tag, r.Name, notes.ShellWord(string(commit)+":refs/tags/"+tag))
	}
	return err
}

// PublishDraft makes a draft public, with that text.
func (r *Repo) PublishDraft(ctx context.Context, draft AssetRelease, text string, latest bool) (release AssetRelease, err error) {
	body := map[string]any{"draft": false, "tag_name": draft.Tag, "body": text, "make_latest": strconv.FormatBool(latest)}
	err = send(ctx, r.write, "publish release "+draft.Tag, http.MethodPatch, r.path("releases/%d", draft.ID), body, &release)
	return release, err
}

// DeleteDraft deletes a release, if it is still a draft.
func (r *Repo) DeleteDraft(ctx context.Context, id int64) error {
	var release AssetRelease
	err := send(ctx, r.write, "read a draft", http.MethodGet, r.path("releases/%d", id), nil, &release)
	if err == nil && release.Draft {
		err = send(ctx, r.write, "delete a draft", http.MethodDelete, r.path("releases/%d", id), nil, nil)
	}
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// DeleteAsset deletes an asset.
func (r *Repo) DeleteAsset(ctx context.Context, asset Asset) error {
	return send(ctx, r.write, "delete "+asset.Name, http.MethodDelete, r.path("releases/assets/%d", asset.ID), nil, nil)
}

// UploadAsset attaches a file to a release.
func (r *Repo) UploadAsset(ctx context.Context, release AssetRelease, name string, data []byte) (asset Asset, err error) {
	template, _, _ := strings.Cut(release.UploadURL, "{")
	address, err := url.Parse(template)
	if web := r.app.web; err != nil || address.Scheme != web.Scheme || address.Host != web.Host && address.Host != "uploads."+web.Host {
		return asset, fmt.Errorf("upload %s: the upload address is not GitHub's, so it gets no token", name)
	}
	address.RawQuery = url.Values{"name": {name}}.Encode()
	req, err := r.write.NewUploadRequest(address.String(), bytes.NewReader(data), int64(len(data)), "application/octet-stream")
	if err == nil {
		_, err = r.write.Do(ctx, req, &asset)
	}
	return asset, classify("upload "+name, err)
}

// DownloadAsset returns an asset's bytes, those of a draft or a private repository too.
func (r *Repo) DownloadAsset(ctx context.Context, asset Asset) ([]byte, error) {
	action := "download " + asset.Name
	req, err := r.write.NewRequest(http.MethodGet, r.path("releases/assets/%d", asset.ID), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/octet-stream")
	resp, err := r.write.Client().Do(req.WithContext(ctx))
	if err == nil && resp.StatusCode == http.StatusFound {
		// The address is signed and on another host, which gets no token.
		_ = resp.Body.Close()
		if req, err = http.NewRequestWithContext(ctx, http.MethodGet, resp.Header.Get("Location"), nil); err == nil {
			resp, err = (&http.Client{Transport: r.app.network}).Do(req)
		}
	}
	if err != nil {
		return nil, classify(action, err)
	}
	defer resp.Body.Close()
	if err := gh.CheckResponse(resp); err != nil {
		return nil, classify(action, err)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, asset.Size))
	return data, classify(action, err)
}
