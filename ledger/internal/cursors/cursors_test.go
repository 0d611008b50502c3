package cursors_test

import (
	"fmt"
	"testing"

	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/internal/cursors"
	"github.com/planledger/planledger/test/hosttest"
)

func TestACursorHasOneHolderAndOutlivesItsHost(t *testing.T) {
	h := hosttest.Start(t)
	want := func(l client.Lease, position uint64, held bool) {
		t.Helper()
		if got, err := h.Lease(t.Context(), l); err != nil || got != (client.Cursor{Position: position, Held: held}) {
			t.Fatalf("%+v gave %+v, %v", l, got, err)
		}
	}
	want(client.Lease{Name: "a", Holder: "one", Start: 7}, 7, true)
	want(client.Lease{Name: "a", Holder: "one", Reached: 9}, 9, true)
	want(client.Lease{Name: "a", Holder: "one", Reached: 8}, 9, true)
	want(client.Lease{Name: "a", Holder: "two", Reached: 20}, 9, false)
	if err := h.Restart(); err != nil {
		t.Fatal(err)
	}
	want(client.Lease{Name: "a", Holder: "two", Start: 30}, 9, false)
	h.Advance(client.LeaseLife)
	want(client.Lease{Name: "a", Holder: "two", Start: 30}, 9, true)
	want(client.Lease{Name: "a", Holder: "one", Reached: 40}, 9, false)
	want(client.Lease{Name: "a", Holder: "two", Reached: 10, Release: true}, 10, true)
	want(client.Lease{Name: "a", Holder: "one"}, 10, true)

	// The cursor that has stood still the longest makes way.
	for i := range cursors.MaxInGroup - 1 {
		want(client.Lease{Name: fmt.Sprint(i), Holder: "one", Start: 1}, 1, true)
	}
	want(client.Lease{Name: "a", Holder: "one", Reached: 11}, 11, true)
	want(client.Lease{Name: "more", Holder: "one", Start: 1}, 1, true)
	want(client.Lease{Name: "a", Holder: "one", Start: 50}, 11, true)
	want(client.Lease{Name: "1", Holder: "one", Start: 50}, 1, true)
	want(client.Lease{Name: "0", Holder: "one", Start: 50}, 50, true)
}
