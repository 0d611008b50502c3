package audit

import (
	"bytes"
	"context"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// A hash of a field confirms a guess at the erased text for as long as that text is in the field, however the rest of
// the field changes. Such a hash equals nothing that the erased plan holds, so it is found by when it was taken.

// fieldAt is one field of one target.
type fieldAt struct {
	ledger.Place
	name string
}

// fieldPast is what the events so far say of a field.
type fieldPast struct {
	hasText bool
	// hashedBy are the plans that took a hash of it while it was not known to have the text.
	hashedBy []*item
}

// takeHashes takes the plans that hold a hash of a field from a time when the field may have had the erased text.
func (c *chooser) takeHashes(ctx context.Context, choice *Choice, found traces) error {
	near := slices.DeleteFunc(slices.Clone(c.index.items), func(it *item) bool {
		return it.kind != ledger.PlanCreatedEvent || !slices.ContainsFunc(it.touched(), func(at ledger.Place) bool { return found.at[at] != nil })
	})
	w := hashWalk{chooser: c, choice: choice, found: found, fields: map[fieldAt]fieldPast{}, open: map[ledger.ID]*ledger.Plan{}}
	return stream.ReadSpans(ctx, c.reader, spansOf(near), func(e ledger.Entry) error {
		w.step(e)
		return nil
	})
}

type hashWalk struct {
	*chooser
	choice *Choice
	found  traces
	fields map[fieldAt]fieldPast
	// open has the plans that have no receipt yet.
	open map[ledger.ID]*ledger.Plan
}

func (w hashWalk) step(e ledger.Entry) {
	it := w.index.byID[e.PlanID]
	if e.Plan != nil {
		w.open[e.PlanID] = e.Plan
	}
	for _, at := range it.touched() {
		for _, name := range hashedFields(e.Event) {
			if past := w.fields[fieldAt{at, name}]; past.hasText {
				w.choice.take(it, HashesText)
			} else if w.Text != "" {
				w.fields[fieldAt{at, name}] = fieldPast{hashedBy: append(past.hashedBy, it)}
			}
		}
	}
	if e.Receipt == nil {
		return
	}
	before, after := e.Receipt.Before, e.Receipt.After
	if p := w.open[e.PlanID]; p != nil && len(after) == 0 {
		before, after = p.Before, p.Preview.After
	}
	delete(w.open, e.PlanID)
	for _, at := range it.touched() {
		for name := range after {
			w.write(fieldAt{at, name}, e.Seq, before[name], after[name])
		}
	}
}

// write follows a write to a field. before and after may be only the part that it changed.
func (w hashWalk) write(f fieldAt, seq uint64, before, after ledger.JSON) {
	past, had := w.fields[f], w.hasText(f, seq, before)
	if had {
		// Someone else put the text there, and nothing says when.
		for _, it := range past.hashedBy {
			w.choice.take(it, HashesText)
		}
	}
	if has := w.hasText(f, seq, after); had || has {
		w.fields[f] = fieldPast{hasText: has}
	}
}

// hasText reports whether a value of a field has the text that is looked for, or else one that a taken plan had written.
func (w hashWalk) hasText(f fieldAt, seq uint64, value ledger.JSON) bool {
	if !isString(value) {
		return false
	}
	if w.Text != "" {
		return w.Holds(value)
	}
	return slices.ContainsFunc(w.found.at[f.Place], func(t *trace) bool {
		return t.seq < seq && (bytes.Equal(t.after[f.name], value) || t.foundIn(value))
	})
}

// hashedFields names the fields of which an event has a hash.
func hashedFields(e *ledger.Event) (names []string) {
	note := func(name string, value ledger.JSON) {
		if isString(value) && bytes.Equal(value, ledger.Hashed(value)) {
			names = append(names, name)
		}
	}
	var values []ledger.Values
	var changes []ledger.Change
	switch {
	case e.Plan != nil:
		values = []ledger.Values{e.Plan.Watched}
	case e.Receipt != nil:
		values, changes = []ledger.Values{e.Receipt.Found, e.Receipt.Effects}, e.Receipt.Differences
		for _, edit := range e.Receipt.Overtaken {
			note(edit.Field, edit.Value)
		}
	case e.Failure != nil && e.Failure.Details != nil:
		changes = e.Failure.Details.Changes
	}
	for _, byName := range values {
		for name, value := range byName {
			note(name, value)
		}
	}
	for _, change := range changes {
		note(change.Field, change.Found)
	}
	return names
}
