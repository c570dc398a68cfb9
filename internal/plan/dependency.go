package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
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
	return d, edge.Local || !to.IsCandidate()
}

// AsDependency is NewDependency for the planned release.
func (p *Plan) AsDependency(g *depgraph.Graph, dependant string, edge depgraph.Edge) (d Dependency, ok bool) {
	to, _ := bump.ParseVersion(p.Version.To)
	d, ok = NewDependency(g, dependant, edge, p.state.version, to)
	d.Level, d.Planned = p.Level, true
	return d, ok
}

// ChartKey returns a dependency's key in Plan.Taken.
func ChartKey(name string) string { return "chart " + name }

// isDue reports whether the dependency alone calls for a release. One that is
// taken from its directory cannot wait for the app: its old version is gone.
func (d Dependency) isDue(waitForApp bool, declined Declined) bool {
	refused := slices.ContainsFunc(slices.Concat(declined.Others[ChartKey(d.Name)], declined.Merged[ChartKey(d.Name)]), func(r bump.Refusal) bool { return r.UpTo.Compare(d.To) == 0 })
	return (d.Local || !waitForApp) && (d.Planned || !refused)
}

// evidence gives a library's release a patch, and leaves the rest to the analysis of what it
// renders. A subchart's values are its parent's too, so its level carries over, short of major.
func (d Dependency) evidence() bump.Evidence {
	e := bump.Evidence{Source: bump.SourceDependency, Level: min(d.Level, bump.Breaking), Detail: fmt.Sprintf("its subchart %s moves to %s", d.Name, d.To)}
	if d.Library {
		e.Level, e.Detail = bump.Patch, fmt.Sprintf("its library %s moves to %s", d.Name, d.To)
	}
	return e
}

// lock is where a chart declares and locks its dependencies. file is empty if it has no lock.
type lock struct {
	file, declaring string
	declared        []byte
}

func (p *Plan) takeDependencies(repo fs.FS) error {
	if err := p.readLock(repo); err != nil {
		return err
	}
	for _, d := range p.req.Dependencies {
		// The chart may have passed over some of the dependency's releases.
		if held := p.held(d); !held.IsZero() {
			d.Level = max(d.Level, held.Step(d.To))
		}
		if e := d.evidence(); !slices.Contains(p.Evidence, e) {
			p.Evidence = append(p.Evidence, e)
		}
	}
	return nil
}

var firstNumber = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// held returns the dependency's version in the lock, or else in a constraint that rules the new one out.
func (p *Plan) held(d Dependency) (version bump.Version) {
	if locked, err := edit.GetYAML(p.state.files[p.lock.file], d.key("version")); p.lock.file != "" && err == nil {
		version, _ = bump.ParseVersion(locked.Value)
	} else if constraint, err := semver.NewConstraint(d.Version); err == nil && !d.To.Within(constraint) {
		version, _ = bump.ParseVersion(firstNumber.FindString(d.Version))
	}
	return version
}

// key returns the path of one of the dependency's keys, in its declaration and in the lock.
func (d Dependency) key(name string) edit.Path {
	keys, _ := edit.ParsePath(fmt.Sprintf("dependencies[%d].%s", d.Index, name))
	return keys
}

func (p *Plan) readLock(repo fs.FS) (err error) {
	if len(p.req.Dependencies) == 0 {
		return nil
	}
	name := path.Join(p.req.Dir, p.req.Dependencies[0].File)
	if p.lock.declaring, err = p.state.load(repo, name); err != nil {
		return err
	}
	p.lock.declared = p.state.files[p.lock.declaring]
	name = strings.TrimSuffix(name, ".yaml") + ".lock"
	if _, err := fs.Lstat(repo, name); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	p.lock.file, err = p.state.load(repo, name)
	return err
}

// Redeclare makes the lock fit the dependencies as another revision declares them.
func (p *Plan) Redeclare(revision fs.FS) {
	if data, err := fs.ReadFile(revision, p.lock.declaring); p.lock.file != "" && err == nil {
		p.lock.declared = data
	}
}

func (p *Plan) applyDependencies(file string, data []byte) ([]byte, error) {
	switch file {
	case p.lock.declaring:
		return p.reconstrain(data)
	case p.lock.file:
		declared, err := p.reconstrain(p.lock.declared)
		if err != nil {
			return nil, err
		}
		moved := map[string]string{}
		for _, d := range p.req.Dependencies {
			moved[d.Name] = d.To.String()
		}
		if data, err = chartlock.Relock(declared, data, moved, p.req.LockedAt); err != nil {
			return nil, fault.Fixable("%s: %w", file, err)
		}
	}
	return data, nil
}

// reconstrain makes each constraint from the base's, so that it can also move back.
func (p *Plan) reconstrain(data []byte) ([]byte, error) {
	for _, d := range p.req.Dependencies {
		if name, err := edit.GetYAML(data, d.key("name")); err != nil || name.Value != d.Name {
			return nil, fault.Fixable("%s: dependency %s has left its place in the list; put it back, and reorder the list on the release branch", p.lock.declaring, d.Name)
		}
		old, _ := edit.GetYAML(data, d.key("version"))
		constraint, err := chartlock.Reconstrain(d.Version, d.To.String())
		if err == nil && constraint != old.Value && d.Version != "" {
			data, err = edit.SetYAML(data, d.key("version"), constraint)
		}
		if err != nil {
			return nil, fault.Fixable("%s: cannot move dependency %s to %s: %w", p.lock.declaring, d.Name, d.To, err)
		}
	}
	return data, nil
}
