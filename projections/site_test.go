package projections

import (
	"context"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/hosttest"
)

func TestASiteFilterKeepsSitesWithTheSameKeysApart(t *testing.T) {
	const work, lab = "https://work.invalid", "https://lab.invalid"
	w := newWorld(t, 16)
	issue := ledger.Target{ID: "7", Key: "ENG-1"}
	step := &ledger.SetStep{SetID: ledger.NewID(w.history.Now)}
	planAt := func(site string, origin ledger.Origin) *ledger.Event {
		e := w.planOn(issue, "", origin)
		e.Plan.Site = site
		return e
	}
	atWork, atLab := planAt(work, ledger.Origin{}), planAt(lab, ledger.Origin{})
	first, second := planAt(work, ledger.Origin{Step: step}), planAt(lab, ledger.Origin{Step: step})
	w.add(atWork, atLab, first, second) // events 1 to 4
	w.add(&ledger.Event{
		Type: ledger.SetCreatedEvent, PlanID: step.SetID, Origin: &ledger.Origin{},
		Set: &ledger.Set{Steps: []ledger.ID{first.PlanID, second.PlanID}},
	})
	w.add( // events 6 to 9
		&ledger.Event{Type: ledger.PlanCancelledEvent, PlanID: atLab.PlanID},
		&ledger.Event{Type: ledger.PolicyDeniedEvent, Denial: &ledger.Denial{Site: work, Targets: []ledger.Target{issue}}},
		&ledger.Event{Type: ledger.DownloadedEvent, Download: &ledger.Download{Site: lab}},
		&ledger.Event{Type: ledger.PolicySetEvent, Policy: &ledger.Policy{}},
	)
	w.grow(600) // on a third site, so that the index of the above goes to disk
	w.reopen()

	for _, c := range []struct {
		filter              Filter
		events, plans, sets []uint64
	}{
		{Filter{Site: work}, []uint64{1, 3, 5, 7}, []uint64{3, 1}, []uint64{5}},
		{Filter{Site: lab}, []uint64{2, 4, 5, 6, 8}, []uint64{4, 2}, []uint64{5}},
		{Filter{Site: "HTTPS://Lab.invalid/"}, []uint64{2, 4, 5, 6, 8}, []uint64{4, 2}, []uint64{5}},
		{Filter{Site: work, Target: "eng-1"}, []uint64{1, 3, 7}, []uint64{3, 1}, []uint64{5}},
		{Filter{Site: lab, States: []ledger.State{ledger.Cancelled}}, []uint64{6}, []uint64{2}, nil},
		{Filter{Site: work, Plan: step.SetID}, []uint64{3, 5}, []uint64{3}, []uint64{5}},
		{Filter{Site: "https://work.invalid/other"}, nil, nil, nil},
	} {
		what := string(ledger.MustJSON(c.filter))
		listed := func(sets bool) (seqs []uint64) {
			for _, item := range must(w.client.List(t.Context(), ListQuery{Filter: c.filter, Sets: sets})).Plans {
				seqs = append(seqs, item.Record.Seq())
			}
			return seqs
		}
		same(t, "log "+what, w.log(LogQuery{Filter: c.filter}), c.events)
		same(t, "plans "+what, listed(false), c.plans)
		same(t, "sets "+what, listed(true), c.sets)
	}
}

// olderHost knows lists and logs, but not their site filter.
type olderHost struct{ *world }

func (h olderHost) Query(ctx context.Context, kind string, request []byte) ([]byte, error) {
	if kind != "list" && kind != "log" {
		kind = "unknown"
	}
	return h.world.Query(ctx, kind, request)
}

func TestAnOlderHostRefusesASiteFilter(t *testing.T) {
	w := newWorld(t, 17)
	w.grow(10)
	client := Client{olderHost{w}}
	for site, refused := range map[string]bool{"": false, "https://lab.invalid": true} {
		_, listErr := client.List(t.Context(), ListQuery{Filter: Filter{Site: site}})
		_, logErr := client.Log(t.Context(), LogQuery{Filter: Filter{Site: site}}, func([]byte) error { return nil })
		if (listErr != nil) != refused || (logErr != nil) != refused {
			t.Errorf("site %q: list %v, log %v", site, listErr, logErr)
		}
	}
}

func TestASiteFilterPassesThroughARealHost(t *testing.T) {
	client := Client{hosttest.StartWith(t, OpenProjections).Client}
	filter := Filter{Site: "https://lab.invalid"}
	same(t, "plans", len(must(client.List(t.Context(), ListQuery{Filter: filter})).Plans), 0)
	must(client.Log(t.Context(), LogQuery{Filter: filter}, func(data []byte) error {
		t.Errorf("an event of no site: %s", data)
		return nil
	}))
}
