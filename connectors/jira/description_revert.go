package jira

import (
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// revert is the input that takes partial edits back, without the text that they carried along.
type revert struct {
	// From and To are the [draft.textHash] of the text that the splices fit, and of the one that they give.
	From    ledger.JSON `json:"from"`
	To      ledger.JSON `json:"to"`
	Splices []splice    `json:"splices"`
}

// splice drops a run of a text's parts, and puts others there.
type splice struct {
	At   int           `json:"at"`
	Drop int           `json:"drop,omitempty"`
	Put  []ledger.JSON `json:"put,omitempty"`
}

// maxSplices bounds the work of one revert, since each splice copies the text's parts.
const maxSplices = ledger.MaxSetSteps

func (u *updateDescription) revert() (r revert, ok bool) {
	ok = ledger.Unmarshal([]byte(u.Revert), &r) == nil && r.From != nil && r.To != nil
	return r, ok && len(r.Splices) > 0 && len(r.Splices) <= maxSplices
}

// reverted makes the splices on a stored text.
func (r revert) reverted(d *draft, stored ledger.JSON) ledger.JSON {
	result, _, ok := d.spliced(stored, r.Splices)
	if !ok || !d.sameText(result, standIn(r.To)) {
		d.refuse("revert", "does not give the former description")
		return null()
	}
	return d.store(text{field: "revert", typed: d.rawText(result), raw: true})
}

// reverseOfEdit is the revert of the plan's partial edit.
func (d *draft) reverseOfEdit() revert {
	r := revert{From: d.notes.Edit.Result, To: d.textHash(d.notes.Texts[descriptionField])}
	for _, p := range slices.Backward(d.notes.Edit.Patches) {
		r.Splices = append(r.Splices, splice{At: p.At, Drop: p.Added, Put: p.Removed})
	}
	return r
}

func (r revert) input() ledger.JSON {
	return input.Encode(updateDescription{Revert: string(ledger.MustJSON(r))})
}

func (d *draft) replacement(stored ledger.JSON) ledger.JSON {
	return input.Encode(updateDescription{Replace: new(d.rawText(stored)), Raw: true})
}

// after gives one write that does what the undo of a later edit does, and then this revert.
func (r revert) after(d *draft, later ledger.Intent) ledger.Intent {
	first, _ := input.Decode[updateDescription](later.Input) // undo wrote it
	if both, reverts := first.revert(); reverts {
		for _, next := range r.Splices {
			both.Splices = joinSplice(both.Splices, next)
		}
		both.To = r.To
		later.Input = both.input()
		return later
	}
	trial := &draft{client: d.client}
	if later.Input = d.replacement(r.reverted(trial, trial.store(first.text()))); len(trial.Problems) > 0 {
		later.Input = r.input() // which planning refuses, since the text is another
	}
	return later
}

// joinSplice adds a splice to a list. It becomes one with the last if it ends where that begins, as with two appends,
// or drops just what that puts, as with two edits of a section.
func joinSplice(splices []splice, next splice) []splice {
	switch last := &splices[len(splices)-1]; {
	case next.At+next.Drop == last.At:
		*last = splice{At: next.At, Drop: next.Drop + last.Drop, Put: slices.Concat(next.Put, last.Put)}
	case next.At == last.At && next.Drop == len(last.Put):
		last.Put = next.Put
	default:
		return append(splices, next)
	}
	return splices
}
