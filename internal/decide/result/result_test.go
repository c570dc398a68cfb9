package result_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/result"
)

func TestWaitingIsNoFailure(t *testing.T) {
	unsettled := hold.Hold{Reason: hold.Unsettled, Detail: "the branch moved", Retry: time.Second}
	for name, c := range map[string]struct {
		err             error
		errors, retries int
	}{
		"nothing":                       {nil, 0, 0},
		"a reader that has to wait":     {fmt.Errorf("chart a: %w", unsettled.Stop()), 0, 2},
		"a hold that a person must see": {hold.Hold{Reason: hold.LintFails}.Problem(), 1, 0},
		"a failure, told once":          {errors.New("disk full"), 1, 0},
	} {
		var r result.Result
		r.Fail(c.err)
		r.Fail(c.err)
		if len(r.Errors) != c.errors || len(r.Retries()) != c.retries || r.IsSettled() != (c.err == nil) {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestWakeIsTheFirstTimeThatAnyHoldNames(t *testing.T) {
	early, late := time.Unix(10, 0), time.Unix(20, 0)
	r := result.Result{
		Proposals: []result.Proposal{{Holds: []hold.Hold{{Reason: hold.NeedsApproval}, {Reason: hold.MergeRefused, Until: late}}}},
		Shipments: []result.Shipment{{Hold: hold.Hold{Reason: hold.MergedDiffers, Until: early}}},
	}
	if !r.Wake().Equal(early) || !r.IsSettled() {
		t.Errorf("it wakes at %v, and is settled: %t", r.Wake(), r.IsSettled())
	}
}

func TestStatusNamesTheRealReason(t *testing.T) {
	const pause = 30 * time.Second
	for want, err := range map[progress.Wait]error{
		progress.Image: hold.Hold{Reason: hold.ImageMissing, Retry: pause}.Problem(),
		progress.Retry: fault.Passing(errors.New("503"), pause),
		progress.Fix:   fault.Fixable("no such pin"),
	} {
		key := progress.Key{Name: "a"}
		if got := (result.Result{Charts: []result.Chart{{Key: key, Err: err}}}).Progress().Charts[key].Proposing.For; got != want {
			t.Errorf("%v waits for %q, want %q", err, got, want)
		}
	}
}

func TestEveryReasonHasAStoredName(t *testing.T) {
	for reason := hold.MinimumAge; reason <= hold.NotServed; reason++ {
		if reason.Wait() == progress.Nothing {
			t.Errorf("reason %d waits for nothing", reason)
		}
	}
}
