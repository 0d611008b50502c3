// Package wire is what a client and a host say to each other over NATS.
package wire

import (
	"time"

	"github.com/planledger/planledger/ledger"
)

// Protocol must rise with every change to these types: see [ledger.Protocol].
const Protocol = ledger.Protocol

// The next token of each subject names the member, which is how a team's host
// knows who is calling. A query's subject then ends in its kind.
const (
	CallPrefix  = "planledger.call."
	QueryPrefix = "planledger.query."
)

// Headers.
const (
	// ProtocolHeader is on every request.
	ProtocolHeader = "Planledger-Protocol"
	// ForHeader and ProofHeader hold a [ledger.Pass], on a request that a gateway makes for a member.
	ForHeader   = "Planledger-For"
	ProofHeader = "Planledger-Proof"
	// StatusHeader marks a reply whose body is an error.
	StatusHeader = "Planledger-Status"
	// Refused is final. Again asks the client to repeat its request.
	Refused = "refused"
	Again   = "again"
)

// MaxCalls bounds the calls in a request.
const MaxCalls = 512

// Request is a batch of calls from one client.
type Request struct {
	Label  string `json:"label,omitempty"`
	Person bool   `json:"person,omitempty"`
	Calls  []Call `json:"calls"`
}

// A reply is a JSON array of [Answer], in the order of the calls. One that would
// be too large stops short, and the client repeats the calls that are left.

// Call is a command or a question: exactly one of them is set. Any call may be
// repeated.
type Call struct {
	Command *ledger.Command `json:"command,omitempty"`
	// Terse leaves the record out of the answer to a command that is accepted.
	Terse bool `json:"terse,omitempty"`

	Prepare *Prepare      `json:"prepare,omitempty"`
	Brief   ledger.ID     `json:"brief,omitempty"`
	Steps   *StepsPage    `json:"steps,omitempty"`
	Written *ledger.Place `json:"written,omitempty"`
	// Doubts and Blocked take a site.
	Doubts  string `json:"doubts,omitempty"`
	Blocked string `json:"blocked,omitempty"`
	// Waits asks what holds up a queued plan, or the queued steps of a set.
	Waits   ledger.ID `json:"waits,omitempty"`
	Release *Release  `json:"release,omitempty"`
	Info    bool      `json:"info,omitempty"`
	Import  *Import   `json:"import,omitempty"`
	// Stop asks a solo host to leave.
	Stop bool `json:"stop,omitempty"`

	// These wait for something to happen, so each travels alone.
	Take  *Take  `json:"take,omitempty"`
	Await *Await `json:"await,omitempty"`
	Watch *Watch `json:"watch,omitempty"`
}

// Answer holds what its call asked for. A refused command may have a record too.
type Answer struct {
	Err    *ledger.Error  `json:"error,omitempty"`
	Record *ledger.Record `json:"record,omitempty"`
	// Claim answers a claim that is granted, in place of the record.
	Claim    *ledger.Claim    `json:"claim,omitempty"`
	Records  []*ledger.Record `json:"records,omitempty"`
	Prepared *Prepared        `json:"prepared,omitempty"`
	Briefs   []Brief          `json:"briefs,omitempty"`
	Doubts   []Doubt          `json:"doubts,omitempty"`
	Blocked  *Blocked         `json:"blocked,omitempty"`
	Info     *Info            `json:"info,omitempty"`
	// Waits is nil for a plan that only waits for an applier.
	Waits *ledger.Error `json:"waits,omitempty"`
	// Drained answers a draining Take: nothing more can run without help.
	Drained bool `json:"drained,omitempty"`
	// Position answers a Watch with that of the last event.
	Position uint64 `json:"position,omitempty"`
}

// Prepare asks what a planner needs before it reads the remote.
type Prepare struct {
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
	Asked          string `json:"asked,omitempty"`
	// Set asks for an open change set that equals Asked, if no key is given.
	Set bool `json:"set,omitempty"`
}

// Prepared is the answer to [Prepare].
type Prepared struct {
	Position uint64        `json:"position"`
	Policy   ledger.Policy `json:"policy"`
	// Caller is who the host takes the client to be.
	Caller ledger.Caller `json:"caller"`
	// Existing is the plan or set that makes planning needless.
	Existing *ledger.Record `json:"existing,omitempty"`
	// Ended is what the idempotency key last stood for, if that ended without a write.
	Ended *ledger.Record `json:"ended,omitempty"`
	// Unbegun is an equal set whose steps all still wait. It stands only if it is still fresh.
	Unbegun *ledger.Record `json:"unbegun,omitempty"`
}

