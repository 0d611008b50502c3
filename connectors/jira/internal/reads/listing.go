package reads

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// Listing is the answer of a read that lists things other than issues. Only one of its lists is set.
type Listing struct {
	History  []*History `json:"history,omitzero"`
	Boards   []Board    `json:"boards,omitzero"`
	Sprints  []Sprint   `json:"sprints,omitzero"`
	Versions []Version  `json:"versions,omitzero"`
	Users    []User     `json:"users,omitzero"`
	Watchers []User     `json:"watchers,omitzero"`
	Meta     Meta       `json:"meta"`
}

// LeftOut lists what the answer lacks.
func (l *Listing) LeftOut() []string { return l.Meta.Omitted }

// Omit notes that the answer lacks something.
func (l *Listing) Omit(format string, args ...any) {
	l.Meta.omit(format, args...)
	l.Meta.Complete = false
}

func (l *Listing) finish(count int) *Listing {
	l.Meta.Count, l.Meta.Complete = count, len(l.Meta.Omitted) == 0
	return l
}

// first cuts a list to its limit, says so, and finishes the listing.
func first[T any](l *Listing, items []T, limit int) []T {
	if len(items) > limit {
		l.Meta.omit("%d of %d are listed. For more, raise the limit.", limit, len(items))
		l.Meta.Total, items = len(items), items[:limit]
	}
	l.finish(len(items))
	return items
}

// Board is an agile board.
type Board struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Type    string `json:"type"`
	Project string `json:"project,omitempty"`
}

// Sprint is a sprint. Board is the id of the one that it was made on.
type Sprint struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	State     string    `json:"state"`
	Board     string    `json:"board,omitempty"`
	Start     time.Time `json:"startDate,omitzero"`
	End       time.Time `json:"endDate,omitzero"`
	Completed time.Time `json:"completeDate,omitzero"`
	Goal      string    `json:"goal,omitempty"`
}

// Version is a version of a project.
type Version struct {
	ID          string `json:"id"`
	Project     string `json:"project"`
	Name        string `json:"name"`
	State       string `json:"state"`
	StartDate   string `json:"startDate,omitempty"`
	ReleaseDate string `json:"releaseDate,omitempty"`
	Description string `json:"description,omitempty"`
}

// User is a person or an app. ID is what a write takes where two share a name.
type User struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Email    string `json:"email,omitempty"`
	Inactive bool   `json:"inactive,omitempty"`
	App      bool   `json:"app,omitempty"`
}

func userOf(u rest.User) User { return User{u.ID(), nameOf(u), u.Email, !u.Active, u.Type == "app"} }

// boards lists those of the projects, each once, or with no project all.
func (r *Reader) boards(ctx context.Context, projects []string) ([]rest.Board, error) {
	if len(projects) == 0 {
		return r.client.Boards(ctx, "")
	}
	found, err := perProject(ctx, projects, r.client.Boards)
	boards := slices.Concat(found...)
	slices.SortFunc(boards, func(a, b rest.Board) int { return a.ID.Compare(b.ID) })
	return slices.Compact(boards), err
}

// perProject reads side by side, and answers in the projects' order.
func perProject[T any](ctx context.Context, projects []string, read func(context.Context, string) (T, error)) ([]T, error) {
	answers := make([]T, len(projects))
	return answers, rest.Each(ctx, projects, func(ctx context.Context, project string) (err error) {
		answers[slices.Index(projects, project)], err = read(ctx, project)
		return err
	})
}

// Boards lists the boards of some projects or, with none, of all.
func (r *Reader) Boards(ctx context.Context, projects []string, limit int) (*Listing, error) {
	boards, err := r.boards(ctx, projects)
	list := new(Listing)
	list.Boards = first(list, mapSlice(boards, func(b rest.Board) Board {
		return Board{string(b.ID), b.Name, b.Type, b.Location.Project}
	}), limit)
	return list, err
}

// AllStates asks for sprints or versions in any state.
const AllStates = "all"

// statesOf reads a state, or gives the usual ones.
func statesOf(typed string, usual []string, others ...string) ([]string, error) {
	if typed == "" {
		return usual, nil
	}
	all := slices.Concat(usual, others)
	switch state, problem := input.MatchName("state", typed, append(all, AllStates)); {
	case problem != nil:
		return nil, ledger.Problems{*problem}.Err("Give one of the choices.")
	case state != AllStates:
		return []string{state}, nil
	}
	return all, nil
}

