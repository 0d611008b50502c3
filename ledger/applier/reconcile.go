package applier

import (
	"cmp"
	"context"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// Reconcile looks for an uncertain plan's write, and lets the ledger draw what
// verdict it can. It returns the plan as it then stands; any other plan comes
// back as it is.
func (a *Applier) Reconcile(ctx context.Context, id ledger.ID) (*ledger.Record, error) {
	b, err := a.Ledger.Brief(ctx, id)
	if err != nil || b.Record.State != ledger.Uncertain {
		return b.Record, err
	}
	connector, err := a.Drivers.For(b.Plan)
	if err != nil {
		return b.Record, err
	}
	// An older connector might not recognise the write, and would take it for missing.
	if b.Plan.Derivation > connector.Derivation() {
		return b.Record, outdated(b, connector)
	}
	// The claimant must be gone before the read begins, or it could send after it.
	look := &ledger.Look{PlanID: id, Began: b.Time, ClaimantGone: b.Record.Claim != nil && a.presence.gone(b.Record.Claim.Process)}
	if look.Finding, err = connector.Find(ctx, a.attemptOf(b)); err != nil {
		return b.Record, err
	}
	b.Expect.Report(b.Plan, look.Finding.Receipt)
	a.Tokens.Under(b.Secrets).MaskFinding(&look.Finding)
	r, err := a.Ledger.Do(ctx, ledger.Command{Look: look})
	return cmp.Or(r, b.Record), err
}

// Resolve records a person's verdict on an uncertain plan. key names what an
// applied create made, and may also follow a verdict that had none.
func (a *Applier) Resolve(ctx context.Context, id ledger.ID, applied bool, key, note string) (*ledger.Record, error) {
	verdict := &ledger.Resolve{PlanID: id, Note: note}
	if applied {
		var err error
		if verdict.Receipt, err = a.ReceiptFor(ctx, id, key); err != nil {
			return nil, err
		}
	}
	return a.Ledger.Do(ctx, ledger.Command{Resolve: verdict})
}

// ReceiptFor gives the receipt that a verdict of "applied" would record. With a key
// it is read from the remote. It records nothing.
func (a *Applier) ReceiptFor(ctx context.Context, id ledger.ID, key string) (*ledger.Receipt, error) {
	b, err := a.Ledger.Brief(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case b.Record.State != ledger.Uncertain && !b.Record.TakesKey():
		return nil, b.Record.WhyNotApplicable()
	case key == "":
		receipt := &ledger.Receipt{Before: b.Plan.Before, After: b.Plan.Preview.After, Effects: b.Plan.Preview.After}
		if len(b.Plan.Targets) > 0 {
			receipt.Key = cmp.Or(b.Bound[b.Plan.Targets[0].ID].Key, b.Plan.Targets[0].Key)
		}
		return receipt, nil
	}
	connector, err := a.Drivers.For(b.Plan)
	if err != nil {
		return nil, err
	}
	adopter, ok := connector.(ledger.Adopter)
	if !ok {
		return nil, ledger.Errorf(ledger.InputInvalid, "%s creates nothing that has a key", b.Plan.Operation).WithNext(hint.LeaveOutKey)
	}
	receipt, err := adopter.Adopt(ctx, a.attemptOf(b), key)
	a.Tokens.Under(b.Secrets).MaskReceipt(&receipt)
	return &receipt, err
}
