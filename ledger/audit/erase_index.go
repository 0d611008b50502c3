package audit

import (
	"slices"
	"time"
	"unique"

	"github.com/planledger/planledger/ledger"
)

// item is what an erasure takes whole: a plan, a change set's own event, a refusal or a download.
type item struct {
	id ledger.ID
	// kind is the type of its first event.
	kind    ledger.EventType
	state   ledger.State
	created time.Time
	// events has the positions of those that are not stubs yet.
	events []uint64
	// commands has the ids of those that made and reviewed it.
	commands []ledger.ID
	places   []ledger.Place
	// asked and file are equal for plans that hold the same input, or send the same file.
	asked string
	file  ledger.File
	set   ledger.ID
	// retries are the plans that it retries or is retried by, and needs are the steps that create its targets.
	retries, needs []*item
	// holdsText is true if the text that is looked for is in one of its events.
	holdsText bool
}

// review is an event whose command may have reviewed other plans too.
type review struct {
	seq     uint64
	command ledger.ID
}

// itemIndex is what a choice needs to know of a history: a few hundred bytes for each plan, and none of its text.
type itemIndex struct {
	items   []*item
	byID    map[ledger.ID]*item
	reviews []review
}

// statesAfter gives the state that each event leaves a plan in, if it changes it.
var statesAfter = map[ledger.EventType]ledger.State{
	ledger.ApprovalNeededEvent: ledger.AwaitingApproval, ledger.PlanApprovedEvent: ledger.Planned,
	ledger.PlanClaimedEvent: ledger.Claimed, ledger.PlanUncertainEvent: ledger.Uncertain, ledger.PlanAppliedEvent: ledger.Applied,
	ledger.PlanFailedEvent: ledger.Failed, ledger.PlanRejectedEvent: ledger.Rejected, ledger.PlanCancelledEvent: ledger.Cancelled,
	ledger.PlanExpiredEvent: ledger.Expired,
}

// add takes the next event that can be erased, and gives its item.
func (x *itemIndex) add(e ledger.Entry) (*item, error) {
	it := x.byID[e.PlanID]
	switch {
	case e.PlanID == "" || e.Origin != nil:
		it = x.begin(e)
	case it == nil:
		return nil, ledger.Damaged("event %d is about plan %s, which was never made", e.Seq, e.PlanID)
	}
	if state, changes := statesAfter[e.Type]; changes {
		it.state = state
	}
	if e.Claim != nil {
		for _, id := range e.Claim.TargetIDs {
			it.touch(id)
		}
	}
	if e.Receipt != nil && e.Receipt.Created != nil {
		it.touch(e.Receipt.Created.ID)
	}
	if e.Erased != nil {
		return it, nil
	}
	it.events = append(it.events, e.Seq)
	switch e.Type {
	case ledger.PlanApprovedEvent, ledger.PlanQueuedEvent, ledger.PlanRejectedEvent, ledger.PlanCancelledEvent:
		x.reviews = append(x.reviews, review{e.Seq, e.CommandID})
		fallthrough
	case ledger.PlanCreatedEvent, ledger.SetCreatedEvent:
		it.commands = append(it.commands, e.CommandID)
	default:
	}
	return it, nil
}

func (x *itemIndex) begin(e ledger.Entry) *item {
	it := &item{id: e.PlanID, kind: ledger.EventType(unique.Make(string(e.Type)).Value()), created: e.Time}
	x.items = append(x.items, it)
	site, targets := targetsOf(e.Event)
	// The first place has no id. It only says which site the item is on.
	it.places = []ledger.Place{{Site: unique.Make(site).Value()}}
	for _, t := range targets {
		it.touch(t.ID)
	}
	if e.Origin == nil {
		return it
	}
	x.byID[it.id], it.asked = it, e.Origin.Asked
	if e.Plan != nil {
		it.state, it.file = e.Origin.FirstState(), e.Plan.Facts.File
	}
	if earlier := x.byID[e.Origin.RetryOf]; earlier != nil {
		it.retries, earlier.retries = append(it.retries, earlier), append(earlier.retries, it)
	}
	if step := e.Origin.Step; step != nil {
		it.set = step.SetID
		for _, t := range targets {
			if creator := x.byID[step.Needs[t.ID]]; creator != nil {
				it.needs = append(it.needs, creator)
			}
		}
	}
	return it
}

func (it *item) touch(id string) {
	if at := (ledger.Place{Site: it.places[0].Site, ID: id}); !ledger.IsRef(id) && !slices.Contains(it.places, at) {
		it.places = append(it.places, at)
	}
}

// touched lists the targets that the item names, held or created.
func (it *item) touched() []ledger.Place { return it.places[1:] }

// targetsOf gives the targets that a plan's first event, a refusal or a download names.
func targetsOf(e *ledger.Event) (site string, targets []ledger.Target) {
	switch {
	case e.Plan != nil:
		return e.Plan.Site, e.Plan.Targets
	case e.Denial != nil:
		return e.Denial.Site, e.Denial.Targets
	case e.Download != nil && e.Download.Issue != "":
		return e.Download.Site, []ledger.Target{{ID: e.Download.Issue}}
	}
	return "", nil
}

// spansOf gives the positions of some items' events, and some more.
func spansOf(items []*item, more ...uint64) (spans ledger.Spans) {
	for _, it := range items {
		more = append(more, it.events...)
	}
	slices.Sort(more)
	for _, seq := range slices.Compact(more) {
		spans = spans.With(seq)
	}
	return spans
}
