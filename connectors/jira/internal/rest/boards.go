package rest

import (
	"context"
	"net/url"
	"slices"

	"github.com/planledger/planledger/ledger"
)

// Board is an agile board.
type Board struct {
	ID   ID     `json:"id"`
	Name string `json:"name"`
	// Type is "scrum", "kanban" or, in a team-managed project, "simple".
	Type string `json:"type"`
	// Location is where Cloud keeps the board. Data Center gives none.
	Location struct {
		Project string `json:"projectKey"`
	} `json:"location"`
}

func (b *Board) fromJira() bool { return IsID(string(b.ID)) && b.Type != "" }

// Kanban reports whether the board is of the kind that never has sprints.
func (b Board) Kanban() bool { return b.Type == "kanban" }

// Board reads a board.
func (c *Client) Board(ctx context.Context, id string) (board Board, err error) {
	err = c.Get(ctx, Agile("board", id), nil, &board)
	return board, err
}

// Boards lists the boards of a project or, with none, all that this account can see.
func (c *Client) Boards(ctx context.Context, project string) ([]Board, error) {
	query := url.Values{}
	if project != "" {
		query.Set("projectKeyOrId", project)
	}
	return Collect(paged[Board](ctx, c, Agile("board"), query, agilePage))
}

// BoardProjects lists the keys of the projects whose issues a board shows, and of the one that it is kept in.
func (c *Client) BoardProjects(ctx context.Context, board Board) ([]string, error) {
	projects, err := Collect(paged[Project](ctx, c, Agile("board", string(board.ID), "project"), url.Values{}, agilePage))
	keys := []string{board.Location.Project}
	for _, project := range projects {
		keys = append(keys, project.Key)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" }), err
}

// DoneStatuses lists the statuses that a board counts as finished: those of its last column that has any.
func (c *Client) DoneStatuses(ctx context.Context, board string) (done []ID, err error) {
	var reply struct {
		Config struct {
			Columns []struct {
				Statuses []Named `json:"statuses"`
			} `json:"columns"`
		} `json:"columnConfig"`
	}
	err = c.Get(ctx, Agile("board", board, "configuration"), nil, &reply)
	for _, column := range slices.Backward(reply.Config.Columns) {
		for _, status := range column.Statuses {
			done = append(done, status.ID)
		}
		if done != nil {
			break
		}
	}
	return done, err
}

// OpenStates asks [Client.Sprints] for those that are not closed.
const OpenStates = SprintActive + "," + SprintFuture

// Sprints lists the sprints that some boards show, each once and in the boards' order. states has commas between them.
func (c *Client) Sprints(ctx context.Context, boards []Board, states string) ([]Sprint, error) {
	type listing struct {
		Board
		sprints []Sprint
	}
	var listings []*listing
	for _, board := range boards {
		if !board.Kanban() {
			listings = append(listings, &listing{Board: board})
		}
	}
	err := Each(ctx, listings, func(ctx context.Context, l *listing) (err error) {
		path := Agile("board", string(l.ID), "sprint")
		l.sprints, err = Collect(paged[Sprint](ctx, c, path, url.Values{"state": {states}}, agilePage))
		// A team-managed board with sprints turned off answers 400, and one that is hidden from this account 404.
		if ledger.CodeOf(err) == ledger.InputInvalid {
			return nil
		}
		return UnlessNotFound(err)
	})
	var sprints []Sprint
	seen := map[ID]bool{}
	for _, l := range listings {
		for _, sprint := range l.sprints {
			if !seen[sprint.ID] {
				seen[sprint.ID], sprints = true, append(sprints, sprint)
			}
		}
	}
	return sprints, err
}

// OpenSprints lists the active and future sprints of a project's boards.
func (c *Client) OpenSprints(ctx context.Context, project string) ([]Sprint, error) {
	boards, err := c.Boards(ctx, project)
	if err != nil {
		return nil, err
	}
	return c.Sprints(ctx, boards, OpenStates)
}
