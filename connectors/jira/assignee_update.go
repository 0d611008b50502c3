package jira

import (
	"context"
	"net/http"
	"strings"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

type assign struct {
	inHistory
	Assignee input.Optional[string] `json:"assignee" doc:"An exact name, an email, an account id, me (the token's), or null"`
}

func (a *assign) change() change { return setOrClear(assigneeField, a.Assignee) }

func (a *assign) tidy(p *parser) { p.person(&a.Assignee) }

func (p *parser) person(typed *input.Optional[string]) {
	if typed.Value = strings.TrimSpace(typed.Value); strings.EqualFold(typed.Value, me) {
		typed.Value = me
	}
	if typed.Set {
		p.values([]change{setOrClear(assigneeField, *typed)})
	}
}

func (a *assign) needs() needs {
	n := fieldNeeds(nil)
	n.toPlan = editMeta()
	return n
}

func (a *assign) resolve(ctx context.Context, s *scene) error {
	// Only an edit can carry a marker, but it needs a permission and a screen that assigning alone does not.
	_, editable := s.issue.EditMeta.Fields[assigneeField]
	if s.notes.Direct = !editable; a.Assignee.Null {
		return nil
	}
	return s.resolvePerson(ctx, assigneeField, a.Assignee.Value)
}

func (a *assign) before(_ context.Context, s *scene) (ledger.Values, error) {
	return s.valuesOf(a.change()), nil
}

func (a *assign) derive(d *draft) {
	d.set(a.change())
	if d.Preview.Summary = "Unassign " + d.target(0).Key; !a.Assignee.Null {
		d.Preview.Summary = "Assign " + d.target(0).Key + " to " + d.meaning(assigneeField, a.Assignee.Value).Name
	}
	if !d.notes.Direct {
		d.edit(d.Preview.Summary)
		return
	}
	body := d.body().Fields[assigneeField]
	if isNull(body) {
		if body = ledger.JSON(`{"name":null}`); d.client.Cloud() {
			body = ledger.JSON(`{"accountId":null}`)
		}
	}
	d.Request = ledger.Request{Method: http.MethodPut, Path: d.issuePath(assigneeField), Body: body}
}

func (a *assign) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	before, err := formerValue(receipt, assigneeField)
	former := assign{Assignee: input.Optional[string]{Set: true, Null: isNull(before), Value: typedOf(before)}}
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: d.Operation, Input: input.Encode(former)},
		Expect: intended(receipt, d.Preview.After, assigneeField),
	}, err
}
