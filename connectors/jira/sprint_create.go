package jira

import (
	"context"
	"net/http"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

const maxSprintName = 30

type createSprint struct {
	Name string `json:"name"`
	onBoard
	sprintDetails
}

func (c *createSprint) tidy(p *parser) {
	p.name(boardField, (*string)(&c.Board))
	p.line(nameField, &c.Name, maxSprintName)
	c.sprintDetails.tidy(p)
}

func (c *createSprint) findBoards(ctx context.Context, s *scene) ([]rest.Board, error) {
	if !s.checking() || c.Board != "" {
		return c.candidates(ctx, s)
	}
	// The default stays the board that the preview names, though the applier may have other projects bound.
	board, err := s.client.Board(ctx, s.recorded.Names[boardField].ID)
	return []rest.Board{board}, err
}

func (c *createSprint) resolve(ctx context.Context, s *scene) error {
	boards, err := c.findBoards(ctx, s)
	switch {
	case err != nil || len(s.Problems) > 0:
		return err
	case len(boards) == 0:
		s.refuse(boardField, "no bound project has a board with sprints")
		return nil
	case len(boards) > 1:
		problem := &ledger.Problem{Code: ledger.InputInvalid, Field: boardField, Message: "is required, since there are several"}
		for _, board := range boards {
			problem.Choices = append(problem.Choices, board.Name)
		}
		s.matched(problem)
		return nil
	case boards[0].Kanban():
		s.refuse(boardField, "%s is a kanban board, which has no sprints", boards[0].Name)
		return nil
	}
	if err := s.takeBoard(ctx, boards[0]); err != nil || s.checking() {
		return err
	}
	// Jira allows two sprints of one name, but only the name can settle a lost reply.
	there, err := c.look(ctx, s)
	if there.id != "" {
		s.refuseTaken(sprintField, there)
	}
	return err
}

func (c *createSprint) wanted(*draft) item { return c.item(c.Name, rest.SprintFuture) }

func (c *createSprint) look(ctx context.Context, s *scene) (item, error) {
	sprints, err := s.client.Sprints(ctx, []rest.Board{{ID: rest.ID(s.meaning(boardField, "").ID)}}, rest.OpenStates)
	for _, sprint := range sprints {
		if strings.EqualFold(sprint.Name, c.Name) {
			return sprintItem(sprint), err
		}
	}
	return item{}, err
}

func (c *createSprint) derive(d *draft) {
	board := d.numericID(boardField, "")
	body := ledger.MustJSON(struct {
		Name  string      `json:"name"`
		Board ledger.JSON `json:"originBoardId"`
		sprintDetails
	}{c.Name, number(board), c.sprintDetails})
	d.describeItem(sprintField, "Create sprint "+c.Name+" on "+d.meaning(boardField, "").Name,
		ledger.Request{Method: http.MethodPost, Path: rest.Agile(sprintField), Body: body})
}

func (c *createSprint) undo(*draft, *ledger.Receipt) (ledger.Reversal, error) {
	return cannotUndo("planledger does not delete sprints, so %s stays", c.Name)
}