// Sprints lists the sprints of one board, or else of the projects' boards: active, future, and then the last closed first.
func (r *Reader) Sprints(ctx context.Context, projects []string, board, state string, limit int) (*Listing, error) {
	states, err := statesOf(state, []string{rest.SprintActive, rest.SprintFuture}, rest.SprintClosed)
	if err != nil {
		return nil, err
	}
	boards, err := r.chooseBoards(ctx, projects, board)
	if err != nil {
		return nil, err
	}
	sprints, err := r.client.Sprints(ctx, boards, strings.Join(states, ","))
	slices.SortStableFunc(sprints, func(a, b rest.Sprint) int {
		return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State), b.Completed.Compare(a.Completed.Time))
	})
	list := new(Listing)
	list.Sprints = first(list, mapSlice(sprints, func(s rest.Sprint) Sprint {
		return Sprint{
			string(s.ID), s.Name, s.State, string(s.Board), utcSeconds(s.Start), utcSeconds(s.End), utcSeconds(s.Completed), s.Goal,
		}
	}), limit)
	return list, err
}

func (r *Reader) chooseBoards(ctx context.Context, projects []string, typed string) ([]rest.Board, error) {
	if rest.IsID(typed) {
		if board, err := r.client.Board(ctx, typed); ledger.CodeOf(err) != ledger.NotFound {
			return []rest.Board{board}, err
		}
	}
	if typed == "" && len(projects) == 0 {
		return nil, noProject("a board or a project")
	}
	boards, err := r.boards(ctx, projects)
	if err != nil || typed == "" {
		return boards, err
	}
	board, problem := input.Match("board", typed, boards, func(b rest.Board) []string { return []string{b.Name, string(b.ID)} })
	if problem != nil {
		return nil, ledger.Problems{*problem}.Err("Give the board's id, or its project too. `planledger jira boards` lists them.")
	}
	return []rest.Board{board}, nil
}

func noProject(what string) error {
	return ledger.Errorf(ledger.InputInvalid, "no project is bound, so %s must be named", what).
		WithHint("A project's key starts its issues' keys, as ENG does in ENG-12.")
}

// Versions lists the projects' versions: the unreleased ones in the projects' order, and then the last released first.
func (r *Reader) Versions(ctx context.Context, projects []string, state string, limit int) (*Listing, error) {
	states, err := statesOf(state, []string{rest.VersionUnreleased, rest.VersionReleased}, rest.VersionArchived)
	if err != nil {
		return nil, err
	}
	if len(projects) == 0 {
		return nil, noProject("one")
	}
	found, err := perProject(ctx, projects, r.client.Versions)
	versions := []Version{}
	for i, own := range found {
		for _, v := range own {
			if slices.Contains(states, v.State()) {
				versions = append(versions, Version{string(v.ID), projects[i], v.Name, v.State(), v.StartDate, v.ReleaseDate, v.Description})
			}
		}
	}
	slices.SortStableFunc(versions, func(a, b Version) int {
		if a.State == b.State && a.State != rest.VersionUnreleased {
			return cmp.Compare(b.ReleaseDate, a.ReleaseDate)
		}
		return slices.Index(states, a.State) - slices.Index(states, b.State)
	})
	list := new(Listing)
	list.Versions = first(list, versions, limit)
	return list, err
}

// Users finds people by the start of a name or an email. With a project, it finds those who can be assigned its issues.
func (r *Reader) Users(ctx context.Context, text, project string, limit int) (*Listing, error) {
	// Data Center gives no more than this many, and does not say when there are others.
	const mostOnDataCenter, mostOnCloud = 100, 1000
	if text = strings.TrimSpace(text); text == "" {
		return nil, ledger.Errorf(ledger.InputInvalid, "the text to look for is blank").WithHint("Give the start of a name or an email.")
	}
	users, err := r.client.Users(ctx, text, project)
	list := new(Listing)
	if len(users) == mostOnCloud || len(users) == mostOnDataCenter && !r.client.Cloud() {
		list.Meta.omit("Jira gives only its first %d matches. Give more of the name.", len(users))
	}
	list.Users = first(list, mapSlice(users, userOf), limit)
	return list, err
}

// Watchers lists those who watch an issue.
func (r *Reader) Watchers(ctx context.Context, typed string, limit int) (*Listing, error) {
	key, err := r.parseKey(typed)
	if err != nil {
		return nil, err
	}
	watchers, err := r.client.Watchers(ctx, key)
	list := new(Listing)
	if hidden := watchers.Count - len(watchers.Users); hidden > 0 {
		list.Meta.omit("%s has %d more that this account may not see.", key, hidden)
	}
	list.Watchers = first(list, mapSlice(watchers.Users, userOf), limit)
	return list, err
}
