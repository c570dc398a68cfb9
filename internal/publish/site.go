package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/index"
	"github.com/chartwright/chartwright/internal/notes"
)

const (
	// buildDelay is how long a push is given to start a Pages build by itself.
	buildDelay = time.Minute
	// overdue allows for a build's limit of ten minutes, and ten more in GitHub's cache.
	overdue = 20 * time.Minute
	// sitePoll is the least pause between two reads of a site that is awaited.
	sitePoll = 10 * time.Second
)

// siteView is what one look has learnt of the public site.
type siteView struct {
	settings *github.Site
	listing  *index.Listing
	// rebuilt keeps one look from asking for several builds.
	rebuilt bool
}

// siteURL returns the public URL of the index's directory.
func (t *target) siteURL(ctx context.Context) (string, error) {
	if t.pages.URL != "" {
		return string(t.pages.URL), nil
	}
	fix := fmt.Sprintf("At %s/settings/pages, deploy from branch %s", t.repo.URL, t.pages.Branch)
	if t.site.settings == nil {
		site, err := t.repo.Site(ctx)
		if errors.Is(err, github.ErrNotFound) {
			return "", fault.Fixable("GitHub Pages is off for %s, so nothing serves the chart. %s", t.pages.Repo, fix)
		}
		if err != nil {
			return "", err
		}
		t.site.settings = &site
	}
	site := t.site.settings
	below, inside := strings.CutPrefix(path.Join("/", string(t.pages.Dir))+"/", strings.TrimSuffix("/"+site.Dir, "/")+"/")
	switch {
	case site.Private:
		return "", fault.Fixable("the Pages site of %s is private, and Helm cannot log in to it. Make the site public, or set the destination's url", t.pages.Repo)
	case site.Workflow && !inside:
		below = string(t.pages.Dir)
	case !site.Workflow && (site.Branch != string(t.pages.Branch) || !inside):
		return "", fault.Fixable("GitHub Pages of %s serves /%s of branch %s, which does not hold the chart. %s, or publish to what is served", t.pages.Repo, site.Dir, site.Branch, fix)
	}
	if below = strings.Trim(below, "/"); below == "" {
		return site.URL, nil
	}
	return destination.ArchiveURL(site.URL, below), nil
}

// served returns a version's announcement once the public URL gives its entry and its very archive.
func (t *target) served(ctx context.Context, s *shipment) (notes.Announcement, error) {
	base, err := t.siteURL(ctx)
	if err != nil {
		return notes.Announcement{}, err
	}
	pushed, _ := destination.Find(t.listing, s.chart.Name, s.due.Version.String())
	library, err := t.download(ctx, base, pushed)
	if err != nil {
		return notes.Announcement{}, t.await(ctx, pushed, s.retry, err)
	}
	return notes.Announcement{
		Chart: s.chart.Name, Version: s.due.Version.String(), Library: library,
		Alias: strings.ToLower(t.pages.Repo.Owner()), URL: base,
	}, nil
}

// download does what `helm pull` does.
func (t *target) download(ctx context.Context, base string, pushed index.Listed) (library bool, err error) {
	address := base + "/index.yaml"
	if t.site.listing == nil {
		file, err := destination.Spool(func(w io.Writer) error { return destination.Download(ctx, t.HTTP, address, w) })
		if err != nil {
			return false, err
		}
		defer file.Close()
		if t.site.listing, err = index.Scan(file, t.chartNames()...); err != nil {
			return false, fmt.Errorf("%s is not a chart index", address)
		}
	}
	listed, found := t.site.listing.Find(pushed.Name, pushed.Version)
	if !found || len(listed.URLs) == 0 {
		return false, fmt.Errorf("%s does not list it", address)
	}
	root, err := url.Parse(address)
	if err != nil {
		return false, err
	}
	link, err := root.Parse(listed.URLs[0])
	if err != nil {
		return false, err
	}
	archive, err := destination.DownloadArchive(ctx, t.HTTP, link.String())
	if err != nil {
		return false, err
	}
	if pushed.Digest != "" && archive.Digest != pushed.Digest {
		return false, fmt.Errorf("%s is not the archive that was pushed", link.Redacted())
	}
	return archive.Metadata.Type == "library", nil
}

// await follows the Pages build of a version that is not served yet, asks for
// another if it is missing or stuck, and returns what to say meanwhile.
func (t *target) await(ctx context.Context, pushed index.Listed, retry bool, reason error) error {
	now := t.from.Now()
	waited := now.Sub(pushed.Created)
	var build github.Build
	if site := t.site.settings; site == nil || !site.Workflow {
		var err error
		if build, err = t.repo.LatestBuild(ctx); err != nil && !fault.IsFixable(err) {
			return err
		}
		current := build.Commit == t.tip
		stuck := !current && waited > buildDelay && now.Sub(build.Started) > buildDelay || current && !build.Failed && now.Sub(build.Started) > overdue
		if (retry || stuck) && !t.site.rebuilt {
			t.site.rebuilt, t.from.Outcome.Again = true, t.requestBuild(ctx) || t.from.Outcome.Again
		}
	}
	switch {
	case build.Failed && build.Commit == t.tip:
		return fault.Fixable("it is pushed, but the Pages build of %s failed: %s", t.pages.Repo, build.Message)
	case fault.IsFixable(reason) || waited > overdue:
		return fault.Passing(fault.Fixable("it is pushed, but users cannot get it: %s. Look at %s/deployments; if no build starts, give the App write access to Pages, or push a commit as an admin",
			reason.Error(), t.repo.URL), time.Minute)
	}
	return fault.Passing(fmt.Errorf("waiting for the site: %s", reason.Error()), sitePoll)
}

// requestBuild reports whether GitHub took the request. The permission is optional.
func (t *target) requestBuild(ctx context.Context) bool {
	err := t.repo.RequestBuild(ctx)
	if err != nil {
		t.from.Log.WithError(err).Warn("could not ask for a Pages build")
	}
	return err == nil
}
