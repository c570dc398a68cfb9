package githubsim

import (
	"fmt"
	"slices"
	"time"
)

type releaseJSON struct {
	identityJSON
	releaseFields
	Immutable   bool        `json:"immutable"`
	Author      *userJSON   `json:"author"`
	Assets      []assetJSON `json:"assets"`
	CreatedAt   time.Time   `json:"created_at"`
	PublishedAt *time.Time  `json:"published_at"`
	URL         string      `json:"url"`
	HTMLURL     string      `json:"html_url"`
	AssetsURL   string      `json:"assets_url"`
	UploadURL   string      `json:"upload_url"`
	TarballURL  null        `json:"tarball_url"`
	ZipballURL  null        `json:"zipball_url"`
}

func (rel *release) json() releaseJSON {
	s := rel.repo.s
	path := fmt.Sprintf("/repos/%s/releases/%d", rel.repo.fullName(), rel.id)
	return releaseJSON{
		identityJSON: identity(rel.id), releaseFields: rel.releaseFields, Immutable: rel.immutable,
		Author: s.userJSON(rel.author), Assets: each(rel.assets, (*asset).json),
		CreatedAt: rel.created, PublishedAt: orNull(rel.published),
		URL: s.apiURL() + path, HTMLURL: rel.htmlURL(), AssetsURL: s.apiURL() + path + "/assets",
		UploadURL: s.url + uploadsPrefix + path + "/assets{?name,label}",
	}
}

// visibleReleases has drafts only for those who can push.
func (c *call) visibleReleases() []*release {
	return filter(c.repo.releases, func(rel *release) bool { return !rel.Draft || c.who.holds(c.repo, write("contents")) })
}

func withRelease(handle func(*call, *release) reply) func(*call) reply {
	return func(c *call) reply {
		rel := find(c.visibleReleases(), func(rel *release) bool { return rel.id == c.id() })
		if rel == nil {
			return notFound()
		}
		return handle(c, rel)
	}
}

// listReleases goes by the dates of the commits, so the last one published need not come first.
func (c *call) listReleases() reply {
	releases := reversed(c.visibleReleases())
	slices.SortStableFunc(releases, func(a, b *release) int { return b.created.Compare(a.created) })
	return ok(each(page(c, releases), (*release).json))
}

func (c *call) getRelease(rel *release) reply {
	if rel == nil {
		return notFound()
	}
	return ok(rel.json())
}

func (c *call) getLatestRelease() reply { return c.getRelease(c.repo.latestRelease()) }
func (c *call) getReleaseByTag() reply  { return c.getRelease(c.repo.publishedRelease(c.args[0])) }

func (c *call) createRelease() reply {
	rel := c.repo.newRelease(c.who.account)
	if err := c.saveRelease(rel, releaseFields{Target: rel.Target}); err != nil {
		return failed(err)
	}
	return created(rel.json())
}

func (c *call) updateRelease(rel *release) reply {
	if err := c.saveRelease(rel, rel.releaseFields); err != nil {
		return failed(err)
	}
	return ok(rel.json())
}

// saveRelease takes from defaults what the request leaves out.
func (c *call) saveRelease(rel *release, defaults releaseFields) error {
	in := releaseRequest{releaseFields: defaults}
	if err := c.decode(&in); err != nil {
		return err
	}
	// GitHub's answer to a token that may not tag other workflows is a bare 404.
	commit, current := c.repo.resolve(in.Target), c.repo.tip(c.repo.defaultBranch)
	if commit != nil && current != nil && commit.Tree.Find(workflowsDir) != current.Tree.Find(workflowsDir) &&
		!c.who.holds(c.repo, write("workflows")) {
		return errNotFound()
	}
	return rel.save(c.who.account, in)
}

func (c *call) deleteRelease(rel *release) reply {
	rel.remove(c.who.account)
	return noContent()
}
