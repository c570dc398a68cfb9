package chart

import (
	"encoding/json"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// lockedDependencies returns the declared dependencies with the lock's versions
// and repository URLs, and whether the lock was made for these declarations.
func lockedDependencies(t *tree) ([]*helmchart.Dependency, bool) {
	declared, locked := t.metadata.Dependencies, t.lock.Dependencies
	if len(declared) != len(locked) || slices.Contains(locked, nil) {
		return nil, false
	}
	var hashed, pinned []*helmchart.Dependency
	for i, dep := range declared {
		if locked[i].Name != dep.Name {
			return nil, false
		}
		// Helm hashes a repository alias as the URL that it stood for.
		resolved := *dep
		if _, ok := repositoryAlias(dep.Repository); ok {
			resolved.Repository = locked[i].Repository
		}
		pin := resolved
		pin.Version = locked[i].Version
		hashed, pinned = append(hashed, &resolved), append(pinned, &pin)
	}
	helm3 := lockDigest([2][]*helmchart.Dependency{hashed, locked})
	helm2 := lockDigest(map[string][]*helmchart.Dependency{"dependencies": declared})
	return pinned, t.lock.Digest == helm3 || t.metadata.APIVersion == helmchart.APIVersionV1 && t.lock.Digest == helm2
}

// lockDigest is the hash in a lock, which Helm computes in a package that cannot be imported.
func lockDigest[T any](content T) string {
	data, _ := json.Marshal(content) // cannot fail: it was read from JSON
	return "sha256:" + digest(data)
}

func repositoryAlias(repository string) (name string, ok bool) {
	if name, ok := strings.CutPrefix(repository, "@"); ok {
		return name, true
	}
	return strings.CutPrefix(repository, "alias:")
}
