package host

import "github.com/planledger/planledger/ledger"

// diskReserve is the free space below which planning is refused, so that the
// plans under way can still record their outcomes.
const diskReserve = 32 << 20

func (h *Host) checkDisk() {
	if h.Dir == "" {
		return
	}
	free, err := FreeBytes(h.Dir)
	h.diskLow = err == nil && free < diskReserve
}

func ledgerFull() *ledger.Error {
	return ledger.Errorf(ledger.LedgerFull, "the ledger's disk or stream is nearly full, and the remaining space is reserved for the results of writes").
		WithHint("Free some space on the ledger's disk, then try again.")
}
