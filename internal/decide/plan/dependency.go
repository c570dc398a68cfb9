package plan

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Dependency is another chart of the repository at a version that the planned one lacks.
type Dependency struct {
	depgraph.Edge
	// File declares it, in the planned chart's directory.
	File    string
	Library bool
	// From may be zero.
	From, To bump.Version
	// Level is that of the dependency's own release, and Planned is set if that release is still to come.
	Level   bump.Level
	Planned bool
}

// NewDependency returns what a chart gets of another that moves between two versions.
// ok is unset for a prerelease that the chart can do without.
func NewDependency(g *depgraph.Graph, dependant string, edge depgraph.Edge, from, to bump.Version) (d Dependency, ok bool) {
	d = Dependency{Edge: edge, File: g.Chart(dependant).File, Library: g.Chart(edge.Name).Library, From: from, To: to, Level: bump.Patch}
	if !from.IsZero() {
		d.Level = max(from.Step(to), bump.Patch)
	}
	return d, to.Above(from) && (edge.Local || !to.IsCandidate())
}

// AsDependency is NewDependency for the planned release. from is the version that the dependant's last one had.
func (p Plan) AsDependency(g *depgraph.Graph, dependant string, edge depgraph.Edge, from bump.Version) (d Dependency, ok bool) {
	d, ok = NewDependency(g, dependant, edge, from, p.Next())
	d.Level, d.Planned = max(d.Level, p.Level), true
	return d, ok
}

// ChartKey returns a dependency's key in Selection.Taken.
func ChartKey(name string) string { return "chart " + name }

// isDue reports whether the dependency alone calls for a release. One that is
// taken from its directory cannot wait for the app: its old version is gone.
func (d Dependency) isDue(waitForApp bool, declined Declined) bool {
	refused := slices.ContainsFunc(slices.Concat(declined.Others[ChartKey(d.Name)], declined.Merged[ChartKey(d.Name)]), func(r bump.Refusal) bool { return r.UpTo.Compare(d.To) == 0 })
	return (d.Local || !waitForApp) && (d.Planned || !refused)
}

// evidence gives a library's release a patch, and leaves the rest to the analysis of what it
// renders. A subchart's values are its parent's too, so its level carries over, short of major.
func (d Dependency) evidence(lock Lock) bump.Evidence {
	if d.Library {
		return bump.Evidence{Source: bump.SourceDependency, Level: bump.Patch, Detail: fmt.Sprintf("its library %s moves to %s", d.Name, d.To)}
	}
	level := d.Level
	// The chart may have passed over some of the dependency's releases.
	if held := d.held(lock); !held.IsZero() {
		level = max(level, held.Step(d.To))
	}
	return bump.Evidence{Source: bump.SourceDependency, Level: min(level, bump.Breaking), Detail: fmt.Sprintf("its subchart %s moves to %s", d.Name, d.To), Subject: d.Name + " " + d.To.Series()}
}

// Lock is where a chart declares and locks its dependencies.
type Lock struct {
	// File is zero if the chart has no lock.
	File, Declaring File
	// Declared is what the lock must fit, which differs from Declaring if people have edited that on the proposal.
	Declared []byte
	// At is written into the lock, where it must not differ from one look to the next.
	At time.Time
}

var firstNumber = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// held returns the dependency's version in the lock, or else in a constraint that rules the new one out.
func (d Dependency) held(lock Lock) (version bump.Version) {
	if locked, err := edit.GetYAML(lock.File.Data, d.key("version")); lock.File.Path != "" && err == nil {
		version, _ = bump.ParseVersion(locked.Value)
	} else if constraint, err := semver.NewConstraint(d.Version); err == nil && !d.To.Within(constraint) {
		version, _ = bump.ParseVersion(firstNumber.FindString(d.Version))
	}
	return version
}

// key returns the path of one of the dependency's keys, in its declaration and in the lock.
func (d Dependency) key(name string) edit.Path {
	return edit.DependencyKey(d.Index, name)
}

func (p Plan) applyDependencies(file string, data []byte) ([]byte, error) {
	lock := p.inputs.Lock
	switch file {
	case lock.Declaring.Path:
		return p.reconstrain(data)
	case lock.File.Path:
		declared, err := p.reconstrain(lock.Declared)
		if err != nil {
			return nil, err
		}
		moved := map[string]string{}
		for _, d := range p.Selection.Dependencies {
			moved[d.Name] = d.To.String()
		}
		if data, err = chartlock.Relock(declared, data, moved, lock.At); err != nil {
			return nil, fault.Fixable("%s: %w", file, err)
		}
	}
	return data, nil
}

// reconstrain makes each constraint from the base's, so that it can also move back.
func (p Plan) reconstrain(data []byte) ([]byte, error) {
	declaring := p.inputs.Lock.Declaring.Path
	for _, d := range p.Selection.Dependencies {
		if name, err := edit.GetYAML(data, d.key("name")); err != nil || name.Value != d.Name {
			return nil, fault.Fixable("%s: dependency %s has left its place in the list; put it back, and reorder the list on the release branch", declaring, d.Name)
		}
		old, _ := edit.GetYAML(data, d.key("version"))
		constraint, err := chartlock.Reconstrain(d.Version, d.To.String())
		if err == nil && constraint != old.Value && d.Version != "" {
			data, err = edit.SetYAML(data, d.key("version"), constraint)
		}
		if err != nil {
			return nil, fault.Fixable("%s: cannot move dependency %s to %s: %w", declaring, d.Name, d.To, err)
		}
	}
	return data, nil
}
