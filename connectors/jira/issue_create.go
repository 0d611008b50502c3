package jira

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	createName     = "issue.create"
	issueTypeField = "issueType"
	projectField   = "project"
	// epicName is where notes keep the Epic Name field, which Data Center requires of an epic beside its summary.
	epicName = "epic name"
)

type createIssue struct {
	Project     string                 `json:"project,omitempty" doc:"Default: the parent's, or the only bound one"`
	IssueType   string                 `json:"issueType,omitempty" doc:"Such as Task or Bug; required without from"`
	Summary     string                 `json:"summary,omitempty" doc:"One line; required without from"`
	Description input.Text             `json:"description,omitzero" doc:"Markdown"`
	Assignee    input.Optional[string] `json:"assignee,omitzero" doc:"As for assignee.update"`
	From        string                 `json:"from,omitempty" doc:"An issue to copy; other keys override its values"`
	Children    bool                   `json:"children,omitempty" doc:"Copy them too"`
	commonFields
}

func (c *createIssue) tidy(p *parser) {
	p.name(projectField, &c.Project)
	if c.Project = strings.ToUpper(c.Project); c.Project != "" && !rest.IsProjectKey(c.Project) {
		p.refuse(projectField, "%.80q is not a project's key, such as ENG", c.Project)
	}
	p.name(issueTypeField, &c.IssueType)
	p.summary(&c.Summary)
	p.richText(descriptionField, &c.Description)
	p.person(&c.Assignee)
	c.commonFields.tidy(p)
	c.tidyCopy(p)
	for _, ch := range c.commonFields.changes() {
		if len(ch.Remove) > 0 && c.From == "" {
			p.refuse(ch.name, "has nothing to remove on a new issue")
		}
	}
}

// changes leaves out the fields that would be cleared, since a new issue has none to clear. Only "no assignee" is
// sent, to keep a project's default assignee away.
func (c *createIssue) changes() []change {
	changes := slices.DeleteFunc(c.commonFields.changes(), func(ch change) bool { return !ch.custom && len(ch.values()) == 0 })
	changes = append(changes, setTo(summaryField, c.Summary))
	if c.Description.Value != "" {
		changes = append(changes, setText(descriptionField, c.Description))
	}
	if c.Assignee.Set {
		changes = append(changes, setOrClear(assigneeField, c.Assignee))
	}
	return changes
}

func (c *createIssue) needs() needs {
	n := fieldNeeds(c.changes())
	n.other = c.Parent.Value
	return n
}

// project is the one given, or else the parent's, or else the only one that is bound.
func (c *createIssue) project(s *scene) string {
	switch {
	case c.Project != "":
		return c.Project
	case s.checking():
		return s.recorded.Projects[0]
	case s.other != nil && slices.Contains(s.connector.projects, s.other.Fields.Project.Key):
		return s.other.Fields.Project.Key
	case len(s.connector.projects) == 1:
		return s.connector.projects[0]
	}
	return ""
}

func (c *createIssue) resolve(ctx context.Context, s *scene) error {
	project := c.project(s)
	if project == "" {
		s.needsProject()
		return nil
	}
	if err := s.connector.inScope(project); err != nil {
		return err
	}
	s.notes.Projects = []string{project}
	issueType, f, ok, err := s.createForm(ctx, project, c.IssueType)
	if err != nil || !ok {
		return err
	}
	s.note(issueTypeField, c.IssueType, meaning{Name: issueType.Name, ID: string(issueType.ID)})
	screen, changes := f.Screen, c.changes()
	// A project also answers to the keys that it used to have, and policy must see the real one.
	if named := screen[projectField].AllowedValues; len(named) == 1 && named[0].Key != "" && named[0].Key != project {
		s.refuse(projectField, "%s is now called %s", project, named[0].Key)
	}
	// Only resolving tells which field meets a requirement: "parent" is the Epic Link on Data Center.
	if err := s.resolveFields(ctx, changes, f); err != nil {
		return err
	}
	for _, id := range s.unfilled(changes, f) {
		switch {
		case screen[id].Schema.Plugin() == "gh-epic-label":
			s.note(epicName, "", meaning{Name: screen[id].Name, ID: id, Kind: lineKind})
		case id != projectField && id != "issuetype" && id != reporterField:
			s.refuseUnfilled([]string{id}, f)
		}
	}
	s.foreseen = &rest.Issue{Fields: rest.Fields{Project: rest.Project{Key: project}, IssueType: issueType}}
	s.foreseen.EditMeta.Fields = screen
	return nil
}

func (s *scene) needsProject() {
	s.matched(&ledger.Problem{Code: ledger.InputInvalid, Field: projectField, Message: "is required, since several are bound", Choices: s.connector.projects})
}

