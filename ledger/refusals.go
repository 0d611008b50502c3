package ledger

import (
	"time"
	"unicode/utf8"

	"github.com/planledger/planledger/internal/hint"
)

// NoSuchPlan is the refusal of an id that the ledger does not have.
func NoSuchPlan(id ID) *Error {
	return Errorf(PlanNotFound, "there is no plan %s", id).WithNext(hint.CheckID).
		WithDetails(Details{PlanID: id})
}

// In makes the error of a missing plan say which ledger it was looked for in,
// and returns e.
func (e *Error) In(ledger string) *Error {
	if e.Code == PlanNotFound {
		e.Message += " in the ledger at " + ledger
	}
	return e
}

// PersonRequired is the refusal of something that only a person may do.
func PersonRequired(action string, id ID) *Error {
	return Errorf(ApprovalRequired, "only a person at a terminal may %s", action).
		WithHint("Ask a person to run this command in their own terminal.").
		WithDetails(Details{PlanID: id})
}

// WhyNotApplicable is the error for applying a plan that is not [Planned].
func (r *Record) WhyNotApplicable() *Error {
	e := r.WasErased()
	if e != nil {
		return e
	}
	switch r.State {
	case AwaitingApproval:
		e = Errorf(ApprovalRequired, "plan %s needs a person's approval (%s)", r.ID, r.Rule).
			WithNextFor(hint.AskForApproval, r.ID)
	case Claimed:
		e = Errorf(PlanClaimed, "plan %s is being applied by another process", r.ID).WithNextFor(hint.Wait, r.ID)
	case Uncertain:
		e = Errorf(WriteUncertain, "plan %s may have been written: %s", r.ID, r.Doubt.Reason).
			WithNextFor(hint.Reconcile, r.ID)
		// After a restore most open plans were never sent, and looking again at once cannot settle those.
		if r.Doubt.Restored && r.Doubt.Seen != "" && r.Updated.Before(r.Doubt.SettlesAt) {
			e.Message += ". Its write was not found, but could land until " + r.Doubt.SettlesAt.Format(time.RFC3339)
			e = e.WithNextFor(hint.ReconcileOnceSettled, r.ID)
		}
	case Applied:
		e = Errorf(AlreadyApplied, "plan %s was applied at %s", r.ID, r.Updated.Format(time.RFC3339)).
			WithNextFor(hint.ShowReceipt, r.ID)
	case Expired:
		e = Errorf(PlanExpired, "plan %s expired at %s", r.ID, r.ExpiresAt.Format(time.RFC3339)).
			WithNextFor(hint.Replan, r.ID)
	case Failed:
		e = Errorf(PlanClosed, "plan %s failed, and wrote nothing: %v", r.ID, r.Failure).WithNextFor(hint.Replan, r.ID)
	case Rejected, Cancelled:
		e = Errorf(PlanClosed, "plan %s was %s by %s", r.ID, r.State, r.EndedBy).
			WithHint("Make a new plan if the write is still wanted.")
		if r.State == Rejected {
			e = e.WithNext(hint.AcceptRejection)
		}
		if r.Note != "" {
			e.Message += ": " + r.Note
		}
	default:
		e = Errorf(InputInvalid, "%s is a change set, or a plan that has not been claimed", r.ID).
			WithNextFor(hint.Show, r.ID)
	}
	if r.Superseded() {
		e = e.WithNextFor(hint.ShowRetry, r.Successor)
	}
	return e.WithDetails(Details{PlanID: r.ID, Status: r.State, Rule: r.Rule, Receipt: r.Receipt})
}

// asOf is r as it stands at now, though its expiry may not be recorded yet.
func (r *Record) asOf(now time.Time) *Record {
	if !r.State.Waiting() || now.Before(r.ExpiresAt) {
		return r
	}
	expired := *r
	expired.State = Expired
	return &expired
}

// Denied is the refusal of a write that policy ruled against.
func Denied(ruling Ruling) *Error {
	e := Errorf(PolicyDenied, "policy denies this write (%s)", ruling.Rule).WithNext(hint.ShowRules)
	if ruling.Rule == ReasonRule {
		e = Errorf(PolicyDenied, "policy requires a reason for each write").WithNext(hint.GiveReason)
	}
	return e.WithDetails(Details{Rule: ruling.Rule})
}

func sealed() *Error {
	return Errorf(LedgerSealed, "this ledger's history has moved to a team, and it takes no more commands").
		WithNext(hint.JoinTeam)
}

func invalid(format string, args ...any) *Error {
	return Errorf(InputInvalid, format, args...).WithNext(hint.Help)
}

// CheckText refuses text that is too long, or could not be stored as typed.
func CheckText(name, text string, limit int) *Error {
	switch {
	case len(text) > limit:
		return invalid("%s has %d bytes, and the limit is %d", name, len(text), limit)
	case !utf8.ValidString(text):
		return invalid("%s is not valid UTF-8", name)
	}
	return nil
}
