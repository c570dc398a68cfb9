package publish

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Local publishes the present version of each chart of a work tree, with the rights of the person who runs it.
// It keeps no records and announces nothing.
type Local struct {
	// Repo has the work tree as its Work. Its histories are loaded as they are needed.
	Repo   *source.Repository
	Places *Places
	// Clone is nil outside of git.
	Clone     *git.Checkout
	Inspector *inspect.Inspector
	// Compare packages the versions that a destination has, too, and refuses other content.
	Compare bool
	// Only, if it is set, holds the directories of the charts to publish.
	Only []string
	// AnyLine is set if it is not known which branch is checked out, so that another branch's version only gets a warning.
	AnyLine bool
	// Hub opens the repository on GitHub, which knows the last commit of a rebased pull request. It may be nil.
	Hub func() (*github.Repo, error)
	// Background returns where the releases that a chart takes up are read, or nil.
	Background func(*source.Chart) planner.Upstreams
	// Warn is told what the person should know. It may be told one thing more than once.
	Warn func(format string, args ...any)

	packer *packer
	// commits holds the commit that each chart's version is packaged from, or "" for the work tree.
	commits map[string]git.OID
	// files holds the repository as each chart is packaged from it.
	files map[string]fs.FS
	// uncommitted holds the paths at which the work tree differs from the last commit. It is nil until it is read.
	uncommitted []string
}

func (l *Local) charts() []*source.Chart {
	return slices.DeleteFunc(slices.Clone(l.Repo.Charts), func(c *source.Chart) bool { return c.Broken != nil || l.Only != nil && !slices.Contains(l.Only, c.Dir) })
}

func presentVersion(c *source.Chart) destination.Version {
	return destination.Version{Chart: c.Name, Version: c.Version.String()}
}

// loadHistories reads the past of only those charts that may be packaged for a place.
func (l *Local) loadHistories(ctx context.Context, place *Place) error {
	lacking := slices.DeleteFunc(l.charts(), func(c *source.Chart) bool { return !l.Compare && place.known[presentVersion(c)].IsTaken() })
	if len(lacking) == 0 {
		return nil
	}
	return l.Repo.LoadHistories(ctx, lacking)
}

// Publish sends each of some places what it lacks, and leaves an outcome for each chart there, or an error. After an error it is safe to call again.
func (l *Local) Publish(ctx context.Context, places []*Place) {
	if l.packer == nil {
		l.packer, l.commits, l.files = newPacker(l.Inspector), map[string]git.OID{}, map[string]fs.FS{}
	}
	var versions []destination.Version
	for _, c := range l.charts() {
		versions = append(versions, presentVersion(c))
	}
	inRounds(ctx, places, func(place *Place) {
		place.Outcomes, place.archives, place.Err = nil, nil, place.ask(ctx, versions...)
		place.unread = place.Err != nil
	}, func(answered []*Place) {
		for _, place := range answered {
			if place.Err == nil {
				place.Err = l.prepare(ctx, place)
			}
			if place.Err == nil && (len(place.archives) == 0 || !takesPulls(place.Settings)) {
				l.tellHub(ctx, place)
			}
		}
		atOnce(answered, func(place *Place) {
			if len(place.archives) > 0 {
				var added []destination.Outcome
				added, place.Err = place.send(ctx, place.archives)
				place.Outcomes, place.unread = append(place.Outcomes, added...), place.Err != nil
			}
		}, func(*Place) {})
	})
}

// prepare gives a place the archives to send, and the outcomes of the other charts.
func (l *Local) prepare(ctx context.Context, place *Place) error {
	if err := l.loadHistories(ctx, place); err != nil {
		return err
	}
	for _, c := range l.charts() {
		v, presence := presentVersion(c), place.known[presentVersion(c)]
		outcome := destination.Outcome{Chart: v.Chart, Version: v.Version, Status: destination.Unchanged, Digest: presence.Digest}
		archive, err := l.archive(ctx, place, c)
		switch {
		case err != nil:
			outcome.Status, outcome.Err = destination.Refused, err
		case archive != nil:
			place.archives = append(place.archives, archive)
			continue
		case presence.Yanked:
			// The checkout holds that version until its next bump, which must not fail every run.
			outcome.Status = destination.Yanked
			l.Warn("%v", v.YankedError(presence.Record))
		}
		place.Outcomes = append(place.Outcomes, outcome)
	}
	return nil
}