// createForm finds an issue type in a project, and reads its create screen.
func (s *scene) createForm(ctx context.Context, project, typed string) (issueType rest.Named, f form, ok bool, err error) {
	types, err := s.lookups.issueTypes.get(project, func() ([]rest.Named, error) { return s.client.IssueTypes(ctx, project) })
	if code := ledger.CodeOf(err); code == ledger.NotFound || code == ledger.InputInvalid || err == nil && len(types) == 0 {
		err = ledger.Errorf(ledger.NotFound, "project %s does not exist, or this account may not create issues in it", project).
			WithHint("Check the project's key, and the account's permissions.")
	}
	if err != nil {
		return issueType, f, false, err
	}
	issueType, problem := input.Match(issueTypeField, typed, types, func(t rest.Named) []string { return []string{t.Name, string(t.ID)} })
	if !s.matched(problem) {
		return issueType, f, false, nil
	}
	f = form{title: "the create screen for " + issueType.Name + " in " + project, subtask: issueType.Subtask}
	f.Screen, err = s.lookups.screens.get([2]string{project, string(issueType.ID)}, func() (rest.Screen, error) {
		return s.client.CreateScreen(ctx, project, string(issueType.ID))
	})
	return issueType, f, err == nil, err
}

// foresee describes the issue that a create will make, for the steps that name it.
func (s *scene) foresee(issue *rest.Issue) {
	issue.Fields, issue.EditMeta = s.foreseen.Fields, s.foreseen.EditMeta
	issue.Fields.Raw = s.body().Fields
}

func (c *createIssue) before(context.Context, *scene) (ledger.Values, error) { return nil, nil }

func (c *createIssue) derive(d *draft) {
	if c.expands() {
		d.Add(ledger.PlanTampered, "from", "a copy is planned as creates that hold its values")
	}
	if c.Project != "" && c.Project != d.project() {
		d.Add(ledger.PlanTampered, projectField, "the plan's project is not that of its input")
	}
	d.set(c.changes()...)
	if field, required := d.notes.Names[epicName]; required && isCustomID(field.ID) {
		d.add(d.settle(setTo(field.Name, c.Summary), meaning{Name: field.Name, ID: field.ID, Kind: lineKind}))
	}
	issueType, body := d.meaning(issueTypeField, c.IssueType), d.body()
	body.Fields[projectField] = ledger.MustJSON(reference{Key: d.project()})
	body.Fields["issuetype"] = ledger.MustJSON(reference{ID: issueType.ID})
	body.Properties = d.markerProperty()
	d.Request = ledger.Request{Method: http.MethodPost, Path: d.client.API("issue"), Body: ledger.MustJSON(body)}

	d.Preview.Summary = "Create " + issueType.Name + " in " + d.project() + ": " + c.Summary
	d.shows(projectField, quoted(d.project()))
	d.shows(issueTypeField, quoted(issueType.Name))
	d.Facts.Fields = append(d.Facts.Fields, issueTypeField)
	d.Facts.Additive, d.Facts.Creates = true, true
}

// createdBy is the issue that the reply to a create names, if it names one.
func createdBy(reply ledger.JSON) *ledger.Target {
	var issue rest.Issue
	if ledger.Unmarshal(reply, &issue) != nil || !rest.IsID(string(issue.ID)) || rest.ProjectOf(issue.Key) == "" {
		return nil
	}
	return &ledger.Target{ID: string(issue.ID), Key: issue.Key}
}

func (s *scene) readCreated(ctx context.Context, key string) (*rest.Issue, error) {
	return s.client.Issue(ctx, key, rest.View{Fields: append(s.view().Fields, "created"), Properties: []string{markerName}})
}

func (s *scene) creationReceipt(made ledger.Target) ledger.Receipt {
	r := s.receipt()
	r.Created, r.Key, r.RemoteID, r.URL = &made, made.Key, made.ID, s.client.BrowseURL(made.Key)
	return r
}

func (s *scene) creationReadBack(issue *rest.Issue) ledger.Receipt {
	r := s.creationReceipt(ledger.Target{ID: string(issue.ID), Key: issue.Key})
	s.compare(&r, issue)
	readsBack(&r, projectField, quoted(rest.ProjectOf(issue.Key)), rest.ProjectOf(issue.Key) == s.project())
	readsBack(&r, issueTypeField, quoted(issue.Fields.IssueType.Name), issue.Fields.IssueType.Name == unquoted(r.After[issueTypeField]))
	r.MarkerSeen = s.ownerOfValue(issue.Properties[markerName]) == thisAttempt
	return r
}

func (c *createIssue) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	made := createdBy(reply)
	if made == nil {
		return s.receipt()
	}
	s.proven = true
	issue, err := s.readCreated(ctx, made.ID)
	if err != nil {
		r := s.creationReceipt(*made)
		r.Note = notReadBack(err)
		return r
	}
	return s.creationReadBack(issue)
}

func (c *createIssue) undo(_ *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	return cannotUndo("planledger does not delete issues, so %s stays", cmp.Or(receipt.Key, "the new issue"))
}
