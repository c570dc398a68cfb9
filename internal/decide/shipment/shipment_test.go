package shipment_test

import (
	"errors"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/shipment"
)

type state = shipment.State

// ready returns a new version of which everything is read, and which nothing holds.
func ready() state {
	return state{
		Restores: true, Origin: &shipment.Origin{}, Approval: &hold.Hold{}, Order: &hold.Hold{},
		Elsewhere: &[]shipment.Other{}, Package: &shipment.Package{Digest: "own"}, Lint: &hold.Hold{},
	}
}

func held(digest string) shipment.Presence { return shipment.Presence{Held: true, Digest: digest} }

func elsewhere(other shipment.Other) func(*state) {
	other.Destination = "first"
	return func(s *state) { s.Elsewhere = &[]shipment.Other{{Destination: "empty"}, other} }
}

func TestNext(t *testing.T) {
	announced := shipment.Record{Stage: shipment.Announced, Digest: "other"}
	for name, c := range map[string]struct {
		change func(*state)
		kind   shipment.Kind
		stage  shipment.Stage
		reason hold.Reason
		from   string
	}{
		"a new version":                 {change: func(*state) {}, kind: shipment.Push},
		"an announced one that is held": {change: func(s *state) { s.Record, s.Presence = announced, held("other") }, kind: shipment.Skip},
		"an announced one that is gone": {change: func(s *state) { s.Record = announced }, kind: shipment.Push},
		"one that is gone from where nothing is put back": {
			change: func(s *state) { s.Record, s.Restores = announced, false }, kind: shipment.Skip,
		},
		"one that was there before the configuration": {
			change: func(s *state) { s.Adopted, s.Presence = true, held("other") }, kind: shipment.Skip, stage: shipment.Announced,
		},
		"one whose record was lost after its announcement": {
			change: func(s *state) { s.Origin.Announced, s.Presence = true, held("own") }, kind: shipment.Skip, stage: shipment.Announced,
		},
		"one that someone else pushed is compared": {change: func(s *state) { s.Presence = held("other") }, kind: shipment.Push},
		"one that was pushed": {
			change: func(s *state) {
				s.Record, s.Presence = shipment.Record{Stage: shipment.Pushed, Digest: "own"}, held("own")
			}, kind: shipment.Announce,
		},
		"one from the middle of a pull request":         {change: func(s *state) { s.Origin.Superseded = true }, kind: shipment.Skip, stage: shipment.Passed},
		"a yanked one":                                  {change: func(s *state) { s.Presence.Yanked = true }, kind: shipment.Withhold, stage: shipment.Passed},
		"one without consent":                           {change: func(s *state) { s.Refusal = errors.New("no") }, kind: shipment.Refuse},
		"another line's":                                {change: func(s *state) { s.WrongLine.Reason = hold.WrongLine }, kind: shipment.Wait, reason: hold.WrongLine},
		"one that differs from the approved":            {change: func(s *state) { s.Approval.Reason = hold.MergedDiffers }, kind: shipment.Wait, reason: hold.MergedDiffers},
		"one before its dependency":                     {change: func(s *state) { s.Order.Reason = hold.Dependency }, kind: shipment.Wait, reason: hold.Dependency},
		"one that lint blocks":                          {change: func(s *state) { s.Lint.Reason = hold.LintFails }, kind: shipment.Wait, reason: hold.LintFails},
		"one that is there already, whatever lint says": {change: func(s *state) { s.Lint.Reason, s.Presence.Held = hold.LintFails, true }, kind: shipment.Push},

		"a revert to one that people hold": {
			change: func(s *state) { s.Origin.Reverts, s.Origin.First.Reason = true, hold.Stopped }, kind: shipment.Wait, reason: hold.Stopped,
		},
		"one that we sent elsewhere is copied": {change: elsewhere(shipment.Other{Record: announced, Presence: held("other")}), kind: shipment.Copy, from: "first"},
		"an older one is copied whoever sent it": {
			change: func(s *state) { s.Adopted = true; elsewhere(shipment.Other{Presence: held("other")})(s) }, kind: shipment.Copy, from: "first",
		},
		"a stranger's archive must match":                               {change: elsewhere(shipment.Other{Presence: held("other")}), kind: shipment.Push, from: "first"},
		"the same archive needs no comparison":                          {change: elsewhere(shipment.Other{Presence: held("own")}), kind: shipment.Push},
		"other content that cannot be read":                             {change: elsewhere(shipment.Other{Record: announced, Unreadable: true}), kind: shipment.Wait, reason: hold.OtherContent},
		"a destination that is down and never had it holds up no other": {change: elsewhere(shipment.Other{Unreadable: true}), kind: shipment.Push},
	} {
		t.Run(name, func(t *testing.T) {
			s := ready()
			c.change(&s)
			step, from := shipment.Next(s), ""
			if step.From != nil {
				from = step.From.Destination
			}
			if step.Kind != c.kind || step.Stage != c.stage || step.Hold.Reason != c.reason || from != c.from {
				t.Errorf("the step is %+v from %q", step, from)
			}
		})
	}
}

func TestFactsAreAskedForInTheOrderOfTheirCost(t *testing.T) {
	s, all := state{}, ready()
	for _, read := range []struct {
		kind shipment.Kind
		fill func()
	}{
		{shipment.ReadOrigin, func() { s.Origin = all.Origin }},
		{shipment.ReadApproval, func() { s.Approval = all.Approval }},
		{shipment.ReadOrder, func() { s.Order = all.Order }},
		{shipment.ReadElsewhere, func() { s.Elsewhere = all.Elsewhere }},
		{shipment.ReadPackage, func() { s.Package = all.Package }},
		{shipment.ReadLint, func() { s.Lint = all.Lint }},
		{shipment.Push, func() {}},
	} {
		if got := shipment.Next(s).Kind; got != read.kind {
			t.Fatalf("with %+v the step is %d, want %d", s, got, read.kind)
		}
		read.fill()
	}
}
