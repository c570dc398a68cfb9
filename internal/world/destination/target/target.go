// Package target turns a configured destination into something to publish to.
// The command line and the App differ only in the Deps that they pass.
//
// It checks no consent: the App asks config.File.Grants before it opens a target.
package target

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/branch"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
	"github.com/chartwright/chartwright/internal/world/destination/s3"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Target is one destination during one run. It is not safe for concurrent use.
type Target interface {
	// Holds says what the destination has of each version, without needing any archive.
	Holds(ctx context.Context, versions []destination.Version) ([]shipment.Presence, error)
	// Versions returns the versions that the destination lists of each chart.
	Versions(ctx context.Context, charts []string) (map[string]destination.Listed, error)
	// Archive returns the archive that the destination holds of a version, with the digest that
	// Holds gives. If it is not there to be had, the error is passing and wraps destination.ErrNotServed.
	Archive(ctx context.Context, v destination.Version) (*chart.Archive, error)
	// Publish returns an outcome for each archive. After an error it is safe to call again.
	Publish(ctx context.Context, archives []*chart.Archive) ([]destination.Outcome, error)
	// Served gets the version as a user would. Until that works, the error is
	// passing and wraps destination.ErrNotServed.
	Served(ctx context.Context, v destination.Version) (destination.Install, error)
}

// Indexed is a Target with an index.yaml, which is every kind but a registry.
type Indexed interface {
	Target
	// Use lends the repository, to yank from or audit.
	Use(ctx context.Context, use func(destination.Repository) error) error
	// Refresh brings the catalogue, if one is configured, up to the index. It returns warnings.
	Refresh(ctx context.Context) ([]string, error)
}

// Registry is a Target with a repository for each chart.
type Registry interface {
	Target
	// SetHubFile gives a chart's repository its metadata for Artifact Hub.
	SetHubFile(ctx context.Context, chart string, data []byte) error
}

// ErrNoAPI is what Deps.GitHub wraps if there is no token. Plain pushes go on without one.
var ErrNoAPI = errors.New("no access to GitHub's API")

// Deps is all that a target may use. A function that is nil refuses the settings that need it.
type Deps struct {
	// HTTP carries every request but those to git and to GitHub's API.
	HTTP *http.Client
	Now  func() time.Time

	// Upkeep may be nil.
	Upkeep destination.Upkeep
	// Sender stands for the publisher among those of one catalogue. It is empty on the command line.
	Sender string
	// Branch opens a branch. Its Repo is closed before another is opened.
	Branch func(ctx context.Context, repo config.RepoName, place config.Place) (branch.Branch, error)
	GitHub func(ctx context.Context, repo config.RepoName) (*github.Repo, error)
	// Commit returns the commit in repo that an archive was made from, or "" if it came from elsewhere.
	Commit func(repo config.RepoName, archive *chart.Archive) git.OID
	// Date returns the time of the commit that set an archive's version, or zero.
	Date func(archive *chart.Archive) time.Time
	// Breaks returns what an archive's release is to warn of, though its number does not show it.
	Breaks func(archive *chart.Archive) []string
	// Render returns a chart's manifests. Its templates are untrusted.
	Render func(ctx context.Context, archive *chart.Archive) ([]byte, error)

	Signer func(ctx context.Context, name config.SecretName) (*chart.Signer, error)
	Cosign func(settings config.Cosign) (cosign.Signer, error)
	// RegistryLogin and BucketAccess get the whole settings because a repository
	// chooses the address: they must refuse one that the credential is not meant for.
	RegistryLogin func(ctx context.Context, settings config.OCI) (oci.Login, error)
	BucketAccess  func(ctx context.Context, settings config.S3) (s3.Access, error)
	PlainHTTP     bool

	// Root is the checkout on the local disk. Without it, a directory is refused.
	Root string
}

func unavailable(d config.Destination, setting string) error {
	return fault.Fixable("%s: %s, for %s, is not available here; remove it, or publish with the command line", config.Path, setting, d)
}

// Open writes nothing. The signing key is asked for only when there is something to sign.
func Open(ctx context.Context, d config.Destination, deps Deps) (Target, error) {
	switch {
	case d.SigningKey() != "" && deps.Signer == nil:
		return nil, unavailable(d, "sign")
	case d.OCI != nil && d.OCI.Cosign != nil && deps.Cosign == nil:
		return nil, unavailable(d, "cosign")
	case d.Pages != nil:
		return openPages(d, deps)
	case d.OCI != nil:
		return openRegistry(d, deps), nil
	case d.S3 != nil:
		return openBucket(ctx, d, deps)
	case d.Directory != nil:
		return openDirectory(d, deps)
	}
	return nil, errors.New("the destination has no kind")
}

// signer returns nil if the destination is unsigned.
func (deps Deps) signer(ctx context.Context, d config.Destination) (*chart.Signer, error) {
	if d.SigningKey() == "" {
		return nil, nil
	}
	return deps.Signer(ctx, d.SigningKey())
}

// warn attaches warnings to the first outcome that changed something.
func warn(outcomes []destination.Outcome, warnings ...string) {
	for i := range outcomes {
		if status := outcomes[i].Status; status == destination.Published || status == destination.Proposed {
			outcomes[i].Warnings = append(outcomes[i].Warnings, warnings...)
			return
		}
	}
}
