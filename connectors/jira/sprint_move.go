package jira

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	sprintField  = "sprint"
	backlog      = "backlog"
	activeSprint = "active"
)

type moveToSprint struct {
	Sprint input.ID `json:"sprint" doc:"Name, id, active, next or backlog"`
	// From is a sprint that is being closed. Closing leaves the issue in no sprint, which must not be a conflict.
	From input.ID `json:"from,omitempty" doc:"Set by sprint.close"`
}

func (m *moveToSprint) tidy(p *parser) {
	p.sprint(sprintField, &m.Sprint, backlog, activeSprint)
	if m.From != "" && m.Sprint == backlog {
		p.refuse("from", "needs a sprint to move to, since closing puts the issue in the backlog")
	} else if m.From != "" && !rest.IsID(string(m.From)) {
		p.refuse("from", "%.80q is not a sprint's id", m.From)
	}
}

func (m *moveToSprint) needs() needs { return needs{custom: true, toApply: changelogView()} }

func (m *moveToSprint) resolve(ctx context.Context, s *scene) error {
	fields, err := s.siteFields(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(fields, func(f rest.Field) bool { return f.Schema.Plugin() == "gh-sprint" })
	switch {
	case i < 0:
		s.refuse(sprintField, "this site has no Sprint field")
		return nil
	case s.issue.Fields.IssueType.Subtask:
		s.refuse(sprintField, "a sub-task is always in its parent's sprint; move the parent")
		return nil
	}
	s.note(fieldName, sprintField, meaning{ID: fields[i].ID})
	if m.Sprint != backlog {
		if err := m.resolveSprint(ctx, s); err != nil || len(s.Problems) > 0 {
			return err
		}
	}
	if now := m.current(s); !ledger.IsRef(s.Key) && string(now) == string(m.planned(s.draft)) {
		s.idle = s.issue.Key + " is already there"
	} else if m.From != "" && typedOf(now) != string(m.From) {
		s.idle = s.issue.Key + " has left sprint " + string(m.From)
	}
	return nil
}

func (s *scene) openSprints(ctx context.Context) ([]rest.Sprint, error) {
	return s.lookups.sprints.get(s.project(), func() ([]rest.Sprint, error) { return s.client.OpenSprints(ctx, s.project()) })
}

func (m *moveToSprint) resolveSprint(ctx context.Context, s *scene) error {
	typed := string(m.Sprint)
	sprints, err := s.openSprints(ctx)
	if err != nil {
		return err
	}
	sprint, problem := matchSprint(sprintField, typed, sprints)
	if problem != nil && rest.IsID(typed) {
		// A board of another project can hold this project's issues too.
		if sprint, err = s.client.Sprint(ctx, typed); rest.UnlessNotFound(err) != nil {
			return err
		} else if err == nil && !sprint.Closed() {
			problem = nil
		}
	}
	if problem != nil && strings.HasSuffix(problem.Message, "sprints") {
		problem.Choices = append(problem.Choices, backlog)
	}
	if s.matched(problem) {
		s.note(sprintField, typed, meaning{Name: sprint.Name, ID: string(sprint.ID)})
	}
	return nil
}

// current is the issue's sprint that is not closed, or else the one that it is left over from, or null for the backlog.
func (m *moveToSprint) current(s *scene) ledger.JSON {
	now := null()
	for _, value := range itemsOf(s.issue.Fields.Raw[s.notes.Names[nameKey(fieldName, sprintField)].ID]) {
		var sprint rest.Sprint
		if ledger.Unmarshal(value, &sprint) != nil || sprint.Closed() && string(sprint.ID) != string(m.From) {
			continue
		}
		if now = ledger.MustJSON(meaning{Name: sprint.Name, ID: string(sprint.ID)}); !sprint.Closed() {
			break
		}
	}
	return now
}

func (m *moveToSprint) planned(d *draft) ledger.JSON {
	if m.Sprint == backlog {
		return null()
	}
	return ledger.MustJSON(d.meaning(sprintField, string(m.Sprint)))
}

func (m *moveToSprint) before(_ context.Context, s *scene) (ledger.Values, error) {
	return ledger.Values{sprintField: m.current(s)}, nil
}

func (m *moveToSprint) derive(d *draft) {
	d.meaning(fieldName, sprintField)
	path, to := rest.Agile(backlog, "issue"), "the backlog"
	if typed := string(m.Sprint); typed != backlog {
		path, to = rest.Agile(sprintField, d.numericID(sprintField, typed), "issue"), d.meaning(sprintField, typed).Name
	}
	d.Request = ledger.Request{Method: http.MethodPost, Path: path, Body: ledger.MustJSON(map[string][]string{"issues": {d.target(0).ID}})}
	d.Preview.Summary = "Move " + d.target(0).Key + " to " + to
	d.shows(sprintField, m.planned(d))
	d.Facts.Fields, d.Facts.Replaces = []string{sprintField}, []string{sprintField}
}

func (m *moveToSprint) verify(ctx context.Context, s *scene, _ ledger.JSON) ledger.Receipt {
	s.memo.Effects = s.Preview.After
	var err error
	if s.issue, err = s.client.Issue(ctx, s.target(0).ID, s.view()); err != nil {
		return s.unreadEdit(err)
	}
	return s.withHistory(ctx, s.verifyState(m.before(ctx, s)), s.issue)
}

func (m *moveToSprint) trace(ctx context.Context, s *scene) (trace, error) {
	s.memo.Effects = s.Preview.After
	return s.editByState(ctx, s.verifyState(m.before(ctx, s)), s.issue.Key+" is not where the plan moves it.")
}

func (m *moveToSprint) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	before, err := formerValue(receipt, sprintField)
	former, caveat := moveToSprint{Sprint: backlog}, ""
	if m.From != "" && typedOf(before) == string(m.From) {
		caveat = "The sprint that it came from is closed."
	} else if !isNull(before) {
		former.Sprint = input.ID(typedOf(before))
	}
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: d.Operation, Input: input.Encode(former)},
		Expect: intended(receipt, d.Preview.After, sprintField),
		Caveat: caveat,
	}, err
}
