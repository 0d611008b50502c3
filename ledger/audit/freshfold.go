package audit

import (
	"errors"

	"github.com/oklog/ulid/v2"

	"github.com/planledger/planledger/ledger"
)

// freshFold is the least store that events can be folded into, and sums up as
// the projections do. Evolving asks the past only for records by id.
type freshFold struct {
	// compared is nil where there are no projections, and nothing is then added up.
	compared *Projections
	contents ledger.Contents
	// final has the plans that no event may touch again. Their ids are
	// enough, which keeps a long history in little memory.
	final map[ulid.ULID]struct{}
	// others has the checksum of each other record, and a closed one's JSON.
	others map[ledger.ID]keptRecord
}

type keptRecord struct {
	sum  uint64
	data []byte
}

var errNotKept = errors.New("a fresh fold keeps only records")

func newFreshFold(compared *Projections) *freshFold {
	return &freshFold{compared: compared, final: map[ulid.ULID]struct{}{}, others: map[ledger.ID]keptRecord{}}
}

func (f *freshFold) Save(fold ledger.Fold) error {
	f.contents.Summary = fold.Summary
	if f.compared != nil {
		for _, e := range fold.Entries {
			f.contents.Events += f.compared.EventChecksum(e.Data)
		}
	}
	for _, r := range fold.Records {
		var kept keptRecord
		if f.compared != nil {
			kept.sum = f.compared.RecordChecksum(r)
		}
		f.contents.Records += kept.sum - f.others[r.ID].sum
		id, err := ulid.ParseStrict(string(r.ID))
		switch {
		case err == nil && r.State == ledger.Applied && !r.Verdict && !r.Inert:
			f.final[id] = struct{}{}
			delete(f.others, r.ID)
			continue
		case !r.State.Open():
			kept.data = ledger.MustJSON(r)
		}
		f.others[r.ID] = kept
	}
	return nil
}

func (f *freshFold) Record(id ledger.ID) (*ledger.Record, error) {
	if data := f.others[id].data; data != nil {
		r := new(ledger.Record)
		return r, ledger.UnmarshalOwn(data, r)
	}
	parsed, _ := ulid.ParseStrict(string(id)) // Save keeps a malformed id among the others.
	if _, ok := f.final[parsed]; ok {
		return &ledger.Record{ID: id, State: ledger.Applied, Events: []uint64{0}}, nil
	}
	return nil, nil
}

func (f *freshFold) Load(func(*ledger.Record)) (ledger.Summary, error) { return ledger.Summary{}, nil }
func (f *freshFold) Event(uint64) ([]byte, error)                      { return nil, errNotKept }
func (f *freshFold) ByKey(string) (*ledger.Record, error)              { return nil, errNotKept }
func (f *freshFold) ByFingerprint(string) (*ledger.Record, error)      { return nil, errNotKept }

func (f *freshFold) OnTarget(string, string, uint64) ([]*ledger.Record, error) {
	return nil, errNotKept
}
