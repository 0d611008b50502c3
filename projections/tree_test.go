package projections

import (
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// wholeTree keeps every hash, as package tlog does by itself.
type wholeTree []tlog.Hash

func (w wholeTree) ReadHashes(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, i := range indexes {
		hashes = append(hashes, w[i])
	}
	return hashes, nil
}

func TestTheStoredLevelsGiveTheProofsOfAWholeTree(t *testing.T) {
	w := newWorld(t, 21)
	w.grow(1100)
	w.reopen()
	var whole wholeTree
	for i, e := range w.entries {
		whole = append(whole, must(tlog.StoredHashesForRecordHash(int64(i), merkle.Leaf(e.Hash), whole))...)
	}
	last := uint64(len(w.entries))
	same(t, "the root", must(w.client.TreeHead(t.Context())).Root, must(tlog.TreeHash(int64(last), whole)).String())
	for _, size := range []uint64{1, 2, 15, 16, 17, 255, 1024, last} {
		var positions []uint64
		for seq := uint64(1); seq <= size; seq++ {
			positions = append(positions, seq)
		}
		proofs := must(w.client.ProveEvents(t.Context(), size, positions))
		for i := range int64(size) {
			same(t, "an event's proof", proofs[i], must(tlog.ProveRecord(int64(size), i, whole)))
		}
		if size < last {
			same(t, "a tree's proof", must(w.client.ProveTree(t.Context(), last, size)), must(tlog.ProveTree(int64(last), int64(size), whole)))
		}
	}
	for _, q := range [][2]uint64{{last + 1, 1}, {5, 6}, {5, 0}, {0, 1}} {
		if _, err := w.client.ProveEvents(t.Context(), q[0], q[1:]); ledger.CodeOf(err) != ledger.InputInvalid {
			t.Errorf("event %d of %d: %v", q[1], q[0], err)
		}
	}
}

func TestAProjectFilterPicksPlansSetsRefusalsAndDownloads(t *testing.T) {
	w := newWorld(t, 22)
	step := &ledger.SetStep{SetID: ledger.NewID(w.history.Now)}
	planIn := func(origin ledger.Origin, projects ...string) *ledger.Event {
		e := w.planOn(ledger.Target{ID: "7", Key: "OPS-1"}, "", origin)
		e.Plan.Facts.Projects = projects
		return e
	}
	both, first := planIn(ledger.Origin{}, "OPS", "HR"), planIn(ledger.Origin{Step: step}, "HR")
	w.add(both, first)
	w.add(&ledger.Event{
		Type: ledger.SetCreatedEvent, PlanID: step.SetID, Origin: &ledger.Origin{}, Set: &ledger.Set{Steps: []ledger.ID{first.PlanID}},
	})
	w.add( // events 4 to 6
		&ledger.Event{Type: ledger.PlanCancelledEvent, PlanID: both.PlanID},
		&ledger.Event{Type: ledger.PolicyDeniedEvent, Denial: &ledger.Denial{Facts: ledger.Facts{Projects: []string{"OPS"}}}},
		&ledger.Event{Type: ledger.DownloadedEvent, Download: &ledger.Download{Project: "HR"}},
	)
	w.grow(600)
	w.reopen()
	for project, want := range map[string][]uint64{"ops": {1, 4, 5}, "HR": {1, 2, 3, 4, 6}, "NONE": nil} {
		same(t, project, w.log(LogQuery{Filter: Filter{Project: project}}), want)
	}
}
