package projections

import (
	"testing"

	"github.com/planledger/planledger/ledger"
)

func TestALogThatAnErasureCutsAcrossSaysSo(t *testing.T) {
	w := newWorld(t, 1)
	w.fold(w.history.Plain(600))
	erased := false
	read := func([]byte) error {
		if !erased {
			erased = true
			w.add(&ledger.Event{Type: ledger.ErasedEvent, Erasure: &ledger.Erasure{Events: ledger.Spans{{1, 3}}}})
		}
		return nil
	}
	if _, err := w.client.Log(t.Context(), LogQuery{}, read); ledger.CodeOf(err) != ledger.LedgerUnavailable {
		t.Errorf("the first reading: %v", err)
	}
	if _, err := w.client.Log(t.Context(), LogQuery{}, read); err != nil {
		t.Errorf("the second reading: %v", err)
	}
}
