package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/store"
)

// Addresses returns where the destinations are served, as far as that can be told.
func (p *Publisher) Addresses(ctx context.Context) ([]string, error) {
	var addresses []string
	for _, o := range p.allOutlets() {
		address, err := o.address(ctx)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

func (o *outlet) address(ctx context.Context) (string, error) {
	if err := o.open(ctx); err != nil || o.site == nil {
		return o.settings.Address(), err
	}
	address, err := o.site.pages.Address(ctx)
	if fault.IsFixable(err) {
		return o.settings.Address(), nil
	}
	return address.URL, err
}

// isOut reports whether nothing more will happen to the version.
func (s *shipment) isOut() bool {
	return s.record.State == store.Announced || s.record.State == store.Passed
}

// awaitDependencies holds a version back until the repository's other charts that it downloads are served.
func (p *Publisher) awaitDependencies(ctx context.Context, s *shipment) error {
	if p.Repo.Graph.Circle(s.chart.Name) != nil || len(p.Repo.Graph.Edges(s.chart.Name)) == 0 {
		return nil //nolint:nilerr // charts in a circle would wait for each other for ever
	}
	src, err := s.chart.Read(ctx, s.release.Commit)
	if err != nil {
		return err
	}
	for _, need := range src.Requirements() {
		wanted := depgraph.Need{Name: need.Name, Repository: need.Repository}
		if need.Name == s.chart.Name || !p.Repo.IsOwn(wanted) {
			continue
		}
		for _, o := range p.allOutlets() {
			i := slices.IndexFunc(o.due, func(other *shipment) bool {
				return other.chart.Name == need.Name && other.latest && !other.isOut() && source.Admits(need, other.record.Version)
			})
			if i < 0 {
				continue
			}
			if address, err := o.address(ctx); err != nil {
				return err
			} else if wanted.IsAt(address) || wanted.IsAt(o.settings.Address()) {
				p.awaited = append(p.awaited, o.due[i])
				return fault.Passing(fmt.Errorf("waiting for its dependency %s to be served", o.due[i].version()), sitePoll)
			}
		}
	}
	return nil
}
