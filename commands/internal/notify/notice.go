package notify

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

const (
	testType = "test"
	// maxKeys bounds the targets that a notice names.
	maxKeys = 5
)

// notice is one notification, in the form of a webhook's body.
type notice struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      subject   `json:"data,omitzero"`

	// told is set for a change set.
	told *toldSet
}

// subject is the plan or the change set that a notice is about.
type subject struct {
	Position uint64    `json:"position"`
	PlanID   ledger.ID `json:"planId"`
	// State is what the event made of it, and Status is where it stands when the notice is sent.
	State  ledger.State `json:"state"`
	Status ledger.State `json:"status"`
	// Steps and Counts are a change set's.
	Steps     int                  `json:"steps,omitempty"`
	Counts    map[ledger.State]int `json:"counts,omitempty"`
	Site      string               `json:"site,omitempty"`
	Operation string               `json:"operation,omitempty"`
	Keys      []string             `json:"keys,omitempty"`
	Actor     string               `json:"actor"`
	Label     string               `json:"label,omitempty"`
	Owner     string               `json:"owner,omitempty"`
	Rule      string               `json:"rule,omitempty"`
	Code      ledger.Code          `json:"code,omitempty"`
	URL       string               `json:"url,omitempty"`
	Next      string               `json:"next"`

	// The plan's text is only for an endpoint that asks for it.
	Summary string `json:"summary,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// eventTypes lists the events that can put a plan in one of the states.
func eventTypes(on []ledger.State) (types []ledger.EventType) {
	for _, state := range on {
		types = append(types, map[ledger.State][]ledger.EventType{
			ledger.AwaitingApproval: {ledger.PlanCreatedEvent, ledger.SetCreatedEvent, ledger.ApprovalNeededEvent},
			ledger.Uncertain:        {ledger.PlanUncertainEvent},
			ledger.Failed:           {ledger.PlanFailedEvent},
		}[state]...)
	}
	return types
}

// stateAfter is the state that an event of [eventTypes] may have to tell of, or "".
func stateAfter(e *ledger.Event) ledger.State {
	switch {
	case e.Type == ledger.PlanFailedEvent:
		return ledger.Failed
	case e.Type == ledger.PlanUncertainEvent:
		return ledger.Uncertain
	case e.Type != ledger.PlanCreatedEvent:
		return ledger.AwaitingApproval
	case e.Origin.Step != nil && e.Origin.RetryOf == "":
		return "" // The event that closes its set tells of it.
	case e.Origin.FirstState() == ledger.AwaitingApproval:
		return ledger.AwaitingApproval
	}
	return ""
}

// noticeOf gives nil for an event that is no news.
func (f *follower) noticeOf(ctx context.Context, e *ledger.Event) (*notice, error) {
	state := stateAfter(e)
	if state == "" {
		return nil, nil
	}
	n := &notice{
		ID: strconv.FormatUint(e.Seq, 10), Type: "plan." + string(state), Timestamp: e.Time,
		Data: subject{Position: e.Seq, State: state},
	}
	describe := f.describePlan
	if e.Type == ledger.SetCreatedEvent {
		describe = f.describeNewSet
	}
	if news, err := describe(ctx, n, e.PlanID); err != nil || !news {
		return nil, err
	}
	if n.Data.Next = "planledger show " + string(n.Data.PlanID); f.page != "" {
		n.Data.URL = f.page + "/#/plans/" + string(n.Data.PlanID)
	}
	if !f.Text {
		n.Data.Summary, n.Data.Reason, n.Data.Detail = "", "", ""
	}
	return n, nil
}

func (f *follower) describePlan(ctx context.Context, n *notice, id ledger.ID) (news bool, err error) {
	d, err := projections.Client{Ledger: f.ledger}.Show(ctx, id)
	if err != nil {
		return false, err
	}
	r, s := d.Record, &n.Data
	at := slices.IndexFunc(d.Events, func(e *ledger.Event) bool { return e.Seq == s.Position })
	// A look that settles nothing records what it saw, in another event of the same type.
	if at < 0 || !r.Listed() || at > 0 && d.Events[at-1].Type == d.Events[at].Type {
		return false, nil
	}
	if s.State == ledger.Failed && r.Successor != "" {
		// A failure that the ledger retries by itself needs nobody.
		if retry, err := f.ledger.Brief(ctx, r.Successor); err != nil || retry.Record.Automatic {
			return false, err
		}
	}
	s.take(r)
	s.Site, s.Operation, s.Summary = r.Site, r.Operation, d.Plan.Preview.Summary
	s.addKeys(r)
	switch e := d.Events[at]; {
	case e.Failure != nil:
		s.Code, s.Detail = e.Failure.Code, e.Failure.Message
	case e.Doubt != nil:
		s.Detail = e.Doubt.Reason
	default:
		s.Rule = r.Rule
	}
	if r.Step == nil || r.Inert {
		return true, nil
	}
	if covered, err := f.sets.covers(ctx, f.ledger, r, s); err != nil || covered {
		return false, err
	}
	_, err = f.describeSet(ctx, n, r.Step.SetID)
	if err == nil {
		n.told.step = r.ID
	}
	return true, err
}

func (f *follower) describeNewSet(ctx context.Context, n *notice, id ledger.ID) (news bool, err error) {
	steps, err := f.describeSet(ctx, n, id)
	at := slices.IndexFunc(steps, func(r *ledger.Record) bool { return r.Rule != "" })
	if at >= 0 {
		n.Data.Rule, n.told.step = steps[at].Rule, steps[at].ID
	}
	return at >= 0, err
}

// describeSet makes the notice one about a whole set. What it says of one step's rule or failure stays.
func (f *follower) describeSet(ctx context.Context, n *notice, id ledger.ID) ([]*ledger.Record, error) {
	set, err := f.ledger.Brief(ctx, id)
	if err != nil {
		return nil, err
	}
	steps, err := f.ledger.Steps(ctx, id)
	if err != nil {
		return nil, err
	}
	s := &n.Data
	s.take(set.Record)
	s.Status, s.Steps, s.Counts = ledger.SetState(steps), len(steps), ledger.CountStates(steps)
	s.Site, s.Operation, s.Summary = "", "", ""
	n.Type, n.told = "set."+string(s.State), &toldSet{counted: map[ledger.ID]uint64{}}
	for _, r := range steps {
		if r.State == s.State {
			s.addKeys(r)
			n.told.counted[r.ID] = r.LastSeq()
		}
	}
	return steps, nil
}

func (s *subject) take(r *ledger.Record) {
	s.PlanID, s.Status, s.Actor, s.Label, s.Owner, s.Reason = r.ID, r.State, r.Actor, r.Label, r.Owner, r.Reason
}

func (s *subject) addKeys(r *ledger.Record) {
	for _, t := range r.Targets {
		if t.Key != "" && !ledger.IsRef(t.ID) && len(s.Keys) < maxKeys && !slices.Contains(s.Keys, t.Key) {
			s.Keys = append(s.Keys, t.Key)
		}
	}
}
