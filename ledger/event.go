package ledger

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/planledger/planledger/internal/hint"
)

// Format is the newest version of the event format that this program reads and writes.
const Format = 2

// EventType names what happened.
type EventType string

// Events in a plan's life.
const (
	PlanCreatedEvent    EventType = "plan-created"
	ApprovalNeededEvent EventType = "plan-held"
	PlanApprovedEvent   EventType = "plan-approved"
	PlanQueuedEvent     EventType = "plan-queued"
	PlanRejectedEvent   EventType = "plan-rejected"
	PlanCancelledEvent  EventType = "plan-cancelled"
	PlanExpiredEvent    EventType = "plan-expired"
	PlanClaimedEvent    EventType = "plan-claimed"
	PlanAppliedEvent    EventType = "plan-applied"
	PlanFailedEvent     EventType = "plan-failed"
	PlanUncertainEvent  EventType = "plan-uncertain"
	SetCreatedEvent     EventType = "set-created"
)

// Events about the ledger as a whole.
const (
	PolicySetEvent     EventType = "policy-set"
	PolicyDeniedEvent  EventType = "policy-denied"
	PausedEvent        EventType = "ledger-paused"
	ResumedEvent       EventType = "ledger-resumed"
	RestoredEvent      EventType = "ledger-restored"
	SealedEvent        EventType = "ledger-sealed"
	MemberAddedEvent   EventType = "member-added"
	MemberRevokedEvent EventType = "member-revoked"
	MemberChangedEvent EventType = "member-changed"
	SignedInEvent      EventType = "member-signed-in"
	DownloadedEvent    EventType = "artifact-downloaded"
	ErasedEvent        EventType = "ledger-erased"
	// FenceEvent changes no plan. It takes a position, which settles whether an
	// earlier append was stored, and proves that its host is not deposed.
	FenceEvent EventType = "fence"
)

// EventTypes lists every type.
func EventTypes() []EventType {
	return []EventType{
		PlanCreatedEvent, ApprovalNeededEvent, PlanApprovedEvent, PlanQueuedEvent, PlanRejectedEvent, PlanCancelledEvent, PlanExpiredEvent,
		PlanClaimedEvent, PlanAppliedEvent, PlanFailedEvent, PlanUncertainEvent, SetCreatedEvent, PolicySetEvent, PolicyDeniedEvent,
		PausedEvent, ResumedEvent, RestoredEvent, SealedEvent, MemberAddedEvent, MemberRevokedEvent, DownloadedEvent, FenceEvent,
		ErasedEvent, MemberChangedEvent, SignedInEvent,
	}
}

// LedgerActor is the actor of events that nobody asked for, such as an expiry.
const LedgerActor = "planledger"

// Event is one message of the stream. Its type says which of the optional
// parts it has.
type Event struct {
	Format int       `json:"format"`
	Seq    uint64    `json:"seq"`
	Type   EventType `json:"type"`
	PlanID ID        `json:"planId,omitempty"`
	// CommandID makes a repeated command harmless.
	CommandID ID `json:"commandId,omitempty"`
	// Actor is the authenticated identity. Label is what the caller calls itself.
	Actor  string `json:"actor"`
	Label  string `json:"label,omitempty"`
	Person bool   `json:"person,omitempty"`
	// Via is the gateway that acted for the actor.
	Via  string    `json:"via,omitempty"`
	Time time.Time `json:"time"`
	// Prev is the hash of the message before this one; the first has none.
	Prev Hash `json:"prev"`
	// Erased is in a stub, and Erasure in the ledger-erased event that covers it.
	Erased  *Erased  `json:"erased,omitempty"`
	Erasure *Erasure `json:"erasure,omitempty"`

	// Origin is in plan-created and set-created, and Plan in plan-created.
	Origin *Origin `json:"origin,omitempty"`
	Plan   *Plan   `json:"plan,omitempty"`
	// Set is in set-created.
	Set *Set `json:"set,omitempty"`
	// Rule is in plan-held and in a plan-failed that policy caused.
	Rule string `json:"rule,omitempty"`
	// Digest is in plan-approved.
	Digest Hash   `json:"digest,omitempty"`
	Claim  *Claim `json:"claim,omitempty"`
	// Prolongs, in a step's plan-claimed, gives the set's waiting steps a day from now.
	Prolongs bool     `json:"prolongs,omitempty"`
	Receipt  *Receipt `json:"receipt,omitempty"`
	// Failure is in plan-failed and policy-denied.
	Failure *Error `json:"failure,omitempty"`
	Doubt   *Doubt `json:"doubt,omitempty"`
	// Verdict marks an outcome that someone other than the claimant judged.
	Verdict  bool      `json:"verdict,omitempty"`
	Note     string    `json:"note,omitempty"`
	Policy   *Policy   `json:"policy,omitempty"`
	Denial   *Denial   `json:"denial,omitempty"`
	Member   *Member   `json:"member,omitempty"`
	Download *Download `json:"download,omitempty"`
	// Signer, in ledger-restored, is the public half of the key that signs checkpoints from then on.
	Signer string `json:"signer,omitempty"`
	// Protocol, in a fence or a founder's member-added, is one that every node of the team speaks.
	Protocol int `json:"protocol,omitempty"`
}

