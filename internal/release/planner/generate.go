package planner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/source"
)

// generated runs a chart's commands on its base with the edits of a plan, and of its dependencies' plans, and no other change.
func (s *Set) generated(ctx context.Context, c *Chart, own plan.Plan, together map[string]*Chart, a Amendments) (g plan.Generated, err error) {
	chart := c.Source.Match
	if len(chart.Generate) == 0 || !own.Moves() {
		return g, nil
	}
	if why := s.whyNotGenerated(chart, a); why != "" {
		return plan.NotGenerated(chart.Generate, why), nil
	}
	plans := append(s.dependencyPlans(c, together), own)
	edits, err := plans.Edits()
	if err != nil {
		return g, err
	}
	key := sha256.New()
	if s.Repo.Tip != nil {
		fmt.Fprint(key, s.Repo.Tip.Commit)
	}
	for _, edit := range edits {
		fmt.Fprintf(key, " %q %x", edit.Path, edit.Data)
	}
	if err := source.Prefetch(c.Files, "."); err != nil {
		return g, err
	}
	files, err := source.Planned(c.Files, plans)
	if err != nil {
		return g, err
	}
	out, err := s.Generator.Run(ctx, files, string(key.Sum(nil)), chart)
	if err != nil {
		return g, cmp.Or(ctx.Err(), err)
	}
	for _, file := range out.Files {
		base, err := source.ReadOptionalFile(c.Files, file.Path)
		if err != nil {
			return g, err
		}
		g.Files = append(g.Files, plan.Copy{File: base, Content: file.Data})
	}
	return g.Without(out.Others), nil
}

func (s *Set) whyNotGenerated(chart config.Match, a Amendments) string {
	switch {
	case s.Generator == nil:
		return "the App runs no command"
	case a.ByOthers:
		return "this holds commits that are not Chartwright's, and no command is run on those"
	case s.Generator.Refuses != nil:
		return s.Generator.Refuses(chart)
	}
	return ""
}
