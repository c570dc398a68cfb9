package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/upstream"
)

// isChartRelease reports whether a tag is a chart's own, as in NAME-1.2.3.
func (p *Proposer) isChartRelease(track bump.Track, tag string) bool {
	if _, isApp := track.VersionOf(tag); isApp {
		return false
	}
	return slices.ContainsFunc(p.Repo.Charts, func(c *source.Chart) bool { return strings.HasPrefix(tag, c.Name+"-") })
}

func (m *member) weighApp(ctx context.Context, a *upstream.Project, from bump.Version, selected bump.Selection) ([]bump.Evidence, error) {
	evidence := []bump.Evidence{}
	for _, release := range selected.Range {
		if e, ok := bump.NotesEvidence(release); ok {
			evidence = append(evidence, e)
		}
	}
	pulls, gap, err := m.appPulls(ctx, a, from, selected)
	if err != nil {
		return nil, err
	}
	for _, pull := range pulls {
		name := fmt.Sprintf("%s#%d", a.Name, pull.Number)
		if a.Home {
			name = fmt.Sprintf("#%d", pull.Number)
		}
		e, ok := m.Repo.Config.Labels.AppEvidence(pull.Change(name))
		if !ok || pull.Ours {
			continue
		}
		if chartOnly, err := m.isChartOnly(ctx, a, pull); err != nil {
			return nil, err
		} else if !chartOnly {
			evidence = append(evidence, e)
		}
	}
	if !a.Quotable {
		evidence = unquoted(evidence)
	}
	if gap != "" {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceLabel, Level: bump.None, Detail: gap})
	}
	return evidence, nil
}

// unquoted keeps only the kinds and levels of evidence from a private repository.
func unquoted(evidence []bump.Evidence) []bump.Evidence {
	var kept []bump.Evidence
	for _, e := range evidence {
		e.Detail, e.URL = "found in the app's private repository, which is not quoted here", ""
		if !slices.Contains(kept, e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// appPulls returns the pull requests between two tags, oldest first. gap says what could not be read.
func (m *member) appPulls(ctx context.Context, a *upstream.Project, from bump.Version, selected bump.Selection) (pulls []github.Pull, gap string, err error) {
	target, _ := selected.Target()
	if from.IsZero() {
		return nil, "the app's pull requests were not read, as there is no earlier version to compare with", nil
	}
	tags := []string{selected.CurrentTag}
	if prefix := m.chart.App.Prefix; selected.CurrentTag == "" {
		tags = []string{prefix + "v" + from.Bare(), prefix + from.Bare()}
	}
	for _, tag := range tags {
		if pulls, gap, err := a.Between(ctx, tag, target.Tag); !errors.Is(err, github.ErrNotFound) {
			return pulls, gap, err
		}
	}
	return nil, fmt.Sprintf("the app's pull requests were not read, as it has no tag for %s", from), nil
}

// isChartOnly reports whether a pull request of the charts' own repository
// changed nothing but charts. Git rules most out; GitHub confirms the rest,
// since a rebased pull request's last commit is only a part of it.
func (m *member) isChartOnly(ctx context.Context, a *upstream.Project, pull github.Pull) (bool, error) {
	if !a.Home {
		return false, nil
	}
	outside := func(file string) bool {
		return !slices.ContainsFunc(m.Repo.Charts, func(c *source.Chart) bool { return c.Dir != "." && c.Holds(file) })
	}
	repo := m.Repo.Git
	if err := repo.FetchCommit(ctx, pull.MergeCommit); err != nil {
		return false, err
	}
	commit, err := repo.ReadCommit(ctx, pull.MergeCommit)
	if err != nil || len(commit.Parents) == 0 {
		return false, err
	}
	changes, err := repo.Diff(ctx, commit.Parents[0], commit.ID)
	if err != nil {
		return false, err
	}
	for _, change := range changes {
		if outside(change.Path) {
			return false, nil
		}
	}
	files, err := a.PullFiles(ctx, pull.Number)
	return len(files) > 0 && !slices.ContainsFunc(files, outside), err
}
