package jira

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

type updateFields struct {
	inHistory
	Summary string `json:"summary,omitempty" doc:"One line"`
	commonFields
}

func (u *updateFields) tidy(p *parser) {
	p.summary(&u.Summary)
	if u.commonFields.tidy(p); len(u.changes()) == 0 && len(u.Custom) == 0 {
		p.missing("give at least one field, such as summary, priority or labels")
	}
}

func (p *parser) summary(summary *string) {
	if p.name(summaryField, summary); *summary != "" {
		p.values([]change{setTo(summaryField, *summary)})
	}
}

func (u *updateFields) changes() []change {
	if u.Summary == "" {
		return u.commonFields.changes()
	}
	return append(u.commonFields.changes(), setTo(summaryField, u.Summary))
}

func (u *updateFields) needs() needs {
	changes := u.changes()
	n := fieldNeeds(changes)
	if n.other, n.toPlan = u.Parent.Value, editMeta(); slices.ContainsFunc(changes, change.needsScreen) {
		n.view = n.view.With(editMeta())
	}
	return n
}

func (u *updateFields) resolve(ctx context.Context, s *scene) error {
	return s.resolveFields(ctx, u.changes(), s.editForm())
}

func (u *updateFields) before(_ context.Context, s *scene) (ledger.Values, error) {
	return s.valuesOf(u.changes()...), nil
}

func (u *updateFields) derive(d *draft) {
	d.set(u.changes()...)
	var labels []string
	for _, s := range d.settings {
		labels = append(labels, s.label())
	}
	d.edit("Change " + strings.Join(labels, ", ") + " of " + d.target(0).Key)
}

func (u *updateFields) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	in, caveat := map[string]ledger.JSON{}, ""
	receipt = d.relabelled(*receipt)
	for _, s := range d.settings {
		before, err := formerValue(receipt, s.label())
		if err != nil {
			return ledger.Reversal{}, err
		}
		if former := d.former(s, before); former != nil {
			in[s.name] = former
		}
		if s.field.Kind == rawKind && !isNull(before) {
			caveat = "The old " + s.label() + " is sent as Jira gave it, which Jira may refuse."
		}
		caveat = cmp.Or(caveat, d.filesCaveat(d.notes.Texts[s.field.ID]))
	}
	if len(in) == 0 {
		return ledger.Reversal{}, noChange("the write changed nothing")
	}
	planned := d.Preview.After
	if ledger.IsRef(u.Parent.Value) {
		planned[parentField] = receipt.Effects[parentField]
	}
	// An edit of a list is taken back item by item, so others' items may have come and gone.
	expect := intended(receipt, planned, d.Facts.Replaces...)
	return ledger.Reversal{Intent: ledger.Intent{Operation: d.Operation, Input: ledger.MustJSON(in)}, Expect: expect, Caveat: caveat}, nil
}
