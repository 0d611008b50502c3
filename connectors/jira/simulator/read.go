package simulator

import (
	"net/http"
	"slices"
	"strings"
)

// view is what a request wants to see of each issue.
type view struct {
	fields     []*field
	expand     []string
	properties []string
	inSearch   bool
}

func (v view) expands(name string) bool { return slices.Contains(v.expand, name) }

// selectFields reads a `fields` parameter. Unknown names are ignored, as Jira ignores them.
func (c *call) selectFields(names []string, usual string) []*field {
	if !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, "-") }) {
		names = append(names, usual)
	}
	all, navigable := slices.Contains(names, "*all"), slices.Contains(names, "*navigable")
	return filter(c.fields, func(f *field) bool {
		wanted := all || navigable && f.navigable() || slices.Contains(names, f.id)
		return wanted && !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") && name[1:] == f.id })
	})
}

func (f *field) navigable() bool {
	return f.id != "comment" && f.id != "worklog" && f.id != "attachment" && f.id != "timetracking"
}

func (c *call) viewInQuery() view {
	return view{fields: c.selectFields(c.list("fields"), "*all"), expand: c.list("expand"), properties: c.list("properties")}
}

func (c *call) getIssue() (reply, error) {
	v := c.viewInQuery()
	if err := c.failFast(v); err != nil {
		return reply{}, err
	}
	return ok(c.issueJSON(c.issue, &c.issue.version, v))
}

func (c *call) failFast(v view) error {
	if c.query.Get("failFast") == "true" && slices.Contains(v.fields, c.broken) {
		return refuse(http.StatusInternalServerError, "The field "+c.broken.id+" could not be loaded.")
	}
	return nil
}

type bulkRequest struct {
	IssueIdsOrKeys, Fields, Expand, Properties []string
}

func (c *call) bulkFetch(in bulkRequest) (reply, error) {
	if len(in.IssueIdsOrKeys) == 0 || len(in.IssueIdsOrKeys) > 100 || len(in.Properties) > 5 {
		return reply{}, badRequest("Give 1 to 100 issues, and at most 5 properties.")
	}
	var found []*issue
	for _, key := range in.IssueIdsOrKeys {
		if is, err := c.visibleIssue(key); err == nil {
			found = append(found, is)
		}
	}
	slices.SortFunc(found, func(a, b *issue) int { return a.id - b.id })
	v := view{fields: c.selectFields(splitList(in.Fields...), "*navigable"), expand: in.Expand, properties: in.Properties, inSearch: true}
	return ok(object{
		"issues":      each(slices.Compact(found), func(is *issue) object { return c.issueJSON(is, &is.version, v) }),
		"issueErrors": []object{},
	})
}

func (c *call) issueRef(is *issue) object {
	return object{"id": itoa(is.id), "key": is.key, "self": c.issueURL(is)}
}

func (c *call) issueURL(is *issue) string { return c.api + "/issue/" + itoa(is.id) }

// issueJSON renders an issue as it was at one version.
func (c *call) issueJSON(is *issue, at *version, v view) object {
	out := c.issueRef(is)
	out["key"], out["expand"] = at.key, "renderedFields,names,schema,operations,editmeta,changelog,versionedRepresentations"
	if len(v.fields) > 0 {
		out["fields"] = c.fieldsJSON(is, at, v)
	}
	if len(v.properties) > 0 {
		properties := object{}
		for key, value := range is.properties {
			if slices.Contains(v.properties, key) || slices.Contains(v.properties, "*all") {
				properties[key] = value
			}
		}
		out["properties"] = properties
	}
	if screens := v.expands("transitions.fields"); screens || v.expands("transitions") {
		out["transitions"] = c.transitionsJSON(is, screens && c.assumes(TransitionFieldsOnGet))
	}
	if v.expands("editmeta") {
		out["editmeta"] = v.cut(c.editMetaJSON(is))
	}
	if v.expands("changelog") {
		out["changelog"] = c.embeddedChangelog(is, v.inSearch)
	}
	if !v.inSearch {
		v.describeFields(out)
	}
	return out
}

// cut leaves of an edit screen only the fields that the request names, as Jira does where it comes with the issue.
func (v view) cut(editMeta object) object {
	screen, kept := editMeta["fields"].(object), object{}
	for _, f := range v.fields {
		if meta, listed := screen[f.id]; listed {
			kept[f.id] = meta
		}
	}
	return object{"fields": kept}
}

// describeFields adds the expansions that say what the fields are.
func (v view) describeFields(out object) {
	for expansion, describe := range map[string]func(*field) any{
		"names": func(f *field) any { return f.name }, "schema": func(f *field) any { return f.schemaJSON() },
	} {
		if v.expands(expansion) {
			described := object{}
			for _, f := range v.fields {
				described[f.id] = describe(f)
			}
			out[expansion] = described
		}
	}
}

func (c *call) fieldsJSON(is *issue, at *version, v view) object {
	out := make(object, len(v.fields))
	for _, f := range v.fields {
		switch f.id {
		case "project":
			out[f.id] = c.projectJSON(at.project)
		case "created":
			out[f.id] = timestamp(is.created)
		case "updated":
			out[f.id] = timestamp(at.updated)
		case "comment":
			out[f.id] = c.embeddedComments(is, v.inSearch)
		case "worklog":
			out[f.id] = pageOf(window{size: 20}, "worklogs", is.worklogs, func(w Worklog) object { return c.worklogJSON(is, w, false) })
		case "timetracking":
			out[f.id] = timeTrackingJSON(at.fields)
		case "attachment":
			out[f.id] = each(is.attachments, c.attachmentJSON)
		case "issuelinks":
			out[f.id] = c.linksJSON(is)
		case "subtasks":
			out[f.id] = each(filter(is.children, (*issue).isSubTask), c.briefIssueJSON)
		case rankID:
			out[f.id] = "0|" + rankOf(is, at)
		case epicStatus:
			if out[f.id] = nil; at.fields.One("issuetype") == epic {
				out[f.id] = c.choiceJSON(f.kind, f.options[0])
			}
		default:
			// Jira leaves out a parent that is not there, where other fields are null.
			if value := c.valueJSON(f, at.project, c.valueOf(f, at.fields)); value != nil || f.id != "parent" {
				out[f.id] = value
			}
		}
	}
	if c.broken != nil {
		delete(out, c.broken.id)
	}
	return out
}

func (is *issue) isSubTask() bool { return is.fields.One("issuetype") == subTask }

// briefIssueJSON is how a parent, a sub-task or a link's other end is shown.
func (c *call) briefIssueJSON(is *issue) object {
	out, fields := c.issueRef(is), object{}
	for _, id := range []string{"summary", "status", "priority", "issuetype"} {
		fields[id] = c.valueJSON(c.fieldByID[id], is.project, is.fields[id])
	}
	out["fields"] = fields
	return out
}
