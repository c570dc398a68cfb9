package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/release/source"
)

// readOrder returns the hold on a version that another must go before.
func (p *Publisher) readOrder(ctx context.Context, s *inTransit) (*hold.Hold, error) {
	if slices.ContainsFunc(p.earlier(s), (*inTransit).isStalled) {
		return &hold.Hold{Reason: hold.EarlierCommit, Detail: "waiting for the commit that set this version first", Retry: hold.Soon}, nil
	}
	awaited, err := p.awaitedDependency(ctx, s)
	if awaited == nil || err != nil {
		return &hold.Hold{}, err
	}
	p.awaited = append(p.awaited, awaited)
	return &hold.Hold{Reason: hold.Dependency, Detail: fmt.Sprintf("waiting for its dependency %s to be served", awaited.version()), Retry: sitePoll}, nil
}

// earlier returns the shipments of the same version to the same destination from commits before this one's.
func (p *Publisher) earlier(s *inTransit) []*inTransit {
	twins := p.byVersion[s.version()]
	return slices.DeleteFunc(slices.Clone(twins[:slices.Index(twins, s)]), func(twin *inTransit) bool { return twin.to != s.to })
}

// awaitedDependency returns the shipment of another chart of the repository that a version downloads, and that is not served yet.
func (p *Publisher) awaitedDependency(ctx context.Context, s *inTransit) (*inTransit, error) {
	if p.Repo.Graph.Circle(s.chart.Name) != nil || len(p.Repo.Graph.Edges(s.chart.Name)) == 0 {
		return nil, nil //nolint:nilerr // charts in a circle would wait for each other for ever
	}
	src, err := s.chart.Read(ctx, s.release.Commit)
	if err != nil {
		return nil, err
	}
	for _, need := range src.Requirements() {
		if need.Name == s.chart.Name || !p.Repo.IsOwn(need) {
			continue
		}
		wanted := depgraph.Need{Repository: need.Repository}
		for _, d := range p.Destinations {
			i := slices.IndexFunc(p.due[d], func(other *inTransit) bool {
				return other.chart.Name == need.Name && other.latest && other.state.WrongLine.IsZero() &&
					!other.state.Record.Stage.IsFinal() && source.Admits(need, other.due.Version.String())
			})
			if i < 0 {
				continue
			}
			if address, err := d.address(ctx); err != nil {
				return nil, err
			} else if wanted.IsAt(address) || wanted.IsAt(d.settings.Address()) {
				return p.due[d][i], nil
			}
		}
	}
	return nil, nil
}