// Brief is all that applying or reconciling a plan needs from the ledger.
type Brief struct {
	// Created, in an offer, is the plan-created event as it is stored. It stands for Plan, and for Record too unless the
	// plan is a retry or has had more events. The client fills those in.
	Created ledger.JSON    `json:"created,omitempty"`
	Record  *ledger.Record `json:"record,omitempty"`
	// Plan is nil for a change set.
	Plan *ledger.Plan `json:"plan,omitempty"`
	// Position and Time are the ledger's, when the brief was made.
	Position uint64    `json:"position"`
	Time     time.Time `json:"time"`
	// Obstacle is why a claim would be refused.
	Obstacle *ledger.Error `json:"obstacle,omitempty"`
	Fields   []string      `json:"fields,omitempty"`
	// Secrets is the policy's, so that an applier scans as the planner did.
	Secrets *ledger.Secrets          `json:"secrets,omitempty"`
	Expect  Expectation              `json:"expect"`
	Bound   map[string]ledger.Target `json:"bound,omitempty"`
	// Planned is when the first forerunner, or the plan, was made.
	Planned time.Time `json:"planned"`
}

// Expectation is what a check allows, for an applier of any protocol.
type Expectation struct {
	ledger.Expectation
	// OwnOnly is for the first protocol, whose appliers read no history. It has them watch only
	// the plan's own fields, once an earlier step of its set has made or written the target.
	OwnOnly bool `json:"ownOnly,omitempty"`
}

// StepsPage asks for the newest plans of a set's steps, from an index on. An
// empty page is the end.
type StepsPage struct {
	SetID ledger.ID `json:"setId"`
	From  int       `json:"from"`
}

// Take asks for queued plans that are ready. An offer is no right to send: it
// only keeps other appliers from the same work, for as long as it is renewed.
type Take struct {
	Applier ledger.ID `json:"applier"`
	// Name tells people which process this is.
	Name string `json:"name"`
	Site string `json:"site"`
	Max  int    `json:"max"`
	// Holding renews earlier offers.
	Holding []ledger.ID   `json:"holding,omitempty"`
	Wait    time.Duration `json:"wait,omitempty"`
	Drain   bool          `json:"drain,omitempty"`
}

// OfferLife is how long an offer lasts unless it is renewed.
const OfferLife = 3 * time.Second

// Release hands back an offer that was not claimed.
type Release struct {
	PlanID  ledger.ID `json:"planId"`
	Applier ledger.ID `json:"applier"`
	// Reason is set when the plan itself could not be checked. It is then
	// offered again only after a pause.
	Reason *ledger.Error `json:"reason,omitempty"`
	// OfPlan says that the reason concerns this plan alone, so that others may pass it.
	OfPlan bool `json:"ofPlan,omitempty"`
}

// Await waits until a plan, or its last automatic retry, has ended.
type Await struct {
	PlanID ledger.ID     `json:"planId"`
	Wait   time.Duration `json:"wait"`
}

// Import carries the next events of a history to a team that has none of its
// own. Until Last arrives, the team's ledger takes no command.
type Import struct {
	Events [][]byte `json:"events,omitempty"`
	// Last is the history's sealed head, once all of it has been sent.
	Last *ledger.Head `json:"last,omitempty"`
}

// Doubt names an uncertain plan.
type Doubt struct {
	PlanID    ledger.ID `json:"planId"`
	SettlesAt time.Time `json:"settlesAt"`
}

// Blocked lists the oldest of a site's queued and uncertain plans, each with
// what it waits for.
type Blocked struct {
	Total int           `json:"total"`
	Plans []BlockedPlan `json:"plans"`
}

// BlockedPlan is a plan that cannot run without help.
type BlockedPlan struct {
	PlanID ledger.ID     `json:"planId"`
	Status ledger.State  `json:"status"`
	Reason *ledger.Error `json:"reason"`
}

// Info is what only the running host knows.
type Info struct {
	Head     ledger.Head     `json:"head"`
	Paused   bool            `json:"paused"`
	PID      int             `json:"pid"`
	Appliers []Applier       `json:"appliers"`
	Members  []ledger.Member `json:"members,omitempty"`
	// Unfounded is true of a team's ledger that is empty, or holds only an import so far.
	Unfounded bool `json:"unfounded,omitempty"`
	// Erasure is the position of the newest erasure event, which this host has carried out.
	// Unerased names the nodes that are not known to have.
	Erasure  uint64   `json:"erasure,omitempty"`
	Unerased []string `json:"unerased,omitempty"`
}

// Applier is a process that has asked this host for work.
type Applier struct {
	ID       ledger.ID `json:"id"`
	Name     string    `json:"name"`
	Actor    string    `json:"actor"`
	Sites    []string  `json:"sites"`
	LastSeen time.Time `json:"lastSeen"`
}

// ReadQuery is the kind of query that reads the stream itself, where every other
// kind is answered by the projections. It takes a [Read], and gives a list of
// stream.Stored.
const ReadQuery = "stream"

// ContentsQuery is the kind of query that gives the projections' checksums, for a verifier.
const ContentsQuery = "contents"

// Read asks for up to Max messages from a position on.
type Read struct {
	From uint64 `json:"from"`
	Max  int    `json:"max"`
}
