package chart

import (
	"cmp"
	"path"
)

// Requirement is a dependency as a chart declares it.
type Requirement struct {
	Name       string
	Version    string // the constraint
	Repository string
	Index      int    // in the list of dependencies
	File       string // the repository path of the Chart.yaml or requirements.yaml that declares it
	Dir        string // the repository path of its chart, if that is a file:// dependency or unpacked in charts/
	Locked     string // its version in the lock, if there is one
}

// Requirements returns the chart's own dependencies, in their order.
func (s *Source) Requirements() []Requirement {
	var all []Requirement
	for i := range s.tree.metadata.Dependencies {
		all = append(all, s.requirement(i))
	}
	return all
}

func (s *Source) requirement(i int) Requirement {
	dep := s.tree.metadata.Dependencies[i]
	r := Requirement{Name: dep.Name, Version: dep.Version, Repository: dep.Repository, Index: i, File: path.Join(s.Dir, s.tree.dependencyFile())}
	if local := s.local[dep.Repository]; local != nil {
		r.Dir = local.Dir
	} else if sub := cmp.Or(s.tree.find(dep.Name, dep.Version), s.tree.find(dep.Name, "")); sub != nil && sub.directory != "" {
		r.Dir = path.Join(s.Dir, subchartDir, sub.directory)
	}
	if s.tree.lock == nil {
		return r
	}
	// A lock has the declarations' order, which tells aliases of one chart apart, unless it is out of date.
	for j, locked := range s.tree.lock.Dependencies {
		if locked != nil && locked.Name == dep.Name && (j == i || r.Locked == "") {
			r.Locked = locked.Version
		}
	}
	return r
}
