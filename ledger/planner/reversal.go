package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// reversal is a write that takes back one applied plan, or a run of them.
type reversal struct {
	ledger.Reversal
	of client.Brief
	// kept lists the changes by others, in the fields that it has given up.
	kept []ledger.Change
}

// reversals gives a note for each plan that has none.
func (p Planner) reversals(briefs []client.Brief) (reversals []reversal, notes []string, _ error) {
	for _, b := range briefs {
		if b.Record.Erased != "" {
			notes = append(notes, cannotUndo(b, "its text has been erased"))
			continue
		}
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
		reversals = append(reversals, reversal{Reversal: r, of: b})
	}
	return reversals, notes, nil
}

func (r reversal) target() string { return fmt.Sprint(r.of.Plan.Site, r.of.Record.Touches()) }

// run is equal for reversals that write the same thing whole, and "" for one that stands alone.
func (r reversal) run() string {
	switch {
	case r.Subject != "":
		return r.of.Plan.Site + " " + r.Subject
	case len(r.Expect) > 0 && len(r.Fields) <= len(r.Expect):
		return fmt.Sprint(r.target(), slices.Sorted(maps.Keys(r.Expect)))
	}
	return ""
}

// changes lists where a later basis no longer holds what the plan left.
func (r reversal) changes(later ledger.Basis) []ledger.Change {
	changes := ledger.Differences(r.Expect, later.Before)
	switch {
	case r.Intact == nil:
	case r.Intact(later):
		return slices.DeleteFunc(changes, func(c ledger.Change) bool { return slices.Contains(r.Texts, c.Field) })
	case len(changes) == 0:
		return []ledger.Change{{Field: "its text", Expected: ledger.MustJSON("as it was written"), Found: ledger.MustJSON("formatted anew")}}
	}
	return changes
}

// unchangedPart is the reversal of the fields that a later basis still holds as
// the plan left them, if those are some but not all.
func (r reversal) unchangedPart(later ledger.Basis) (reversal, bool) {
	if r.Only == nil || len(r.changes(later)) == 0 {
		return r, false
	}
	var kept []ledger.Change
	unchanged := slices.DeleteFunc(slices.Clone(r.Fields), func(field string) bool {
		part, err := r.Only([]string{field})
		changes := reversal{Reversal: part}.changes(later)
		kept = append(kept, changes...)
		return err != nil || len(changes) > 0
	})
	if len(unchanged) == 0 {
		return r, false
	}
	part, err := r.Only(unchanged)
	return reversal{part, r.of, kept}, err == nil
}

// reaching makes r take back a later write of the same thing too: it goes back to
// where r began, if the remote is as that write left it.
func reaching(r, later ledger.Reversal) ledger.Reversal {
	r.Expect, r.Intact, r.Texts, r.Caveat = later.Expect, later.Intact, later.Texts, cmp.Or(r.Caveat, later.Caveat)
	if r.After != nil {
		r.Intent, r.After = r.After(later.Intent), nil
	}
	only := r.Only
	if r.Only = nil; only != nil && later.Only != nil {
		r.Only = func(fields []string) (ledger.Reversal, error) {
			first, err := only(fields)
			last, lastErr := later.Only(fields)
			return reaching(first, last), cmp.Or(err, lastErr)
		}
	}
	return r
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
				r.Reversal = reaching(r.Reversal, later.Reversal)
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
