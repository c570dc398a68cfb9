package render

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/fault"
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
	resp.Report.Values = resp.ValueChanges
	return resp.Report, err
}

// compareArchives runs in the child.
func compareArchives(old, next Side, userValues map[string][]byte) (compat.Report, error) {
	debug.SetGCPercent(400) // renders make little but garbage, and the memory limit still holds
	in := compat.Input{UserValues: map[string]compat.Values{}}
	for _, name := range slices.Sorted(maps.Keys(userValues)) {
		values, err := chartutil.ReadValues(userValues[name])
		if err != nil {
			return compat.Report{}, fault.Fixable("%s: %w; make it a YAML map of values", name, err)
		}
		in.UserValues[name] = values
	}

	var before, after *loaded
	var oldErr, newErr error
	var wg sync.WaitGroup
	wg.Go(func() { before, oldErr = load(old) })
	after, newErr = load(next)
	wg.Wait()
	if oldErr != nil {
		return compat.Report{}, fmt.Errorf("the old chart: %w", oldErr)
	}
	if newErr != nil {
		return compat.Report{}, fmt.Errorf("the new chart: %w", newErr)
	}

	cluster := clusterFor(before.helm, after.helm)
	in.Changed = changedFiles("", before.helm, after.helm)
	in.Old, in.New = before.chart, after.chart
	wg.Go(func() { in.Old.Renderer = newEngine(before, cluster, 1) })
	in.New.Renderer = newEngine(after, cluster, 2)
	wg.Wait()
	in.NotChecked = slices.Compact(slices.Sorted(slices.Values(append(before.notChecked, after.notChecked...))))
	return compat.Compare(in), nil
}
