// Package chartlock holds Helm's rules for a chart's dependencies: which versions a
// constraint admits, and whether a lock fits. It also edits both when a dependency moves.
package chartlock

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// Pinned returns the declared dependencies with the lock's versions
// and repository URLs, and whether the lock was made for these declarations.
func Pinned(metadata *helmchart.Metadata, lock *helmchart.Lock) ([]*helmchart.Dependency, bool) {
	declared, locked := metadata.Dependencies, lock.Dependencies
	if len(declared) != len(locked) || slices.Contains(locked, nil) {
		return nil, false
	}
	pinned := withURLs(declared, locked)
	for i, pin := range pinned {
		if locked[i].Name != pin.Name {
			return nil, false
		}
		pin.Version = locked[i].Version
	}
	return pinned, lock.Digest == helm3Digest(declared, locked) || metadata.APIVersion == helmchart.APIVersionV1 && lock.Digest == helm2Digest(declared)
}

// withURLs copies the declarations, with each repository alias as the URL that it stood for.
func withURLs(declared, locked []*helmchart.Dependency) []*helmchart.Dependency {
	copies := make([]*helmchart.Dependency, len(declared))
	for i, dep := range declared {
		copies[i] = new(*dep)
		if _, ok := RepositoryAlias(dep.Repository); ok {
			copies[i].Repository = locked[i].Repository
		}
	}
	return copies
}

func helm3Digest(declared, locked []*helmchart.Dependency) string {
	return lockDigest([2][]*helmchart.Dependency{withURLs(declared, locked), locked})
}

func helm2Digest(declared []*helmchart.Dependency) string {
	return lockDigest(map[string][]*helmchart.Dependency{"dependencies": declared})
}

// lockDigest is the hash in a lock, which Helm computes in a package that cannot be imported.
func lockDigest[T any](content T) string {
	data, _ := json.Marshal(content) // cannot fail: it was read from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// RepositoryAlias returns the name in a repository that is written as @name or alias:name.
func RepositoryAlias(repository string) (name string, ok bool) {
	if name, ok := strings.CutPrefix(repository, "@"); ok {
		return name, true
	}
	return strings.CutPrefix(repository, "alias:")
}