// archive returns what a place is to be sent of a chart, or nil if nothing.
func (l *Local) archive(ctx context.Context, place *Place, c *source.Chart) (*chart.Archive, error) {
	v := presentVersion(c)
	// A person who runs this has approved, and the charts go in the order of their dependencies.
	state := shipment.State{
		Presence: place.known[v], Adopted: !l.Compare || place.known[v].Yanked, WrongLine: c.History.WrongLine(committed(c)),
		Frozen: shipment.Frozen(l.Repo.Config), Origin: &shipment.Origin{}, Approval: &hold.Hold{}, Order: &hold.Hold{},
	}
	var own *packaged
	for {
		switch step := shipment.Next(state); {
		case step.Kind == shipment.ReadElsewhere:
			state.Elsewhere = l.elsewhere(place, v)
		case step.Kind == shipment.ReadPackage:
			own = l.packer.pack(ctx, c, committed(c).Commit, func() (inspect.Revision, error) { return l.revision(ctx, c) })
			if own.err != nil {
				return nil, own.err
			}
			state.Package = &own.Package
			if err := l.judge(ctx, c, own); err != nil {
				return nil, err
			}
		case step.Kind == shipment.ReadLint:
			var err error
			if state.Lint, err = l.packer.admit(ctx, c, own); err != nil {
				return nil, err
			}
			for _, finding := range own.lint.Shown {
				l.Warn("%s: %s", v, notes.Line(finding))
			}
		case step.Hold.Reason == hold.WrongLine && l.AnyLine:
			l.Warn("%s: %s; no branch is checked out, so it is published all the same. Name a maintenance branch with --line", c.File(), step.Hold.Detail)
			state.WrongLine = hold.Hold{}
		case step.Hold.Reason == hold.WrongLine:
			return nil, wrongLine(c, step.Hold)
		case step.Kind == shipment.Wait:
			return nil, fmt.Errorf("%s: %w", v, step.Hold.Problem())
		case step.Kind == shipment.Withhold:
			return nil, withheld(v, state, step)
		case step.Kind == shipment.Push, step.Kind == shipment.Copy:
			return l.content(ctx, step, v, own)
		default:
			return nil, nil
		}
	}
}

// judge warns of a version that the App would hold. Whoever runs the command has chosen to publish it.
func (l *Local) judge(ctx context.Context, c *source.Chart, own *packaged) error {
	published, err := c.Published(ctx)
	if err != nil || published.Has(c.Version) {
		return err
	}
	v := presentVersion(c)
	if above := c.History.Above(published, c.Version); above.Destination != "" {
		l.Warn("%s is below %s, which %s has already, so users do not get it as the newest", v, above.Version, above.Destination)
	} else if c.Version.IsPlaceholder() {
		l.Warn("%s looks like a placeholder, and is published as it is", v)
	}
	if !slices.ContainsFunc(published.Lists, func(list history.List) bool { return len(list.Versions) > 0 }) {
		return nil
	}
	landed := planner.Landed{Source: c, Version: c.Version, Commit: l.Commit(own.archive), Files: l.files[c.Name], Revision: own.revision, Background: l.Background(c)}
	set := &planner.Set{Repo: l.Repo, Inspector: l.Inspector, BestEffort: true}
	judged, err := set.Judge(ctx, landed)
	if err != nil && ctx.Err() == nil {
		l.Warn("not checked whether %s hides a breaking change: %v", v, err)
	}
	for _, e := range judged.Hidden(c.Version) {
		l.Warn("%s is breaking for users of %s, which its number does not show: %s", v, judged.From(), notes.Line(e.Detail))
	}
	return ctx.Err()
}

func (l *Local) content(ctx context.Context, step shipment.Step, v destination.Version, own *packaged) (*chart.Archive, error) {
	var from target.Target
	for _, place := range l.Places.All {
		if step.From != nil && place.Settings.Key() == step.From.Record.Destination {
			from = place.target
		}
	}
	if step.Kind == shipment.Copy && l.packer.archives[step.From.Presence.Digest] == nil {
		l.Warn("%s has %s already, so the other destinations get that archive, and not the work tree's files", step.From.Destination, v)
	}
	if own != nil {
		for _, warning := range own.archive.Warnings {
			l.Warn("%s", warning)
		}
	}
	return l.packer.content(ctx, step, v, own, from)
}

func (l *Local) elsewhere(beside *Place, v destination.Version) *[]shipment.Other {
	var others []shipment.Other
	for _, place := range l.Places.All {
		if place == beside || place.target == nil {
			continue
		}
		other := shipment.Other{Destination: place.Settings.String()}
		other.Record.Destination = place.Settings.Key()
		if other.Unreadable = place.slow || place.unread && place.Err != nil; !other.Unreadable {
			other.Presence = place.known[v]
		}
		if other.Unreadable {
			l.Warn("not checked whether %s has %s with other content, since it cannot be read", other.Destination, v)
		}
		others = append(others, other)
	}
	return &others
}

// Commit returns the commit that an archive's version belongs to: the one that it was packaged from or, if that is none, the last one.
func (l *Local) Commit(archive *chart.Archive) git.OID {
	c := l.Repo.Chart(archive.Metadata.Name)
	if c == nil || l.Repo.Tip == nil {
		return ""
	}
	return cmp.Or(l.commits[c.Name], committed(c).Commit, l.Repo.Tip.Commit)
}

// Date returns the time of the commit that set an archive's version, or zero if none has.
func (l *Local) Date(archive *chart.Archive) time.Time {
	if c := l.Repo.Chart(archive.Metadata.Name); c != nil {
		return committed(c).Time
	}
	return time.Time{}
}
