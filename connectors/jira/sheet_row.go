package jira

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/cells"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// row is one issue of a sheet, and the steps that it asks for.
type row struct {
	connectors.Row
	faults
	sheet *sheet
	// key and issue are empty for a new issue. exported has Cloud's rich texts as wiki markup, if they were needed.
	key             string
	issue, exported *rest.Issue
	// parent is set if it is a new issue of the same sheet. named says that another step refers to this row's.
	parent *row
	named  bool

	steps []ledger.Step
	notes []string
	// stale says that the row is left out, since its issue has changed.
	stale bool
	// span is the Updated of a row that has steps, if the issue's last change lies within it.
	span cells.Moment
}

// target is the key of the row's later steps.
func (r *row) target() string { return cmp.Or(r.key, fmt.Sprintf("@line%d", r.Line)) }

func (r *row) write(operation string, in map[string]ledger.JSON) {
	step := ledger.Step{Line: r.Line, Intent: ledger.Intent{Operation: operation, Input: ledger.MustJSON(in)}}
	if operation != createName {
		step.Key = r.target()
	}
	r.steps = append(r.steps, step)
}

func (r *row) leave(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf("Line %d: ", r.Line)+fmt.Sprintf(format, args...))
}

// plan puts the move last, since a workflow may lock an issue once it is closed.
func (r *row) plan(ctx context.Context) error {
	if len(r.Problems) > 0 {
		return nil
	}
	in := map[string]ledger.JSON{}
	for _, c := range r.sheet.columns {
		if c.field.Kind == "" || c.name == ledger.StatusField || c.name == resolutionField {
			continue
		}
		if value := r.valueOf(c); value != nil {
			in[c.name] = value
		}
	}
	if r.issue == nil {
		r.create(in)
	} else {
		r.edit(in)
	}
	r.moveToSprint()
	if err := r.transition(ctx); err != nil {
		return err
	}
	if r.issue == nil && (r.named || len(r.steps) > 1) {
		r.steps[0].Name = r.target()[1:]
	}
	r.stale = r.issue != nil && !r.sheet.Overwrite && len(r.steps) > 0 && r.changedSince()
	return nil
}

func (r *row) create(in map[string]ledger.JSON) {
	for _, name := range []string{projectField, issueTypeField} {
		if typed := r.one(name); typed != "" {
			in[name] = quoted(typed)
		}
	}
	if in[summaryField] == nil || in[issueTypeField] == nil {
		r.refuse("", "a row with no Key is a new issue, which needs a Summary and an Issue Type")
	}
	if isNull(in[descriptionField]) {
		delete(in, descriptionField)
	}
	r.write(createName, in)
}

func (r *row) edit(in map[string]ledger.JSON) {
	description, assignee := in[descriptionField], in[assigneeField]
	delete(in, descriptionField)
	if delete(in, assigneeField); len(in) > 0 {
		r.write("field.update", in)
	}
	if description != nil {
		r.write("description.update", map[string]ledger.JSON{"replace": quoted(unquoted(description))})
	}
	if assignee != nil {
		r.write("assignee.update", map[string]ledger.JSON{assigneeField: assignee})
	}
	if typed, now := r.one(issueTypeField), r.issue.Fields.IssueType.Name; typed != "" && !strings.EqualFold(typed, now) {
		r.leave("the type of %s stays %s, since only Jira itself can change it.", r.issue.Key, now)
	}
	if typed, now := r.one(projectField), rest.ProjectOf(r.issue.Key); rest.IsProjectKey(typed) && typed != now {
		r.leave("%s stays in %s, since only Jira itself can move it.", r.issue.Key, now)
	}
}

// moveToSprint passes over the sprints that the issue has been in, all of which an export lists.
func (r *row) moveToSprint() {
	c := r.sheet.column(sprintField)
	wanted := r.texts(c)
	if r.issue != nil {
		for _, item := range itemsOf(r.issue.Fields.Raw[r.sheet.sprintID]) {
			var had rest.Sprint
			if ledger.Unmarshal(item, &had) == nil {
				wanted = slices.DeleteFunc(wanted, func(name string) bool { return strings.EqualFold(name, had.Name) || name == string(had.ID) })
			}
		}
	}
	switch {
	case len(wanted) == 0 || r.issue == nil && (wanted[0] == clearWord || strings.EqualFold(wanted[0], backlog)):
	case len(wanted) > 1:
		r.refuse(c.title, "names %d new sprints, and an issue can move to one", len(wanted))
	case wanted[0] == clearWord:
		r.write("sprint.move", map[string]ledger.JSON{sprintField: quoted(backlog)})
	default:
		r.write("sprint.move", map[string]ledger.JSON{sprintField: quoted(wanted[0])})
	}
}

func (r *row) transition(ctx context.Context) error {
	status, resolution, like := r.one(ledger.StatusField), r.one(resolutionField), r.issue
	if c := r.sheet.column(resolutionField); strings.EqualFold(resolution, "unresolved") || resolution != "" && r.holds(c, resolution) {
		resolution = ""
	}
	if like == nil && status != "" {
		var err error
		if like, err = r.unstarted(ctx); err != nil {
			return err
		} else if like == nil {
			r.leave("the new issue keeps its first status, since its project has no recent one of its type to show the workflow.")
			return nil
		}
	}
	if status == "" || strings.EqualFold(status, like.Fields.Status.Name) {
		if resolution != "" {
			r.leave("the resolution stays, since only a move to another status can set it.")
		}
		return nil
	}
	in := map[string]ledger.JSON{ledger.StatusField: quoted(status)}
	if resolution != "" {
		moves, err := r.sheet.moves.get(like.ID, func() ([]rest.Transition, error) {
			return r.sheet.connector.client.Transitions(ctx, string(like.ID))
		})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(moves, func(move rest.Transition) bool {
			_, asks := move.Fields[resolutionField]
			return asks && strings.EqualFold(move.To.Name, status)
		}) {
			in["fields"] = ledger.MustJSON(map[string]string{resolutionField: resolution})
		} else {
			r.leave("the resolution is left to the workflow, since the move does not ask for one.")
		}
	}
	r.write("status.transition", in)
	return nil
}

// unstarted finds a recent issue that is where the row's new one will begin, or nil.
func (r *row) unstarted(ctx context.Context) (*rest.Issue, error) {
	bound := r.sheet.connector.projects
	project := strings.ToUpper(cmp.Or(r.one(projectField), rest.ProjectOf(cmp.Or(r.texts(r.sheet.column(parentField))...))))
	for up, depth := r.parent, 0; project == "" && up != nil && depth < 8; up, depth = up.parent, depth+1 {
		project = strings.ToUpper(cmp.Or(up.texts(r.sheet.column(projectField))...))
	}
	if project = cmp.Or(project, bound[0]); !slices.Contains(bound, project) {
		return nil, nil // The create is refused.
	}
	page, err := r.sheet.newest.get(project, func() (rest.SearchPage, error) {
		jql, view := "project = "+rest.Quote(project)+" ORDER BY created DESC", rest.View{Fields: []string{ledger.StatusField, "issuetype"}}
		return r.sheet.connector.client.SearchPage(ctx, jql, view, 100, "")
	})
	for _, issue := range page.Issues {
		if issue != nil && issue.Fields.Status.Category.Key == "new" && strings.EqualFold(issue.Fields.IssueType.Name, r.one(issueTypeField)) {
			return issue, nil
		}
	}
	return nil, err
}
