package ledger

import (
	"context"
	"io"
	"slices"
	"time"
)

// Connector reads and writes one site. It is safe for concurrent use, and its
// errors are [*Error] values that hold no secret. AuthFailed, RemoteUnavailable
// and RateLimited make an applier back off from the whole site, unless they are
// marked with [Error.OfThisPlan].
//
// Planning calls Parse, Resolve and Derive. Applying calls Admit, Check, Derive,
// Send and Verify, and Find when a send had no clear answer.
type Connector interface {
	// Site returns the site's base URL, always spelt the same way. It makes no request.
	Site() string
	// Derivation is the version of Derive. Raise it whenever Derive would give a different result for the same basis.
	Derivation() int

	// Parse validates an intent and returns its canonical form: equal requests give equal bytes, and no default is
	// filled in. It is pure: it does no I/O, and depends only on its argument.
	Parse(Intent) (Intent, error)
	// Resolve reads the remote, to turn names into ids and to record the fields as they are now. It returns one
	// Resolution for each step, in order. It returns an error itself only for a problem that affects every step, such
	// as a bad token.
	Resolve(context.Context, Inquiry) ([]Resolution, error)
	// Derive builds the request, preview and facts from the basis. It is pure. It must validate the basis, which may
	// be forged, and refuse a custom field that is not in fields.
	Derive(basis Basis, fields []string) (Derived, error)

	// Admit waits until the site's rate limit allows all the requests of one attempt. The attempt's other calls use
	// the returned context, and do not wait again.
	Admit(context.Context, *Attempt) (context.Context, error)
	// Check reads the targets as they are now: directly, never through a search index, which may lag. An error with
	// the code Conflict or PlanTampered ends the plan. Any other, such as ScopeViolation or AuthFailed, leaves the
	// plan's state unchanged.
	Check(context.Context, *Attempt) (Observation, error)
	// Send makes the write, at most once, and returns the remote's reply. After an error, the ledger assumes that the
	// write may have been made, unless the error is marked Unwritten.
	Send(context.Context, *Attempt) (JSON, error)
	// Verify builds the receipt after Send succeeded, usually by reading the target back. If it cannot read it, it
	// leaves Verified false. If neither the reply nor the read shows the write, it must set Unproven, because the
	// success may have come from a proxy and not from the site.
	Verify(ctx context.Context, a *Attempt, reply JSON) Receipt
	// Find searches the remote for a write that may or may not have been made.
	Find(context.Context, *Attempt) (Finding, error)
}

// Undoer is a connector that can reverse its writes.
type Undoer interface {
	// Undo returns the write that reverses an applied plan, or an error that says why there is none. It is pure.
	Undo(*Plan, *Receipt) (Reversal, error)
}

// Reversal is a write that undoes an earlier one.
type Reversal struct {
	Intent Intent
	// Expect holds the values that the original write left. If the remote no longer has them, undoing would overwrite
	// someone else's work.
	Expect Values
	// Intact, if set, reports whether a newly read basis still holds what the original write left. It is for changes
	// that the readable values in Expect would not show.
	Intact func(Basis) bool
	// Texts names the entries of Expect that hold rich text. They are not compared if Intact returns true, because the
	// same stored text can be rendered in several ways.
	Texts []string
	// Fields and Only, if set, allow a partial undo. Fields lists the fields that can be undone separately, and Only
	// returns the reversal of just the given ones.
	Fields []string
	Only   func(fields []string) (Reversal, error)
	// Subject, if set, names a thing that either exists or does not, such as a link. If several writes have the same
	// subject, only the first needs undoing.
	Subject string
	// After is set if Intent takes back only its own part of a field, and so cannot stand for the undo of a later write
	// too. It returns one write that does what later does, and then what Intent does.
	After func(later Intent) Intent
	// Caveat tells the user what the undo does not restore.
	Caveat string
}

// Adopter is a connector that supports `resolve --key`, by which a person says what an uncertain create made.
type Adopter interface {
	Adopt(ctx context.Context, a *Attempt, key string) (Receipt, error)
}

// Inquiry is the input of [Connector.Resolve].
type Inquiry struct {
	Steps []Step
	// Bound maps an "@name" to its target, for steps that are already applied and so are not in Steps.
	Bound map[string]Target
	Scope Scope
}

// Step is one write of a change set. A plan made on its own is a step with no name.
type Step struct {
	// Name lets other steps refer to what this one creates, as "@" + Name.
	Name string
	// Site is the name or base URL of the site to write to. Without it, the key's URL or the default site decides.
	Site string
	Intent
	// Line is the step's line number in its file, if it came from one.
	Line int
	// Query, if set, takes the place of the key: the request stands for one step on each match. See [Expander].
	Query string
	// Follows names earlier steps that must be applied before this one may run.
	Follows []string
	// For will be the plan's [Basis.For]. The planner sets it.
	For string
}

// Resolution is the result of resolving one step: its basis, or an error.
type Resolution struct {
	Basis Basis
	// Refs lists each "@name" that the step uses, whether or not it is in [Inquiry.Bound].
	Refs []string
	// Subject, if set, identifies the thing that the step adds or removes. It must be the same however the step spells
	// that thing.
	Subject string
	// Err has the code NoChange when the write would change nothing. The basis is
	// then still filled in, since another step may change the same field.
	Err error
}

