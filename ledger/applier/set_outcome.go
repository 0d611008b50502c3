package applier

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// SetOutcome is nil for a set whose steps were all applied as planned. cause is
// why a step is still open, if that is known.
func SetOutcome(id ledger.ID, steps []*ledger.Record, cause error) error {
	applied, open, moving := 0, false, false
	var first, unsure error
	outlooks := ledger.Outlooks(steps)
	for i, r := range steps {
		open = open || r.State.Open()
		moving = moving || r.State == ledger.Claimed || (r.Queued && r.State.Waiting() && outlooks[i] == ledger.Clear)
		switch {
		case r.State == ledger.Applied:
			applied++
		case r.State == ledger.Uncertain:
			unsure = cmp.Or(unsure, Outcome(r))
		case r.State != ledger.Planned:
			first = cmp.Or(first, Outcome(r))
		}
	}
	mismatch := mismatches(steps)
	switch {
	case applied < len(steps):
	case mismatch != nil:
		return mismatch
	default:
		return nil
	}
	why := ledger.AsError(cmp.Or(unsure, cause, first))
	switch {
	case moving && why == nil:
		why = MayYetHappen(id, "steps of it are queued")
	case moving && !ledger.MayHaveWritten(why):
		// One step's failure must not pass for "nothing was written" while others go on.
		why = MayYetHappen(id, "other processes may write steps of it, though one met "+why.Error())
	case why == nil && slices.Contains(outlooks, ledger.Stuck):
		why = Stuck(id)
	case why == nil:
		why = NotQueued(id)
	}
	if applied > 0 {
		why = partial(id, why, moving)
	}
	if mismatch != nil {
		why.Message += ". Also, " + mismatch.Message
	}
	if open {
		return stillOpen(id, steps, why)
	}
	if applied > 0 {
		why.Message = fmt.Sprintf("%d of %d steps are applied: %s", applied, len(steps), why.Message)
	}
	return why
}

// mismatches tells of the applied steps that did not go as planned, first those that wrote over someone.
func mismatches(steps []*ledger.Record) *ledger.Error {
	const told = 10
	faulty := slices.DeleteFunc(slices.Clone(steps), func(r *ledger.Record) bool { return r.State != ledger.Applied || Outcome(r) == nil })
	if len(faulty) == 0 {
		return nil
	}
	slices.SortStableFunc(faulty, func(a, b *ledger.Record) int { return len(b.Receipt.Overwritten) - len(a.Receipt.Overwritten) })
	all := ledger.AsError(Outcome(faulty[0]))
	for _, r := range faulty[1:min(len(faulty), told)] {
		all.Message += ". And " + ledger.AsError(Outcome(r)).Message
	}
	if len(faulty) > told {
		all.Message += fmt.Sprintf(". The set's steps list %d more such writes", len(faulty)-told)
	}
	return all
}

// NotQueued is what to tell of a plan or a set that nobody is going to send.
func NotQueued(id ledger.ID) *ledger.Error {
	return ledger.Errorf(ledger.PlanBlocked, "%s has yet to be applied, and is not queued", id).
		WithNextFor(hint.Apply, id).WithDetails(ledger.Details{PlanID: id, Status: ledger.Planned})
}

// Stuck is what to tell of a set whose waiting steps cannot run, where no failure explains that.
func Stuck(id ledger.ID) *ledger.Error {
	return ledger.Errorf(ledger.PlanBlocked, "some of its steps are blocked by an earlier step").
		WithNextFor(hint.Show, id).WithDetails(ledger.Details{PlanID: id})
}

// partial is why for a set that has written some of its steps.
func partial(id ledger.ID, why *ledger.Error, moving bool) *ledger.Error {
	e := ledger.Errorf(ledger.WritePartial, "%s", why.Message).WithDetails(ledger.Details{PlanID: id, Status: ledger.Partial})
	switch {
	case moving:
		return e.WithHint("%s", why.Hint)
	case why.Code == ledger.ApprovalRequired, why.Code == ledger.PlanBlocked:
		return e.WithHint("Do not plan the set again. %s", why.Hint)
	}
	return e.WithNextFor(hint.FinishSet, id)
}

// stillOpen is a copy of why that says how the set's steps stand.
func stillOpen(id ledger.ID, steps []*ledger.Record, why *ledger.Error) *ledger.Error {
	tally := ledger.DescribeCounts(ledger.CountStates(steps), slices.ContainsFunc(steps, (*ledger.Record).InQueue))
	e := *why
	e.Message = fmt.Sprintf("set %s is still open (%s): %s", id, tally, why.Message)
	return &e
}
