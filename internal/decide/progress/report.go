package progress

import (
	"cmp"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// Report is what one look saw of a repository. A look may stop anywhere, so what it leaves out stays as it was.
type Report struct {
	// Repository is zero if the look did not get as far as the configuration.
	Repository config.RepoIdentity
	// Branches has the Key.Branch of each release branch, and whether all its charts were seen. Other branches' charts are gone.
	Branches map[string]bool
	Charts   map[Key]*ChartReport
	// Invalid is the wait for a configuration that stops every chart, or zero.
	Invalid Waiting
}

// ChartReport is what one look saw of a chart.
type ChartReport struct {
	// Versions holds the latest that the branch has set, newest first.
	Versions []string
	Releases map[string]*Release
	// Publishing is what a merged version waits for, and Proposing what the next one does. Either may be zero.
	Publishing, Proposing Waiting
	// Surveyed is set if App is known, and Decided if Next is, even to be nil.
	Surveyed, Decided bool
	App               *Lag
	Next              *Next
}

// Release returns a version's timeline, to be filled in.
func (s *ChartReport) Release(version string) *Release {
	if s.Releases == nil {
		s.Releases = map[string]*Release{}
	}
	if s.Releases[version] == nil {
		s.Releases[version] = &Release{}
	}
	return s.Releases[version]
}

// Apply returns the repository's charts after the look. Applying a report twice changes nothing more.
func (r Report) Apply(known map[Key]History) map[Key]History {
	charts := map[Key]History{}
	for key, h := range known {
		complete, configured := r.Branches[key.Branch]
		if r.Invalid.For != "" {
			h.Waiting = r.Invalid
		} else if complete || !configured {
			continue
		}
		h.Repository = r.Repository.Name
		charts[key] = h
	}
	for key, seen := range r.Charts {
		h := seen.apply(known[key])
		h.Repository, h.Key = r.Repository.Name, key
		charts[key] = h
	}
	return charts
}

func (s *ChartReport) apply(old History) History {
	h := History{Chart: old.Chart, Releases: []Release{}}
	if len(s.Versions) > 0 {
		h.Version = s.Versions[0]
	}
	if s.Surveyed {
		h.App = s.App
	}
	if s.Decided || h.Next != nil && slices.Contains(s.Versions, h.Next.Version) {
		h.Next = s.Next
	}
	h.Waiting = cmp.Or(s.Publishing, s.Proposing, Waiting{For: Retry})
	if s.Decided && s.Next != nil && s.Publishing.For != "" {
		h.Next = &Next{s.Next.Version, s.Next.Pull, s.Proposing}
	}
	versions := s.Versions
	if h.Next != nil && !slices.Contains(versions, h.Next.Version) {
		versions = append([]string{h.Next.Version}, versions...)
	}
	h.Published = ""
	for _, version := range versions[:min(len(versions), MaxReleases)] {
		release := Release{Version: version}
		if i := slices.IndexFunc(old.Releases, func(r Release) bool { return r.Version == version }); i >= 0 {
			release = old.Releases[i]
		}
		if seen := s.Releases[version]; seen != nil {
			release = release.with(*seen)
		}
		if release.Proposed != nil || release.Merged != nil || len(release.Destinations) > 0 {
			h.Releases = append(h.Releases, release)
		}
		if slices.ContainsFunc(release.Destinations, func(d Destination) bool { return !d.Served.IsZero() && !d.Yanked }) {
			h.Published = cmp.Or(h.Published, version)
		}
	}
	return h
}

// with adds what was seen. Of a merge and a publication, the first sight counts.
func (r Release) with(seen Release) Release {
	r.Proposed = cmp.Or(seen.Proposed, r.Proposed)
	if seen.Merged != nil && seen.Merged.TellsMoreThan(r.Merged) {
		merged := *seen.Merged
		if r.Proposed != nil && (merged.Pull == nil || merged.Pull.Number != r.Proposed.Pull.Number) {
			r.Proposed = nil // someone else took the number
		}
		switch {
		case merged.By != ByApp || r.Proposed == nil:
		case r.Proposed.Automatic:
			merged.By = ByAutoApprove
		case len(r.Proposed.Approvers) > 0:
			merged.By, merged.Approvers = ByApproval, r.Proposed.Approvers
		}
		r.Merged = &merged
	}
	r.Destinations = slices.Clone(r.Destinations)
	for _, now := range seen.Destinations {
		i := slices.IndexFunc(r.Destinations, func(d Destination) bool { return d.Name == now.Name })
		if i < 0 {
			r.Destinations = append(r.Destinations, now)
			continue
		}
		d := &r.Destinations[i]
		d.Digest, d.Yanked = cmp.Or(now.Digest, d.Digest), now.Yanked
		d.Address, d.Install = cmp.Or(now.Address, d.Address), cmp.Or(now.Install, d.Install)
		d.Published, d.Served = cmp.Or(d.Published, now.Published), cmp.Or(d.Served, now.Served)
	}
	r.Destinations = r.Destinations[max(0, len(r.Destinations)-maxItems):]
	known := r.Missing
	r.Missing = nil
	for _, miss := range seen.Missing[:min(len(seen.Missing), maxItems)] {
		if i := slices.IndexFunc(known, func(m Miss) bool { return m.Name == miss.Name }); i >= 0 && miss.Never {
			miss.Reason = cmp.Or(miss.Reason, known[i].Reason) // it is not looked into again
		}
		if !slices.ContainsFunc(r.Destinations, func(d Destination) bool { return d.Name == miss.Name }) {
			r.Missing = append(r.Missing, miss)
		}
	}
	return r
}

// TellsMoreThan reports whether a sight of a merge should take the place of an earlier one, which may be nil.
func (m *Merged) TellsMoreThan(first *Merged) bool {
	return first == nil || first.By == "" || first.By == m.By && first.Actor == "" && m.Actor != ""
}
