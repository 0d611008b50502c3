package conformance

import (
	"net/http"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

// answeredByProxy is the case of a success that never came from the remote.
func answeredByProxy(status int, body string) func(*trial) {
	return func(t *trial) {
		r, _ := t.plan()
		t.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.Impersonate, Status: status, Body: body})
		t.wantCode(t.apply(r.ID), ledger.WriteUncertain)
		t.reconcile(r.ID)
		t.wantNoRepeat(r.ID)
		t.wantWrites(1, 0)
	}
}

func answeredAndUnread(t *trial) {
	r, _ := t.plan()
	t.onWrite(func(fault.Request) fault.Fault {
		t.Faults.Add(fault.Rule{Match: fault.Reads(), Times: fault.Always, Fault: fault.Fault{Kind: fault.FailBefore}})
		return fault.Fault{Kind: fault.Impersonate, Status: http.StatusNoContent}
	})
	t.wantCode(t.apply(r.ID), ledger.WriteUncertain)
	t.wantWrites(1, 0)
}

// forgottenRetry is a ledger restored from a backup: the plan never landed, but a retry
// that the ledger no longer knows did. To call the plan failed would have it made again.
func forgottenRetry(t *trial) {
	t, r := t.planAfterAnother()
	t.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.DropRequest})
	t.wantCode(t.apply(r.ID), ledger.WriteUncertain)

	brief, err := t.host.Brief(t.ctx, r.ID)
	t.must("reading the plan", err)
	retry := &ledger.Attempt{
		Plan: brief.Plan, Marker: ledger.Marker{PlanID: ledger.NewID(time.Now())}, Planned: brief.Planned,
		Scope: t.host.Scope(brief.Plan.Site, brief.Fields), Content: t.contentOf(brief.Plan),
	}
	retry.Seen, err = t.connector.Check(t.ctx, retry)
	t.must("checking the retry", err)
	_, err = t.connector.Send(t.ctx, retry)
	t.must("sending the retry", err)

	if t.Hidden {
		t.Reveal()
	}
	t.settle()
	t.reconcile(r.ID)
	t.wantState(r.ID, ledger.Uncertain, ledger.Applied)
	t.wantWrites(2, 1)
}
