package host

import (
	"cmp"
	"context"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/cursors"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// replicas is how many copies there are of the streams beside the ledger's.
func (h *Host) replicas() int {
	if h.Team == nil {
		return 1
	}
	return max(h.Team.Nodes, 1)
}

// answerLease runs outside the host's loop, so it delays no commit.
func (h *Host) answerLease(ctx context.Context, store *cursors.Store, by ledger.Caller, request []byte) ([]byte, error) {
	if err := by.Require("send notifications", ledger.GatewayRole, ledger.AuditorRole, ledger.AdminRole); err != nil {
		return nil, err
	}
	var l wire.Lease
	if ledger.Unmarshal(request, &l) != nil || l.Name == "" || l.Holder == "" {
		return nil, ledger.Errorf(ledger.InputInvalid, "the call about a cursor is malformed").WithHint("Use the planledger program as the client.")
	}
	if refusal := cmp.Or(ledger.CheckText("a cursor's name", l.Name, ledger.MaxNameBytes),
		ledger.CheckText("a cursor's holder", l.Holder, ledger.MaxNameBytes)); refusal != nil {
		return nil, refusal
	}
	if h.leading() != nil {
		return nil, errAgain
	}
	// Whoever moves a cursor can silence its endpoint, so an auditor reaches only their own.
	group := ""
	if !by.Has(ledger.GatewayRole, ledger.AdminRole) {
		group = by.Name
	}
	cursor, err := store.Lease(ctx, group, l)
	if err != nil {
		h.Log.Warn("the cursors' store did not answer", "error", err)
		return nil, errAgain
	}
	return ledger.Marshal(cursor)
}
