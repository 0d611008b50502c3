package jira

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// maxCopies bounds the issues that one request copies.
const maxCopies = 1000

func (c *createIssue) tidyCopy(p *parser) {
	if p.issue("from", &c.From); ledger.IsRef(c.From) {
		p.refuse("from", "must be an issue that exists already")
	}
	if c.From != "" {
		return
	}
	for _, required := range [][2]string{{issueTypeField, c.IssueType}, {summaryField, c.Summary}} {
		refused := slices.ContainsFunc(p.Problems, func(problem ledger.Problem) bool { return problem.Field == required[0] })
		if required[1] == "" && !refused {
			p.refuse(required[0], "is required")
		}
	}
	if c.Children {
		p.refuse("children", "goes with from, the issue to copy")
	}
}

func (c *createIssue) expands() bool { return c.From != "" }

// copier turns an issue, and perhaps those below it, into creates that hold all their values. What is approved is
// thus the copy as it was read, whatever becomes of the original.
type copier struct {
	*scene
	request *createIssue
	name    string
	steps   []ledger.Step
	// left has the keys of the issues that lose something, under the words for it.
	left map[string][]string
}

func (c *createIssue) expand(ctx context.Context, s *scene, name string) (ledger.Expansion, error) {
	source, err := s.client.Issue(ctx, c.From, everyField())
	if err != nil {
		return ledger.Expansion{}, err
	}
	project := cmp.Or(c.Project, s.connector.firstBound(rest.ProjectOf(c.Parent.Value), rest.ProjectOf(source.Key)), c.project(s))
	if project == "" {
		s.needsProject()
		return ledger.Expansion{}, nil
	}
	own := *c
	own.From, own.Children = "", false
	cp := &copier{scene: s, request: c, name: name, left: map[string][]string{}}
	if err := cp.copy(ctx, source, name, project, membersOf(input.Encode(own))); err != nil {
		return ledger.Expansion{}, err
	}
	if c.Children && len(cp.steps) == 1 {
		cp.leave("No children were found", source)
	}
	var notes []string
	for _, what := range slices.Sorted(maps.Keys(cp.left)) {
		keys := cp.left[what]
		if len(keys) > mostListed {
			keys = append(keys[:mostListed], "and "+strconv.Itoa(len(keys)-mostListed)+" more")
		}
		notes = append(notes, what+" ("+strings.Join(keys, ", ")+")")
	}
	return ledger.Expansion{Steps: cp.steps, Notes: notes}, nil
}

func everyField() rest.View { return rest.View{Fields: []string{"*all"}} }

func (c *Connector) firstBound(projects ...string) string {
	if i := slices.IndexFunc(projects, func(p string) bool { return slices.Contains(c.projects, p) }); i >= 0 {
		return projects[i]
	}
	return ""
}

func (cp *copier) leave(what string, of *rest.Issue) {
	if !slices.Contains(cp.left[what], of.Key) {
		cp.left[what] = append(cp.left[what], of.Key)
	}
}

// copy adds the step that copies an issue, and then those of its children. given takes the place of the issue's values.
func (cp *copier) copy(ctx context.Context, source *rest.Issue, name, project string, given map[string]ledger.JSON) error {
	if err := cp.connector.inScope(project); err != nil {
		return err
	}
	cp.notes.Projects = []string{project}
	issueType := cmp.Or(unquoted(given[issueTypeField]), source.Fields.IssueType.Name)
	_, f, ok, err := cp.createForm(ctx, project, issueType)
	if err != nil || !ok {
		return err
	}
	values, err := cp.copiedValues(ctx, source, f, given)
	if err != nil {
		return err
	}
	values[projectField], values[issueTypeField] = quoted(project), quoted(issueType)
	cp.steps = append(cp.steps, ledger.Step{Name: name, Intent: ledger.Intent{Operation: createName, Input: ledger.MustJSON(values)}})
	if !cp.request.Children {
		return nil
	}
	children, err := cp.childrenOf(ctx, source, name == cp.name)
	if err != nil {
		return err
	}
	for _, child := range children {
		into := project
		if !child.Fields.IssueType.Subtask && cp.request.Project == "" {
			into = cp.connector.firstBound(rest.ProjectOf(child.Key), project)
		}
		err := cp.copy(ctx, child, cp.name+"-"+child.Key, into, map[string]ledger.JSON{parentField: quoted("@" + name)})
		if err != nil {
			return err
		}
	}
	return nil
}

// childrenOf reads an epic's issues by rank, and then an issue's sub-tasks in their own order.
func (cp *copier) childrenOf(ctx context.Context, issue *rest.Issue, top bool) ([]*rest.Issue, error) {
	keys, err := cp.epicsIssues(ctx, issue, top)
	if err != nil {
		return nil, err
	}
	for _, subtask := range itemsOf(issue.Fields.Raw["subtasks"]) {
		keys = append(keys, unquoted(membersOf(subtask)["key"]))
	}
	if len(cp.steps)+len(keys) > maxCopies {
		return nil, ledger.Errorf(ledger.InputInvalid, "%s has too many issues below it: one request copies at most %d", cp.request.From, maxCopies).
			WithHint("Copy its children one by one, with parent.")
	}
	found, err := cp.client.Issues(ctx, keys, everyField())
	var children []*rest.Issue
	for _, key := range keys {
		if found[key] != nil {
			children = append(children, found[key])
		} else {
			cp.leave("A child is not copied, since it cannot be read", issue)
		}
	}
	return children, err
}

func (cp *copier) epicsIssues(ctx context.Context, issue *rest.Issue, top bool) (keys []string, err error) {
	clause := parentField
	if cp.client.Cloud() {
		if level, _ := strconv.Atoi(string(membersOf(issue.Fields.Raw["issuetype"])["hierarchyLevel"])); level < 1 {
			return nil, nil
		}
	} else {
		// Data Center does not say which type is the epic's, but nothing is above an epic there.
		link, err := cp.epicLink(ctx)
		if err != nil || link == "" || !top || issue.Fields.IssueType.Subtask || !isNull(issue.Fields.Raw[link]) {
			return nil, err
		}
		clause = clauseOf(link)
	}
	jql := clause + " = " + rest.Quote(issue.Key) + " ORDER BY Rank ASC"
	for child, err := range cp.client.Search(ctx, jql, rest.View{Fields: []string{"issuetype"}}, 100) {
		switch {
		case ledger.CodeOf(err) == ledger.InputInvalid && !cp.client.Cloud():
			return nil, nil // it may refuse the key of an issue that is no epic
		case err != nil || len(keys) > maxCopies:
			return keys, err
		case !child.Fields.IssueType.Subtask:
			keys = append(keys, child.Key)
		}
	}
	return keys, nil
}

// epicLink is the id of Data Center's Epic Link field, if the site has one.
func (s *scene) epicLink(ctx context.Context) (string, error) {
	fields, err := s.siteFields(ctx)
	if i := slices.IndexFunc(fields, func(f rest.Field) bool { return f.Schema.Plugin() == "gh-epic-link" }); i >= 0 {
		return fields[i].ID, nil
	}
	return "", err
}
