package applier

import (
	"cmp"

	"github.com/planledger/planledger/ledger"
)

// Outcome is nil for a plan that was applied as planned. Otherwise it is what
// whoever waited for the plan must be told.
func Outcome(r *ledger.Record) error {
	switch {
	case r.State == ledger.Failed:
		return r.Failure
	case r.State != ledger.Applied:
		return r.Standing()
	case len(r.Receipt.Differences) > 0:
		return ledger.Errorf(ledger.VerificationFailed, "the write landed on %s, but not as planned: %s",
			cmp.Or(r.Receipt.Key, "the remote"), ledger.DescribeChanges(r.Receipt.Differences)).
			WithHint("Do not repeat the write. Look at the result, and plan a correction if one is needed.").
			WithDetails(ledger.Details{PlanID: r.ID, Status: r.State, Receipt: r.Receipt, Changes: r.Receipt.Differences})
	}
	return nil
}

// MayYetHappen is what to tell of a write that is still in others' hands.
func MayYetHappen(id ledger.ID, why string) *ledger.Error {
	return ledger.Errorf(ledger.WriteUncertain, "the write of %s may yet happen: %s", id, why).
		WithHint("Do not plan it again. Run `planledger wait %s`. A queued plan needs `planledger applier` to be running.", id).
		WithDetails(ledger.Details{PlanID: id})
}

// WhileQueued keeps a failure from passing for "nothing was written, so do it
// again" while an applier may still make the write.
func WhileQueued(id ledger.ID, err error) error {
	if e := ledger.AsError(err); e != nil && e.Code.Exit() == 1 {
		return MayYetHappen(id, "it stays queued, though this attempt met "+e.Error())
	}
	return err
}
