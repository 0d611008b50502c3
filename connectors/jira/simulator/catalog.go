package simulator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// catalog is a Setup with ids given out and names resolved. Only its sprints and versions change.
type catalog struct {
	users     []*User
	projects  []*project
	fields    []*field
	fieldByID map[string]*field
	sprints   map[string]sprint
	linkTypes []linkType
	// The choices that all projects share.
	statuses, issueTypes, priorities, resolutions, groups choices
}

// field is a system or custom field.
type field struct {
	id, name string
	kind     string // the schema type of one value
	list     bool
	rich     bool   // ADF on Cloud
	custom   string // the full type key
	fixed    bool   // no edit can set it
	options  choices
}

// choice is one allowed value of a field.
type choice struct {
	id, name string
	category string // of a status
	children choices

	translated string // guarded by the site's lock
}

type choices []*choice

func (cs choices) named(name string) *choice {
	return find(cs, func(c *choice) bool { return c.name == name })
}

func (cs choices) withID(id string) *choice {
	return find(cs, func(c *choice) bool { return c.id == id })
}

// ensure returns the choice of that name, which it adds, numbered from firstID, if it is new.
func (cs *choices) ensure(name string, firstID int) *choice {
	if cs.named(name) == nil {
		*cs = append(*cs, &choice{id: strconv.Itoa(firstID + len(*cs)), name: name})
	}
	return cs.named(name)
}

func numbered(firstID int, names ...string) choices {
	var cs choices
	for _, name := range names {
		cs.ensure(name, firstID)
	}
	return cs
}

// find returns the first item that matches, or the zero value.
func find[T any](items []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return found
}

type project struct {
	Project
	id                               string
	issueTypes, components, versions choices
	lastNumber                       int // guarded by the site's lock
}

type sprint struct {
	Sprint
	board int
}

type linkType struct{ id, name, inward, outward string }

const (
	epic    = "Epic"
	subTask = "Sub-task"
)

func newCatalog(setup *Setup, cloud bool) catalog {
	c := catalog{
		fields: systemFields(), fieldByID: map[string]*field{}, sprints: map[string]sprint{},
		priorities:  numbered(1, "Highest", "High", "Medium", "Low", "Lowest"),
		resolutions: numbered(10000, "Done", "Won't Do", "Duplicate", "Cannot Reproduce"),
		linkTypes: []linkType{
			{"10000", "Blocks", "is blocked by", "blocks"}, {"10001", "Cloners", "is cloned by", "clones"},
			{"10002", "Duplicate", "is duplicated by", "duplicates"}, {"10003", "Relates", "relates to", "relates to"},
		},
	}
	for i := range setup.Users {
		c.users = append(c.users, &setup.Users[i])
		for _, group := range setup.Users[i].Groups {
			c.groups.ensure(group, 70000)
		}
	}
	for i, custom := range setup.Fields {
		if custom.Type != "gh-epic-link" || !cloud {
			c.fields = append(c.fields, newCustomField(custom, 20000+1000*i, cloud))
		}
		if custom.Type == "gh-epic-link" && !cloud {
			c.fields = append(c.fields, epicStatusField())
		}
	}
	for _, f := range c.fields {
		c.fieldByID[f.id] = f
	}
	for i, p := range setup.Projects {
		added := &project{
			Project: p, id: strconv.Itoa(10000 + i),
			components: numbered(11000+1000*i, p.Components...), versions: numbered(11500+1000*i, p.Versions...),
		}
		for _, name := range p.IssueTypes {
			added.issueTypes = append(added.issueTypes, c.issueTypes.ensure(name, 10001))
		}
		for _, status := range p.Workflow.Statuses {
			c.statuses.ensure(status.Name, 10100).category = status.Category
		}
		c.projects = append(c.projects, added)
	}
	for _, board := range setup.Boards {
		for _, sp := range board.Sprints {
			c.sprints[strconv.Itoa(sp.ID)] = sprint{sp, board.ID}
		}
	}
	return c
}

func systemFields() []*field {
	return []*field{
		{id: "summary", name: "Summary", kind: "string"},
		{id: "description", name: "Description", kind: "string", rich: true},
		{id: "environment", name: "Environment", kind: "string", rich: true},
		{id: "issuetype", name: "Issue Type", kind: "issuetype"},
		{id: "project", name: "Project", kind: "project"},
		{id: "status", name: "Status", kind: "status", fixed: true},
		{id: "resolution", name: "Resolution", kind: "resolution"},
		{id: "priority", name: "Priority", kind: "priority"},
		{id: "assignee", name: "Assignee", kind: "user"},
		{id: "reporter", name: "Reporter", kind: "user"},
		{id: "creator", name: "Creator", kind: "user", fixed: true},
		{id: "labels", name: "Labels", kind: "string", list: true},
		{id: "components", name: "Components", kind: "component", list: true},
		{id: "fixVersions", name: "Fix versions", kind: "version", list: true},
		{id: "versions", name: "Affects versions", kind: "version", list: true},
		{id: "duedate", name: "Due date", kind: "date"},
		{id: "parent", name: "Parent", kind: "issuelink"},
		{id: "created", name: "Created", kind: "datetime", fixed: true},
		{id: "updated", name: "Updated", kind: "datetime", fixed: true},
		{id: "resolutiondate", name: "Resolved", kind: "datetime", fixed: true},
		{id: "timespent", name: "Time Spent", kind: "number", fixed: true},
		{id: "timeestimate", name: "Remaining Estimate", kind: "number", fixed: true},
		{id: "timeoriginalestimate", name: "Original estimate", kind: "number", fixed: true},
		{id: "timetracking", name: "Time tracking", kind: "timetracking"},
		{id: "comment", name: "Comment", kind: "comments-page"},
		{id: "issuelinks", name: "Linked Issues", kind: "issuelinks", list: true},
		{id: "subtasks", name: "Sub-tasks", kind: "issuelinks", list: true, fixed: true},
		{id: "attachment", name: "Attachment", kind: "attachment", list: true, fixed: true},
		{id: "worklog", name: "Log Work", kind: "worklog", list: true, fixed: true},
	}
}

