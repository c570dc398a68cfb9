package publish

import (
	"context"
	"fmt"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/git"
)

// packer makes the archives of one run, so that every destination gets the same one.
type packer struct {
	inspector *inspect.Inspector
	packages  map[packageKey]*packaged
	// archives holds, by digest, those that were built or downloaded.
	archives map[string]*chart.Archive
}

type packageKey struct {
	chart  string
	commit git.OID
}

// packaged is a version's own archive, or why there is none.
type packaged struct {
	shipment.Package
	revision inspect.Revision
	archive  *chart.Archive
	err      error
	// lint is set once it is asked for.
	lint shipment.Lint
}

func newPacker(inspector *inspect.Inspector) *packer {
	return &packer{inspector, map[packageKey]*packaged{}, map[string]*chart.Archive{}}
}

// pack packages a chart once for each commit. read gives its files there.
func (p *packer) pack(ctx context.Context, c *source.Chart, commit git.OID, read func() (inspect.Revision, error)) *packaged {
	key := packageKey{c.Name, commit}
	if p.packages[key] == nil {
		own := &packaged{}
		own.err = p.build(ctx, c, commit, read, own)
		p.packages[key] = own
	}
	return p.packages[key]
}

func (p *packer) build(ctx context.Context, c *source.Chart, commit git.OID, read func() (inspect.Revision, error), own *packaged) error {
	revision, err := read()
	if err != nil {
		return err
	}
	archive, err := p.inspector.Build(ctx, revision)
	if err != nil {
		return err
	}
	// Consent was given for a name, and the archive's own is what gets published.
	if archive.Metadata.Name != c.Name {
		return fault.Fixable("at commit %s, Helm reads another name than %s from %s; correct it, and raise the version", commit.Short(), c.Name, c.File())
	}
	own.revision, own.archive, own.Digest = revision, archive, archive.Digest
	p.archives[archive.Digest] = archive
	return nil
}

// admit returns the hold that the install check puts on a package.
func (p *packer) admit(ctx context.Context, c *source.Chart, own *packaged) (_ *hold.Hold, err error) {
	own.lint, err = p.inspector.Admit(ctx, own.revision, own.archive, shipment.PolicyFor(c.Repo.Config, c.Chart))
	return new(own.lint.Hold), err
}

// content returns the archive that a Push or a Copy sends. own is nil for a Copy, and from is the step's other destination, if it has one.
func (p *packer) content(ctx context.Context, step shipment.Step, v destination.Version, own *packaged, from target.Target) (_ *chart.Archive, err error) {
	if step.From == nil {
		return own.archive, nil
	}
	theirs := p.archives[step.From.Presence.Digest]
	if theirs == nil {
		if theirs, err = from.Archive(ctx, v); err != nil {
			return nil, fmt.Errorf("read its content from %s: %w", step.From.Destination, err)
		}
		if destination.VersionOf(theirs) != v {
			return nil, fault.Fixable("%s lists %s with an archive of %s; mend that entry, which chartwright verify finds", step.From.Destination, v, destination.VersionOf(theirs))
		}
		p.archives[theirs.Digest] = theirs
	}
	if step.Kind == shipment.Copy {
		return theirs, nil
	}
	if err := destination.MustMatch(theirs, own.archive); err != nil {
		return nil, fmt.Errorf("at %s, %w", step.From.Destination, err)
	}
	return theirs, nil
}
