package projections

import (
	"time"

	"github.com/planledger/planledger/ledger"
)

// The kinds of query that [Store.Answer] takes.
const (
	showKind     = "show"
	stepsKind    = "steps"
	listKind     = "list"
	logKind      = "log"
	statusKind   = "status"
	outcomesKind = "outcomes"
	contentsKind = "contents"
	checkKind    = "check"
	proofKind    = "proof"
	stubsKind    = "stubs"

	// A kind becomes part of a NATS subject, so it must have no space or dot.
	bySiteSuffix = "-by-site"
)

// DefaultLimit is the page size for a list query that sets no limit.
const DefaultLimit = 50

// Queued can be used in [Filter.States] to select the plans that are in the state "planned" and have been queued for
// an applier. It is only a filter: no plan's State is ever "queued".
const Queued ledger.State = "queued"

// Filter selects the plans or events that meet all its conditions. Names are compared without regard to letter case.
type Filter struct {
	// Site is a site's base URL. It is compared through [ledger.SiteKey], so letter case, a default port and a
	// trailing slash do not matter. A change set matches the site of any of its steps. Events about the whole ledger
	// match no site.
	Site string `json:"site,omitempty"`
	// Project is a project that a plan or a refused write is in, or that a download came from. A change set matches
	// the projects of its steps.
	Project string `json:"project,omitempty"`
	// Target is a target's key, such as ENG-1, or its id. A key matches every id that it has ever referred to, so an
	// issue that was moved keeps its history.
	Target string `json:"target,omitempty"`
	// Plan is the id of a plan or a change set. A set's id also matches its steps.
	Plan      ledger.ID `json:"plan,omitempty"`
	Operation string    `json:"operation,omitempty"`
	// Actor matches who made the plan or caused the event, by their identity or their label.
	Actor string `json:"actor,omitempty"`
	// States selects the plans that are in one of these states, or the events that moved a plan into one. A change set
	// also matches an open state if any of its steps is in it.
	States []ledger.State `json:"states,omitempty"`
	// Since is inclusive and Until is exclusive. For a plan, they apply to the time when it was created.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Text is searched for in an event's values; for a plan, in those of the event that created it. There is no index
	// for this, so the events are scanned.
	Text string `json:"text,omitempty"`
}

// kind adds a suffix to the kind of a query that filters by site or project. An older host, which does not know
// those fields, would ignore them and answer for every site. With the suffix, it refuses the query as unknown.
func (f Filter) kind(kind string) string {
	if f.Site != "" || f.Project != "" {
		return kind + bySiteSuffix
	}
	return kind
}

// Item is a plan's record and its body. A change set has no body, and its record's State is worked out from its steps.
type Item struct {
	Record *ledger.Record `json:"record"`
	Plan   *ledger.Plan   `json:"plan,omitempty"`
	// Counts is the number of steps in each state, for a change set in a list.
	Counts map[ledger.State]int `json:"counts,omitempty"`
}

// Detail is everything that the ledger has on a plan or a change set.
type Detail struct {
	Item
	Events []*ledger.Event `json:"events"`
	// Steps has the newest plan of each step of a set.
	Steps []Item `json:"steps,omitempty"`
}

// ListQuery asks for plans, newest first.
type ListQuery struct {
	Filter
	// Sets lists change sets instead of plans. A set's steps are listed as ordinary plans.
	Sets   bool   `json:"sets,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	// AnyEvent applies Since, Until and Text to all of a plan's events, as a log does, and not only to its first. A
	// change set has its steps' events too.
	AnyEvent bool `json:"anyEvent,omitempty"`
	// PreviewOnly makes the reply smaller: of each plan's body, only Before and Preview are filled in.
	PreviewOnly bool `json:"brief,omitempty"`
}

// Page is one page of a list. Cursor leads to the next page, and is empty on the last.
type Page struct {
	Plans  []Item `json:"plans"`
	Cursor string `json:"cursor,omitempty"`
}

// LogQuery asks for events.
type LogQuery struct {
	Filter
	Types []ledger.EventType `json:"types,omitempty"`
	// After and Before are sequence numbers in the event log. Both bounds are exclusive, and zero means no bound.
	After  uint64 `json:"after,omitempty"`
	Before uint64 `json:"before,omitempty"`
	// Backward starts from the newest event.
	Backward bool `json:"backward,omitempty"`
	// Limit is the maximum number of events. Zero means no limit.
	Limit int `json:"limit,omitempty"`
}

// Status is a summary of the ledger.
type Status struct {
	Head ledger.Head `json:"head"`
	// Counts is the number of plans in each state, zeros included. Like a list, it leaves out the steps of a change
	// set that was never stored in full.
	Counts map[ledger.State]int `json:"counts"`
	Sets   int                  `json:"sets"`
	// OpenSets counts the sets that have an open step.
	OpenSets int `json:"openSets"`
	// Queued counts the plans that are queued for appliers. OldestQueued is when the longest-waiting one began to
	// wait.
	Queued       int           `json:"queued"`
	OldestQueued time.Time     `json:"oldestQueued,omitzero"`
	Paused       bool          `json:"paused,omitempty"`
	Sealed       bool          `json:"sealed,omitempty"`
	Policy       ledger.Policy `json:"policy"`
	// OldestAwaiting is the earliest time at which a plan that awaits approval was last changed.
	OldestAwaiting time.Time `json:"oldestAwaiting,omitzero"`
	// Members has a team's members, revoked ones included.
	Members map[string]ledger.Member `json:"members,omitempty"`
}

// OutcomesQuery asks for counts of outcomes over time: Buckets periods in a row, each Step long, starting at Since.
// Since and Step count in whole minutes.
type OutcomesQuery struct {
	Since   time.Time     `json:"since"`
	Step    time.Duration `json:"step"`
	Buckets int           `json:"buckets"`
}

// Bucket counts the outcomes recorded in one period: applied, failed,
// uncertain, rejected, cancelled and expired.
type Bucket struct {
	Start  time.Time            `json:"start"`
	Counts map[ledger.State]int `json:"counts"`
}

type stepsQuery struct {
	Set  ledger.ID `json:"set"`
	From int       `json:"from"`
}

// logProgress is the last part of the reply to a log query. The events come before it in frames of their own, not
// inside JSON, so that their bytes arrive exactly as they are stored.
type logProgress struct {
	// Reached is the sequence number of the last event that was examined, whether or not it matched.
	Reached uint64 `json:"reached"`
	More    bool   `json:"more,omitempty"`
	Head    uint64 `json:"head"`
	// Erasure is the position of the newest erasure event.
	Erasure uint64 `json:"erasure,omitempty"`
}
