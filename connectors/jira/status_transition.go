package jira

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const transitionName = "transition"

type transition struct {
	inHistory
	Status     string                 `json:"status" doc:"Its name"`
	Transition input.ID               `json:"transition,omitempty" doc:"Name or id, where several lead there"`
	Fields     map[string]ledger.JSON `json:"fields,omitempty" doc:"The screen's, such as resolution"`
	Comment    string                 `json:"comment,omitempty" doc:"Markdown"`
	Internal   *bool                  `json:"internal,omitempty" doc:"As for comment.add"`
}

// screenFields are the system fields that a transition may set.
func screenFields() []string {
	return append(editedFields(), "resolution", assigneeField, descriptionField)
}

func (t *transition) changes() []change {
	return slices.DeleteFunc(looseChanges(t.Fields, screenFields()), func(c change) bool { return c.name == commentField })
}

func (t *transition) tidy(p *parser) {
	p.name(ledger.StatusField, &t.Status)
	p.name(transitionName, (*string)(&t.Transition))
	for _, typed := range slices.Sorted(maps.Keys(t.Fields)) {
		if name, problem := input.MatchName("", typed, screenFields()); problem == nil && name != typed && !yieldsToCustom(name) {
			if t.Fields[name] != nil {
				p.refuse(name, "is given twice")
			}
			t.Fields[name] = t.Fields[typed]
			delete(t.Fields, typed)
		}
	}
	p.loose(t.Fields)
	p.values(t.changes())
	t.tidyComment(p)
}

func (t *transition) needs() needs {
	n := fieldNeeds(t.changes())
	n.view.Expand = []string{"transitions", "transitions.fields"}
	return n
}

// alreadyThere notes, and reports, that the move would change nothing.
func (t *transition) alreadyThere(s *scene) bool {
	now := s.issue.Fields.Status
	if strings.EqualFold(t.Status, now.Name) && t.Transition == "" && len(t.changes()) == 0 && !s.checking() && !ledger.IsRef(s.Key) {
		s.idle = s.issue.Key + " is already in " + now.Name
	}
	return s.idle != ""
}

func (t *transition) resolve(ctx context.Context, s *scene) error {
	if t.alreadyThere(s) {
		return nil
	}
	offered := s.issue.Transitions
	if pending(s.issue) {
		var err error
		if offered, err = s.firstMoves(ctx); err != nil {
			return err
		}
	}
	chosen, ok := t.choose(s, offered)
	if !ok {
		return nil
	}
	s.note(ledger.StatusField, t.Status, meaning{Name: chosen.To.Name, ID: string(chosen.To.ID)})
	s.note(transitionName, "", meaning{Name: chosen.Name, ID: string(chosen.ID)})
	if s.checking() && len(t.Fields) == 0 {
		return nil
	}
	chosen, err := s.withScreen(ctx, chosen)
	if err == nil {
		err = t.resolveComment(ctx, s, chosen)
	}
	if err != nil {
		return err
	}
	title := fmt.Sprintf("the screen of the transition %q", chosen.Name)
	return t.resolveScreen(ctx, s, form{Screen: chosen.Fields, title: title, nested: true})
}

// withScreen makes sure that a transition has its screen's fields, which an issue may come without.
func (s *scene) withScreen(ctx context.Context, chosen rest.Transition) (rest.Transition, error) {
	if screenless := chosen.HasScreen != nil && !*chosen.HasScreen; chosen.Fields != nil || screenless {
		return chosen, nil
	}
	expanded, err := s.client.Transitions(ctx, string(s.issue.ID))
	if i := slices.IndexFunc(expanded, func(other rest.Transition) bool { return other.ID == chosen.ID }); i >= 0 {
		chosen = expanded[i]
	}
	return chosen, err
}

