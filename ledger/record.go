package ledger

import (
	"slices"
	"time"
	"unique"
)

// State is the stage that a plan has reached.
type State string

// The states. A plan in one of the first four is open: it has not ended yet.
const (
	// AwaitingApproval means that a person must approve the plan. It stays so until it is approved, rejected or
	// cancelled, or expires.
	AwaitingApproval State = "awaiting-approval"
	// Planned means that a process may claim the plan to send it. It can also be cancelled or expire, and it ends if a
	// check finds a conflict, a forgery, or that the write is already there.
	Planned State = "planned"
	// Claimed means that one process has the sole right to send the write. That process reports the outcome. If it has
	// not by the claim's deadline, the plan becomes Uncertain.
	Claimed State = "claimed"
	// Uncertain means that the write may or may not have been made. It is settled by reading the remote (`reconcile`),
	// by a person (`resolve`), or by a late report from the process that claimed it.
	Uncertain State = "uncertain"

	// Applied means that the remote has the write.
	Applied State = "applied"
	// Failed means that the write was not made.
	Failed State = "failed"
	// Rejected, Cancelled and Expired end a plan that was never claimed.
	Rejected  State = "rejected"
	Cancelled State = "cancelled"
	Expired   State = "expired"

	// Partial is the state of a change set in which some steps are applied and some are not.
	Partial State = "partial"
)

// States lists the states that a plan can be in.
func States() []State {
	return []State{AwaitingApproval, Planned, Claimed, Uncertain, Applied, Failed, Rejected, Cancelled, Expired}
}

// Waiting reports whether the plan is open and has not been claimed.
func (s State) Waiting() bool { return s == Planned || s == AwaitingApproval }

// InFlight reports whether the write may be on its way, or may have been made without the ledger knowing.
func (s State) InFlight() bool { return s == Claimed || s == Uncertain }

// Open reports whether the plan has yet to end.
func (s State) Open() bool { return s.Waiting() || s.InFlight() }

// Record is a plan's current state, built by replaying its events. It does not hold the [Plan] itself. A change set
// has a record too, with Set filled in and no state of its own: see [SetState].
//
// A record is never changed once it is shared: each event makes a new one.
type Record struct {
	ID    ID    `json:"id"`
	State State `json:"state,omitempty"`
	Origin
	Site      string   `json:"site,omitempty"`
	Operation string   `json:"operation,omitempty"`
	Targets   []Target `json:"targets,omitempty"`
	Facts     Facts    `json:"facts"`
	// Fingerprint is used to find duplicates: see [Plan.Fingerprint]. For a change set, it equals Asked.
	Fingerprint string `json:"fingerprint"`
	// Actor and Label say who planned it.
	Actor   string    `json:"actor"`
	Label   string    `json:"label,omitempty"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Events are the sequence numbers of its events, and Commands are the ids of the commands that caused them.
	Events   []uint64 `json:"events"`
	Commands []ID     `json:"commands,omitempty"`
	// Size is the length of the event that made the plan, in bytes.
	Size int `json:"size,omitempty"`
	// Order is a queued plan's place in line. An automatic retry keeps it.
	Order uint64 `json:"order,omitempty"`
	// Inert is true for a step whose change set has not been stored in full. Such a step cannot run.
	Inert bool `json:"inert,omitempty"`
	Set   *Set `json:"set,omitempty"`
	// Erased is the id of the erasure that took the text, if one did.
	Erased ID `json:"erased,omitempty"`

	// Forerunners are the earlier plans of which this one is a retry, oldest first. Successor is its own retry.
	Forerunners []ID `json:"forerunners,omitempty"`
	Successor   ID   `json:"successor,omitempty"`
	// Retries counts the automatic retries in a row that led to this plan.
	Retries int `json:"retries,omitempty"`

	Claim   *Claim   `json:"claim,omitempty"`
	Doubt   *Doubt   `json:"doubt,omitempty"`
	Receipt *Receipt `json:"receipt,omitempty"`
	Failure *Error   `json:"failure,omitempty"`
	// Verdict is true if the outcome was decided later, and not reported by the process that claimed the plan.
	Verdict bool `json:"verdict,omitempty"`
	// EndedBy and Note are who rejected, cancelled or resolved it, and why.
	EndedBy string `json:"endedBy,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Seq is the sequence number of the event that made the plan.
func (r *Record) Seq() uint64 { return r.Events[0] }

// LastSeq is the sequence number of the plan's newest event.
func (r *Record) LastSeq() uint64 { return r.Events[len(r.Events)-1] }

// InQueue reports whether the plan is queued for appliers, even if it has to wait for another plan first.
func (r *Record) InQueue() bool { return r.Queued && r.State == Planned && !r.Inert }

// Listed reports whether lists show the plan. They hide the steps of a set that was never stored in full, which cannot
// run. They do show one that a restore made uncertain, since the lost events may have completed its set.
func (r *Record) Listed() bool { return !r.Inert || r.Doubt != nil }

// Touches lists the ids of the targets that the plan writes to or created, without any "@name".
func (r *Record) Touches() []string {
	ids := r.holds()
	if r.Receipt != nil && r.Receipt.Created != nil {
		ids = append(ids[:len(ids):len(ids)], r.Receipt.Created.ID)
	}
	return ids
}

// Lookups lists the ids under which [Past.OnTarget] finds the plan. A plan with no target is also found by its Asked
// hash.
func (r *Record) Lookups() []string {
	if r.Set == nil && len(r.Targets) == 0 {
		return append(slices.Clip(r.Touches()), r.Asked)
	}
	return r.Touches()
}

// holds lists the ids of the targets that no other plan may write to while this one is in flight.
func (r *Record) holds() []string {
	if r.Claim != nil {
		return r.Claim.TargetIDs
	}
	var ids []string
	for _, t := range r.Targets {
		if !IsRef(t.ID) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// compact shrinks a record, since a host may hold hundreds of thousands. The decoder gives each list room for ten
// items, and each string its own copy. Call it only before the record is shared.
func (r *Record) compact() {
	r.Targets, r.Events, r.Commands = slices.Clone(r.Targets), slices.Clone(r.Events), slices.Clone(r.Commands)
	for _, list := range []*[]string{&r.Facts.Projects, &r.Facts.Fields, &r.Facts.Replaces} {
		*list = slices.Clone(*list)
	}
	for _, common := range []*string{&r.Site, &r.Operation, &r.Actor, &r.Label} {
		*common = unique.Make(*common).Value()
	}
}

// Marker returns the marker that is sent with the plan's write.
func (r *Record) Marker() Marker {
	m := Marker{PlanID: r.ID}
	if r.IdempotencyKey != "" {
		// Another ledger on the site may use the same key for another write.
		m.Key = shortHash(r.IdempotencyKey, r.Asked)
	}
	return m
}
