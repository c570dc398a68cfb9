package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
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
func (o *outlet) openHosts(ctx context.Context) error {
	for _, name := range o.settings.Repositories() {
		h, err := o.openHost(ctx, name)
		if err != nil {
			return err
		}
		o.hosts = append(o.hosts, h)
	}
	return nil
}

func (o *outlet) openHost(ctx context.Context, name config.RepoName) (h host, err error) {
	h.name = name
	if name.Is(o.from.GitHub.Name) {
		h.repo = o.from.GitHub
		if pages := o.settings.Pages; name.Is(pages.Repo) && pages.Sources != nil && string(pages.Sources.Branch) == o.from.Branch {
			return h, fault.Fixable("%s: sources would be pushed to the release branch itself; remove that setting, or name another branch", config.Path)
		}
		return h, nil
	}
	charts := o.chartNames()
	if h.repo, err = o.GitHub.Open(ctx, name); errors.Is(err, github.ErrNotInstalled) {
		return h, o.refusal(name, charts...)
	} else if err != nil {
		return h, err
	}
	h.consent, err = h.repo.Config(h.repo.Watch(ctx, "consent"))
	granted := func(chart string) bool { return o.grants(h, chart) }
	switch {
	case fault.IsFixable(err) && !h.repo.Private:
		return h, fmt.Errorf("the configuration of %s is invalid, so it accepts nothing: %w", name, err)
	case fault.IsFixable(err), err == nil && (h.consent == nil || !slices.ContainsFunc(charts, granted)):
		return h, o.refusal(name, charts...)
	case err == nil && h.repo.Archived:
		return h, fault.Fixable("%s is archived; unarchive it, or publish elsewhere", name)
	}
	return h, err
}

func (o *outlet) grants(h host, chart string) bool {
	return h.consent == nil || h.consent.Grants(o.from.GitHub.Party(), chart, o.settings.Asks(h.name))
}

// refusal reads the same whatever the cause, so that it tells nothing of a private repository.
func (o *outlet) refusal(name config.RepoName, charts ...string) error {
	return fault.Fixable("%s does not accept this. Check that this is its present name and that the App is installed on it, and put this in its %s:\n%s",
		name, config.Path, o.settings.Asks(name).Entry(o.from.GitHub.Party(), charts))
}

// accepts returns why a chart cannot be published here. Every place and the
// operator must consent before any is written, so that no release is left half done.
func (o *outlet) accepts(chart string) error {
	if o.obstacle != nil {
		return o.obstacle
	}
	for _, h := range o.hosts {
		if !o.grants(h, chart) {
			return o.refusal(h.name, chart)
		}
	}
	_, err := o.Credentials.Lend(o.from.GitHub.Party(), chart, o.settings)
	return err
}

func (o *outlet) chartNames() []string {
	var names []string
	for _, c := range o.from.Charts {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	return names
}

// acceptedNames returns the charts that are accepted. No other chart's entries are read.
func (o *outlet) acceptedNames() []string {
	return slices.DeleteFunc(o.chartNames(), func(name string) bool { return o.accepts(name) != nil })
}

// hostNamed gives a target only the repositories whose consent was read.
func (o *outlet) hostNamed(_ context.Context, name config.RepoName) (*github.Repo, error) {
	i := slices.IndexFunc(o.hosts, func(h host) bool { return h.name.Is(name) })
	if i < 0 {
		return nil, fmt.Errorf("%s was not asked for its consent", name)
	}
	return o.hosts[i].repo, nil
}
