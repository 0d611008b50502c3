package audit_test

import (
	"context"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
)

// When this history was stored, only a final "*" matched, so its rules let the plan through.
func TestThePastIsNotJudgedByTodaysMatching(t *testing.T) {
	for _, effect := range []ledger.Effect{ledger.Deny, ledger.Approve} {
		policy := ledger.Policy{Rules: []ledger.Rule{{Actor: ledger.Names{"*-agent"}, Effect: effect}}}
		history := func(_ context.Context, each func([]byte) error) error {
			if err := each(ledger.MustJSON(ledger.Event{Type: ledger.PolicySetEvent, Policy: &policy})); err != nil {
				return err
			}
			return each(ledger.MustJSON(ledger.Event{
				Type: ledger.PlanCreatedEvent, PlanID: "1", Actor: "ci-agent", Plan: &ledger.Plan{}, Origin: &ledger.Origin{},
			}))
		}
		replay, err := audit.ReplayPolicy(t.Context(), history, policy, 1)
		if err != nil || replay.Differ != 1 || replay.Plans[0].Was.Effect != ledger.Allow || replay.Plans[0].Would.Effect != effect {
			t.Errorf("%s: got %+v, %v", effect, replay, err)
		}
	}
}

func TestAnErasedReasonIsNotTakenForAMissingOne(t *testing.T) {
	plan := ledger.Event{Type: ledger.PlanCreatedEvent, PlanID: "1", Plan: &ledger.Plan{}, Origin: &ledger.Origin{Reason: "Asked for"}}
	history := func(_ context.Context, each func([]byte) error) error {
		stub, err := ledger.Entry{Event: &plan, Hash: ledger.HashOf(nil)}.Stub("2")
		if err != nil {
			return err
		}
		return each(stub.Data)
	}
	if replay, err := audit.ReplayPolicy(t.Context(), history, ledger.Policy{RequireReason: true}, 1); err != nil || replay.Differ != 0 {
		t.Errorf("got %+v, %v", replay, err)
	}
}