// Scope is what a connector may know of the ledger's policy and plans.
type Scope struct {
	// Fields lists the custom fields that policy lets plans write.
	Fields []string
	// Written lists this ledger's applied plans on a target of the site.
	Written func(ctx context.Context, targetID string) ([]*Record, error)
	// Knows reports whether this ledger has a plan with this id. A marker with an unknown id may still be ours: it can
	// come from a retry that was lost when an older backup was restored.
	Knows func(ctx context.Context, id ID) (bool, error)
}

// Attempt holds what a connector needs to check, send and find one plan's write.
type Attempt struct {
	Plan *Plan
	// Marker is sent with the write, if the remote has somewhere to store it.
	Marker Marker
	// Forerunners are the earlier plans of which this one is a retry. Their markers count as its own.
	Forerunners []ID
	// OthersMade has the [Receipt.RemoteID] of what other plans of the same operation have lately made on the target,
	// and were seen to have marked as theirs. Check need not look for this plan's marker on those.
	OthersMade []string
	// Bound gives the target that each "@name" in the plan now stands for.
	Bound map[string]Target
	Scope Scope
	// Planned is when the original plan was made, before any retry. No write by this plan or its forerunners can be
	// older.
	Planned time.Time
	// Claimed is when the plan was claimed, and Account is the remote account that the claimant used. Find uses them.
	// Both are zero for a plan that became uncertain because a backup was restored.
	Claimed time.Time
	Account string
	// Content holds the bytes of the plan's [Facts.File], for Send. Their hash has been checked.
	Content io.ReaderAt
	// Seen is the result of the last Check. When Find runs in another process, only its Version is set.
	Seen Observation
	// Deadline is when the claim ends or, if sooner, when the check grows too old.
	// No send starts after it.
	Deadline Deadline
	// Run is set for a step of a change set that this process applies as a whole.
	Run *Run
}

// Run is an attempt's place among the steps that one process applies.
type Run struct {
	// Next has the operations of the steps that follow on the same target, in order.
	Next []string
	// After, if set, is the step before on the same target. This process has just applied it with nothing to report,
	// and no plan of this ledger has written what this one writes. The connector may then answer Check from the direct
	// read that served that step, with its ReadAt, provided that Verify reports what others have changed since that read.
	After ID
}

// Widener is a connector that knows how many steps its site takes side by side.
type Widener interface {
	// Width may change with every reply. It is zero while the connector cannot tell.
	Width() int
}

// Marker is stored on the remote with a write, so that the write can later be traced to its plan.
type Marker struct {
	PlanID ID `json:"planId"`
	// Key is a hash of the plan's idempotency key and intent, if it has a key.
	Key string `json:"key,omitempty"`
}

// Owns reports whether a marker read from the remote belongs to this attempt: it has the id of this plan or of a
// forerunner, or the same idempotency key.
func (a *Attempt) Owns(m Marker) bool {
	return m.PlanID == a.Marker.PlanID || (m.Key != "" && m.Key == a.Marker.Key) || slices.Contains(a.Forerunners, m.PlanID)
}

// Deadline is a time that is checked against both of Go's clocks, because the monotonic clock stops while a laptop
// sleeps and the wall clock can be set back. The zero value never passes.
type Deadline struct{ At time.Time }

// Passed reports whether either clock has reached the deadline.
func (d Deadline) Passed(now time.Time) bool {
	return !d.At.IsZero() && (!now.Before(d.At) || !now.Round(0).Before(d.At.Round(0)))
}

// Observation is what [Connector.Check] read. The connector only reports it; the ledger decides whether it is a
// conflict.
type Observation struct {
	// Before and Watched are the fields that planning would record now. Choose the fields from the operation and its
	// input, never from the plan's own Before and Watched, from which a forged plan could drop some.
	Before, Watched Values
	// Texts names the fields that hold free text. A conflict records only a hash of what it found in those.
	Texts []string
	// Stale lists other reasons for a conflict, such as a name that now resolves to another id than at planning.
	Stale []Change
	// History lists the edits of those fields since planning, oldest first. Whole is true if none is missing. The
	// ledger allows a change because of its author only if Whole is true; otherwise it uses the history to say who
	// made the change. If an earlier step of the set created the target, so that planning could record nothing,
	// History starts at the target's creation.
	History []Edit
	Whole   bool
	// Account is the remote account that read.
	Account string
	// ReadAt is when the reply for the target itself arrived, which should be the check's last read. The check is
	// valid for two seconds from then. If it is zero, the time when Check returned is used.
	ReadAt time.Time
	// Version marks how far the target's history had got, in any short form that the connector chooses. It is stored
	// with the claim, so that any process can tell which edits came after the check.
	Version string
	// Landed is set if the write is already there: the remote has a marker that the attempt owns.
	Landed *Receipt
	// Memo is for the connector to pass its own data on to Send, Verify and Find.
	Memo JSON
}

// Finding is the result of [Connector.Find].
type Finding struct {
	// Receipt is set when the remote has the write.
	Receipt *Receipt `json:"receipt,omitempty"`
	// NoTrace means that the write is not there. Set it only if a direct, signed-in read shows neither its marker nor
	// anything that resembles it. Never set it for a write that a direct read cannot see, or that carries no marker.
	NoTrace bool `json:"noTrace,omitempty"`
	// Account is the remote account that read.
	Account string `json:"account,omitempty"`
	// Seen tells a person what was seen, and URL where to look.
	Seen string `json:"seen,omitempty"`
	URL  string `json:"url,omitempty"`
}
