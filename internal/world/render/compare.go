package render

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/install"
)

// Side is one version of a chart.
type Side struct {
	Archive []byte
	// CIValues comes from chart.CIValues. The archive's own ci/ files count too.
	CIValues map[string][]byte
}

// Compare says what an upgrade from old to next asks of users. userValues holds
// further values files by name, each of which is tried on its own.
func (s Sandbox) Compare(ctx context.Context, old, next Side, userValues map[string][]byte) (compat.Report, error) {
	resp, err := s.run(ctx, request{Operation: compareOperation, Old: old, New: next, Values: userValues})
	resp.Report.Values, resp.Report.Manifests = resp.ValueChanges, resp.ManifestDiff
	return resp.Report, err
}

// compareArchives runs in the child.
func compareArchives(old, next Side, userValues map[string][]byte) (compat.Report, error) {
	in, err := input(old, next)
	in.UserValues = map[string]compat.Values{}
	for _, name := range slices.Sorted(maps.Keys(userValues)) {
		if err == nil {
			in.UserValues[name], err = readValues(name, userValues[name])
		}
	}
	if err != nil {
		return compat.Report{}, err
	}
	return compat.Compare(in), nil
}

func input(old, next Side) (in compat.Input, _ error) {
	debug.SetGCPercent(300) // renders make little but garbage, and the memory limit still holds
	var before, after *loaded
	var oldErr, newErr error
	var wg sync.WaitGroup
	wg.Go(func() { before, oldErr = load(old) })
	after, newErr = load(next)
	wg.Wait()
	if oldErr != nil {
		return in, fmt.Errorf("the old chart: %w", oldErr)
	}
	if newErr != nil {
		return in, fmt.Errorf("the new chart: %w", newErr)
	}

	cluster := clusterFor(before.helm, after.helm)
	in.Changed = changedFiles("", before.helm, after.helm)
	in.Old, in.New = before.chart, after.chart
	shared := functions()
	in.Old.Renderer = &repeater{loaded: before, cluster: cluster, revision: 1, functions: shared}
	in.New.Renderer = &repeater{loaded: after, cluster: cluster, revision: 2, functions: shared}
	in.Faults = install.Faults(newestAllowed(before.helm, after.helm))
	in.NotChecked = slices.Compact(slices.Sorted(slices.Values(append(before.notChecked, after.notChecked...))))
	return in, nil
}
