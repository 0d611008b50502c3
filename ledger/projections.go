package ledger

import (
	"context"
	"time"
)

// ProjectionReader is the part of the [Projections] that a [Ledger] uses, for the
// plans that it does not hold in memory. A look-up gives nil, and no error, when
// there is no such plan. An error means that the store cannot be trusted.
type ProjectionReader interface {
	// Load gives the summary of the last fold, and calls open with each open plan
	// in the order of creation. A new store gives the zero summary.
	Load(open func(*Record)) (Summary, error)
	Record(id ID) (*Record, error)
	// Event gives the stored bytes of the event at a position.
	Event(seq uint64) ([]byte, error)
	// ByKey gives the newest plan or set with an idempotency key.
	ByKey(key string) (*Record, error)
	// ByFingerprint gives the newest among the sets, and the applied additive
	// plans, that have a fingerprint.
	ByFingerprint(fingerprint string) (*Record, error)
	// OnTarget gives the plans that touch a target, and whose last event is
	// after a position, in any order.
	OnTarget(site, targetID string, after uint64) ([]*Record, error)
}

// Projections are the disposable store that a host saves its folds to, so that it
// need neither hold closed plans nor replay the stream when it starts. Look-ups
// may run while Save does, and see all of a fold or none.
type Projections interface {
	ProjectionReader
	// Save stores a fold, whole or not at all. It need not sync. The code
	// LedgerFull says that the store is sound, and may be given the fold again.
	Save(Fold) error
	// Reset empties the store, however damaged it is.
	Reset() error
	// Answer runs a query. The code LedgerDamaged asks for a rebuild.
	Answer(ctx context.Context, kind string, request []byte) ([]byte, error)
	Close() error
}

// Fold is a run of events, and what they changed.
type Fold struct {
	Entries []Entry
	// Records has each changed plan or set once, as it stands after the last entry.
	Records []*Record
	Summary Summary
}

// Summary is all that the ledger knows beside its plans.
type Summary struct {
	Head Head `json:"head"`
	// Time is the last event's. Times never go back, so they sort as positions do.
	Time time.Time `json:"time"`
	// Newest is the greatest id of any plan or set.
	Newest ID     `json:"newest,omitempty"`
	Policy Policy `json:"policy"`
	Paused bool   `json:"paused,omitempty"`
	Sealed bool   `json:"sealed,omitempty"`
	// Members are a team's members, revoked ones included.
	Members map[string]Member `json:"members,omitempty"`
	// Founder is the first key of the team whose ledger this is.
	Founder string `json:"founder,omitempty"`
	// Protocol is the newest that every node of that team has said it speaks.
	Protocol int `json:"protocol,omitempty"`
	// Proven gives, for each site and operation whose marker has been read back,
	// the remote account that last wrote one.
	Proven map[string]string `json:"proven,omitempty"`
	// Spent counts each actor's claims, while policy has caps.
	Spent map[string][]Tally `json:"spent,omitempty"`
	// Erasure is the position of the newest erasure event.
	Erasure uint64 `json:"erasure,omitempty"`
	// Commands are the ids of the latest commands that concerned no plan.
	Commands []ID `json:"commands,omitempty"`
}

// Tally is a number of claims in one second.
type Tally struct {
	Second int64 `json:"second"`
	Claims int   `json:"claims"`
}

// Contents sums up the [Projections]. Two folds of the same events give the same.
type Contents struct {
	Summary Summary `json:"summary"`
	// Records is the sum of every plan's and set's checksum, and Events of every event's.
	Records uint64 `json:"records"`
	Events  uint64 `json:"events"`
}
