package githubsim

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	assetUploaded = "uploaded"
	assetStarter  = "starter"
	octetStream   = "application/octet-stream"
)

var (
	downloadPath    = regexp.MustCompile(`^/([^/]+/[^/]+)/releases/download/(.+)/([^/]+)$`)
	unsafeAssetText = regexp.MustCompile(`[^\w.+@-]+`)
)

// Asset is a file attached to a release.
type Asset struct {
	// State is "uploaded", or "starter" for an upload that was cut off.
	Name, State, URL string
	Data             []byte
}

type asset struct {
	id                              int64
	release                         *release
	name, label, contentType, state string
	data                            []byte
	digest                          string
	uploader                        *account
	created                         time.Time
}

func (a *asset) downloadURL() string {
	return a.release.repo.htmlURL() + "/releases/download/" +
		strings.ReplaceAll(url.QueryEscape(a.release.slug()), "%2F", "/") + "/" + url.QueryEscape(a.name)
}

type assetJSON struct {
	identityJSON
	Name               string    `json:"name"`
	Label              string    `json:"label"`
	State              string    `json:"state"`
	ContentType        string    `json:"content_type"`
	Size               int       `json:"size"`
	Digest             *string   `json:"digest"`
	DownloadCount      int       `json:"download_count"`
	Uploader           *userJSON `json:"uploader"`
	CreatedAt          time.Time `json:"created_at"`
	UpdatedAt          time.Time `json:"updated_at"`
	URL                string    `json:"url"`
	BrowserDownloadURL string    `json:"browser_download_url"`
}

func (a *asset) json() assetJSON {
	r := a.release.repo
	return assetJSON{
		identityJSON: identity(a.id), Name: a.name, Label: a.label, State: a.state, ContentType: a.contentType,
		Size: len(a.data), Digest: orNull(a.digest), Uploader: r.s.userJSON(a.uploader), CreatedAt: a.created, UpdatedAt: a.created,
		URL: fmt.Sprintf("%s/releases/assets/%d", r.apiURL(), a.id), BrowserDownloadURL: a.downloadURL(),
	}
}

func withAsset(handle func(*call, *asset) reply) func(*call) reply {
	return func(c *call) reply {
		for _, rel := range c.visibleReleases() {
			if a := find(rel.assets, func(a *asset) bool { return a.id == c.id() }); a != nil {
				return handle(c, a)
			}
		}
		return notFound()
	}
}

func (c *call) listAssets(rel *release) reply { return ok(each(page(c, rel.assets), (*asset).json)) }

func (c *call) uploadAsset(rel *release) reply {
	a := &asset{
		id: c.nextID(), release: rel, uploader: c.who.account, created: c.stamp(), state: assetStarter,
		name:  strings.Trim(unsafeAssetText.ReplaceAllString(c.query.Get("name"), "."), "."),
		label: c.query.Get("label"), contentType: c.req.Header.Get("Content-Type"),
	}
	switch {
	case rel.immutable:
		return failed(unprocessable("Cannot upload assets to an immutable release."))
	case c.req.ContentLength <= 0:
		return failed(refuse(http.StatusBadRequest, "Bad Content-Length"))
	case a.contentType == "":
		return failed(invalidField("ReleaseAsset", "content_type", "missing_field"))
	case a.name == "":
		return failed(invalidField("ReleaseAsset", "name", "missing_field"))
	case rel.findAsset(a.name) != nil:
		return failed(invalidField("ReleaseAsset", "name", "already_exists"))
	}
	if !c.cutOff {
		a.state, a.data, a.digest = assetUploaded, c.body, fmt.Sprintf("sha256:%x", sha256.Sum256(c.body))
	}
	rel.assets = append(rel.assets, a)
	return created(a.json())
}

func (rel *release) findAsset(name string) *asset {
	return find(rel.assets, func(a *asset) bool { return strings.EqualFold(a.name, name) })
}

func (c *call) getAsset(a *asset) reply {
	switch {
	case !c.accepts(octetStream):
		return ok(a.json())
	case a.state != assetUploaded:
		return notFound()
	default:
		return rawReply(http.StatusOK, octetStream, a.data)
	}
}

func (c *call) deleteAsset(a *asset) reply {
	if a.release.immutable {
		return failed(unprocessable("Cannot delete asset from an immutable release"))
	}
	a.release.assets = without(a.release.assets, a)
	return noContent()
}

// serveDownload takes no token, so a private repository's assets can be had only through the API.
func (s *Server) serveDownload(req *http.Request) reply {
	defer s.lock()()
	missing := textReply(http.StatusNotFound, "Not Found")
	m := downloadPath.FindStringSubmatch(req.URL.Path)
	if m == nil || (req.Method != http.MethodGet && req.Method != http.MethodHead) {
		return missing
	}
	r, _ := s.findRepo(m[1])
	if r == nil || r.private {
		return missing
	}
	if rel := r.publishedRelease(m[2]); rel != nil {
		if a := rel.findAsset(m[3]); a != nil && a.state == assetUploaded {
			return rawReply(http.StatusOK, octetStream, a.data)
		}
	}
	return missing
}
