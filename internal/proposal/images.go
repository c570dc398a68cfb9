package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/destination/oci"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/image"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/plan"
)

// imagePoll is the least pause between two questions to a registry.
const imagePoll = 30 * time.Second

// imageReport is what a release does to the images that its chart runs.
type imageReport struct {
	// old holds the images that stay at a version which the release leaves.
	old []string
	// missing says of each awaited image why it cannot be pulled yet.
	missing []string
}

// examineImages renders the chart to come, if a version in it moves.
func (m *member) examineImages(ctx context.Context, next inspect.Revision) error {
	m.images = imageReport{}
	moving := slices.DeleteFunc(m.plan.Feeds(), func(feed *plan.Feed) bool { return !feed.Moves() })
	if len(moving) == 0 {
		return nil
	}
	images, err := m.Inspector.Images(ctx, next)
	if err != nil {
		return err
	}
	var fresh []string
	for _, feed := range moving {
		target, _ := feed.Target()
		for _, name := range images {
			old := plan.Runs(name, feed.Current)
			if plan.Runs(name, target.Version) {
				if old, err = m.keepsDigest(ctx, name); err != nil {
					return err
				}
				fresh = append(fresh, name)
			}
			if old {
				m.images.old = append(m.images.old, name)
			}
		}
	}
	if !m.chart.Images.Wait {
		return nil
	}
	if target, moves := m.plan.App.Target(); moves {
		for _, name := range m.chart.Images.Also {
			fresh = append(fresh, name.At(target.Version))
		}
		if len(fresh) == 0 {
			m.images.missing = []string{fmt.Sprintf("with its default values the chart runs no image at %s, so there is none to wait for; name it in images.also", target.Version)}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(fresh))) {
		if _, err := m.resolve(ctx, name); fault.IsFixable(err) {
			m.images.missing = append(m.images.missing, err.Error())
		} else if err != nil {
			return err
		}
	}
	if len(m.images.missing) > 0 {
		m.Repo.Outcome.WakeBy(m.Repo.Now())
	}
	return nil
}

// keepsDigest reports whether an image has the digest that it had under another tag, which then decides what runs.
func (m *member) keepsDigest(ctx context.Context, name string) (bool, error) {
	_, digest, pinned := strings.Cut(name, "@")
	if !pinned {
		return false, nil
	}
	before, err := inspect.At(ctx, m.chart, m.Repo.Tip.Commit)
	if err != nil {
		return false, err
	}
	images, err := m.Inspector.Images(ctx, before)
	return slices.ContainsFunc(images, func(old string) bool { return old != name && strings.HasSuffix(old, "@"+digest) }), err
}

// Digest keeps a proposal from being made until the image is there.
func (h history) Digest(ctx context.Context, name string) (string, error) {
	digest, err := h.resolve(ctx, name)
	if fault.IsFixable(err) {
		err = fault.Passing(err, imagePoll)
	}
	return digest, err
}

// resolve asks an image's registry for its digest. Every failure is fixable, in words that are the same on each attempt.
func (m *member) resolve(ctx context.Context, name string) (string, error) {
	ref, err := image.Parse(name)
	if err != nil {
		return "", fault.Fixable("%s is not an image's name; correct the chart's values", name)
	}
	ref.Digest = "" // the question is whether the tag is there
	resolver, refusal := m.resolver(ref)
	digest, err := resolver.Digest(ctx, ref)
	_, passing := fault.RetryAfter(err)
	switch {
	case err == nil, ctx.Err() != nil:
		return digest, err
	case errors.Is(err, image.ErrMissing):
		return "", fault.Fixable("%s is not in its registry yet; if it is not being built, correct its name", ref)
	case passing || !fault.IsFixable(err):
		m.Repo.Log.WithError(err).WithField("image", name).Info("a registry is down")
		return "", fault.Fixable("the registry of %s does not answer; the App's log has the cause", ref)
	case refusal != nil:
		return "", refusal
	}
	return "", fault.Fixable("%w; for a private image, set images.credential in %s", err, config.Path)
}

// resolver logs in if the operator lends the chart a credential for the image. refusal is why not, if it names one.
func (m *member) resolver(ref image.Ref) (resolver image.Resolver, refusal error) {
	resolver.HTTP = m.Registries
	if m.chart.Images.Credential == "" {
		return resolver, nil
	}
	place := config.OCI{URL: config.RegistryURL("oci://" + ref.Registry + "/" + ref.Repository), Credential: m.chart.Images.Credential}
	loan, err := m.Credentials.Lend(m.Repo.GitHub.Party(), m.chart.Name, config.Destination{OCI: &place})
	if err != nil {
		return resolver, err
	}
	resolver.Login = func(context.Context, string) (oci.Login, error) { return loan.RegistryLogin() }
	return resolver, nil
}
