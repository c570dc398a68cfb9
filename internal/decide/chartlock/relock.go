package chartlock

import (
	"errors"
	"fmt"
	"slices"
	"time"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

const updateLock = "run `helm dependency update` and commit the lock"

// Relock returns the lock that goes with declaring, a Chart.yaml or requirements.yaml,
// once the dependencies named in moved have their new versions. Of several aliases
// of one chart, those move whose constraint admits the version. Only versions, the
// digest and the time change, and nothing does if the lock is right already.
func Relock(declaring, lock []byte, moved map[string]string, now time.Time) ([]byte, error) {
	var metadata helmchart.Metadata
	var parsed helmchart.Lock
	var budget edit.Budget
	if err := errors.Join(budget.Spend("the list of dependencies", declaring), budget.Spend("the lock", lock)); err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(declaring, &metadata); err != nil {
		return nil, fault.Fixable("cannot read the list of dependencies: %v; correct it", err)
	}
	if err := yaml.Unmarshal(lock, &parsed); err != nil {
		return nil, fault.Fixable("cannot read the lock: %v; %s", err, updateLock)
	}
	declared, locked := metadata.Dependencies, parsed.Dependencies
	if err := checkLockShape(declared, locked); err != nil {
		return nil, err
	}

	edited, changed := lock, false
	for i, dep := range declared {
		version, moves := moved[dep.Name]
		if moves && !slices.ContainsFunc(declared, func(d *helmchart.Dependency) bool { return d.Name == dep.Name && Satisfies(version, d.Version) }) {
			return nil, fault.Fixable("the dependency %s asks for %q, which does not admit %s; change its version", dep.Name, dep.Version, version)
		}
		if moves && Satisfies(version, dep.Version) && version != locked[i].Version {
			var err error
			if edited, err = edit.SetYAML(edited, edit.DependencyKey(i, "version"), version); err != nil {
				return nil, fmt.Errorf("the lock: %w", err)
			}
			locked[i].Version, changed = version, true
		}
		// For a chart in charts/, Helm locks the constraint itself.
		if locked[i].Version != dep.Version && !Satisfies(locked[i].Version, dep.Version) {
			return nil, fault.Fixable("the lock has %s %s, but the chart asks for %q; %s", dep.Name, locked[i].Version, dep.Version, updateLock)
		}
	}
	digest := helm3Digest(declared, locked)
	if !changed && (parsed.Digest == digest || metadata.APIVersion != helmchart.APIVersionV2 && parsed.Digest == helm2Digest(declared)) {
		return lock, nil
	}
	edited, err := edit.SetOrAddYAML(edited, "digest", digest, "dependencies")
	if err != nil {
		return nil, err
	}
	return edit.SetOrAddYAML(edited, "generated", now.UTC().Format(time.RFC3339Nano), "digest")
}

// checkLockShape refuses a lock that was made for other dependencies, which a new digest would hide.
func checkLockShape(declared, locked []*helmchart.Dependency) error {
	if slices.Contains(locked, nil) {
		return fault.Fixable("the lock has an empty entry; %s", updateLock)
	}
	for _, dep := range declared {
		// Helm hashes what Validate has tidied.
		if err := dep.Validate(); err != nil {
			return fault.Fixable("%v; correct the list of dependencies", err)
		}
		if !slices.ContainsFunc(locked, func(l *helmchart.Dependency) bool { return l.Name == dep.Name }) {
			return fault.Fixable("the lock lacks the dependency %s; %s", dep.Name, updateLock)
		}
	}
	if !slices.EqualFunc(declared, locked, func(dep, l *helmchart.Dependency) bool {
		_, isAlias := RepositoryAlias(dep.Repository)
		return dep.Name == l.Name && (isAlias || dep.Repository == l.Repository)
	}) {
		return fault.Fixable("the lock lists other dependencies or repositories than the chart, or in another order; %s", updateLock)
	}
	return nil
}
