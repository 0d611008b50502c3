package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// stepEventsShown bounds a change set's timeline.
const stepEventsShown = 1000

// detail is a plan or a change set, with what happened to it.
type detail struct {
	card
	Timeline []moment
	// Cut is true when the steps' earlier events are left out.
	Cut bool
}

// moment is an event. In a change set it names its step, or counts the steps
// that one command, such as an approval, did the same to.
type moment struct {
	*ledger.Event
	Step  string
	Steps int
}

func (s *Server) plan(r *http.Request, shown *screen) error {
	result := s.app.Queries.Show(r.Context(), r.PathValue("id"))
	if result.Error != nil {
		return result.Error
	}
	shown.Detail = &detail{card: card{result.Plan, shown.viewer}}
	for _, e := range result.Events {
		shown.Detail.Timeline = append(shown.Detail.Timeline, moment{Event: e})
	}
	if result.IsSet() {
		return s.addStepEvents(r.Context(), shown.Detail)
	}
	return nil
}

// addStepEvents adds the steps' decisions and outcomes, since a set has no event
// of its own after its first.
func (s *Server) addStepEvents(ctx context.Context, d *detail) error {
	queries, err := s.app.Connection.Projections()
	if err != nil {
		return err
	}
	summaries := map[ledger.ID]string{}
	for _, step := range d.Steps {
		summaries[step.PlanID] = step.Summary
	}
	query := projections.LogQuery{
		Filter: projections.Filter{Plan: d.PlanID}, Backward: true, Limit: stepEventsShown,
		Types: []ledger.EventType{
			ledger.ApprovalNeededEvent, ledger.PlanApprovedEvent, ledger.PlanQueuedEvent, ledger.PlanRejectedEvent, ledger.PlanCancelledEvent,
			ledger.PlanExpiredEvent, ledger.PlanAppliedEvent, ledger.PlanFailedEvent, ledger.PlanUncertainEvent,
		},
	}
	var events []*ledger.Event
	if _, err = queries.Log(ctx, query, collect(&events)); err != nil {
		return err
	}
	d.Cut = len(events) == stepEventsShown
	for _, e := range slices.Backward(events) {
		if last := &d.Timeline[len(d.Timeline)-1]; last.Type == e.Type && last.CommandID == e.CommandID && e.CommandID != "" {
			last.Steps++
		} else {
			d.Timeline = append(d.Timeline, moment{Event: e, Step: cmp.Or(summaries[e.PlanID], "An earlier try of a step"), Steps: 1})
		}
	}
	return nil
}
