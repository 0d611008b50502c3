package simulator

import (
	"net/http"
	"slices"
)

// onScreen reports whether a field is on a project's create and edit screens, for one issue type.
func (s *Site) onScreen(f *field, p *project, issueType string) bool {
	switch {
	case f.fixed || f.id == "resolution" || f.among(p.OffScreen) || f.id == "timetracking" && s.options.Setup.NoTimeTracking:
		return false
	case f.id == "parent":
		return issueType == subTask || s.cloud && issueType != epic
	case f.kind == epicLinkKind:
		return level(issueType) == 0
	}
	return true
}

// requiredFor says which fields an issue of that type cannot be without.
func requiredFor(p *project, issueType string) func(*field) bool {
	return func(f *field) bool {
		return f.id == "summary" || f.id == "issuetype" || f.id == "project" || f.id == "parent" && issueType == subTask ||
			f.among(p.Required[issueType])
	}
}

// maySet applies the permissions that single fields need.
func (u *User) maySet(f *field) bool {
	switch {
	case f.id == "assignee":
		return u.may(AssignIssues)
	case f.id == "reporter":
		return u.may(ModifyReporter)
	case f.id == "issuelinks":
		return u.may(LinkIssues)
	case f.id == "comment":
		return u.may(AddComments)
	case f.id == "duedate" || f.kind == sprintKind:
		return u.may(ScheduleIssues)
	}
	return true
}

func (c *call) editIssue(in issueUpdate) (reply, error) {
	is := c.issue
	d, err := c.draftEdit(is, in)
	if err != nil {
		if properties, bad := c.parseProperties(in.Properties); bad == nil && c.caller.may(EditIssues) && !c.assumes(EditIsAtomic) {
			is.properties.merge(properties)
		}
		return reply{}, err
	}
	w := c.store(is, d)
	w.Kind = IssueEdit
	c.record(is, w)
	if c.cloud && c.query.Get("returnIssue") == "true" {
		return ok(c.issueJSON(is, &is.version, view{fields: c.fields, expand: c.list("expand")}))
	}
	return noContent()
}

func (c *call) draftEdit(is *issue, in issueUpdate) (*draft, error) {
	if err := c.need(EditIssues, http.StatusBadRequest); err != nil {
		return nil, err
	}
	if c.query.Get("notifyUsers") == "false" {
		if err := c.need(AdministerProjects, http.StatusForbidden); err != nil {
			return nil, err
		}
	}
	if in.Fields == nil && in.Update == nil && in.Properties == nil {
		return nil, badRequest("One of 'fields' or 'update' is required.")
	}
	if !c.cloud && !c.assumes(ParentChangeRefused) {
		delete(in.Fields, "parent")
		delete(in.Update, "parent")
	}
	issueType := is.fields.One("issuetype")
	d, err := c.draft(is.project, is.fields, in, func(f *field) bool {
		ignoresScreens := c.cloud || !c.assumes(EditHonoursScreens)
		return c.caller.maySet(f) && (c.cloud || f.id != "parent") && (ignoresScreens || c.onScreen(f, is.project, issueType))
	})
	if err != nil {
		return nil, err
	}
	required := requiredFor(is.project, issueType)
	if err := c.require(d, func(f *field) bool { return len(is.fields[f.slot()]) > 0 && required(f) }); err != nil {
		return nil, err
	}
	if level(d.fields.One("issuetype")) != level(issueType) {
		return nil, badField("issuetype", "The issue type selected is invalid.")
	}
	if !slices.Equal(d.fields["parent"], is.fields["parent"]) {
		if err := c.checkParent(d); err != nil {
			return nil, err
		}
	}
	return d, c.checkRoom(is, d)
}

func (c *call) assignIssue(in reference) (reply, error) {
	if err := c.need(AssignIssues, http.StatusForbidden); err != nil {
		return reply{}, err
	}
	f := c.fieldByID["assignee"]
	assignee, err := c.parseUser(f, c.issue.project, in)
	if err != nil {
		return reply{}, err
	}
	if !c.dropped[f] {
		c.commit(c.issue, change{by: c.caller, fields: c.issue.with(f.id, assignee...)})
	}
	c.record(c.issue, Write{Kind: IssueAssign})
	return noContent()
}

func (c *call) getEditMeta() (reply, error) { return ok(c.editMetaJSON(c.issue)) }

func (c *call) editMetaJSON(is *issue) object {
	fields, issueType := object{}, is.fields.One("issuetype")
	required := requiredFor(is.project, issueType)
	for _, f := range c.fields {
		editable := c.caller.may(EditIssues) && c.caller.maySet(f) && f.id != "project" && (c.cloud || f.id != "parent")
		if editable && c.onScreen(f, is.project, issueType) {
			fields[f.id] = c.fieldMetaJSON(f, is.project, required(f))
		}
	}
	return object{"fields": fields}
}

// fieldMetaJSON describes a field on a screen.
func (c *call) fieldMetaJSON(f *field, p *project, required bool) object {
	out := object{
		"required": required, "schema": f.schemaJSON(), "name": f.name, "operations": f.verbs(), "hasDefaultValue": f.id == "priority",
	}
	if c.cloud {
		out["key"] = f.id
	} else {
		out["fieldId"] = f.id
	}
	if f.id == "priority" {
		out["defaultValue"] = c.choiceJSON(f.kind, c.priorities.named("Medium"))
	}
	allowed, limited := c.choicesOf(f, p)
	switch {
	case f.id == "project":
		out["allowedValues"] = []object{c.projectJSON(p)}
	case f.kind == "user" || f.kind == "group" || f.id == "issuelinks" || f.list && f.kind == "string":
		out["autoCompleteUrl"] = c.api + "/" + f.kind + "/picker?query="
	case limited:
		out["allowedValues"] = each(allowed, func(ch *choice) object {
			value := c.choiceJSON(f.kind, ch)
			if len(ch.children) > 0 {
				value["children"] = each(ch.children, func(child *choice) object { return c.choiceJSON(f.kind, child) })
			}
			return value
		})
	}
	return out
}
