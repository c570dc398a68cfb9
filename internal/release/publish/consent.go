package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/github"
)

// host is a GitHub repository that a destination writes to.
type host struct {
	name config.RepoName
	repo *github.Repo
	// consent is its configuration. It is nil for the charts' own repository.
	consent *config.File
}

// openHosts stops at the first repository that accepts no chart, so that no
// later answer shows whether that one exists.
func (d *Destination) openHosts(ctx context.Context) error {
	for _, name := range d.settings.Repositories() {
		h, err := d.openHost(ctx, name)
		if err != nil {
			return err
		}
		d.hosts = append(d.hosts, h)
	}
	return nil
}

func (d *Destination) openHost(ctx context.Context, name config.RepoName) (h host, err error) {
	h.name = name
	if name.Is(d.from.GitHub.Name) {
		h.repo = d.from.GitHub
		if pages := d.settings.Pages; name.Is(pages.Repo) && pages.Sources != nil && string(pages.Sources.Branch) == d.from.Branch {
			return h, fault.Fixable("%s: sources would be pushed to the release branch itself; remove that setting, or name another branch", config.Path)
		}
		return h, nil
	}
	charts := d.chartNames()
	h.repo, err = d.Repos.Open(ctx, name)
	if errors.Is(err, github.ErrNotInstalled) {
		return h, d.refusal(name, charts...)
	} else if err != nil {
		return h, err
	}
	h.consent, err = h.repo.Config(h.repo.Watch(ctx, "consent"))
	granted := func(chart string) bool { return d.grants(h, chart) }
	switch {
	case fault.IsFixable(err) && !h.repo.Private:
		return h, fmt.Errorf("the configuration of %s is invalid, so it accepts nothing: %w", name, err)
	case fault.IsFixable(err), err == nil && (h.consent == nil || !slices.ContainsFunc(charts, granted)):
		return h, d.refusal(name, charts...)
	case err == nil && h.repo.Archived:
		return h, fault.Fixable("%s is archived; unarchive it, or publish elsewhere", name)
	}
	return h, err
}

func (d *Destination) grants(h host, chart string) bool {
	return h.consent == nil || h.consent.Grants(d.from.GitHub.Identity(), chart, d.settings.Asks(h.name))
}

// refusal reads the same whatever the cause, so that it tells nothing of a private repository.
func (d *Destination) refusal(name config.RepoName, charts ...string) error {
	return fault.Fixable("%s does not accept this. Check that this is its present name and that %s, and put this in its %s:\n%s",
		name, d.from.GitHub.Reach(), config.Path, d.settings.Asks(name).Entry(d.from.GitHub.Identity(), charts))
}

// accepts returns why a chart cannot be published here. Every place and the
// operator must consent before any is written, so that no release is left half done.
func (d *Destination) accepts(chart string) error {
	if d.unusable != nil {
		return d.unusable
	}
	for _, h := range d.hosts {
		if !d.grants(h, chart) {
			return d.refusal(h.name, chart)
		}
	}
	_, err := d.Credentials.Lend(d.from.GitHub.Identity(), chart, d.settings)
	return err
}

func (d *Destination) chartNames() []string {
	var names []string
	for _, c := range d.from.Charts {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	return names
}

// acceptedNames returns the charts that are accepted. No other chart's entries are read.
func (d *Destination) acceptedNames() []string {
	return slices.DeleteFunc(d.chartNames(), func(name string) bool { return d.accepts(name) != nil })
}

// hostNamed gives a target only the repositories whose consent was read.
func (d *Destination) hostNamed(_ context.Context, name config.RepoName) (*github.Repo, error) {
	i := slices.IndexFunc(d.hosts, func(h host) bool { return h.name.Is(name) })
	if i < 0 {
		return nil, fmt.Errorf("%s was not asked for its consent", name)
	}
	return d.hosts[i].repo, nil
}
