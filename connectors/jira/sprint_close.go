package jira

import (
	"context"
	"net/http"
	"slices"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const moveUnfinishedField = "moveUnfinishedTo"

type closeSprint struct {
	namedSprint
	MoveUnfinishedTo input.ID `json:"moveUnfinishedTo,omitempty" doc:"A sprint, or next"`
}

func (c *closeSprint) tidy(p *parser) {
	c.namedSprint.tidy(p)
	// The backlog is where Jira itself puts them.
	if p.sprint(moveUnfinishedField, &c.MoveUnfinishedTo, backlog); c.MoveUnfinishedTo == backlog {
		c.MoveUnfinishedTo = ""
	}
}

// resolveActive gives the sprint, and its leftovers if it can be closed.
func (c *closeSprint) resolveActive(ctx context.Context, s *scene) (rest.Sprint, *leftovers, error) {
	sprint, err := c.resolveSprint(ctx, s)
	switch {
	case err != nil || len(s.Problems) > 0:
		return sprint, nil, err
	case sprint.Closed():
		s.idle = sprint.Name + " is already closed"
		return sprint, nil, nil
	case sprint.State != rest.SprintActive:
		s.refuse(sprintField, "%s has not been started, and only an active sprint can be closed", sprint.Name)
		return sprint, nil, nil
	}
	done, err := s.client.DoneStatuses(ctx, string(sprint.Board))
	return sprint, &leftovers{
		jql: "sprint = " + string(sprint.ID), fields: []string{ledger.StatusField, "issuetype"},
		// A sub-task goes where its parent does.
		are: func(issue *rest.Issue) bool {
			return !issue.Fields.IssueType.Subtask && !slices.Contains(done, issue.Fields.Status.ID)
		},
	}, err
}

func (c *closeSprint) resolve(ctx context.Context, s *scene) error {
	_, unfinished, err := c.resolveActive(ctx, s)
	if err != nil || unfinished == nil {
		return err
	}
	return unfinished.note(ctx, s)
}

func (c *closeSprint) wanted(d *draft) item {
	return sprintDetails{}.item(d.meaning(sprintField, "").Name, rest.SprintClosed)
}

func (c *closeSprint) derive(d *draft) {
	d.describeItem(sprintField, "Close "+d.meaning(sprintField, "").Name, ledger.Request{
		Method: http.MethodPost, Path: rest.Agile(sprintField, d.numericID(sprintField, "")),
		Body: ledger.MustJSON(stateChange{State: rest.SprintClosed}),
	})
	d.warn("This cannot be undone: Jira's API does not reopen a sprint.")
	d.warnOfLeftovers("Unfinished", "goes to the backlog", moveUnfinishedField)
}

func (c *closeSprint) undo(*draft, *ledger.Receipt) (ledger.Reversal, error) {
	return cannotUndo("Jira's API does not reopen a sprint")
}

func (c *closeSprint) expands() bool { return c.MoveUnfinishedTo != "" }

// expand closes first, and then moves: the sprint's report would call an issue that left before the end removed.
func (c *closeSprint) expand(ctx context.Context, s *scene, name string) (ledger.Expansion, error) {
	sprint, unfinished, err := c.resolveActive(ctx, s)
	if err != nil || unfinished == nil {
		return ledger.Expansion{Notes: []string{s.idle}}, err
	}
	open, err := s.client.Sprints(ctx, []rest.Board{{ID: sprint.Board}}, rest.OpenStates)
	if err != nil {
		return ledger.Expansion{}, err
	}
	open = slices.DeleteFunc(open, func(other rest.Sprint) bool { return other.ID == sprint.ID })
	to, problem := matchSprint(moveUnfinishedField, string(c.MoveUnfinishedTo), open)
	if !s.matched(problem) {
		return ledger.Expansion{}, nil
	}
	keys, err := unfinished.confirmed(ctx, s)
	closing := namedSprint{Sprint: input.ID(sprint.ID), onBoard: onBoard{Board: input.ID(sprint.Board)}}
	steps := []ledger.Step{{
		Name: name, Intent: ledger.Intent{Operation: s.Operation, Input: input.Encode(closeSprint{namedSprint: closing})},
	}}
	move := input.Encode(moveToSprint{Sprint: input.ID(to.ID), From: input.ID(sprint.ID)})
	for _, key := range keys {
		intent := ledger.Intent{Operation: "sprint.move", Key: key, Input: move}
		steps = append(steps, ledger.Step{Intent: intent, Follows: []string{name}})
	}
	return ledger.Expansion{Steps: steps}, err
}
