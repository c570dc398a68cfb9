package plan

import (
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Span is the way that a followed project goes for those who upgrade from a baseline.
type Span struct {
	Feed
	// From is zero if the baseline names no version. To has no tag if its release is not known.
	From bump.Version
	To   bump.Release
}

// Spans returns the app's span, and then that of each project which pins follow.
func (s Selection) Spans(baseline Chart) []Span {
	spans := []Span{s.appSpan(baseline)}
	for _, feed := range s.Upstreams {
		var from bump.Version
		for _, then := range baseline.pins {
			if slices.ContainsFunc(feed.pins, func(i int) bool { return s.Chart.pins[i].Follows == then.Follows }) {
				from = lower(from, then.version(feed.Current))
			}
		}
		spans = append(spans, feed.span(from, feed.Current, !s.WaitsForApp()))
	}
	return spans
}

func (s Selection) appSpan(baseline Chart) Span {
	var from bump.Version
	if !baseline.Version.IsZero() {
		from = baseline.App(s.Numbering)
	}
	to := s.App.Current
	// A pin that moves without appVersion changes what runs all the same.
	for _, pin := range s.movedPins(baseline) {
		if held := pin.version(s.App.Current); held.CompareTags(to) > 0 || to.CompareTags(from) == 0 {
			to = held
		}
	}
	return s.App.span(from, to, true)
}

// movedPins returns the pins of the app's version that hold another one than appVersion, and than they held in an earlier chart.
func (s Selection) movedPins(earlier Chart) (moved []pin) {
	for _, now := range s.Chart.pins {
		for _, then := range earlier.pins {
			held := then.version(s.App.Current)
			if then.String() == now.String() && s.disagrees(now) && !held.IsZero() && held.CompareTags(now.version(s.App.Current)) != 0 {
				moved = append(moved, now)
			}
		}
	}
	return moved
}

// span goes to the release that is taken up, or else to where the chart stands.
func (f Feed) span(from, stands bump.Version, takenUp bool) Span {
	span := Span{Feed: f, From: from, To: f.release(stands)}
	if from.IsZero() {
		span.From = f.Current
	}
	if target, moves := f.Target(); moves && takenUp {
		span.To = target
	}
	return span
}

// known returns every release that can be quoted, lowest first. One that a person named without its notes gets those that GitHub has.
func (f Feed) known() []bump.Release {
	known := f.Track.Read(f.Releases)
	for _, release := range f.Track.Read(f.Background) {
		i := slices.IndexFunc(known, func(r bump.Release) bool { return r.Version.CompareTags(release.Version) == 0 })
		if i < 0 {
			known = append(known, release)
		} else if known[i].Notes == "" {
			known[i].Notes = release.Notes
		}
	}
	return f.Track.Read(known)
}

func (f Feed) release(version bump.Version) bump.Release {
	for _, release := range f.known() {
		if release.Version.CompareTags(version) == 0 {
			return release
		}
	}
	return bump.Release{Version: version}
}

// between returns the releases above one version and up to another, lowest first.
func (f Feed) between(low, high bump.Version) []bump.Release {
	return slices.DeleteFunc(f.known(), func(r bump.Release) bool { return r.Version.CompareTags(low) <= 0 || r.Version.CompareTags(high) > 0 })
}

// Tags returns the tag of a version or, if it has no release, what that tag may be.
func (f Feed) Tags(version bump.Version) []string {
	if tag := f.release(version).Tag; tag != "" {
		return []string{tag}
	}
	return []string{f.Track.Prefix + "v" + version.Bare(), f.Track.Prefix + version.Bare()}
}

// Rises reports whether users get a later version.
func (s Span) Rises() bool { return s.To.Version.CompareTags(s.From) > 0 }

// Falls reports whether they get an earlier one.
func (s Span) Falls() bool { return !s.To.Version.IsZero() && s.To.Version.CompareTags(s.From) < 0 }

// Gained returns the releases that users get, lowest first.
func (s Span) Gained() []bump.Release {
	gained := s.between(s.From, s.To.Version)
	if s.Rises() && (len(gained) == 0 || gained[len(gained)-1].Version.CompareTags(s.To.Version) != 0) {
		gained = append(gained, bump.Release{Tag: s.To.Version.String(), Version: s.To.Version})
	}
	return gained
}

func (s Span) name() string {
	if s.IsApp() {
		return "the app"
	}
	return string(s.Repo)
}

// step weighs the versions alone. A pinned project's major step breaks at most: it is not the chart's own.
func (s Span) step() bump.Evidence {
	steps := bump.Steps{}
	if s.Upstream != nil {
		steps = s.Steps.Levels()
	}
	if s.IsApp() {
		return steps.StepEvidence(s.Track, s.From, s.To)
	}
	if _, mapped := steps[bump.Major]; !mapped {
		steps[bump.Major] = bump.Breaking
	}
	step := steps.StepEvidence(s.Track, s.From, s.To)
	step.Source, step.Subject, step.Detail = bump.SourceUpstream, s.name()+" "+step.Subject, fmt.Sprintf("%s moves to %s", s.Repo, s.To.Version)
	if !s.From.IsZero() {
		step.Detail = fmt.Sprintf("%s moves from %s to %s", s.Repo, s.From, s.To.Version.StyledLike(s.From))
	}
	return step
}

// fall weighs a downgrade. It takes features away or undoes a break, unless it undoes only fixes.
func (s Span) fall() bump.Evidence {
	e := bump.Evidence{Source: bump.SourceUpstream, Level: bump.Patch, URL: s.To.URL, Subject: s.name() + " back to " + s.To.Version.Series()}
	if s.IsApp() {
		e.Source = bump.SourceApp
	}
	e.Detail = fmt.Sprintf("%s goes back from %s to %s", s.name(), s.From, s.To.Version.StyledLike(s.From))
	if s.To.Version.Step(s.From) > bump.Patch || bump.Highest(s.notes(s.between(s.To.Version, s.From))) >= bump.Breaking {
		e.Level = bump.Breaking
	}
	return e
}

// notes weighs the breaking changes that releases announce, up to the level that the configuration lets them give.
func (f Feed) notes(releases []bump.Release) (evidence []bump.Evidence) {
	for _, release := range releases {
		e, ok := bump.NotesEvidence(release)
		if !ok {
			continue
		}
		if f.Upstream != nil && f.Notes != nil && *f.Notes < e.Level {
			e.Level, e.Capped = *f.Notes, true
		}
		if !f.IsApp() {
			e.Source, e.Subject, e.Detail = bump.SourceUpstream, string(f.Repo)+" "+e.Subject, fmt.Sprintf("%s: %s", f.Repo, e.Detail)
		}
		evidence = append(evidence, e)
	}
	return evidence
}

// evidence weighs the step, the notes, and the pull requests that went into the releases.
func (s Span) evidence(changes []bump.Change, labels bump.Labels) []bump.Evidence {
	if s.Falls() {
		return []bump.Evidence{s.fall()}
	}
	if !s.Rises() {
		return nil
	}
	quoted := s.notes(s.Gained())
	changes, _ = bump.Standing(changes)
	for _, change := range changes {
		if e, ok := labels.AppEvidence(change); ok {
			quoted = append(quoted, e)
		}
	}
	return append([]bump.Evidence{s.step()}, s.unquoted(quoted)...)
}

// unquoted leaves only the kinds and levels of a private app's evidence, and not even its number.
func (f Feed) unquoted(evidence []bump.Evidence) (told []bump.Evidence) {
	if !f.IsApp() || !f.Secret {
		return evidence
	}
	for _, e := range evidence {
		i := slices.IndexFunc(told, func(other bump.Evidence) bool { return other.Source == e.Source && other.Level == e.Level })
		if i < 0 {
			const detail = "found in the app's private repository, which is not quoted here"
			i, told = len(told), append(told, bump.Evidence{Source: e.Source, Level: e.Level, Detail: detail, Capped: e.Capped})
		}
		told[i].Subject += e.Subject + "\n"
	}
	return told
}
