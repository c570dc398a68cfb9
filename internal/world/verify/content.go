package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Source is a destination as far as a comparison reads it.
type Source interface {
	Versions(ctx context.Context, charts []string) (map[string]destination.Listed, error)
	Holds(ctx context.Context, versions []destination.Version) ([]shipment.Presence, error)
	Archive(ctx context.Context, v destination.Version) (*chart.Archive, error)
}

// Mirror is one of several destinations that must agree.
type Mirror struct {
	Name   string
	Source Source
	// Report takes the problems that are found at this destination.
	Report *Report

	// Listed is how many versions of the charts it has. Compare sets it.
	Listed int
	// Err is why it could not be asked, and was left out. Compare sets it.
	Err error

	digests map[destination.Version]string
}

// Compare reports each version of the charts whose content at a mirror is not
// that at the first mirror to hold it. Archives are downloaded only if their
// digests differ, since two tools pack the same files into different bytes.
func Compare(ctx context.Context, mirrors []*Mirror, charts []string) error {
	var versions []destination.Version
	listedBy := map[destination.Version][]*Mirror{}
	for _, m := range mirrors {
		for _, v := range m.list(ctx, charts) {
			listedBy[v] = append(listedBy[v], m)
			if len(listedBy[v]) == 2 {
				versions = append(versions, v)
			}
		}
	}
	for _, m := range mirrors {
		m.readDigests(ctx, slices.DeleteFunc(slices.Clone(versions), func(v destination.Version) bool { return !slices.Contains(listedBy[v], m) }))
	}
	for _, v := range versions {
		compareVersion(ctx, v, slices.DeleteFunc(listedBy[v], func(m *Mirror) bool {
			_, held := m.digests[v]
			return !held
		}))
	}
	return ctx.Err()
}

func (m *Mirror) list(ctx context.Context, charts []string) []destination.Version {
	listed, err := m.Source.Versions(ctx, charts)
	if err != nil {
		m.Err = err
		return nil
	}
	var versions []destination.Version
	for _, name := range charts {
		for _, version := range slices.Compact(slices.Sorted(slices.Values(listed[name].Versions))) {
			versions = append(versions, destination.Version{Chart: name, Version: version})
		}
	}
	m.Listed = len(versions)
	return versions
}

func (m *Mirror) readDigests(ctx context.Context, versions []destination.Version) {
	if len(versions) == 0 {
		return
	}
	presences, err := m.Source.Holds(ctx, versions)
	if err != nil {
		m.Err = err
		return
	}
	m.digests = map[destination.Version]string{}
	for i, presence := range presences {
		if presence.Held {
			m.digests[versions[i]] = strings.TrimPrefix(presence.Digest, "sha256:")
		}
	}
}

func compareVersion(ctx context.Context, v destination.Version, holders []*Mirror) {
	// An entry without a digest proves nothing, even beside another without one.
	agree := !slices.ContainsFunc(holders, func(m *Mirror) bool { return m.digests[v] == "" || m.digests[v] != holders[0].digests[v] })
	if agree || len(holders) < 2 {
		return
	}
	var (
		first    *Mirror
		original *chart.Archive
	)
	for _, m := range holders {
		if first != nil && m.digests[v] == original.Digest {
			continue
		}
		archive, err := m.Source.Archive(ctx, v)
		if err != nil {
			m.reportUnread(Missing, v, err)
			continue
		}
		if first == nil {
			first, original = m, archive
			continue
		}
		files, err := chart.Differences(original, archive)
		if err != nil {
			m.reportUnread(Unreadable, v, err)
		} else if len(files) > 0 {
			m.report(Content, v, fmt.Sprintf("%s has other content than %s; release a new version, and yank this one. These files differ: %s", m.Name, first.Name, destination.SomeFiles(files)))
		}
	}
}

// reportUnread says nothing of a version in which the audit has already found fault.
func (m *Mirror) reportUnread(kind Kind, v destination.Version, err error) {
	known := slices.ContainsFunc(m.Report.Problems, func(p Problem) bool { return p.Chart == v.Chart && p.Version == v.Version && !p.Repaired })
	if !known {
		m.report(kind, v, fmt.Sprintf("its content could not be compared with that at the other destinations: %v", wire.Plain(err)))
	}
}

func (m *Mirror) report(kind Kind, v destination.Version, detail string) {
	// A tag or the name of a file is anyone's text, and this goes to a terminal.
	m.Report.Problems = append(m.Report.Problems, Problem{Kind: kind, Chart: notes.Line(v.Chart), Version: notes.Line(v.Version), Detail: notes.Line(detail)})
	slices.SortStableFunc(m.Report.Problems, func(x, y Problem) int { return cmp.Compare(x.Chart, y.Chart) })
}
