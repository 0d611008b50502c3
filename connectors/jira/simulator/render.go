package simulator

import (
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"
)

// valueJSON renders a field's stored values.
func (c *call) valueJSON(f *field, p *project, values []string) any {
	switch {
	case len(values) == 0 && (!f.list || f.custom != ""):
		return nil
	case f.list:
		return each(values, func(value string) any { return c.itemJSON(f, p, value) })
	case f.kind == "option-with-child":
		parent := f.options.named(values[0])
		out := c.choiceJSON(f.kind, parent)
		if len(values) > 1 {
			out["child"] = c.choiceJSON(f.kind, parent.children.named(values[1]))
		}
		return out
	}
	return c.itemJSON(f, p, values[0])
}

func (c *call) itemJSON(f *field, p *project, value string) any {
	if allowed, limited := c.choicesOf(f, p); limited {
		return c.choiceJSON(f.kind, allowed.named(value))
	}
	switch f.kind {
	case teamKind, assetKind, accountKind:
		return c.objectJSON(f, f.options.named(value))
	case "user":
		return c.userJSON(c.user(value))
	case "number":
		// Jira writes a custom number as a float, 3.0, and its own counts of seconds as integers.
		if f.custom != "" && !strings.ContainsAny(value, ".eE") {
			value += ".0"
		}
		return json.RawMessage(value)
	case sprintKind:
		return c.sprintValueJSON(c.sprints[value])
	case "issuelink", epicLinkKind:
		parent := c.lookUp(value)
		if parent == nil {
			return nil
		}
		if f.kind == epicLinkKind {
			return parent.key
		}
		return c.briefIssueJSON(parent)
	}
	if f.rich {
		return c.richJSON(value)
	}
	return value
}

func (c *call) choiceJSON(kind string, ch *choice) object {
	if strings.HasPrefix(kind, "option") {
		return object{"self": c.api + "/customFieldOption/" + ch.id, "id": ch.id, "value": ch.name}
	}
	out := object{"self": c.api + "/" + kind + "/" + ch.id, "id": ch.id, "name": ch.shown()}
	icon := c.origin + "/images/icons/" + kind + ".svg"
	switch kind {
	case "priority":
		out["iconUrl"] = icon
	case "resolution":
		out["description"] = ""
	case "status":
		out["description"], out["iconUrl"], out["statusCategory"] = "", icon, c.categoryJSON(ch.category)
	case "version":
		c.describeVersion(out, ch)
	case "group":
		delete(out, "id")
		if c.cloud {
			out["groupId"] = ch.id
		}
	case "issuetype":
		out["description"], out["iconUrl"], out["avatarId"], out["subtask"] = "", icon, 10318, ch.name == subTask
		if c.cloud {
			out["hierarchyLevel"] = level(ch.name)
		}
	}
	return out
}

// level is an issue type's place in the hierarchy. A parent is one level above its child.
func level(issueType string) int {
	switch issueType {
	case epic:
		return 1
	case subTask:
		return -1
	}
	return 0
}

func category(key string) (id int, name, colour string) {
	switch key {
	case "new":
		return 2, "To Do", "blue-gray"
	case "done":
		return 3, "Done", "green"
	}
	return 4, "In Progress", "yellow"
}

func (c *call) categoryJSON(key string) object {
	id, name, colour := category(key)
	return object{"self": c.api + "/statuscategory/" + itoa(id), "id": id, "key": key, "name": name, "colorName": colour}
}

func (c *call) projectJSON(p *project) object {
	out := object{
		"self": c.api + "/project/" + p.id, "id": p.id, "key": p.Key, "name": p.Name, "projectTypeKey": "software",
		"avatarUrls": c.avatarsJSON(),
	}
	if p.ServiceDesk {
		out["projectTypeKey"] = "service_desk"
	}
	if c.cloud {
		out["simplified"] = false
	}
	return out
}

func (c *call) avatarsJSON() json.RawMessage {
	link := strconv.Quote(c.origin + "/secure/avatar.png")
	return json.RawMessage(`{"48x48":` + link + `,"24x24":` + link + `,"16x16":` + link + `,"32x32":` + link + `}`)
}

func (f *field) schemaJSON() object {
	out := object{"type": f.kind}
	if f.list {
		out = object{"type": "array", "items": f.kind}
	}
	if strings.HasPrefix(f.custom, "com.riadalabs") || strings.HasPrefix(f.custom, "com.atlassian.teams") {
		out = object{"type": "any"}
	}
	if f.custom == "" {
		out["system"] = f.id
	} else {
		out["custom"], out["customId"] = f.custom, f.number()
	}
	return out
}

func (f *field) number() int { return atoi(strings.TrimPrefix(f.id, "customfield_")) }
