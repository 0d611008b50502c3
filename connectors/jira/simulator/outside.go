package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// This file is the Go API's way to change a site. Its edits are made by Setup.Colleague, and pass no permission,
// screen or workflow check.

// Seed describes an issue to Add. Only Project is needed.
type Seed struct {
	Project     string
	Type        string // the project's first by default
	Summary     string
	Description string // see Edit
	Status      string // the workflow's first by default
	Assignee    string
	Parent      string
	Labels      []string
	Fields      Fields // by id or name, with values as Edit takes them
}

// Add creates an issue, which searches see at once, and returns its key.
func (s *Site) Add(seed Seed) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.mustProject(seed.Project)
	fields := newFields(p, s.colleague())
	given := Fields{"labels": seed.Labels}
	for id, value := range map[string]string{
		"issuetype": cmp.Or(seed.Type, p.IssueTypes[0]), "summary": cmp.Or(seed.Summary, "Untitled"),
		"description": seed.Description, "status": seed.Status, "assignee": seed.Assignee, "parent": seed.Parent,
	} {
		if value != "" {
			given[id] = []string{value}
		}
	}
	maps.Copy(given, seed.Fields)
	for name, values := range given {
		f := s.mustField(name)
		fields.set(f.slot(), s.stored(f, p, values)...)
	}
	return s.insert(p, fields, 0).key
}

// Edit replaces a field, given by id or name; no values clear it. Values are as Fields has them, but a parent may be a
// key, and on Cloud rich text that is not an ADF document becomes one of plain paragraphs.
func (s *Site) Edit(idOrKey, fieldName string, values ...string) {
	s.EditAs(s.colleague().Name, idOrKey, fieldName, values...)
}

// EditAs is Edit by the user of that Name.
func (s *Site) EditAs(user, idOrKey, fieldName string, values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	is, f := s.mustIssue(idOrKey), s.mustField(fieldName)
	s.commit(is, change{by: s.mustUser(user), fields: is.with(f.slot(), s.stored(f, is.project, values)...)})
	kind := IssueEdit
	if f.id == "status" {
		kind = IssueTransition
	}
	s.recordOutside(is, kind, f.id+"="+strings.Join(values, ","))
}

// Move puts an issue in a status.
func (s *Site) Move(idOrKey, status string) { s.Edit(idOrKey, "status", status) }

// stored checks the Go API's values for a field, and returns them as an issue keeps them.
func (s *Site) stored(f *field, p *project, values []string) []string {
	values = slices.Clone(values)
	allowed, limited := s.choicesOf(f, p)
	for i, value := range values {
		switch {
		case limited:
			if chosen := must(allowed.named(value), f.name, value); f.kind == "option-with-child" {
				allowed = chosen.children
			}
		case f.kind == "user":
			s.mustUser(value)
		case f.slot() == "parent":
			values[i] = itoa(s.mustIssue(value).id)
		case f.rich:
			values[i] = s.richText(value)
		case f.kind == "number":
			if _, err := strconv.ParseFloat(value, 64); err != nil {
				panic("simulator: " + err.Error())
			}
		case f.kind == sprintKind && s.sprints[value].ID == 0:
			panic("simulator: no sprint with id " + value)
		}
	}
	return s.ordered(f, values)
}

// Comment adds a comment, with text as Edit takes it, and returns its id.
func (s *Site) Comment(idOrKey, text string) int {
	return s.AddComment(idOrKey, Comment{Body: text})
}

// AddComment adds a comment with the Body, and any Author, Created, Visibility and Properties, of the one given.
func (s *Site) AddComment(idOrKey string, comment Comment) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := s.mustIssue(idOrKey)
	s.recordOutside(is, CommentAdd, comment.Body)
	comment.Author = s.mustUser(cmp.Or(comment.Author, s.colleague().Name)).Name
	comment.Body = s.richText(comment.Body)
	return s.storeComment(is, comment).ID
}

// EditComment replaces a comment's text.
func (s *Site) EditComment(id int, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := must(s.commentHomes[id], "comment", itoa(id))
	s.reviseComment(is, s.colleague(), is.comment(id), s.richText(text))
	s.recordOutside(is, CommentUpdate, text)
}

// DeleteComment removes a comment.
func (s *Site) DeleteComment(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := must(s.commentHomes[id], "comment", itoa(id))
	s.removeComment(is, id)
	s.recordOutside(is, CommentDelete, itoa(id))
}

// Link makes "from blocks to", or its like for another type (Blocks, Cloners, Duplicate, Relates), and returns the
// link's id.
func (s *Site) Link(from, linkTypeName, to string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := must(s.linkType(reference{Name: linkTypeName}), "link type", linkTypeName)
	l, added := s.attach(&link{kind: kind, inward: s.mustIssue(from), outward: s.mustIssue(to)})
	if added {
		s.logLink(l, s.colleague(), false, nil)
	}
	s.recordOutside(l.inward, LinkAdd, linkTypeName+" "+to)
	return l.id
}

// MoveToProject gives an issue a key in another project, and returns it. The id and the old key still find the issue.
// A status or type that the project lacks becomes its first, and components and versions are lost.
func (s *Site) MoveToProject(idOrKey, projectKey string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	is, p := s.mustIssue(idOrKey), s.mustProject(projectKey)
	fields := maps.Clone(is.fields)
	for _, f := range s.fields {
		if f.kind == "component" || f.kind == "version" {
			fields.set(f.id)
		}
	}
	if !slices.ContainsFunc(p.Workflow.Statuses, func(st Status) bool { return st.Name == fields.One("status") }) {
		fields.set("status", p.Workflow.Statuses[0].Name)
	}
	if p.issueTypes.named(fields.One("issuetype")) == nil {
		fields.set("issuetype", p.IssueTypes[0])
	}
	s.commit(is, change{by: s.colleague(), fields: fields, items: []ChangeItem{
		{Field: "project", FieldID: "project", From: is.project.id, FromString: is.project.Name, To: p.id, ToString: p.Name},
		{Field: "Key", FromString: is.key, ToString: p.Key + "-" + itoa(p.lastNumber+1)},
	}})
	s.giveKey(is, p)
	s.recordOutside(is, IssueMove, is.key)
	return is.key
}

// Delete removes an issue and its links. Its children lose their parent.
func (s *Site) Delete(idOrKey string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := s.mustIssue(idOrKey)
	for _, l := range slices.Clone(is.links) {
		s.detach(l, s.colleague())
	}
	for _, child := range slices.Clone(is.children) {
		s.commit(child, change{by: s.colleague(), fields: child.with("parent")})
	}
	for _, comment := range is.comments {
		delete(s.commentHomes, comment.ID)
	}
	s.reparent(is, is.fields.One("parent"), "")
	for _, entry := range is.history {
		for _, item := range entry.Items {
			if item.Field == "Key" {
				delete(s.byKey, item.FromString)
			}
		}
	}
	delete(s.byKey, is.key)
	s.issues[is.id-firstIssueID] = nil
	s.recordOutside(is, IssueDelete, "")
}

func (s *Site) colleague() *User {
	return s.mustUser(cmp.Or(s.options.Setup.Colleague, s.users[0].Name))
}
