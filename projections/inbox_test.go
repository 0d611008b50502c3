package projections

import (
	"context"
	"testing"

	"github.com/planledger/planledger/ledger"
)

// hostWithNoInbox knows neither the inbox nor the head.
type hostWithNoInbox struct{ *world }

func (h hostWithNoInbox) Query(ctx context.Context, kind string, request []byte) ([]byte, error) {
	if kind == inboxKind || kind == headKind {
		kind = "a later one"
	}
	return h.world.Query(ctx, kind, request)
}

func TestTheInboxAndTheHeadAreTheSameFromAnOlderHost(t *testing.T) {
	w := newWorld(t, 22)
	older := Client{Ledger: hostWithNoInbox{w}}
	most := 0
	for range 4 {
		w.add(w.planOn(ledger.Target{ID: "7"}, "", ledger.Origin{Rule: "all"}))
		w.grow(150)
		for _, limit := range []int{1, 1000} {
			in := must(w.client.Inbox(t.Context(), limit))
			same(t, "the inbox", in, must(older.Inbox(t.Context(), limit)))
			most = max(most, in.Total)
		}
		same(t, "the head", must(w.client.Head(t.Context())), must(older.Head(t.Context())))
		w.reopen()
	}
	if most < 4 {
		t.Fatalf("only %d awaited approval", most)
	}
}