// The kinds of the two agile fields are the schema types that Jira gives them.
const (
	sprintKind   = "json"
	epicLinkKind = "any"
)

// epicStatus is a field that Data Center installs with the epic link. Every epic has a value, and no other issue has.
const epicStatus = "customfield_10012"

func epicStatusField() *field {
	return &field{
		id: epicStatus, name: "Epic Status", kind: "option", custom: "com.pyxis.greenhopper.jira:gh-epic-status",
		fixed: true, options: numbered(19000, "To Do", "In Progress", "Done"),
	}
}

func newCustomField(custom CustomField, firstOptionID int, cloud bool) *field {
	f := &field{
		id: custom.ID, name: custom.Name, options: numbered(firstOptionID, custom.Options...),
		custom: "com.atlassian.jira.plugin.system.customfieldtypes:" + custom.Type,
		list:   strings.HasPrefix(custom.Type, "multi"),
	}
	for i, option := range f.options {
		option.children = numbered(firstOptionID*100+1000*i, custom.Children[option.name]...)
	}
	switch strings.TrimPrefix(custom.Type, "multi") {
	case "textfield", "url":
		f.kind = "string"
	case "textarea":
		f.kind, f.rich = "string", true
	case "labels":
		f.kind, f.list = "string", true
	case "float":
		f.kind = "number"
	case "datepicker":
		f.kind = "date"
	case "datetime", "version":
		f.kind = strings.TrimPrefix(custom.Type, "multi")
	case "select", "radiobuttons", "checkboxes":
		f.kind = "option"
	case "cascadingselect":
		f.kind = "option-with-child"
	case "userpicker":
		f.kind = "user"
	case "grouppicker":
		f.kind = "group"
	case "atlassian-team":
		if f.kind = teamKind; !cloud {
			f.custom = "com.atlassian.teams:rm-teams-custom-field-team"
		}
	case "cmdb-object-cftype":
		if f.kind, f.list, f.custom = assetKind, true, "com.atlassian.jira.plugins.cmdb:cmdb-object-cftype"; !cloud {
			f.custom = "com.riadalabs.jira.plugins.insight:rlabs-customfield-default-object"
		}
	case "account":
		f.kind, f.custom = accountKind, "com.tempoplugin.tempo-accounts:accounts.customfield"
	case "security":
		f.kind, f.custom = "securitylevel", ""
	case "gh-sprint":
		f.kind, f.list, f.custom = sprintKind, true, "com.pyxis.greenhopper.jira:gh-sprint"
	case "gh-epic-label":
		f.kind, f.custom = "string", "com.pyxis.greenhopper.jira:gh-epic-label"
	case "gh-epic-link":
		f.kind, f.custom = epicLinkKind, "com.pyxis.greenhopper.jira:gh-epic-link"
	default:
		panic(fmt.Sprintf("simulator: no custom field type %q", custom.Type))
	}
	return f
}

// slot is where an issue keeps the field. An epic link is another view of the parent.
func (f *field) slot() string {
	if f.kind == epicLinkKind {
		return "parent"
	}
	return f.id
}

// among reports whether a Setup's list of fields names f.
func (f *field) among(names []string) bool {
	return slices.Contains(names, f.id) || slices.Contains(names, f.name)
}

// choicesOf returns the values that f allows in p, and whether it is a field of choices at all.
func (c *catalog) choicesOf(f *field, p *project) (choices, bool) {
	switch f.kind {
	case "option", "option-with-child", "securitylevel":
		return f.options, true
	case "priority":
		return c.priorities, true
	case "resolution":
		return c.resolutions, true
	case "status":
		return c.statuses, true
	case "group":
		return c.groups, true
	case "issuetype":
		return p.issueTypes, true
	case "component":
		return p.components, true
	case "version":
		return p.versions, true
	}
	return nil, false
}

func (c *catalog) user(name string) *User {
	return find(c.users, func(u *User) bool { return u.Name == name })
}

func (c *catalog) project(idOrKey string) *project {
	return find(c.projects, func(p *project) bool { return p.id == idOrKey || strings.EqualFold(p.Key, idOrKey) })
}

func (c *catalog) field(idOrName string) *field {
	if f := c.fieldByID[idOrName]; f != nil {
		return f
	}
	return find(c.fields, func(f *field) bool { return strings.EqualFold(f.name, idOrName) })
}

func (c *catalog) mustUser(name string) *User      { return must(c.user(name), "user", name) }
func (c *catalog) mustProject(key string) *project { return must(c.project(key), "project", key) }
func (c *catalog) mustField(idOrName string) *field {
	return must(c.field(idOrName), "field", idOrName)
}

func must[T any](found *T, what, name string) *T {
	if found == nil {
		panic(fmt.Sprintf("simulator: no %s %q", what, name))
	}
	return found
}

func (u *User) may(p Permission) bool { return u != nil && !slices.Contains(u.Lacks, p) }

func (u *User) sees(p *project) bool {
	return u.may(BrowseProjects) && (len(p.Members) == 0 || slices.Contains(p.Members, u.Name))
}

func (u *User) assignableIn(p *project) bool { return u.sees(p) && !u.Inactive && u.may(Assignable) }
