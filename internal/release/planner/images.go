package planner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/credentials"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
	"github.com/chartwright/chartwright/internal/world/image"
)

// examineImages renders the chart to come, if a version in it moves, and notes the images that stay behind or are not there yet.
func (s *Set) examineImages(ctx context.Context, c *Chart, next inspect.Revision, analysis *plan.Analysis) error {
	selection := c.Plan.Selection
	if len(selection.Moving()) == 0 {
		return nil
	}
	images, err := s.Inspector.Images(ctx, next)
	if err != nil {
		return err
	}
	var fresh []string
	for _, feed := range selection.Moving() {
		target, _ := feed.Target()
		for _, name := range images {
			old := plan.Runs(name, feed.Current)
			if plan.Runs(name, target.Version) {
				if old, err = s.keepsDigest(ctx, c, name); err != nil {
					return err
				}
				fresh = append(fresh, name)
			}
			if old {
				analysis.OldImages = append(analysis.OldImages, name)
			}
		}
	}
	if !c.Source.Images.Wait || s.Registries == nil {
		return nil
	}
	if target, moves := selection.App.Target(); moves {
		for _, name := range c.Source.Images.Also {
			fresh = append(fresh, name.At(target.Version))
		}
		if len(fresh) == 0 {
			analysis.MissingImages = []string{fmt.Sprintf("with its default values the chart runs no image at %s, so there is none to wait for; name it in images.also", target.Version)}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(fresh))) {
		if _, err := s.Registries.digest(ctx, c.Source, name); fault.IsFixable(err) {
			analysis.MissingImages = append(analysis.MissingImages, err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// keepsDigest reports whether an image has the digest that it had under another tag, which then decides what runs.
func (s *Set) keepsDigest(ctx context.Context, c *Chart, name string) (bool, error) {
	_, digest, pinned := strings.Cut(name, "@")
	if !pinned {
		return false, nil
	}
	before, err := inspect.Read(ctx, s.Repo, c.Files, c.Request.Dir)
	if err != nil {
		return false, err
	}
	images, err := s.Inspector.Images(ctx, before)
	return slices.ContainsFunc(images, func(old string) bool { return old != name && strings.HasSuffix(old, "@"+digest) }), err
}

// missingImage is a registry's answer that it lacks an image.
type missingImage struct{ error }

func (m missingImage) Unwrap() error { return m.error }

// Registries reaches the registries of charts' images, with the logins that the operator lends.
type Registries struct {
	HTTP        *http.Client
	Credentials credentials.Set
}

// digest asks an image's registry for its digest. Every failure is fixable, in words that are the same on each attempt.
func (r *Registries) digest(ctx context.Context, c *source.Chart, name string) (string, error) {
	ref, err := image.Parse(name)
	if err != nil {
		return "", fault.Fixable("%s is not an image's name; correct the chart's values", name)
	}
	ref.Digest = "" // the question is whether the tag is there
	resolver, refusal := r.resolver(c, ref)
	digest, err := resolver.Digest(ctx, ref)
	_, passing := fault.RetryAfter(err)
	switch {
	case err == nil, ctx.Err() != nil:
		return digest, err
	case errors.Is(err, image.ErrMissing):
		return "", missingImage{fault.Fixable("%s", plan.NotInRegistry(ref.String()))}
	case passing || !fault.IsFixable(err):
		c.Repo.Log.WithError(err).WithField("image", name).Info("a registry is down")
		return "", fault.Fixable("the registry of %s does not answer; Chartwright's log has the cause", ref)
	case refusal != nil:
		return "", refusal
	}
	return "", fault.Fixable("%w; for a private image, set images.credential in %s", err, config.Path)
}

// resolver logs in if the operator lends the chart a credential for the image. refusal is why not, if it names one.
func (r *Registries) resolver(c *source.Chart, ref image.Ref) (resolver image.Resolver, refusal error) {
	resolver.HTTP = r.HTTP
	if c.Images.Credential == "" {
		return resolver, nil
	}
	place := config.OCI{URL: config.RegistryURL("oci://" + ref.Registry + "/" + ref.Repository), Credential: c.Images.Credential}
	loan, err := r.Credentials.Lend(c.Repo.GitHub.Identity(), c.Name, config.Destination{OCI: &place})
	if err != nil {
		return resolver, err
	}
	resolver.Login = func(ctx context.Context, _ string) (oci.Login, error) {
		return loan.Secrets().RegistryLogin(ctx, place)
	}
	return resolver, nil
}
