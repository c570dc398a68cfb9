package simulation

import (
	"math/rand/v2"
	"slices"
)

// act is something that a person, a neighbour or GitHub does. One that does not apply does nothing.
type act func(*world, *rand.Rand)

// turn stands in a plot where the App gets to work.
var turn act

var plots = [][]act{
	{bumpByHand, turn, reuseVersion, turn},
	{releaseApp, turn, approve, raceThePush, turn},
	{slowPages, bumpByHand, turn},
	{releaseApp, turn, approveAsOutsider, turn},
	{rogueRelease, bumpByHand, turn},
	{releaseApp, turn, approve, pushToProposal, turn},
	{releaseApp, turn, approve, raceTheBase, turn},
	{releaseApp, turn, approve, turn, restartEmpty},
	{bumpByHand, turn, dropEntry},
	{releaseApp, turn, approve, kill, turn},
	{breakIndex, bumpByHand, turn, mendIndex},
	{releaseApp, turn, approve, cancel, turn},
	{releaseApp, turn, editComment, turn},
	{releaseApp, turn, approve, raceTheHead, turn},
	{releaseApp, turn, approveUnseen, turn},
	{releaseApp, turn, approve, demote, turn},
	{releaseApp, turn, closeProposal, releaseApp, turn},
	{releaseApp, turn, pushToProposal, pressButton, turn},
	{releaseApp, turn, approve, orderBump, turn, approve},
	{friendRelease, bumpByHand, raceThePush, turn},
	{changeChart, releaseApp, turn, approve, backport, changeChart, turn},
	{bumpByHand, changeChart, bumpByHand, reuseVersion, turn},
	{releaseApp, turn, approve, serverError, serverError, turn},
}

// automaticPlots are always played with auto-approve.
var automaticPlots = [][]act{
	{releasePatch, turn, turn},
	{releasePatch, turn, pushToProposal, turn},
}

var (
	asides = []act{
		releaseApp, backport, changeChart, changeChart, bumpByHand, reuseVersion, approve, approve, approveAsOutsider, cancel, orderBump,
		editComment, pushToProposal, closeProposal, pressButton, writeForeign, writeForeign, raceThePush, raceTheBase, dropEntry, slowPages,
	}
	faults = []act{serverError, serverError, serverError, serverError, rateLimit, kill, kill, restart}
)

// step is an act with the seed of its own choices, so that no choice depends on what happened before.
type step struct {
	act  act
	seed uint64
}

// script is all that a seed decides.
type script struct {
	whole, library, automatic, atOnce, emptySite bool
	// adopted is set if the chart is older than its configuration.
	adopted bool
	// loss is the share of deliveries that are lost, and deaf is set if all are once the faults have stopped.
	loss  float64
	deaf  bool
	steps []step
	// uses is zero unless the story is about version numbers.
	uses features
	gates
	runScript
}

func newScript(seed int) script {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	s := script{
		whole: seed%20 == 10, library: r.IntN(8) == 0, automatic: r.IntN(4) == 0, atOnce: r.IntN(2) == 0, emptySite: r.IntN(10) == 0,
		loss: pick(r, 0, 0.2, 0.5, 1), deaf: r.IntN(2) == 0, adopted: r.IntN(8) > 0, gates: newGates(seed),
	}
	all := slices.Concat(plots, automaticPlots)
	first := (seed + len(all) - 1) % len(all)
	acts := all[first]
	s.automatic = s.automatic || first >= len(plots)
	if r.IntN(10) == 0 {
		acts = slices.Concat(acts, pick(r, plots...))
	}
	for _, a := range acts {
		if r.IntN(6) == 0 {
			s.steps = append(s.steps, step{pick(r, asides...), r.Uint64()})
		}
		for a == nil && r.IntN(3) == 0 {
			s.steps = append(s.steps, step{pick(r, faults...), r.Uint64()})
		}
		s.steps = append(s.steps, step{a, r.Uint64()})
	}
	return s
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }
