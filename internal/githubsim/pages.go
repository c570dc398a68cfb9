package githubsim

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// PagesMode says how a site's builds go.
type PagesMode int

const (
	// PagesBuild builds every push at once.
	PagesBuild PagesMode = iota
	// PagesFail ends every build in an error.
	PagesFail
	// PagesHang leaves builds running until the mode changes.
	PagesHang
	// PagesOnRequest builds only when the API asks.
	PagesOnRequest
)

const (
	buildRunning = "building"
	buildDone    = "built"
	buildErrored = "errored"
)

type site struct {
	branch, dir string
	latest      *pagesBuild
	// served is the commit of the last build that succeeded.
	served *gitdb.Commit
}

type pagesBuild struct {
	id               int64
	commit           *gitdb.Commit
	pusher           *account
	status, failure  string
	created, updated time.Time
}

// PagesURL returns the site's address, with a final slash, whether or not there is a site.
func (r *Repo) PagesURL() string {
	defer r.s.lock()()
	return r.pagesURL()
}

// EnablePages serves a branch from dir, "/" or "/docs". The branch need not exist yet.
func (r *Repo) EnablePages(branch, dir string) {
	defer r.s.lock()()
	r.site = &site{branch: branch, dir: path.Join("/", dir)}
	if r.pagesMode != PagesOnRequest {
		r.buildSite(r.owner)
	}
}

// SetPagesDomain has the API give another address for the site, which the caller serves. It starts with http:// where HTTPS is not enforced.
func (r *Repo) SetPagesDomain(address string) {
	defer r.s.lock()()
	r.domain = address
}

// DisablePages takes the site down.
func (r *Repo) DisablePages() {
	defer r.s.lock()()
	r.site = nil
}

// SetPagesMode applies to later builds, and to one that is hanging.
func (r *Repo) SetPagesMode(m PagesMode) {
	defer r.s.lock()()
	r.pagesMode = m
	if r.site != nil && r.site.latest != nil && r.site.latest.status == buildRunning {
		r.finishBuild()
	}
}

func (r *Repo) pagesURL() string { return r.s.url + pagesPrefix + "/" + r.fullName() + "/" }

func (r *Repo) buildSite(by *account) {
	if tip := r.tip(r.site.branch); tip != nil {
		now := r.s.stamp()
		r.site.latest = &pagesBuild{id: r.s.nextID(), commit: tip, pusher: by, status: buildRunning, created: now, updated: now}
		r.finishBuild()
	}
}

func (r *Repo) finishBuild() {
	build := r.site.latest
	switch r.pagesMode {
	case PagesHang:
		return
	case PagesFail:
		build.status, build.failure = buildErrored, "Page build failed."
	default:
		build.status, r.site.served = buildDone, build.commit
	}
	build.updated = r.s.stamp()
	r.emitPageBuild(build)
}

// servePages needs no credentials: even a private repository's site is public.
func (s *Server) servePages(req *http.Request) reply {
	defer s.lock()()
	missing := textReply(http.StatusNotFound, "File not found")
	owner, rest, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, pagesPrefix+"/"), "/")
	name, file, _ := strings.Cut(rest, "/")
	r, renamed := s.findRepo(owner + "/" + name)
	if r == nil || renamed || r.site == nil || r.site.served == nil {
		return missing
	}
	if req.Method != http.MethodGet && req.Method != http.MethodHead {
		return textReply(http.StatusMethodNotAllowed, "Method Not Allowed")
	}
	if file == "" || strings.HasSuffix(file, "/") {
		file += "index.html"
	}
	entry := r.site.find(file)
	data, err := r.git.Blob(entry.SHA)
	if err != nil || entry.Mode == gitdb.Symlink {
		return missing
	}
	out := rawReply(http.StatusOK, cmp.Or(mime.TypeByExtension(path.Ext(file)), "application/octet-stream"), data)
	etag := `"` + entry.SHA + `"`
	if req.Header.Get("If-None-Match") == etag {
		out.status, out.body = http.StatusNotModified, nil
	}
	return out.with("ETag", etag).with("Cache-Control", "max-age=600")
}

// find leaves out the names that Jekyll would, unless the site has turned Jekyll off.
func (st *site) find(file string) gitdb.Entry {
	lookup := func(name string) gitdb.Entry {
		return st.served.Tree.Find(strings.TrimLeft(st.dir+"/"+name, "/"))
	}
	hidden := slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool { return strings.IndexAny(part, "_.#") == 0 })
	if hidden && lookup(".nojekyll").SHA == "" {
		return gitdb.Entry{}
	}
	return lookup(file)
}

func withSite(handle func(*call, *site) reply) func(*call) reply {
	return func(c *call) reply {
		if c.repo.site == nil {
			return notFound()
		}
		return handle(c, c.repo.site)
	}
}

func (c *call) getPages(st *site) reply {
	type sourceJSON struct {
		Branch string `json:"branch"`
		Path   string `json:"path"`
	}
	var status *string
	if st.latest != nil {
		status = &st.latest.status
	}
	return ok(struct {
		URL       string     `json:"url"`
		HTMLURL   string     `json:"html_url"`
		Status    *string    `json:"status"`
		BuildType string     `json:"build_type"`
		Source    sourceJSON `json:"source"`
		Public    bool       `json:"public"`
		CNAME     null       `json:"cname"`
		Custom404 bool       `json:"custom_404"`
	}{
		URL: c.repo.apiURL() + "/pages", HTMLURL: cmp.Or(c.repo.domain, c.repo.pagesURL()), Status: status,
		BuildType: "legacy", Source: sourceJSON{st.branch, st.dir}, Public: true,
	})
}

type buildJSON struct {
	URL       string         `json:"url"`
	Status    string         `json:"status"`
	Error     buildErrorJSON `json:"error"`
	Pusher    *userJSON      `json:"pusher"`
	Commit    string         `json:"commit"`
	Duration  int64          `json:"duration"`
	CreatedAt time.Time      `json:"created_at"`
	UpdatedAt time.Time      `json:"updated_at"`
}

type buildErrorJSON struct {
	Message *string `json:"message"`
}

func (r *Repo) latestBuildURL() string { return r.apiURL() + "/pages/builds/latest" }

func (r *Repo) buildJSON(b *pagesBuild) buildJSON {
	return buildJSON{
		URL: r.latestBuildURL(), Status: b.status, Error: buildErrorJSON{orNull(b.failure)},
		Pusher: r.s.userJSON(b.pusher), Commit: b.commit.SHA, Duration: b.updated.Sub(b.created).Milliseconds(),
		CreatedAt: b.created, UpdatedAt: b.updated,
	}
}

func (c *call) getLatestBuild(st *site) reply {
	if st.latest == nil {
		return notFound()
	}
	return ok(c.repo.buildJSON(st.latest))
}

func (c *call) requestBuild(*site) reply {
	c.repo.buildSite(c.who.account)
	return created(struct {
		URL    string `json:"url"`
		Status string `json:"status"`
	}{c.repo.latestBuildURL(), "queued"})
}
