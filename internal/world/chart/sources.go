package chart

import (
	"maps"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// origin returns where a dependency comes from, the same for each way of writing that.
func (b *build) origin(s *Source, dep *helmchart.Dependency) string {
	if local := s.local[dep.Repository]; local != nil {
		return local.Dir
	}
	if alias, ok := chartlock.RepositoryAlias(dep.Repository); ok {
		if address, err := b.Credentials.repositoryURL(alias); err == nil {
			return strings.TrimRight(address, "/")
		}
	}
	return strings.TrimRight(dep.Repository, "/")
}

// mustTellApart refuses dependencies from two places that Helm would mix up. In an archive, it finds one by its name and its range alone.
func (b *build) mustTellApart(s *Source, found []*tree) error {
	declared := s.tree.metadata.Dependencies
	for i, dep := range declared {
		for j, other := range declared {
			own, theirs := found[i], found[j]
			if dep.Name != other.Name || b.origin(s, dep) == b.origin(s, other) || own == nil || theirs == nil || !chartlock.Satisfies(theirs.metadata.Version, dep.Version) {
				continue
			}
			// One vendored chart for both cannot show that the two places agree.
			if own != theirs && maps.EqualFunc(own.flatten(), theirs.flatten(), slices.Equal) {
				continue
			}
			return fault.Fixable("%s: dependencies %d and %d are both named %s, from different repositories, and %s fits both, so Helm would install one chart for the two; "+
				"give them versions that differ, or the same repository", path.Join(s.Dir, s.tree.dependencyFile()), min(i, j)+1, max(i, j)+1, dep.Name, theirs.metadata.Version)
		}
	}
	return nil
}
