package projections

import (
	"testing"

	"github.com/planledger/planledger/ledger"
)

func TestIDsThatEndAlikeAreToldApart(t *testing.T) {
	w := newWorld(t, 21)
	older, newer := w.planOn(ledger.Target{ID: "7"}, "", ledger.Origin{}), w.planOn(ledger.Target{ID: "8"}, "", ledger.Origin{})
	older.PlanID, newer.PlanID = older.PlanID[:19]+"A7Q2M4K", newer.PlanID[:19]+"B7Q2M4K"
	w.add(older, newer)
	w.grow(600) // so that their index goes to disk
	w.reopen()
	same(t, "six characters", must(w.client.EndingIn(t.Context(), "7Q2M4K")), []ledger.ID{newer.PlanID, older.PlanID})
	same(t, "seven", must(w.client.EndingIn(t.Context(), "A7Q2M4K")), []ledger.ID{older.PlanID})
	same(t, "the whole id", must(w.store.Record(older.PlanID)).ID, older.PlanID)
}
