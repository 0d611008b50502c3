package host_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
	"github.com/planledger/planledger/test/hosttest"
	"github.com/planledger/planledger/test/memory"
)

func takeAll() *wire.Take {
	return &wire.Take{Applier: ledger.NewID(time.Now()), Site: memory.Site, Max: 10}
}

func TestAnOfferSaysWhatABriefDoes(t *testing.T) {
	t.Parallel()
	r := hosttest.NewRig(t)
	r.Plan(memory.Intent("field.set", "1", "summary", "<queued at once>"), ledger.Terms{Queue: true, IdempotencyKey: "key"})
	r.Must(ledger.Command{Queue: &ledger.Review{PlanID: r.Plan(memory.Intent("field.set", "2", "summary", "later"), ledger.Terms{})}})
	offers, _, err := r.Take(t.Context(), *takeAll())
	if err != nil || len(offers) != 2 {
		t.Fatalf("got %d offers, %v", len(offers), err)
	}
	for _, offer := range offers {
		brief, err := r.Brief(t.Context(), offer.Record.ID)
		brief.Time = offer.Time
		if got, want := ledger.MustJSON(offer), ledger.MustJSON(brief); err != nil || !bytes.Equal(got, want) {
			t.Errorf("the offer is\n%s\nand the brief\n%s, %v", got, want, err)
		}
	}
}

func TestAnOfferCarriesTheStoredEventExceptToAnOlderApplier(t *testing.T) {
	r := hosttest.NewRig(t)
	brief, err := r.Brief(t.Context(), r.Plan(note(1), ledger.Terms{}))
	if err != nil {
		t.Fatal(err)
	}
	for protocol, want := range map[int]string{ledger.FirstProtocol: `[{"record":{`, ledger.Protocol: `[{"created":{"format":1,`} {
		u := startUpgrading(t)
		u.lead()
		ask := func(call wire.Call) string {
			return u.ask(protocol, wire.CallPrefix+"admin", ledger.MustJSON(wire.Request{Calls: []wire.Call{call}}))
		}
		create := &ledger.Create{PlanID: ledger.NewID(time.Now()), Plan: brief.Plan, Terms: ledger.Terms{Queue: true}}
		made := ask(wire.Call{Command: &ledger.Command{ID: ledger.NewID(time.Now()), Create: create}})
		if offer := ask(wire.Call{Take: takeAll()}); !strings.Contains(offer, want) || strings.Count(offer, `"plan":{`) != 1 {
			t.Errorf("in protocol %d, after %s, the offer is %s", protocol, made, offer)
		}
	}
}
