package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// sprintDetails is what a sprint has beside its name and its state.
type sprintDetails struct {
	goal                  *string
	start, end, completed time.Time
}

const agileLayout = "2006-01-02T15:04:05.000Z"

// sampleTime is when the sprints of a Setup were made, and when those that are not future ones began.
func sampleTime() time.Time { return time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC) }

func (s *Site) detailsOf(sp sprint) sprintDetails {
	details, changed := s.sprintDetails[sp.ID]
	if !changed && sp.State != "future" {
		details = sprintDetails{goal: new(""), start: sampleTime(), end: sampleTime().AddDate(0, 0, 14)}
		if sp.State == "closed" {
			details.completed = details.end.Add(time.Hour)
		}
	}
	return details
}

func (s *Site) datedJSON(sp sprint) object {
	details, out := s.detailsOf(sp), object{"id": sp.ID, "name": sp.Name, "state": sp.State}
	for name, at := range map[string]time.Time{"startDate": details.start, "endDate": details.end, "completeDate": details.completed} {
		if !at.IsZero() {
			out[name] = at.UTC().Format(agileLayout)
		}
	}
	if details.goal != nil {
		out["goal"] = *details.goal
	}
	return out
}

// sprintsOf lists a board's sprints as Jira does: the closed ones, the active ones, and then the future ones.
func (s *Site) sprintsOf(board int) []sprint {
	var sprints []sprint
	for _, sp := range s.sprints {
		if sp.board == board {
			sprints = append(sprints, sp)
		}
	}
	stage := func(sp sprint) int { return slices.Index([]string{"closed", "active", "future"}, sp.State) }
	slices.SortFunc(sprints, func(a, b sprint) int { return cmp.Or(stage(a)-stage(b), a.ID-b.ID) })
	return sprints
}

type sprintBody struct {
	Name, State        string
	Goal               *string
	StartDate, EndDate *time.Time
	OriginBoardID      int
}

func (in sprintBody) over(details sprintDetails) (sprintDetails, error) {
	details.goal = cmp.Or(in.Goal, details.goal)
	details.start, details.end = *cmp.Or(in.StartDate, &details.start), *cmp.Or(in.EndDate, &details.end)
	if !details.end.IsZero() && !details.end.After(details.start) {
		return details, badField("startDate", "The start date of a sprint must be before the end date.")
	}
	return details, nil
}

func (c *call) createSprint(in sprintBody) (reply, error) {
	if err := c.need(ManageSprints, http.StatusForbidden); err != nil {
		return reply{}, err
	}
	c.args = []string{itoa(in.OriginBoardID)}
	board, err := c.board()
	if err != nil {
		return reply{}, err
	}
	name := strings.TrimSpace(in.Name)
	switch {
	case board.Kanban:
		return reply{}, badRequest("The board does not support sprints.")
	case name == "" || len([]rune(name)) > 30:
		return reply{}, badField("name", "A sprint's name has 1 to 30 characters.")
	}
	details, err := in.over(sprintDetails{})
	if err != nil {
		return reply{}, err
	}
	sp := sprint{Sprint{c.nextID(), name, "future"}, board.ID}
	c.sprints[itoa(sp.ID)], c.sprintDetails[sp.ID] = sp, details
	c.record(&issue{}, Write{Kind: SprintCreate, ObjectID: sp.ID})
	return created(c.sprintJSON(sp))
}

// updateSprint changes the values that are given. A board has one active sprint at a time.
func (c *call) updateSprint(in sprintBody) (reply, error) {
	if err := c.need(ManageSprints, http.StatusForbidden); err != nil {
		return reply{}, err
	}
	sp, found := c.sprints[c.args[0]]
	if !found {
		return reply{}, noSprint()
	}
	details, err := in.over(c.detailsOf(sp))
	if err != nil {
		return reply{}, err
	}
	switch from, to := sp.State, cmp.Or(in.State, sp.State); {
	case from == "closed":
		goal := details.goal
		details = c.detailsOf(sp)
		details.goal = goal
	case from == to:
	case from == "active" && to == "closed":
		sp.State, details.completed = to, c.now()
	case from != "future" || to != "active":
		return reply{}, badRequest("A sprint cannot go from " + from + " to " + to + ".")
	case details.start.IsZero() || details.end.IsZero():
		return reply{}, badField("startDate", "You must specify a start date and an end date for the sprint.")
	case slices.ContainsFunc(c.sprintsOf(sp.board), func(other sprint) bool { return other.State == "active" }):
		return reply{}, badRequest("Another sprint of this board is active.")
	default:
		sp.State, details.goal = to, cmp.Or(details.goal, new(""))
	}
	sp.Name = cmp.Or(strings.TrimSpace(in.Name), sp.Name)
	c.sprints[c.args[0]], c.sprintDetails[sp.ID] = sp, details
	c.record(&issue{}, Write{Kind: SprintUpdate, ObjectID: sp.ID})
	return ok(c.sprintJSON(sp))
}

// Sprint returns a sprint as it is now. If there is none, the result's ID is zero.
func (s *Site) Sprint(id int) Sprint {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.sprints[itoa(id)].Sprint
}

// SetSprintState changes a sprint's state, as a colleague would.
func (s *Site) SetSprintState(id int, state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sp, found := s.sprints[itoa(id)]
	if !found {
		panic("simulator: no sprint with id " + itoa(id))
	}
	sp.State = state
	s.sprints[itoa(id)] = sp
}

// AddBoard adds a scrum board with one sprint in that state, and returns their ids.
func (s *Site) AddBoard(projectKey, state string) (board, sprintID int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	board = s.nextID()
	s.boards = append(s.boards, Board{ID: board, Name: "Board " + itoa(board), Project: s.mustProject(projectKey).Key})
	return board, s.addSprint(board, state)
}

// AddSprint gives a board another sprint, and returns its id.
func (s *Site) AddSprint(board int, state string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addSprint(board, state)
}

func (s *Site) addSprint(board int, state string) int {
	id := s.nextID()
	s.sprints[itoa(id)] = sprint{Sprint{id, "Sprint " + itoa(id), state}, board}
	return id
}

func (c *call) getBoardProjects() (reply, error) {
	b, err := c.board()
	if err != nil {
		return reply{}, err
	}
	return ok(valuesPage(c.window(50, 50), []*project{c.mustProject(b.Project)}, c.projectJSON))
}

// getBoardConfiguration gives a column to each status, and then one that has none.
func (c *call) getBoardConfiguration() (reply, error) {
	b, err := c.board()
	if err != nil {
		return reply{}, err
	}
	statuses := slices.Clone(c.mustProject(b.Project).Workflow.Statuses)
	stage := func(st Status) int { return slices.Index([]string{"new", "indeterminate", "done"}, st.Category) }
	slices.SortStableFunc(statuses, func(a, b Status) int { return stage(a) - stage(b) })
	columns := each(statuses, func(st Status) object {
		id := c.statuses.named(st.Name).id
		return object{"name": st.Name, "statuses": []object{{"id": id, "self": c.api + "/status/" + id}}}
	})
	out := c.boardJSON(b)
	out["columnConfig"] = object{"columns": append(columns, object{"name": "Unused", "statuses": []object{}})}
	return ok(out)
}
