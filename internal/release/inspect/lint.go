package inspect

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/install"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/render"
)

// linted is what was found in one revision.
type linted struct {
	findings  []install.Finding
	withHelms bool
}

// Lint gives a revision the install check and Helm's lint. A fixable error means that it cannot be packaged.
func (i *Inspector) Lint(ctx context.Context, r Revision, policy shipment.Policy) (shipment.Lint, error) {
	return i.lint(ctx, r, nil, policy, true)
}

// Admit is Lint for a revision's archive that is about to be published. It leaves out Helm's lint, unless that could stop it.
func (i *Inspector) Admit(ctx context.Context, r Revision, archive *chart.Archive, policy shipment.Policy) (shipment.Lint, error) {
	return i.lint(ctx, r, archive, policy, policy.Mode == config.LintBlock)
}

func (i *Inspector) lint(ctx context.Context, r Revision, archive *chart.Archive, policy shipment.Policy, withHelms bool) (_ shipment.Lint, err error) {
	if policy.Mode == config.LintOff {
		return shipment.Lint{}, nil
	}
	known, ok := i.linted.Get(r.key())
	if !ok || withHelms && !known.withHelms {
		if archive == nil {
			if archive, err = i.Build(ctx, r); err != nil {
				return shipment.Lint{}, err
			}
			i.remember(r, archive)
		}
		known.withHelms = withHelms
		known.findings, err = i.sandbox.Check(ctx, render.Side{Archive: archive.Data, CIValues: r.CIValues}, withHelms)
		if fault.IsFixable(err) {
			known.findings = []install.Finding{{Rule: install.RenderFails, Severity: install.Error, File: "templates", Detail: err.Error()}}
		} else if err != nil {
			return shipment.Lint{}, err
		}
		i.linted.Add(r.key(), known)
	}
	return policy.Judge(known.findings), nil
}
