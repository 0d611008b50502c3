package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/wire"
)

// reversal is a write that takes back one applied plan, or a run of them.
type reversal struct {
	ledger.Reversal
	of wire.Brief
}

// reversals gives a note for each plan that has none.
func (p Planner) reversals(briefs []wire.Brief) (reversals []reversal, notes []string, _ error) {
	for _, b := range briefs {
		c, err := p.Drivers.For(b.Plan)
		if err != nil {
			return nil, nil, err
		}
		undoer, ok := c.(ledger.Undoer)
		if !ok {
			notes = append(notes, cannotUndo(b, b.Plan.Operation+" has no reverse"))
			continue
		}
		r, err := undoer.Undo(b.Plan, b.Record.Receipt)
		if err != nil {
			notes = append(notes, cannotUndo(b, ledger.AsError(err).Message))
			continue
		}
		reversals = append(reversals, reversal{r, b})
	}
	return reversals, notes, nil
}

func (r reversal) target() string { return fmt.Sprint(r.of.Plan.Site, r.of.Record.Touches()) }

// run is equal for reversals that write the same thing whole, and "" for one that stands alone.
func (r reversal) run() string {
	switch {
	case r.Subject != "":
		return r.of.Plan.Site + " " + r.Subject
	case len(r.Expect) > 0:
		return fmt.Sprint(r.target(), slices.Sorted(maps.Keys(r.Expect)))
	}
	return ""
}

// changes lists where a later basis no longer holds what the plan left.
func (r reversal) changes(later ledger.Basis) []ledger.Change {
	changes := ledger.Differences(r.Expect, later.Before)
	if len(changes) == 0 && r.Intact != nil && !r.Intact(later) {
		return []ledger.Change{{Field: "its text", Expected: ledger.MustJSON("as it was written"), Found: ledger.MustJSON("formatted anew")}}
	}
	return changes
}

// joined makes one reversal of each run of plans that wrote the same thing one
// after another, so that a single write goes back to where the first began.
// Reversals come newest first.
func joined(reversals []reversal) []reversal {
	// What one of the plans made only has to go, whatever was done to it afterwards.
	made := map[string]bool{}
	for _, r := range reversals {
		if r.of.Plan.Facts.Additive {
			made[r.run()] = true
		}
	}
	latest, absorbed := map[string]int{}, make([]bool, len(reversals))
	for i, r := range reversals {
		run := r.run()
		if at, ok := latest[run]; ok && run != "" {
			later := reversals[at]
			alike := made[run] || r.Subject != "" || r.Intent.Operation == later.Intent.Operation
			if alike && len(r.changes(later.of.Plan.Basis)) == 0 {
				r.Expect, r.Intact, r.Caveat = later.Expect, later.Intact, cmp.Or(r.Caveat, later.Caveat)
				reversals[i], absorbed[at] = r, true
			}
		}
		latest[run] = i
	}
	var kept []reversal
	for i, r := range reversals {
		if !absorbed[i] {
			kept = append(kept, r)
		}
	}
	return kept
}