// Origin is how a plan or a set came to be, and on what terms.
type Origin struct {
	Digest         Hash      `json:"digest"`
	Reason         string    `json:"reason,omitempty"`
	IdempotencyKey string    `json:"idempotencyKey,omitempty"`
	Asked          string    `json:"asked,omitempty"`
	ExpiresAt      time.Time `json:"expiresAt"`
	// FixedTTL is true when the user chose the expiry, so queueing keeps it.
	FixedTTL bool `json:"fixedTtl,omitempty"`
	Queued   bool `json:"queued,omitempty"`
	// Since is the ledger's position when planning began to read the remote.
	Since uint64 `json:"since"`
	// Rule is why the plan needs approval, if it does.
	Rule string `json:"rule,omitempty"`
	// Approval is a forerunner's, carried over.
	Approval *Approval `json:"approval,omitempty"`
	Step     *SetStep  `json:"step,omitempty"`
	// RetryOf is the plan that this one follows. Automatic says that the ledger
	// made this one, for that plan's actor; appliers wait until NotBefore.
	RetryOf   ID         `json:"retryOf,omitempty"`
	Automatic bool       `json:"automatic,omitempty"`
	NotBefore *time.Time `json:"notBefore,omitempty"`
	// Owner is the member who answered for the actor, if that is an agent.
	Owner string `json:"owner,omitempty"`
}

// FirstState is the state that a plan is born in.
func (o *Origin) FirstState() State {
	if o.Rule != "" && o.Approval == nil {
		return AwaitingApproval
	}
	return Planned
}

// Writes is how much room under a cap a new plan needs. A set that could not
// finish under a cap is not begun. A queued one can wait for the period to pass.
func (o *Origin) Writes() int {
	if o.Step != nil && o.RetryOf == "" && !o.Queued {
		return o.Step.Size
	}
	return 1
}

// SetStep is a plan's place in a change set.
type SetStep struct {
	SetID ID `json:"setId"`
	// Size is the number of steps in the set, which policy may judge.
	Size int    `json:"size"`
	Name string `json:"name,omitempty"`
	// Needs gives the step behind each "@name". Those must be applied first.
	Needs map[string]ID `json:"needs,omitempty"`
	// After lists the steps just before this one on its targets or, for a create, in
	// its project. Those must have had their turn first, whatever came of it.
	After []ID `json:"after,omitempty"`
}

// Set is the body of a change set.
type Set struct {
	Steps []ID `json:"steps"`
	// Skipped says which steps were left out, and why.
	Skipped []string `json:"skipped,omitempty"`
}

// Approval is a person's agreement to a digest.
type Approval struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Note string    `json:"note,omitempty"`
}

// Claim is one process's right to send, until a deadline.
type Claim struct {
	Claimant
	Actor    string    `json:"actor"`
	At       time.Time `json:"at"`
	Deadline time.Time `json:"deadline"`
	// TargetIDs lists the ids of the targets that the claim holds, each "@name" bound.
	TargetIDs []string `json:"held,omitempty"`
}

// Claimant is the process behind a claim.
type Claimant struct {
	// Token is picked anew for each attempt.
	Token ID `json:"token"`
	// Account is who the claimant is on the remote.
	Account string `json:"account,omitempty"`
	// Version is where the target's history stood at the check: see [Observation.Version].
	Version string `json:"version,omitempty"`
	// Machine and Process name the file lock that the claimant holds for as
	// long as it can send.
	Machine string `json:"machine,omitempty"`
	Process ID     `json:"process,omitempty"`
}

