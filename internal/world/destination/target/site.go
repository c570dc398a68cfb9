package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/github"
)

// GitHub's limits, and the share of each at which a warning starts.
const (
	maxFileBytes = 100 << 20
	maxSiteBytes = 1_000_000_000
	warnPercent  = 80
)

// Address returns how users reach the index. A private repository without a
// public site is read through GitHub's raw files, with a token. The alias is set even after an error.
func (p *Pages) Address(ctx context.Context) (destination.Address, error) {
	s := p.settings
	address := destination.Address{URL: string(s.URL), Alias: p.settings.Alias()}
	if address.URL != "" {
		return address, nil
	}
	repo, err := p.github(ctx, s.Repo)
	if err != nil {
		return address, err
	}
	site, err := p.site(ctx, repo)
	off := errors.Is(err, github.ErrNotFound)
	if err != nil && !off {
		return address, err
	}
	fix := fmt.Sprintf("At %s/settings/pages, deploy from branch %s", repo.URL, s.Branch)
	below, inside := strings.CutPrefix(path.Join("/", string(s.Dir))+"/", strings.TrimSuffix("/"+site.Dir, "/")+"/")
	elsewhere := !site.Workflow && (site.Branch != string(s.Branch) || !inside)
	switch {
	case site.Private, repo.Private && (off || elsewhere):
		address.URL, address.Token = repo.RawURL(s.Place()), true
		return address, nil
	case off:
		return address, fault.Fixable("GitHub Pages is off for %s, so nothing serves the chart. %s", s.Repo, fix)
	case elsewhere:
		return address, fault.Fixable("GitHub Pages of %s serves /%s of branch %s, which does not hold the chart. %s, or publish to what is served", s.Repo, site.Dir, site.Branch, fix)
	case !inside:
		below = string(s.Dir)
	}
	if !strings.HasPrefix(site.URL, strings.TrimSuffix(repo.URL, string(repo.Name))) {
		site.URL = p.secure(ctx, site.URL)
	}
	address.URL = strings.TrimRight(destination.ArchiveURL(site.URL, strings.Trim(below, "/")), "/")
	return address, nil
}

// site asks GitHub until it has shown one.
func (p *Pages) site(ctx context.Context, repo *github.Repo) (site github.Site, err error) {
	if p.shown.URL == "" {
		p.shown, err = repo.Site(ctx)
	}
	return p.shown, err
}

// secure returns a site's address with https:// if that answers. GitHub gives http:// for as long as HTTPS is not enforced.
func (p *Pages) secure(ctx context.Context, site string) string {
	rest, isPlain := strings.CutPrefix(site, "http://")
	if _, tried := p.secured[site]; isPlain && !tried {
		p.secured[site] = site
		if req, err := http.NewRequestWithContext(ctx, http.MethodHead, "https://"+rest+"/", nil); err == nil {
			if resp, err := p.deps.HTTP.Do(req); err == nil {
				_ = resp.Body.Close()
				p.secured[site] = "https://" + rest
			}
		}
	}
	return cmp.Or(p.secured[site], site)
}

// siteWarnings says what will keep users from a chart that is pushed. Failing to find out is no failure of the push.
func (p *Pages) siteWarnings(ctx context.Context) []string {
	repo, err := p.github(ctx, p.settings.Repo)
	if err != nil {
		return nil
	}
	var warnings []string
	if _, err := p.Address(ctx); fault.IsFixable(err) {
		warnings = append(warnings, err.Error())
	}
	for plain, secured := range p.secured {
		if plain == secured {
			warnings = append(warnings, fmt.Sprintf("%s is served only over plain HTTP, so anyone on the way can change a chart; at %s/settings/pages, get it a certificate and enforce HTTPS", plain, repo.URL))
		}
	}
	if size, err := repo.BranchBytes(ctx, string(p.settings.Branch)); err == nil {
		warnings = append(warnings, p.siteSizeWarning(size)...)
	}
	return warnings
}

func (p *Pages) siteSizeWarning(size int64) []string {
	if size < maxSiteBytes/100*warnPercent {
		return nil
	}
	return []string{fmt.Sprintf("branch %s of %s holds %d MB, and GitHub Pages serves at most 1 GB; keep new archives in releases", p.settings.Branch, p.settings.Repo, size/1e6)}
}

func (p *Pages) checkFile(name string, size int64) error {
	if size < maxFileBytes/100*warnPercent {
		return nil
	}
	fix := "keep archives in releases"
	if !destination.IsArchive(name) {
		fix = "move some charts to another directory, with an index of its own"
	}
	text := fmt.Sprintf("%s in %s is %d MiB, and GitHub takes no file over 100 MiB; %s", name, p.settings.Repo, size>>20, fix)
	if size > maxFileBytes {
		return fault.Fixable("%s", text)
	}
	if !slices.Contains(p.large, text) {
		p.large = append(p.large, text)
	}
	return nil
}
