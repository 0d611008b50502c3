package jira

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	boardField   = "board"
	goalField    = "goal"
	endDateField = "endDate"
)

// onBoard is what the writes of a sprint share.
type onBoard struct {
	inProject
	Board input.ID `json:"board,omitempty" doc:"Name or id"`
}

// candidates are the boards that the input can mean: the one that it names, or else those of the bound projects.
func (b *onBoard) candidates(ctx context.Context, s *scene) ([]rest.Board, error) {
	typed := string(b.Board)
	if rest.IsID(typed) {
		if board, err := s.client.Board(ctx, typed); ledger.CodeOf(err) != ledger.NotFound {
			return []rest.Board{board}, err
		}
	}
	var boards []rest.Board
	for _, project := range s.connector.projects {
		own, err := s.lookups.boards.get(project, func() ([]rest.Board, error) { return s.client.Boards(ctx, project) })
		// Jira refuses to list the boards of a project that this account cannot see.
		if err != nil && ledger.CodeOf(err) != ledger.InputInvalid {
			return nil, err
		}
		boards = append(boards, own...)
	}
	slices.SortFunc(boards, func(a, b rest.Board) int { return a.ID.Compare(b.ID) })
	if boards = slices.Compact(boards); typed == "" {
		return slices.DeleteFunc(boards, rest.Board.Kanban), nil
	}
	board, problem := input.Match(boardField, typed, boards, boardNames)
	if !s.matched(problem) {
		return nil, nil
	}
	return []rest.Board{board}, nil
}

func boardNames(b rest.Board) []string { return []string{b.Name, string(b.ID)} }

// takeBoard makes a board the target. Its sprints can hold issues of any of its projects, so all must be bound.
func (s *scene) takeBoard(ctx context.Context, board rest.Board) error {
	projects, err := s.client.BoardProjects(ctx, board)
	if err != nil {
		return err
	}
	if len(projects) == 0 {
		return ledger.Errorf(ledger.ScopeViolation, "%s shows no project that this account can see", board.Name).
			WithHint("Name a project in the board's filter.")
	}
	for _, project := range projects {
		if err := s.connector.inScope(project); err != nil {
			return err
		}
	}
	s.Targets, s.notes.Projects = []ledger.Target{{ID: boardField + "/" + string(board.ID), Key: board.Name}}, projects
	s.note(boardField, "", meaning{Name: board.Name, ID: string(board.ID)})
	return nil
}

func (b *onBoard) page(d *draft) string {
	return d.client.Pages() + "/secure/RapidBoard.jspa?rapidView=" + url.QueryEscape(d.meaning(boardField, "").ID)
}

func (b *onBoard) answered(reply ledger.JSON) item {
	var sprint rest.Sprint
	if ledger.Unmarshal(reply, &sprint) != nil {
		return item{}
	}
	return sprintItem(sprint)
}

func sprintItem(sprint rest.Sprint) item {
	return item{string(sprint.ID), sprint.Name, map[string]string{
		stateField: sprint.State, goalField: strings.TrimSpace(sprint.Goal),
		startDateField: instant(sprint.Start.Time), endDateField: instant(sprint.End.Time),
	}}
}

