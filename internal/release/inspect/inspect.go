// Package inspect packages a chart as a commit has it, and lints and compares it in the sandbox.
package inspect

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/image"
	"github.com/chartwright/chartwright/internal/world/render"
)

// Inspector packages and lints charts. It is safe for concurrent use.
type Inspector struct {
	builder chart.Builder
	sandbox render.Sandbox
	// These spare an open pull request from being packaged again on every look.
	linted   *lru.Cache[[sha256.Size]byte, linted]
	compared *lru.Cache[[sha256.Size]byte, comparison]
	packed   *lru.Cache[[sha256.Size]byte, packed]
	images   *lru.Cache[[sha256.Size]byte, []string]
}

// New returns an Inspector that gets dependencies with builder.
func New(builder chart.Builder, sandbox render.Sandbox) *Inspector {
	found, _ := lru.New[[sha256.Size]byte, linted](1024)
	compared, _ := lru.New[[sha256.Size]byte, comparison](512)
	archives, _ := lru.New[[sha256.Size]byte, packed](1024)
	images, _ := lru.New[[sha256.Size]byte, []string](1024)
	return &Inspector{builder, sandbox, found, compared, archives, images}
}

// Build returns a revision's archive. It makes a failed download both passing and fixable: it is retried, but a
// repository that is gone for good must not fail in silence.
func (i *Inspector) Build(ctx context.Context, r Revision) (*chart.Archive, error) {
	if r.Published != nil {
		return r.Published, nil
	}
	builder := i.builder
	builder.Siblings = r.standIn
	archive, err := builder.Build(ctx, r.Source, r.Stamp)
	if errors.Is(err, chart.ErrNoSuchVersion) && slices.ContainsFunc(r.Source.Requirements(), r.awaits) {
		return nil, fault.Passing(err, 10*time.Second) // it may be on its way to being served
	}
	if _, passing := fault.RetryAfter(err); passing && ctx.Err() == nil {
		err = fault.Fixable("%w; if this lasts, correct the dependency's repository or vendor it", err)
	}
	return archive, err
}

// Images returns the images that a revision runs with its default values: none, if those do not render.
func (i *Inspector) Images(ctx context.Context, r Revision) ([]string, error) {
	if images, ok := i.images.Get(r.key()); ok {
		return images, nil
	}
	archive, err := i.Build(ctx, r)
	var manifests []byte
	if err == nil {
		manifests, err = i.sandbox.Manifests(ctx, archive.Data)
	}
	if err != nil && !fault.IsLasting(err) {
		return nil, err
	}
	images := image.In(manifests)
	i.images.Add(r.key(), images)
	return images, nil
}

// packed is what is kept of an archive.
type packed struct {
	digest   string
	warnings []string
}

// Packs returns what packaging a revision warns of, or why it cannot be packaged.
func (i *Inspector) Packs(ctx context.Context, r Revision) (warnings []string, err error) {
	known, err := i.pack(ctx, r)
	return known.warnings, err
}

func (i *Inspector) pack(ctx context.Context, r Revision) (packed, error) {
	if known, ok := i.packed.Get(r.key()); ok {
		return known, nil
	}
	archive, err := i.Build(ctx, r)
	if err != nil {
		return packed{}, err
	}
	return i.remember(r, archive), nil
}

func (i *Inspector) remember(r Revision, archive *chart.Archive) packed {
	known := packed{archive.Digest, archive.Warnings}
	i.packed.Add(r.key(), known)
	return known
}

// comparison is a report, or why the two charts exceed the sandbox's caps.
type comparison struct {
	report compat.Report
	err    error
}

// Upgrade says what going from one revision to the next asks of users. A lasting
// error means that one of the two cannot be packaged, or that they cannot be compared.
func (i *Inspector) Upgrade(ctx context.Context, old, next Revision) (compat.Report, error) {
	hash := sha256.New()
	old.identify(hash)
	next.identify(hash)
	key := [sha256.Size]byte(hash.Sum(nil))
	if known, ok := i.compared.Get(key); ok {
		return known.report, known.err
	}
	var sides [2]render.Side
	for n, revision := range []Revision{old, next} {
		archive, err := i.Build(ctx, revision)
		if err != nil {
			return compat.Report{}, err
		}
		sides[n] = render.Side{Archive: archive.Data, CIValues: revision.CIValues}
	}
	report, err := i.sandbox.Compare(ctx, sides[0], sides[1], nil)
	if err == nil || fault.IsLasting(err) {
		i.compared.Add(key, comparison{report, err})
	}
	return report, err
}
