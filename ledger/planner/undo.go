package planner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// Undo plans the writes that take back applied plans and sets, the newest first.
// The notes say what cannot be undone.
func (p Planner) Undo(ctx context.Context, ids []ledger.ID, terms ledger.Terms) (Result, error) {
	briefs, notes, err := p.appliedPlans(ctx, ids)
	if err != nil {
		return Result{}, err
	}
	reversals, irreversible, err := p.reversals(briefs)
	if err != nil {
		return Result{}, err
	}
	notes = append(notes, irreversible...)
	if reversals = joined(reversals); len(reversals) == 0 {
		return Result{}, nothingToUndo(notes, nil)
	}
	drafts := make([]*draft, len(reversals))
	for i, r := range reversals {
		drafts[i] = p.parseAfter(r.of.Plan, ledger.Step{Intent: r.Intent})
	}
	terms.Reason = cmp.Or(terms.Reason, undoReason(ids))
	if err := checkSet(drafts, terms); err != nil {
		return Result{}, err
	}
	o := &order{drafts: drafts, terms: terms, set: len(drafts) > 1}
	return p.fill(ctx, o, func() (Result, error) { return p.finishUndo(ctx, o, reversals, notes) })
}

func (p Planner) finishUndo(ctx context.Context, o *order, reversals []reversal, notes []string) (Result, error) {
	drafts, terms := o.drafts, o.terms
	if err := p.keepChangedFields(ctx, o, reversals); err != nil {
		return Result{}, err
	}
	conflicts := refuseChanged(drafts, reversals)
	checkOverlap(drafts, terms)

	var kept []*draft
	for i, d := range drafts {
		switch {
		case d.err == nil:
			if kept = append(kept, d); reversals[i].Caveat != "" {
				notes = append(notes, d.plan.Preview.Summary+": "+reversals[i].Caveat)
			}
		case ledger.Outage(d.err):
			return Result{}, d.err
		case d.unchanged():
			of := reversals[i].of
			notes = append(notes, fmt.Sprintf("%s (plan %s) needs no undo: %s",
				of.Plan.Preview.Summary, of.Record.ID, ledger.AsError(d.err).Message))
		default:
			notes = append(notes, cannotUndo(reversals[i].of, ledger.AsError(d.err).Message))
		}
		if r := reversals[i]; d.err == nil && len(r.of.Record.Receipt.Overwritten) > 0 {
			notes = append(notes, d.plan.Preview.Summary+": this goes back to before an edit that the plan wrote over: "+
				ledger.DescribeEdits(r.of.Record.Receipt.Overwritten))
		}
	}
	switch {
	case len(kept) == 0:
		return Result{}, nothingToUndo(notes, conflicts)
	case o.set:
		return p.createSet(ctx, o, kept, notes)
	}
	result, err := p.create(ctx, &ledger.Create{Plan: kept[0].plan, Terms: terms, Since: o.prepared.Position})
	result.Notes = notes
	return result, err
}

// keepChangedFields drafts a reversal again without the fields that have changed
// since, where its other fields can go back without them.
func (p Planner) keepChangedFields(ctx context.Context, o *order, reversals []reversal) error {
	var again []*draft
	for i, d := range o.drafts {
		if d.err != nil {
			continue
		}
		if part, ok := reversals[i].unchangedPart(d.basis); ok {
			reversals[i], o.drafts[i] = part, p.parseAfter(part.of.Plan, ledger.Step{Intent: part.Intent})
			o.drafts[i].number, again = d.number, append(again, o.drafts[i])
		}
	}
	return p.resolve(ctx, again, nil, o.prepared)
}

