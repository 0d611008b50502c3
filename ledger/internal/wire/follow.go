package wire

import "time"

// Watch waits until the ledger has an event after a position.
type Watch struct {
	After uint64        `json:"after"`
	Wait  time.Duration `json:"wait"`
}

// CursorQuery is the kind of query that takes a [Lease], and gives a [Cursor].
const CursorQuery = "cursor"

// LeaseLife is how long a lease lasts unless it is renewed.
const LeaseLife = 5 * time.Second

// Lease takes or renews the sole right to move a named cursor, and moves it. It may be repeated.
type Lease struct {
	Name string `json:"name"`
	// Holder is new for each time that a process sets out to take the lease.
	Holder string `json:"holder"`
	// Start is the position of a cursor that does not exist yet.
	Start uint64 `json:"start,omitempty"`
	// Reached moves the cursor, and never back.
	Reached uint64 `json:"reached,omitempty"`
	// Release lets another holder take the lease at once.
	Release bool `json:"release,omitempty"`
}

// Cursor is how far a follower has come.
type Cursor struct {
	Position uint64 `json:"position"`
	// Held is false if the lease is another's. Nothing has changed then.
	Held bool `json:"held,omitempty"`
}