// Doubt is why a plan is uncertain, and what has been seen since.
type Doubt struct {
	Reason string `json:"reason"`
	// ByClaimant is true once the claimant has said that it will send no more.
	ByClaimant bool `json:"byClaimant,omitempty"`
	// Restored is true when the doubt is a restore's, which lost later events.
	Restored bool `json:"restored,omitempty"`
	// SettlesAt is when a request that was still on its way must have landed.
	SettlesAt time.Time `json:"settlesAt"`
	Seen      string    `json:"seen,omitempty"`
	URL       string    `json:"url,omitempty"`
}

// Denial describes a write that policy refused to plan.
type Denial struct {
	Site      string   `json:"site"`
	Operation string   `json:"operation"`
	Targets   []Target `json:"targets,omitempty"`
	Summary   string   `json:"summary"`
	Facts     Facts    `json:"facts"`
	Reason    string   `json:"reason,omitempty"`
	Steps     int      `json:"steps,omitempty"`
}

// Download records what was saved from a site to a local folder.
type Download struct {
	Site     string `json:"site"`
	Project  string `json:"project"`
	BuildID  int    `json:"buildId"`
	Artifact string `json:"artifact"`
	Path     string `json:"path"`
	Bytes    int64  `json:"bytes"`
	SHA256   Hash   `json:"sha256,omitempty"`
	// Issue is set, in place of BuildID, if Artifact is the name of an attachment.
	Issue string `json:"issue,omitempty"`
}

// Head is a position in the stream, and the hash of the message there.
type Head struct {
	Seq  uint64 `json:"seq"`
	Hash Hash   `json:"hash"`
}

// Entry is an event with the exact bytes that the stream holds.
type Entry struct {
	*Event
	Data []byte
	// Hash is that of Data or, for a stub, of the event that was erased.
	Hash Hash
}

// Head is the ledger's head once this entry is its last.
func (e Entry) Head() Head { return Head{Seq: e.Seq, Hash: e.Hash} }

// Chain places an event after head, and encodes it.
func Chain(head Head, e *Event) (Entry, error) {
	e.Format, e.Seq, e.Prev = e.oldestFormat(), head.Seq+1, head.Hash
	data, err := Marshal(e)
	if err != nil {
		return Entry{}, fmt.Errorf("encoding %s: %w", e.Type, err)
	}
	return Entry{Event: e, Data: data, Hash: HashOf(data)}, nil
}

// oldestFormat is the first format that can say what the event does. An event is written in
// that one, so that an older program reads a ledger for as long as it can do so rightly.
func (e *Event) oldestFormat() int {
	if e.Erased != nil || e.Erasure != nil {
		return erasureFormat
	}
	return 1
}

// Decode reads a stored event, and keeps data. Check an event from a file or a client with json.Valid first.
func Decode(data []byte) (Entry, error) {
	e := new(Event)
	if err := UnmarshalOwn(data, e); err != nil {
		return Entry{}, Damaged("an event is not valid JSON: %v", err)
	}
	if e.Format > Format {
		return Entry{}, Errorf(LedgerUnavailable, "event %d has format %d, and this program reads up to %d", e.Seq, e.Format, Format).
			WithHint("Upgrade planledger.")
	}
	if e.Erased != nil {
		if e.Format < erasureFormat || !e.Type.Erasable() || len(e.Erased.Hash) != 2*sha256.Size {
			return Entry{}, Damaged("an event of type %q and format %d cannot be such a stub", e.Type, e.Format)
		}
		return Entry{Event: e, Data: data, Hash: e.Erased.Hash}, nil
	}
	return Entry{Event: e, Data: data, Hash: HashOf(data)}, nil
}

// Follows checks that the entry is the one that comes right after head.
func (e Entry) Follows(head Head) error {
	switch {
	case e.Seq != head.Seq+1:
		return Damaged("event %d is missing: event %d stands in its place", head.Seq+1, e.Seq)
	case e.Prev != head.Hash:
		return Damaged("event %d was altered: event %d does not carry its hash", head.Seq, e.Seq)
	}
	return nil
}

// Damaged makes the error of a ledger that must not be carried on.
func Damaged(format string, args ...any) *Error {
	return Errorf(LedgerDamaged, format, args...).WithNext(hint.Verify)
}
