package cli

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/verify"
)

// compareContent adds to the audits the versions that differ between destinations, and a report for each registry.
// It looks only at this repository's charts, since two indexes that others share may each have a chart of one name.
func (c *console) compareContent(ctx context.Context, p *project, places []place, audits []audited) ([]audited, error) {
	mirrors := make([]*verify.Mirror, len(places))
	for i, at := range places {
		mirrors[i] = &verify.Mirror{Name: at.name, Source: at.target, Report: &verify.Report{Problems: []verify.Problem{}}}
		if j := slices.IndexFunc(audits, func(a audited) bool { return a.Repository == at.name }); j >= 0 {
			mirrors[i].Report = audits[j].Report
		}
	}
	names, err := p.chartNames(ctx)
	if err != nil {
		return audits, err
	}
	if err := verify.Compare(ctx, mirrors, names); err != nil {
		return audits, err
	}
	for i, m := range mirrors {
		_, isIndexed := places[i].target.(target.Indexed)
		switch {
		case m.Err != nil:
			// A job that audits the indexes need not have a registry's login.
			c.warn("%s is not compared with the other destinations: %v", m.Name, m.Err)
		case !isIndexed:
			m.Report.Entries = m.Listed
			audits = append(audits, audited{m.Name, m.Report})
		}
	}
	return audits, nil
}
