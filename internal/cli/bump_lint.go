package cli

import (
	"context"
	"io/fs"

	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/inspect"
)

// bumpCheck says what the install check makes of a chart after a bump.
type bumpCheck struct {
	*console
	inspector *inspect.Inspector
	policy    shipment.Policy
	read      func(fs.FS) (inspect.Revision, error)
}

// warnOf names what would stop the release, and the findings that the bump brings about. A chart that cannot be packaged is passed over.
func (c bumpCheck) warnOf(ctx context.Context, chart string, before, after fs.FS) {
	lint := c.lint(ctx, after)
	if !lint.Hold.IsZero() {
		c.warn("%s will not be published: %s", chart, lint.Hold.Detail)
	}
	if len(lint.Shown) == 0 {
		return
	}
	for _, finding := range lint.Since(c.lint(ctx, before)) {
		c.warn("%s: after this bump, %s", chart, notes.Line(finding))
	}
}

func (c bumpCheck) lint(ctx context.Context, files fs.FS) (lint shipment.Lint) {
	if revision, err := c.read(files); err == nil {
		lint, _ = c.inspector.Admit(ctx, revision, nil, c.policy)
	}
	return lint
}
