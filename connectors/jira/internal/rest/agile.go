package rest

import (
	"context"
	"encoding/json"
	"strings"
)

// agilePage is the most that a page of boards or sprints holds.
const agilePage = 50

// The states of a sprint.
const (
	SprintFuture = "future"
	SprintActive = "active"
	SprintClosed = "closed"
)

// Sprint is a sprint of a scrum board.
type Sprint struct {
	ID    ID     `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"`
	// Board is the one that it was made on. Others can show it too.
	Board     ID     `json:"originBoardId"`
	Goal      string `json:"goal"`
	Start     Time   `json:"startDate"`
	End       Time   `json:"endDate"`
	Completed Time   `json:"completeDate"`
}

// UnmarshalJSON also takes the form that older servers give in an issue's Sprint field:
// "...Sprint@1f[id=10,state=CLOSED,name=One,startDate=...]".
func (s *Sprint) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		type plain Sprint
		err := json.Unmarshal(data, (*plain)(s))
		s.State = strings.ToLower(s.State)
		return err
	}
	_, text, _ = strings.Cut(strings.TrimSuffix(text, "]"), "[")
	value := func(name string) string {
		_, value, _ := strings.Cut(","+text, ","+name+"=")
		// A name may hold commas, so it ends only at another of the keys.
		for _, key := range strings.Fields(`id rapidViewId state name goal startDate endDate completeDate activatedDate
			sequence synced autoStartStop incompleteIssuesDestinationId`) {
			value, _, _ = strings.Cut(value, ","+key+"=")
		}
		return value
	}
	*s = Sprint{ID: ID(value("id")), Name: value("name"), State: strings.ToLower(value("state"))}
	return nil
}

// Closed reports whether the sprint is over.
func (s Sprint) Closed() bool { return s.State == SprintClosed }

// Sprint reads a sprint.
func (c *Client) Sprint(ctx context.Context, id string) (sprint Sprint, err error) {
	err = c.Get(ctx, Agile("sprint", id), nil, &sprint)
	return sprint, err
}
