package jira

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// step is one write of an inquiry, on its way to a resolution.
type step struct {
	*scene
	name string
	err  error
}

// Resolve reads the issues of all the steps in bulk, and then settles the steps' names side by side.
func (c *Connector) Resolve(ctx context.Context, q ledger.Inquiry) ([]ledger.Resolution, error) {
	if len(c.projects) == 0 {
		return nil, c.inScope("")
	}
	shared := c.freshLookups()
	var steps, creates, others []*step
	for _, asked := range q.Steps {
		w, intent, err := c.parse(asked.Intent)
		d := &draft{Basis: ledger.Basis{Intent: intent, For: asked.For}, write: w, client: c.client}
		s := &step{&scene{draft: d, connector: c, lookups: shared, scope: q.Scope, reads: new(reads)}, "@" + strings.TrimPrefix(asked.Name, "@"), err}
		if project := rest.ProjectOf(intent.Key); err == nil && project != "" {
			s.err = c.inScope(project)
		}
		if steps = append(steps, s); intent.Operation == createName {
			creates = append(creates, s)
		} else {
			others = append(others, s)
		}
	}
	noteStepNames(steps, creates, q.Bound)
	issues, err := c.readIssues(ctx, steps, q.Bound)
	if err != nil {
		return nil, err
	}
	settle := func(ctx context.Context, s *step) error { return s.settle(ctx, issues) }
	// A create needs no more of its parent than its project. Other steps need to know all that a create will make.
	for _, s := range creates {
		made := &rest.Issue{ID: rest.ID(s.name), Key: s.name}
		if create, ok := s.write.(*createIssue); ok {
			s.other = issues[create.Parent.Value]
			made.Fields.Project.Key = create.project(s.scene)
		}
		issues[s.name] = made
	}
	noteUploads(steps, issues, q.Bound)
	if err := rest.Each(ctx, creates, settle); err != nil {
		return nil, err
	}
	for _, s := range creates {
		if made := issues[s.name]; s.err == nil {
			s.foresee(made)
		} else {
			made.Fields = rest.Fields{}
		}
	}
	if err := rest.Each(ctx, others, settle); err != nil {
		return nil, err
	}
	keepReversingEdits(others)
	keepLaterRanks(others)
	answers := make([]ledger.Resolution, len(steps))
	for i, s := range steps {
		if answers[i] = (ledger.Resolution{Basis: s.Basis, Subject: s.subject, Err: s.err}); s.write != nil {
			answers[i].Refs = append(s.refs(), s.imageRefs()...)
		}
	}
	return answers, nil
}

// keepReversingEdits keeps an edit of a list that changes nothing now, but will once an earlier step has done the opposite.
func keepReversingEdits(steps []*step) {
	type item struct{ issue, field, value string }
	// present says where the steps so far leave each item that they edit.
	present := map[item]bool{}
	for _, s := range steps {
		if s.err != nil && ledger.CodeOf(s.err) != ledger.NoChange {
			continue
		}
		for _, set := range s.settings {
			for i, value := range slices.Concat(set.added, set.removed) {
				at, adds := item{s.Targets[0].ID, set.field.ID, typedOf(value)}, i < len(set.added)
				if was, edited := present[at]; edited && was != adds {
					s.err = nil
				}
				present[at] = adds
			}
		}
	}
}

