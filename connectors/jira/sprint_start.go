package jira

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

type startSprint struct {
	namedSprint
	sprintDetails
}

func (st *startSprint) tidy(p *parser) {
	st.namedSprint.tidy(p)
	st.sprintDetails.tidy(p)
}

func (st *startSprint) resolve(ctx context.Context, s *scene) error {
	sprint, err := st.resolveSprint(ctx, s)
	if err != nil || len(s.Problems) > 0 {
		return err
	}
	// The preview shows the dates that the sprint keeps, so a change to one is a conflict.
	own := sprintItem(sprint).values
	for field, given := range map[string]string{startDateField: st.StartDate, endDateField: st.EndDate} {
		if given == "" {
			s.note(field, "", meaning{Name: own[field]})
		}
	}
	if st.StartDate == "" && sprint.Start.IsZero() {
		s.notes.Started = instant(time.Now())
	}
	switch dates := st.details(s.draft); {
	case sprint.Closed():
		s.refuse(sprintField, "%s is closed, and Jira's API cannot start it again", sprint.Name)
	case sprint.State == rest.SprintActive:
		s.idle = sprint.Name + " is already active"
	case dates.EndDate == "":
		s.refuse(endDateField, "is required, since %s has none", sprint.Name)
	default:
		s.inOrder(dates.StartDate, dates.EndDate)
	}
	return nil
}

// details are those given, or else the sprint's own dates. With no start, it starts at the time of planning.
func (st *startSprint) details(d *draft) sprintDetails {
	return sprintDetails{
		StartDate: cmp.Or(st.StartDate, d.notes.Names[startDateField].Name, d.notes.Started),
		EndDate:   cmp.Or(st.EndDate, d.notes.Names[endDateField].Name),
		Goal:      st.Goal,
	}
}

func (st *startSprint) wanted(d *draft) item {
	return st.details(d).item(d.meaning(sprintField, "").Name, rest.SprintActive)
}

func (st *startSprint) derive(d *draft) {
	path := rest.Agile(sprintField, d.numericID(sprintField, ""))
	body := ledger.MustJSON(stateChange{rest.SprintActive, st.details(d)})
	d.describeItem(sprintField, "Start "+d.meaning(sprintField, "").Name,
		ledger.Request{Method: http.MethodPost, Path: path, Body: body})
	// The default start must not tell a repeat from the first.
	d.Facts.Identity = identity(ledger.Request{Path: path, Body: ledger.MustJSON(st.sprintDetails)})
	d.warn("This cannot be undone: a sprint that has started can only be closed.")
}

func (st *startSprint) undo(*draft, *ledger.Receipt) (ledger.Reversal, error) {
	return cannotUndo("Jira cannot make an active sprint a future one again")
}