func instant(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// sprintDetails are what both creating and starting a sprint can set.
type sprintDetails struct {
	StartDate string `json:"startDate,omitempty"`
	EndDate   string `json:"endDate,omitempty"`
	Goal      string `json:"goal,omitempty"`
}

func (sd *sprintDetails) tidy(p *parser) {
	const maxGoal = 10_000
	p.instant(startDateField, &sd.StartDate)
	p.instant(endDateField, &sd.EndDate)
	if p.name(goalField, &sd.Goal); len([]rune(sd.Goal)) > maxGoal {
		p.refuse(goalField, "has more than %d characters", maxGoal)
	}
	if len(p.Problems) == 0 {
		p.inOrder(sd.StartDate, sd.EndDate)
	}
}

// inOrder takes two results of [instant], which sort as the times do.
func (f *faults) inOrder(start, end string) {
	if start != "" && end != "" && end <= start {
		f.refuse(endDateField, "%s is not after the start, %s", end, start)
	}
}

// instant makes a time canonical. A date alone is noon UTC, which is on that date in nearly every zone.
func (p *parser) instant(field string, typed *string) {
	if p.name(field, typed); *typed == "" {
		return
	}
	at := parseTime(*typed)
	if day, err := time.Parse(time.DateOnly, *typed); err == nil {
		at = day.Add(12 * time.Hour)
	}
	if at.IsZero() {
		p.refuse(field, "%.80q is neither a date, as 2026-01-31, nor a time with its zone, as 2026-01-31T09:00+01:00", *typed)
		return
	}
	*typed = instant(at)
}

func (sd sprintDetails) item(name, state string) item {
	return item{name: name, values: map[string]string{
		stateField: state, startDateField: sd.StartDate, endDateField: sd.EndDate, goalField: sd.Goal,
	}}.given()
}

// namedSprint is a write to a sprint that exists.
type namedSprint struct {
	Sprint input.ID `json:"sprint" doc:"Name, id, active or next"`
	onBoard
}

// nextSprint stands for the first future sprint of a board, unless a sprint has that very name.
const nextSprint = "next"

func (n *namedSprint) tidy(p *parser) {
	p.name(boardField, (*string)(&n.Board))
	p.sprint(sprintField, &n.Sprint, activeSprint)
}

// sprint trims a sprint's name or id, and spells the words that can stand in its place in one way.
func (p *parser) sprint(field string, typed *input.ID, words ...string) {
	p.name(field, (*string)(typed))
	if word, problem := input.MatchName("", string(*typed), words); problem == nil {
		*typed = input.ID(word)
	}
}

// matchSprint finds a sprint among open ones, which are in their boards' order.
func matchSprint(field, typed string, sprints []rest.Sprint) (rest.Sprint, *ledger.Problem) {
	next := map[rest.ID]rest.ID{}
	for _, sprint := range slices.Backward(sprints) {
		if sprint.State == rest.SprintFuture {
			next[sprint.Board] = sprint.ID
		}
	}
	if slices.ContainsFunc(sprints, func(sprint rest.Sprint) bool { return strings.EqualFold(sprint.Name, nextSprint) }) {
		clear(next)
	}
	sprint, problem := input.Match(field, typed, sprints, func(sprint rest.Sprint) []string {
		switch names := []string{sprint.Name, string(sprint.ID)}; {
		case sprint.State == rest.SprintActive:
			return append(names, activeSprint)
		case next[sprint.Board] == sprint.ID:
			return append(names, nextSprint)
		default:
			return names
		}
	})
	if problem != nil && strings.HasSuffix(problem.Message, "nothing") {
		problem.Message += " among the active and future sprints"
	}
	return sprint, problem
}

// findSprint gives the sprint that the input means, or one with no id after noting why there is none.
func (n *namedSprint) findSprint(ctx context.Context, s *scene) (rest.Sprint, error) {
	typed := string(n.Sprint)
	if s.checking() {
		// "Active" and "next" stay the sprint that they were at planning, which the preview names.
		sprint, err := s.client.Sprint(ctx, s.recorded.Names[sprintField].ID)
		if err == nil && !allows([]string{typed}, sprint.Name, string(sprint.ID), activeSprint, nextSprint) {
			s.refuse(sprintField, "%q is not %s", typed, sprint.Name)
		}
		return sprint, err
	}
	boards, err := n.candidates(ctx, s)
	if err != nil || len(s.Problems) > 0 {
		return rest.Sprint{}, err
	}
	sprints, err := s.client.Sprints(ctx, boards, rest.OpenStates)
	if err != nil {
		return rest.Sprint{}, err
	}
	sprint, problem := matchSprint(sprintField, typed, sprints)
	listed := slices.ContainsFunc(sprints, func(sprint rest.Sprint) bool { return string(sprint.ID) == typed })
	if problem != nil && rest.IsID(typed) && !listed {
		// It may be closed, or of a board that is not bound, and the refusal should say so.
		sprint, err := s.client.Sprint(ctx, typed)
		if err == nil && (n.Board == "" || sprint.Closed()) || rest.UnlessNotFound(err) != nil {
			return sprint, err
		}
	}
	s.matched(problem)
	return sprint, nil
}

// resolveSprint notes the sprint, and makes its own board the target.
func (n *namedSprint) resolveSprint(ctx context.Context, s *scene) (rest.Sprint, error) {
	sprint, err := n.findSprint(ctx, s)
	if err != nil || sprint.ID == "" {
		return sprint, err
	}
	s.note(sprintField, "", meaning{Name: sprint.Name, ID: string(sprint.ID)})
	var board rest.Board
	if sprint.Board != "" {
		board, err = s.client.Board(ctx, string(sprint.Board))
	}
	if ledger.CodeOf(err) == ledger.NotFound || sprint.Board == "" {
		return sprint, ledger.Errorf(ledger.NotFound, "the board of %s is gone, or hidden from this account", sprint.Name).
			WithHint("Its board tells which projects a sprint belongs to. Make the change in Jira itself.")
	} else if err != nil {
		return sprint, err
	}
	return sprint, s.takeBoard(ctx, board)
}

func (n *namedSprint) look(ctx context.Context, s *scene) (item, error) {
	sprint, err := s.client.Sprint(ctx, s.meaning(sprintField, "").ID)
	return sprintItem(sprint), err
}

// stateChange is the body that starts or closes a sprint. Unlike a PUT, its POST leaves the other values as they are.
type stateChange struct {
	State string `json:"state"`
	sprintDetails
}