// readIssues reads each issue once, with all that its steps need, under the name that they give it.
func (c *Connector) readIssues(ctx context.Context, steps []*step, bound map[string]ledger.Target) (map[string]*rest.Issue, error) {
	views := map[string]rest.View{}
	want := func(typed string, view rest.View) {
		if key := bind(ledger.Target{ID: typed}, bound).ID; key != "" && !ledger.IsRef(key) {
			views[key] = views[key].With(view)
		}
	}
	for _, s := range steps {
		if s.err != nil {
			continue
		}
		n := s.write.needs()
		view := watchedView().With(n.view).With(n.toPlan)
		if n.custom {
			view.Fields = []string{"*all"}
		}
		// Only a step that may follow another needs to know where the changelog ends.
		if _, named := views[s.Key]; named || len(s.refs()) > 0 {
			view = view.With(changelogView())
		}
		want(s.Key, view)
		want(n.other, briefView())
	}
	alike := map[string][]string{}
	for key, view := range views {
		signature := fmt.Sprint(view)
		alike[signature] = append(alike[signature], key)
	}
	issues := map[string]*rest.Issue{}
	for _, keys := range alike {
		read, err := c.client.Issues(ctx, keys, views[keys[0]])
		if err != nil {
			return nil, err
		}
		maps.Copy(issues, read)
	}
	if err := rest.Each(ctx, slices.Collect(maps.Values(issues)), c.readNewestComments); err != nil {
		return nil, err
	}
	for name, target := range bound {
		issues[name] = issues[target.ID]
	}
	return issues, nil
}

// settle gives the step a basis or an error. Its own error is one that concerns every step.
func (s *step) settle(ctx context.Context, issues map[string]*rest.Issue) error {
	if s.err != nil {
		return nil
	}
	switch s.err = s.plan(ctx, issues); ledger.CodeOf(s.err) {
	case "", ledger.InputInvalid, ledger.NotFound, ledger.ScopeViolation, ledger.FieldNotAllowed, ledger.NoChange, ledger.Conflict:
		return nil
	default:
		return s.err
	}
}

func (s *scene) plan(ctx context.Context, issues map[string]*rest.Issue) error {
	other := s.write.needs().other
	s.issue, s.other = issues[s.Key], issues[other]
	for _, typed := range []string{s.Key, other} {
		switch {
		case typed == "" || issues[typed] != nil:
		case ledger.IsRef(typed):
			return ledger.Errorf(ledger.InputInvalid, "no step creates %s", typed).
				WithHint("In a change set, give an issue.create step the id %q.", typed[1:])
		default:
			return rest.NoIssue(typed)
		}
	}
	if err := s.locate(); err != nil {
		return err
	}
	if err := s.write.resolve(ctx, s); err != nil {
		return err
	}
	if len(s.Problems) > 0 {
		return s.refusal()
	}
	if s.issue == nil || !pending(s.issue) {
		var err error
		if s.Before, err = s.write.before(ctx, s); err != nil {
			return err
		}
	}
	if s.issue != nil && !pending(s.issue) {
		s.Watched, s.notes.Entry = s.watched(), newestEntry(s.issue)
	}
	s.Resolved = ledger.MustJSON(s.notes)
	if s.idle != "" {
		return noChange(s.idle)
	}
	if err := s.derive(s.scope.Fields); err != nil {
		return err
	}
	if s.Before != nil && len(s.settings) > 0 && !slices.ContainsFunc(s.settings, func(set setting) bool { return !s.holds(set, s.issue) }) {
		return noChange(s.issue.Key + " already has these values")
	}
	return nil
}

// locate sets the targets and their projects from the issues that were read, and refuses a project that is not bound.
func (s *scene) locate() error {
	s.Targets, s.notes.Projects = nil, nil
	for i, typed := range s.named() {
		issue := []*rest.Issue{s.issue, s.other}[i]
		target, project := ledger.Target{ID: string(issue.ID), Key: issue.Key}, rest.ProjectOf(issue.Key)
		if ledger.IsRef(typed) {
			target, project = ledger.Target{ID: typed, Key: typed}, issue.Fields.Project.Key
		}
		if project == "" {
			return ledger.Errorf(ledger.InputInvalid, "the step that creates %s cannot be planned", typed).WithHint("Correct that step first.")
		}
		if err := s.connector.inScope(project); err != nil {
			return err
		}
		s.Targets, s.notes.Projects = append(s.Targets, target), append(s.notes.Projects, project)
	}
	return nil
}

func noChange(why string) error {
	return ledger.Errorf(ledger.NoChange, "%s", why).WithHint("There is nothing to do.")
}
