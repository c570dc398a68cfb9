package publish

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
)

// answers asks one destination each question once in a run, for the App and the command line alike.
type answers struct {
	// target is nil if the destination cannot be used.
	target target.Target
	known  map[destination.Version]shipment.Presence
	lists  map[string]destination.Listed
	// slow is set while another goroutine still waits for its first answer. Nothing else of it may be touched until then.
	slow bool
}

func newAnswers() answers {
	return answers{known: map[destination.Version]shipment.Presence{}, lists: map[string]destination.Listed{}}
}

func (a *answers) setSlow(slow bool) { a.slow = slow }

// ask learns what the destination has of versions.
func (a *answers) ask(ctx context.Context, versions ...destination.Version) error {
	versions = slices.DeleteFunc(slices.Clone(versions), func(v destination.Version) bool {
		_, known := a.known[v]
		return known
	})
	if len(versions) == 0 {
		return nil
	}
	presences, err := a.target.Holds(ctx, versions)
	for i := 0; i < len(versions) && err == nil; i++ {
		a.known[versions[i]] = presences[i]
	}
	return err
}

// list returns a chart's versions. An index is read once for all the charts, and a registry for each.
func (a *answers) list(ctx context.Context, chart string, all func() []string) (destination.Listed, error) {
	if listed, known := a.lists[chart]; known {
		return listed, nil
	}
	names := []string{chart}
	if _, indexed := a.target.(target.Indexed); indexed {
		names = append(names, all()...)
	}
	lists, err := a.target.Versions(ctx, names)
	for i := 0; i < len(names) && err == nil; i++ {
		a.lists[names[i]] = lists[names[i]]
	}
	return lists[chart], err
}

// send publishes archives, and notes what became of them.
func (a *answers) send(ctx context.Context, archives []*chart.Archive) ([]destination.Outcome, error) {
	outcomes, err := a.target.Publish(ctx, archives)
	for i, archive := range archives {
		v := destination.VersionOf(archive)
		if err != nil {
			a.forget(v) // it may have got there
		} else if outcomes[i].IsHeld() {
			a.forget(v)
			a.known[v] = shipment.Presence{Held: true, Digest: outcomes[i].Digest}
		}
	}
	return outcomes, err
}

func (a *answers) forget(v destination.Version) {
	delete(a.known, v)
	delete(a.lists, v.Chart)
}

// addList adds what a destination has of a chart to the others'. What is no version is left out.
func addList(to *history.Published, name string, listed destination.Listed, read bool) {
	versions := func(texts []string) (versions []bump.Version) {
		for _, text := range texts {
			if version, err := bump.ParseVersion(text); err == nil {
				versions = append(versions, version)
			}
		}
		return versions
	}
	if read {
		to.Lists = append(to.Lists, history.List{Destination: name, Versions: versions(listed.Versions), Yanked: versions(listed.Yanked)})
	} else {
		to.Unread = append(to.Unread, name)
	}
}