// refuseChanged stops each reversal that would overwrite a later change, and lists
// those changes. One that leaves fields as they are says so in its caveat.
func refuseChanged(drafts []*draft, reversals []reversal) (conflicts []ledger.Change) {
	// undone holds the fields that the reversals so far will write, by target.
	undone := map[string][]string{}
	for i, d := range drafts {
		r := &reversals[i]
		target, changes := r.target(), r.kept
		if d.err != nil && ledger.CodeOf(d.err) != ledger.Conflict && (!d.unchanged() || len(changes) == 0) {
			continue
		}
		blocking := r.changes(d.basis)
		changes = slices.Concat(changes, blocking)
		why := ledger.DescribeChanges(changes)
		if !slices.ContainsFunc(changes, func(c ledger.Change) bool { return !slices.Contains(undone[target], c.Field) }) {
			why += ". A later plan's change is being undone: apply that, then undo this plan again"
		}
		if d.err != nil || len(blocking) > 0 {
			d.err, d.plan, conflicts = ledger.Errorf(ledger.Conflict, "it has changed since: %s", why), nil, append(conflicts, changes...)
			continue
		}
		if undone[target] = append(undone[target], d.fields()...); len(changes) > 0 {
			r.Caveat = strings.TrimSpace(r.Caveat + " What has changed since is left as it is: " + why + ".")
		}
	}
	return conflicts
}

func cannotUndo(of client.Brief, why string) string {
	return fmt.Sprintf("%s (plan %s) cannot be undone: %s", of.Plan.Preview.Summary, of.Record.ID, why)
}

func undoReason(ids []ledger.ID) string {
	if len(ids) == 1 {
		return ledger.UndoReason(ids[0])
	}
	return fmt.Sprintf("Undo of %d plans", len(ids))
}

// listed puts the first notes below a heading.
func listed(heading string, notes []string) string {
	message := strings.Join(append([]string{heading}, notes[:min(len(notes), shown)]...), "\n")
	if len(notes) > shown {
		message += fmt.Sprintf("\nand %d more", len(notes)-shown)
	}
	return message
}

// shown bounds the notes and changes in one error.
const shown = 20

func nothingToUndo(notes []string, conflicts []ledger.Change) error {
	message := listed("nothing can be undone", notes)
	if len(conflicts) > 0 {
		const ask = "Nothing was planned. Someone has changed a value since: ask them before you plan another write to it."
		return ledger.Errorf(ledger.Conflict, "%s", message).WithHint(ask).
			WithDetails(ledger.Details{Changes: conflicts[:min(len(conflicts), shown)]})
	}
	return ledger.Errorf(ledger.NoChange, "%s", message).WithNext(hint.CancelInstead)
}

// appliedPlans gives the applied plans among ids and their sets' steps, the last
// applied first, and a note for each that may yet be applied.
func (p Planner) appliedPlans(ctx context.Context, ids []ledger.ID) (briefs []client.Brief, notes []string, err error) {
	named := make([]*ledger.Record, len(ids))
	for i, id := range ids {
		named[i] = &ledger.Record{ID: id}
	}
	if briefs, err = p.briefs(ctx, named); err != nil {
		return nil, nil, err
	}
	applied := map[ledger.ID]*ledger.Record{}
	for _, b := range briefs {
		if b, err = p.follow(ctx, b, ledger.AutomaticRetries); err != nil {
			return nil, nil, err
		}
		records := []*ledger.Record{b.Record}
		if b.Record.Set != nil {
			if records, err = p.Ledger.Steps(ctx, b.Record.ID); err != nil {
				return nil, nil, err
			}
		}
		for _, r := range records {
			if r.State == ledger.Applied {
				applied[r.ID] = r
			} else if r.State.Open() || b.Record.Set == nil {
				note := fmt.Sprintf("plan %s is %s, and only an applied plan can be undone", r.ID, r.State)
				if r.Superseded() {
					note += fmt.Sprintf("; it was retried as plan %s", r.Successor)
				}
				notes = append(notes, note)
			}
		}
	}
	briefs, err = p.briefs(ctx, slices.SortedFunc(maps.Values(applied), func(a, b *ledger.Record) int {
		return cmp.Compare(b.LastSeq(), a.LastSeq())
	}))
	return briefs, notes, err
}
