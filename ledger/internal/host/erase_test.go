package host_test

import (
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/hosttest"
	"github.com/planledger/planledger/test/programtest"
)

func TestTheHostJudgesAnErasureItself(t *testing.T) {
	t.Parallel()
	r := hosttest.NewRig(t)
	r.Must(ledger.Command{SetPolicy: &ledger.Policy{}})
	ended := r.Plan(note(1), ledger.Terms{})
	r.Must(ledger.Command{Cancel: &ledger.Review{PlanID: ended}})
	r.Plan(note(2), ledger.Terms{})
	for name, c := range map[string]struct {
		ledger.Erase
		agent bool
		want  ledger.Code
	}{
		"an agent":        {ledger.Erase{Events: ledger.Spans{{2, 3}}, Reason: "r", Through: 4}, true, ledger.ApprovalRequired},
		"no reason":       {ledger.Erase{Events: ledger.Spans{{2, 3}}, Reason: " ", Through: 4}, false, ledger.InputInvalid},
		"no events":       {ledger.Erase{Reason: "r", Through: 4}, false, ledger.InputInvalid},
		"out of order":    {ledger.Erase{Events: ledger.Spans{{3, 3}, {2, 2}}, Reason: "r", Through: 4}, false, ledger.InputInvalid},
		"past the end":    {ledger.Erase{Events: ledger.Spans{{2, 9}}, Reason: "r", Through: 9}, false, ledger.InputInvalid},
		"a policy":        {ledger.Erase{Events: ledger.Spans{{1, 3}}, Reason: "r", Through: 4}, false, ledger.InputInvalid},
		"an open plan":    {ledger.Erase{Events: ledger.Spans{{2, 4}}, Reason: "r", Through: 4}, false, ledger.PlanBlocked},
		"an event missed": {ledger.Erase{Events: ledger.Spans{{2, 2}}, Reason: "r", Through: 2}, false, ledger.Conflict},
	} {
		if _, err := r.Connect("", !c.agent).Do(t.Context(), ledger.Command{Erase: &c.Erase}); ledger.CodeOf(err) != c.want {
			t.Errorf("%s: %v", name, err)
		}
	}
	if events := r.Events(); len(events) != 4 {
		t.Errorf("%d events", len(events))
	}
}

func TestAnErasureStopsNewClaimsAndWaitsForThoseInFlight(t *testing.T) {
	t.Parallel()
	r := hosttest.NewRig(t)
	r.Must(ledger.Command{Cancel: &ledger.Review{PlanID: r.Plan(note(1), ledger.Terms{})}})
	claimOf := func(id ledger.ID) ledger.Command {
		request := &ledger.ClaimRequest{PlanID: id, CheckedAt: uint64(len(r.Events())), Claimant: ledger.Claimant{Token: ledger.NewID(time.Now())}}
		return ledger.Command{ID: request.Claimant.Token, Claim: request}
	}
	first, second := claimOf(r.Plan(note(2), ledger.Terms{})), claimOf(r.Plan(note(3), ledger.Terms{}))
	r.Must(first)

	// One request has all three, so that no time passes between them.
	erase := ledger.Command{ID: ledger.NewID(time.Now()), Erase: &ledger.Erase{Events: ledger.Spans{{1, 2}}, Reason: "r", Through: 2}}
	if err := r.DoAll(t.Context(), []ledger.Command{erase, second, first}); ledger.CodeOf(err) != ledger.TargetBusy {
		t.Fatal(err)
	}
	r.Want(second.Claim.PlanID, ledger.Planned)
	r.Must(ledger.Command{Outcome: &ledger.Outcome{PlanID: first.Claim.PlanID, Token: first.ID, Receipt: &ledger.Receipt{}}})
	// The host is away for a moment, and may leave before its answer does.
	programtest.Eventually(t, "the erasure", func() bool {
		_, err := r.Do(t.Context(), erase)
		info, _ := r.Info(t.Context())
		return err == nil && info.Erasure > 0
	})
}
