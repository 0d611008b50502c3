// Package memory is a store and a remote that keep everything in maps, for
// tests of the ledger that need neither projections nor HTTP.
package memory

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/planledger/planledger/ledger"
)

// Projections implements [ledger.Projections]. Its zero value is empty and ready.
type Projections struct {
	mu      sync.Mutex
	records map[ledger.ID]*ledger.Record
	// order has the ids in the order of creation.
	order   []ledger.ID
	entries []ledger.Entry
	summary ledger.Summary
}

// Record finds a plan or a set.
func (a *Projections) Record(id ledger.ID) (*ledger.Record, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.records[id], nil
}

// Event gives the stored bytes of the event at a position.
func (a *Projections) Event(seq uint64) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if seq == 0 || seq > uint64(len(a.entries)) {
		return nil, nil
	}
	return a.entries[seq-1].Data, nil
}

// ByKey gives the newest record with an idempotency key.
func (a *Projections) ByKey(key string) (*ledger.Record, error) {
	return newest(a.where(func(r *ledger.Record) bool { return r.IdempotencyKey == key })), nil
}

// ByFingerprint gives the newest set, or applied additive plan, with a fingerprint.
func (a *Projections) ByFingerprint(fingerprint string) (*ledger.Record, error) {
	return newest(a.where(func(r *ledger.Record) bool {
		return r.Fingerprint == fingerprint && (r.Set != nil || (r.State == ledger.Applied && r.Facts.Additive))
	})), nil
}

// OnTarget gives the plans that touch a target and changed after a position.
func (a *Projections) OnTarget(site, targetID string, after uint64) ([]*ledger.Record, error) {
	return a.where(func(r *ledger.Record) bool {
		return r.LastSeq() > after && r.Site == site && slices.Contains(r.Lookups(), targetID)
	}), nil
}

// Load gives the last fold's summary, and the open plans.
func (a *Projections) Load(open func(*ledger.Record)) (ledger.Summary, error) {
	for _, r := range a.where(func(r *ledger.Record) bool { return r.State.Open() }) {
		open(r)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	summary := a.summary
	summary.Spent = maps.Clone(summary.Spent)
	for actor, tallies := range summary.Spent {
		summary.Spent[actor] = slices.Clone(tallies)
	}
	return summary, nil
}

// Save stores a fold.
func (a *Projections) Save(f ledger.Fold) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.records == nil {
		a.records = map[ledger.ID]*ledger.Record{}
	}
	for _, r := range f.Records {
		if a.records[r.ID] == nil {
			a.order = append(a.order, r.ID)
		}
		a.records[r.ID] = r
	}
	a.entries, a.summary = append(a.entries, f.Entries...), f.Summary
	return nil
}

// Reset empties the projections.
func (a *Projections) Reset() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.records, a.order, a.entries, a.summary = nil, nil, nil, ledger.Summary{}
	return nil
}

// Answer refuses every query: only the projections know them.
func (a *Projections) Answer(_ context.Context, kind string, _ []byte) ([]byte, error) {
	return nil, ledger.Errorf(ledger.InputInvalid, "the projections in memory cannot answer the query %q", kind)
}

// Close does nothing, so the projections can outlive a host.
func (a *Projections) Close() error { return nil }

func (a *Projections) where(keep func(*ledger.Record) bool) []*ledger.Record {
	a.mu.Lock()
	defer a.mu.Unlock()
	var found []*ledger.Record
	for _, id := range a.order {
		if r := a.records[id]; keep(r) {
			found = append(found, r)
		}
	}
	return found
}

func newest(records []*ledger.Record) *ledger.Record {
	if len(records) == 0 {
		return nil
	}
	return records[len(records)-1]
}
