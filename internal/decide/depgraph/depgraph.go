// Package depgraph works out which of a repository's charts depend on which, and so in what order they are released.
package depgraph

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Need is one entry of a chart's dependencies.
type Need struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Repository string `json:"repository"`
}

// Declaration is what a chart says of its kind and its dependencies.
type Declaration struct {
	Library bool
	// File is Chart.yaml or requirements.yaml, whichever holds Needs.
	File  string
	Needs []Need
}

// Files are the names that a declaration is read from.
var Files = []string{"Chart.yaml", "requirements.yaml"}

const maxFileBytes = 5 << 20

// Read reads a chart's declaration. A file that Helm would refuse declares nothing: packaging says what is wrong with it.
func Read(repo fs.FS, dir string) (Declaration, error) {
	var d Declaration
	for _, name := range Files {
		info, err := fs.Stat(repo, path.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) || err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
			continue
		}
		data, err := fs.ReadFile(repo, path.Join(dir, name))
		if err != nil {
			return d, err
		}
		var content struct {
			Type         string `json:"type"`
			Dependencies []Need `json:"dependencies"`
		}
		if _, err := edit.Expansion(data, maxFileBytes); err != nil || yaml.Unmarshal(data, &content) != nil {
			continue
		}
		d.Library = d.Library || content.Type == "library"
		if len(content.Dependencies) > 0 {
			d.File, d.Needs = name, content.Dependencies
		}
	}
	return d, nil
}

// Chart is a configured chart.
type Chart struct {
	Name, Dir string
	Declaration
}

// Edge is a need that another chart of the repository meets.
type Edge struct {
	Need
	// Index is the need's position in its list.
	Index int
	// Local is set if the chart is taken from its directory, and not from where it is published.
	Local bool
}

// AnyEdge counts every edge, for Graph.Below.
func AnyEdge(Edge) bool { return true }

// LocalEdge counts the edges to charts that are taken from their directories, for Graph.Below.
func LocalEdge(edge Edge) bool { return edge.Local }

// Graph holds the edges between a repository's charts.
type Graph struct {
	charts  map[string]Chart
	edges   map[string][]Edge
	order   []string
	circles map[string]error
	// needed holds the charts that some chart depends on, and strangers the addresses that offer a chart of such a name.
	needed    map[string]bool
	strangers bool
}

// New relates the charts. addresses says where they are published.
func New(charts []Chart, addresses []string) *Graph {
	g := &Graph{charts: map[string]Chart{}, edges: map[string][]Edge{}, circles: map[string]error{}, needed: map[string]bool{}}
	for _, c := range charts {
		g.charts[c.Name] = c
	}
	for _, c := range charts {
		for i, need := range c.Needs {
			other, known := g.charts[need.Name]
			if !known || need.Name == c.Name {
				continue
			}
			dir, local := need.Dir(c.Dir)
			published := slices.ContainsFunc(addresses, need.IsAt)
			if local && dir == other.Dir || published {
				g.edges[c.Name], g.needed[need.Name] = append(g.edges[c.Name], Edge{need, i, local}), true
			}
			g.strangers = g.strangers || !local && !published
		}
	}
	done := map[string]bool{}
	for _, c := range charts {
		g.visit(c.Name, nil, done)
	}
	return g
}

// Dir returns the directory that meets the need of the chart in from, unless it is downloaded.
func (n Need) Dir(from string) (string, bool) {
	if n.Repository == "" {
		return path.Join(from, "charts", n.Name), true
	}
	dir, local := strings.CutPrefix(n.Repository, "file://")
	return path.Join(from, dir), local
}

// IsAt reports whether the need is downloaded from an address.
func (n Need) IsAt(address string) bool {
	return address != "" && strings.EqualFold(strings.TrimRight(n.Repository, "/"), strings.TrimRight(address, "/"))
}

func (g *Graph) visit(name string, chain []string, done map[string]bool) {
	if start := slices.Index(chain, name); start >= 0 {
		circle := append(slices.Clone(chain[start:]), name)
		for _, member := range circle {
			c := g.charts[member]
			g.circles[member] = fault.Fixable("%s: the dependencies form a circle (%s), so none of these charts can go first; remove one", path.Join(c.Dir, c.File), strings.Join(circle, " -> "))
		}
		return
	}
	if done[name] {
		return
	}
	for _, edge := range g.edges[name] {
		g.visit(edge.Name, append(slices.Clip(chain), name), done)
	}
	g.order, done[name] = append(g.order, name), true
}

// Order returns the charts' names, each after those that it depends on.
func (g *Graph) Order() []string { return g.order }

// Chart returns the chart of a name.
func (g *Graph) Chart(name string) Chart { return g.charts[name] }

// Edges returns what a chart needs of the others.
func (g *Graph) Edges(name string) []Edge { return g.edges[name] }

// Circle returns the error for a chart that depends on itself through others, and else nil.
func (g *Graph) Circle(name string) error { return g.circles[name] }

// Needed reports whether another chart depends on this one.
func (g *Graph) Needed(name string) bool { return g.needed[name] }

// HasStrangers reports whether a chart downloads another's namesake from an address that New was not given.
func (g *Graph) HasStrangers() bool { return g.strangers }

// Below returns the charts that one depends on through the edges that count, at any depth.
func (g *Graph) Below(name string, counts func(Edge) bool) []string {
	found := []string{name}
	for i := 0; i < len(found); i++ {
		for _, edge := range g.edges[found[i]] {
			if counts(edge) && !slices.Contains(found, edge.Name) {
				found = append(found, edge.Name)
			}
		}
	}
	return found[1:]
}