func (t *transition) choose(s *scene, offered []rest.Transition) (rest.Transition, bool) {
	var statuses []rest.Status
	for _, o := range offered {
		if !slices.Contains(statuses, o.To) {
			statuses = append(statuses, o.To)
		}
	}
	status, problem := input.Match(ledger.StatusField, t.Status, statuses, func(st rest.Status) []string { return []string{st.Name, string(st.ID)} })
	if problem != nil {
		problem.Message += " that this account can move " + s.issue.Key + " to"
		return rest.Transition{}, s.matched(problem)
	}
	ways := slices.DeleteFunc(slices.Clone(offered), func(o rest.Transition) bool { return o.To != status })
	if len(ways) == 1 && t.Transition == "" {
		return ways[0], true
	}
	way, problem := input.Match(transitionName, string(t.Transition), ways, func(o rest.Transition) []string { return []string{o.Name, string(o.ID)} })
	if problem != nil && t.Transition == "" {
		problem.Message = "is required, since several lead to " + status.Name
	}
	return way, s.matched(problem)
}

func (t *transition) resolveScreen(ctx context.Context, s *scene, f form) error {
	changes := t.changes()
	if err := s.resolveFields(ctx, changes, f); err != nil || s.checking() {
		return err
	}
	unfilled, issue := s.unfilled(changes, f), s.issue
	if len(unfilled) > 0 && !pending(issue) {
		var err error
		if issue, err = s.client.Issue(ctx, string(issue.ID), rest.View{Fields: unfilled}); err != nil {
			return err
		}
	}
	// A value that the issue already has meets the screen.
	s.refuseUnfilled(slices.DeleteFunc(unfilled, func(id string) bool {
		return !isEmpty(issue.Fields.Raw[id]) || id == commentField && t.carried().Text != ""
	}), f)
	return nil
}

// firstMoves foresees the transitions of an issue that does not exist yet, from the newest one of its type that has not
// been started. Jira shows a workflow to administrators only. The check finds out if the new issue offers others.
func (s *scene) firstMoves(ctx context.Context) ([]rest.Transition, error) {
	issueType := s.issue.Fields.IssueType
	return s.lookups.firstMoves.get([2]string{s.project(), string(issueType.ID)}, func() ([]rest.Transition, error) {
		// Jira gives a type's name in the account's language, which JQL may not know.
		jql := "project = " + rest.Quote(s.project()) + " AND issuetype = " + string(issueType.ID) + " ORDER BY created DESC"
		page, err := s.client.SearchPage(ctx, jql, rest.View{Fields: []string{ledger.StatusField}}, 100, "")
		if err != nil {
			return nil, err
		}
		for _, issue := range page.Issues {
			if issue.Fields.Status.Category.Key == "new" {
				return s.client.Transitions(ctx, string(issue.ID))
			}
		}
		return nil, ledger.Errorf(ledger.NotFound, "the transitions of a new %s cannot be known before it exists, since %s has no recent one that is not started",
			issueType.Name, s.project()).WithHint("Create the issue first, and then plan the move.")
	})
}

func (t *transition) before(_ context.Context, s *scene) (ledger.Values, error) {
	return s.valuesOf(append(t.changes(), cleared(ledger.StatusField))...), nil
}

func (t *transition) derive(d *draft) {
	if t.expands() {
		d.Add(ledger.PlanTampered, commentField, "is planned among the fields, or as a step of its own")
	}
	d.set(t.changes()...)
	body, way := d.body(), d.meaning(transitionName, "")
	body.Transition, body.History = &reference{ID: way.ID}, d.markerHistory()
	t.deriveComment(d, body)
	d.Request = ledger.Request{Method: http.MethodPost, Path: d.issuePath("transitions"), Body: ledger.MustJSON(body)}

	d.set(setTo(ledger.StatusField, t.Status))
	d.Facts.Status = d.meaning(ledger.StatusField, t.Status).Name
	if d.Preview.Summary = "Move " + d.target(0).Key + " to " + d.Facts.Status; !strings.EqualFold(way.Name, d.Facts.Status) {
		d.Preview.Summary += " (" + way.Name + ")"
	}
}

func (t *transition) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	before, err := formerValue(receipt, ledger.StatusField)
	caveat := "Only the status goes back, and only if the workflow has a way back. What the workflow did on the way stays."
	if len(t.Fields) > 0 {
		caveat += " So do the fields that were set: " + strings.Join(slices.Sorted(maps.Keys(t.Fields)), ", ") + "."
	}
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: d.Operation, Input: input.Encode(transition{Status: typedOf(before)})},
		Expect: intended(receipt, d.Preview.After, ledger.StatusField), Caveat: caveat,
	}, err
}
