package simulator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/jira/simulator"
)

const marker = `"properties":[{"key":"plan","value":{"id":"A"}}],"historyMetadata":{"type":"test","extraData":{"plan":"A"}}`

func TestComments(t *testing.T) {
	onBoth(t, func(c client) {
		added := c.do(201, `POST issue/ENG-1/comment {"body":%s,%s}`, c.text("one"), marker).has("properties=absent")
		id := added.at("id")
		c.do(200, "GET issue/eng-1").has("fields.updated="+added.at("created"), "fields.comment.total=1")
		c.do(200, `PUT issue/ENG-1/comment/%s {"body":%s,"properties":[{"key":"second","value":{}}]}`, id, c.text("two"))
		c.do(200, "GET issue/ENG-1/comment?expand=properties").has("comments.0.properties.*.key=plan second")
		c.do(200, "GET comment/%s/properties/plan", id).has("value.id=A")
		equal(c.t, "text", c.Issue("ENG-1").Comments[0].Text, "two")
		equal(c.t, "changelog entries", len(c.Issue("ENG-1").History), 0)

		c.do(400, "DELETE issue/ENG-1/comment/%d", c.Comment("ENG-1", "a colleague's"))
		c.do(204, "DELETE issue/ENG-1/comment/%s", id)
		c.do(404, "GET issue/ENG-1/comment/%s", id)
		c.do(400, `POST issue/ENG-1/comment {"body":%s}`, c.text(strings.Repeat("x", 32768)))

		const restricted = `POST issue/ENG-2/comment {"body":%s,"visibility":{"type":"role","value":"Administrators"}}`
		c.do(400, restricted, c.text("secret"))
		c.with(simulator.ColleagueToken).do(201, restricted, c.text("secret"))
		c.do(200, "GET issue/ENG-2/comment").has("total=0")

		for i := range 130 {
			c.Comment("ENG-3", fmt.Sprint(i))
		}
		c.do(200, "GET issue/ENG-3/comment?maxResults=500").has("comments.#=100", "total=130")
		c.do(200, "GET issue/ENG-3/comment?startAt=129&orderBy=-created").has(fmt.Sprint("comments.*.id=", c.Issue("ENG-3").Comments[0].ID))
	})
}

func TestEdit(t *testing.T) {
	onBoth(t, func(c client) {
		c.do(204, `PUT issue/ENG-1 {"fields":{"summary":"New"},"update":{"labels":[{"add":"ui"},{"remove":"checkout"}]},%s}`, marker)
		edited := c.do(200, "GET issue/ENG-1?properties=plan&expand=changelog").has(
			"fields.summary=New", "fields.labels.*=ui", "properties.plan.id=A",
			"changelog.histories.*.historyMetadata.extraData.plan=A", "changelog.histories.0.items.*.field=summary labels")
		c.do(204, `PUT issue/ENG-1 {"fields":{"summary":"New"}}`)

		for _, bad := range []string{
			`"fields":{"summary":"Lost","status":{"name":"Done"}}`, `"fields":{"summary":""}`, `"fields":{"nope":1}`,
			`"fields":{"labels":["a"]},"update":{"labels":[{"add":"b"}]}`, `"update":{"summary":[{"add":"x"}]}`,
			`"fields":{"customfield_10016":"3"}`, `"fields":{"duedate":"31/01/2026"}`, `"fields":{"priority":"High"}`,
			`"fields":{"assignee":` + c.user("morgan") + `}`, `"fields":{"customfield_10020":11}`, `"fields":{"customfield_10020":[12]}`,
			`"fields":{"summary":"Lost"},"historyMetadata":{"extraData":{"n":1}}`, `"fields":{"description":7}`,
		} {
			c.do(400, "PUT issue/ENG-1 {%s}", bad)
		}
		c.as("zoe").do(403, `PUT issue/ENG-1?notifyUsers=false {"fields":{"summary":"Lost"}}`)
		c.do(200, "GET issue/ENG-1").has("fields.summary=New", "fields.updated="+edited.at("fields.updated"), "properties=absent")
		equal(c.t, "writes", len(c.Writes()), 2)
	})
}

func TestEveryFieldTypeIsSetAndCleared(t *testing.T) {
	onBoth(t, func(c client) {
		for _, f := range []struct{ name, value, fact string }{
			{"Story Points", `2.5`, "=2.5"},
			{"Start date", `"2026-01-31"`, "=2026-01-31"},
			{"Deployed At", `"2026-01-31T10:00:00.000+0000"`, "=2026-01-31T12:00:00.000+0200"},
			{"Severity", `{"value":"Major"}`, ".value=Major"},
			{"Platforms", `[{"value":"Linux"},{"value":"macOS"}]`, ".*.value=Linux macOS"},
			{"Region", `{"value":"Europe","child":{"value":"Dublin"}}`, ".child.value=Dublin"},
			{"Reviewer", c.user("zoe"), ".displayName=Zoë Müller"},
			{"Approvers", "[" + c.user("priya") + "]", ".0.emailAddress=absent"},
			{"Owning Group", `{"name":"engineering"}`, ".name=engineering"},
			{"Tags", `["b","a"]`, ".*=a b"},
			{"Runbook", `"https://example.com/a"`, "=https://example.com/a"},
			{"Acceptance Criteria", c.text("Works"), map[bool]string{true: ".content.0.content.0.text=Works", false: "=Works"}[c.cloud]},
			{"Sprint", `12`, ".#=1"},
			{"priority", `{"id":"1"}`, ".name=Highest"},
		} {
			id := c.FieldID(f.name)
			c.do(204, `PUT issue/ENG-2 {"fields":{%q:%s}}`, id, f.value)
			c.do(200, "GET issue/ENG-2?fields=%s", id).has("fields."+id+f.fact, "fields.summary=absent")
			c.do(204, `PUT issue/ENG-2 {"fields":{%q:null}}`, id)
			c.do(200, "GET issue/ENG-2").has("fields." + id + "=null")
		}
	})
}

func TestParents(t *testing.T) {
	c := cloud(t)
	c.do(200, `PUT issue/ENG-1?returnIssue=true {"fields":{"parent":{"key":"ENG-3"}}}`).has("fields.parent.key=ENG-3")
	c.do(400, `PUT issue/ENG-1 {"fields":{"parent":{"key":"ENG-2"}}}`)
	c.do(200, `PUT issue/ENG-1?returnIssue=true {"update":{"parent":[{"set":{"none":true}}]}}`).has("fields.parent=absent")
	c.do(200, `PUT issue/ENG-5?returnIssue=true {"fields":{"parent":{"key":"ENG-2"}}}`)
	c.do(200, "GET issue/ENG-2").has("fields.subtasks.*.key=ENG-5")
	c.do(200, "GET issue/ENG-4").has("fields.subtasks.#=0")

	c = dataCenter(t)
	c.do(204, `PUT issue/ENG-1 {"fields":{"customfield_10014":"ENG-3"}}`)
	c.do(200, "GET issue/ENG-1").has("fields.customfield_10014=ENG-3", "fields.parent=absent")
	c.do(200, "GET issue/ENG-5").has("fields.customfield_10014=null", "fields.parent.key=ENG-4")
}

func TestTransitions(t *testing.T) {
	onBoth(t, func(c client) {
		comment := `"update":{"comment":[{"add":{"body":` + c.text("why") + `}}]}`
		c.do(200, "GET issue/OPS-1/transitions").has("transitions.*.to.name=In Progress Escalated Closed Closed")
		c.do(400, `POST issue/OPS-1/transitions {"transition":{"id":"5"}}`)
		c.do(400, `POST issue/OPS-1/transitions {"transition":{"id":"711"}}`)
		c.do(400, `POST issue/OPS-1/transitions {"transition":{"id":"4"},"fields":{"summary":"x"}}`)
		c.do(204, `POST issue/OPS-1/transitions {"transition":{"id":"4"},%s,%s}`, comment, marker)
		c.do(200, "GET issue/OPS-1?expand=changelog").has(
			"fields.status.name=In Progress", "fields.assignee.displayName=Alex Rivera", "fields.comment.total=0",
			"changelog.histories.*.historyMetadata.type=test")

		c.do(200, "GET issue/OPS-1/transitions?expand=transitions.fields&transitionId=5").has("transitions.*.fields.resolution.required=true")
		c.do(400, `POST issue/OPS-1/transitions {"transition":{"id":"5"}}`)
		c.do(204, `POST issue/OPS-1/transitions {"transition":{"id":"5"},"fields":{"resolution":{"name":"Done"}},%s}`, comment)
		c.do(200, "GET issue/OPS-1").has("fields.resolution.name=Done", "fields.comment.total=1")
		c.do(204, `POST issue/OPS-1/transitions {"transition":{"id":"3"}}`)
		c.do(200, "GET issue/OPS-1").has("fields.resolution=null", "fields.resolutiondate=null")
	})
}

func TestAssignee(t *testing.T) {
	onBoth(t, func(c client) {
		own, foreign := "name", "accountId"
		if c.cloud {
			own, foreign = foreign, own
		}
		for _, step := range [][2]string{{c.user("zoe"), "zoe"}, {`{"` + own + `":"-1"}`, "dana"}, {`{"` + own + `":null}`, ""}} {
			c.do(204, "PUT issue/ENG-1/assignee %s", step[0])
			equal(c.t, step[0], c.Issue("ENG-1").Assignee, step[1])
		}
		c.do(400, `PUT issue/ENG-1/assignee {%q:"zoe"}`, foreign)
	})
}

func TestCreate(t *testing.T) {
	onBoth(t, func(c client) {
		const create = `POST issue {"fields":{"project":{"key":%q},"issuetype":{"name":%q},"summary":"S"%s},` + marker + `}`
		c.do(201, create, "ENG", "Task", "").has("key=ENG-9")
		c.do(200, "GET issue/ENG-9?properties=*all").has("properties.plan.id=A", "fields.creator.displayName=Alex Rivera")
		c.do(400, create, "OPS", "Incident", "").has("errors.customfield_10030=Severity is required.")
		c.do(201, create, "OPS", "Incident", `,"customfield_10030":{"value":"Minor"}`).has("key=OPS-4")
		c.do(400, create, "OPS", "Task", `,"customfield_10016":3`)
		c.do(400, create, "OPS", "Story", "")
		c.do(400, create, "HR", "Task", "")
		c.do(400, create, "ENG", "Sub-task", "")
		c.do(201, create, "ENG", "Sub-task", `,"parent":{"key":"ENG-9"}`)
		list := map[bool]string{true: "issueTypes", false: "values"}[c.cloud]
		c.do(200, "GET issue/createmeta/ENG/issuetypes?startAt=3").has(list+".*.name=Epic Sub-task", "total=5")
	})
}

func TestLinks(t *testing.T) {
	onBoth(t, func(c client) {
		for range 2 {
			a := c.do(201, `POST issueLink {"type":{"name":"Blocks"},"inwardIssue":{"key":"ENG-1"},"outwardIssue":{"key":"ENG-2"}}`)
			equal(c.t, "body", a.Body.String(), "")
		}
		id := c.do(200, "GET issue/ENG-1").has("fields.issuelinks.*.outwardIssue.key=ENG-2", "fields.issuelinks.0.inwardIssue=absent").at("fields.issuelinks.0.id")
		c.do(200, "GET issue/ENG-2").has("fields.issuelinks.*.inwardIssue.key=ENG-1", "fields.issuelinks.0.id="+id)
		equal(c.t, "writes at the far end", len(c.WritesTo("ENG-2")), 2)
		c.do(204, "DELETE issueLink/%s", id)
		c.do(404, "DELETE issueLink/%s", id)

		c.do(204, `PUT issue/ENG-1 {"update":{"issuelinks":[{"add":{"type":{"name":"Blocks"},"inwardIssue":{"key":"ENG-2"}}}]}}`)
		equal(c.t, "relation", c.Issue("ENG-1").Links[0].Relation, "is blocked by")
		c.do(400, `PUT issue/ENG-1 {"update":{"issuelinks":[{"remove":{"id":"1"}}]}}`)
		c.do(404, `POST issueLink {"type":{"name":"Blocks"},"inwardIssue":{"key":"ENG-1"},"outwardIssue":{"key":"HR-1"}}`)
	})
}

func TestRemoteLinksUpsert(t *testing.T) {
	onBoth(t, func(c client) {
		const put = `POST issue/ENG-1/remotelink {"globalId":"g/1","object":{"url":"https://example.com","title":%q}}`
		id := c.do(201, put, "one").at("id")
		c.do(200, put, "two").has("id=" + id)
		c.do(200, "GET issue/ENG-1/remotelink?globalId=g/1").has("object.title=two")
		c.do(200, "GET issue/ENG-1/remotelink").has("#=1")
		c.do(204, "DELETE issue/ENG-1/remotelink/%s", id)
		c.do(404, "GET issue/ENG-1/remotelink?globalId=g/1")
	})
}

const started = `"started":"2026-01-31T09:00:00.000+0000"`

func TestWorklogs(t *testing.T) {
	onBoth(t, func(c client) {
		id := c.do(201, `POST issue/ENG-4/worklog {%s,"timeSpent":"90m",%s}`, started, marker).has("timeSpentSeconds=5400").at("id")
		c.do(201, `POST issue/ENG-4/worklog?adjustEstimate=leave {%s,"timeSpentSeconds":3600}`, started)
		c.do(200, "GET issue/ENG-4").has("fields.timetracking.remainingEstimate=6h 30m", "fields.timespent=9000")
		c.do(200, "GET issue/ENG-4/worklog?expand=properties").has("worklogs.0.properties.0.key=" + map[bool]string{true: "plan", false: "absent"}[c.cloud])
		c.do(204, "DELETE issue/ENG-4/worklog/%s", id)
		c.do(200, "GET issue/ENG-4").has("fields.timeestimate=28800", "fields.worklog.total=1")
		c.do(400, `POST issue/ENG-4/worklog {%s,"timeSpent":"soon"}`, started)
		c.do(map[bool]int{true: 400, false: 201}[c.cloud], `POST issue/ENG-4/worklog {"timeSpent":"1h"}`)
	})
}

func TestSprints(t *testing.T) {
	onBoth(t, func(c client) {
		sprints := func() string { return strings.Join(c.Issue("ENG-4").Fields[c.FieldID("Sprint")], " ") }
		c.do(200, "GET /rest/agile/1.0/board?projectKeyOrId=ENG").has("values.*.type=scrum kanban")
		c.do(200, "GET /rest/agile/1.0/board/1/sprint?state=active,future&maxResults=2").has("values.*.id=12 13", "isLast=false")
		c.do(400, `POST /rest/agile/1.0/sprint/11/issue {"issues":["ENG-4"]}`)
		c.do(204, `POST /rest/agile/1.0/sprint/13/issue {"issues":["ENG-4"]}`)
		equal(c.t, "sprints", sprints(), "11 13")
		c.do(204, `POST /rest/agile/1.0/backlog/issue {"issues":["ENG-4"]}`)
		equal(c.t, "sprints", sprints(), "11")
	})
}

func TestDroppedMarkersAndFields(t *testing.T) {
	c := cloud(t)
	c.DropMarkers(true)
	c.DropField("assignee", true)
	c.do(204, `PUT issue/ENG-1 {"fields":{"summary":"New","assignee":%s},%s}`, c.user("zoe"), marker)
	c.do(200, "GET issue/ENG-1?properties=plan&expand=changelog").has(
		"fields.summary=New", "fields.assignee=null", "properties={}", "changelog.histories.*.historyMetadata=absent")
	c.do(201, `POST issue/HELP-1/comment?expand=properties {"body":%s,"properties":[{"key":"plan","value":1},{"key":"sd.public.comment","value":{"internal":true}}]}`,
		c.text("note")).has("jsdPublic=false", "properties.*.key=sd.public.comment")
	c.DropMarkers(false)
	c.do(201, `POST issue/HELP-1/comment?expand=properties {"body":%s,%s}`, c.text("hello"), marker).has("jsdPublic=true", "properties.*.key=plan")
}

func TestADF(t *testing.T) {
	c := cloud(t)
	inline := func(nodes string) string { return `{"type":"paragraph","content":[` + nodes + `]}` }
	for _, bad := range []string{
		`null`, `{"type":"text","text":"bare"}`, `{"type":"bulletList","content":[]}`, `{"type":"heading"}`,
		`{"type":"paragraph","attrs":{"align":"left"}}`, `{"type":"blockquote","content":[{"type":"rule"}]}`,
		`{"type":"codeBlock","content":[{"type":"text","text":"a","marks":[{"type":"em"}]}]}`,
		inline(`{"type":"text","text":""}`), inline(`{"type":"mention"}`),
		inline(`{"type":"text","text":"a","marks":[{"type":"code"},{"type":"strong"}]}`),
	} {
		c.do(400, `POST issue/ENG-1/comment {"body":%s}`, document(bad)).has("errorMessages.*=INVALID_INPUT")
	}
	c.do(400, `POST issue/ENG-1/comment {"body":"a string"}`)
	c.do(201, `POST issue/ENG-1/comment {"body":%s}`, document(inline(`{"type":"text","text":"a"},{"type":"text","text":"b"}`))).
		has("body.content.0.content.*.text=ab")
	const unknown = `{"attrs":{"n":1},"extra":[true],"type":"fromTheFuture"}`
	c.do(201, `POST issue/ENG-1/comment {"body":%s}`, document(unknown)).has("body.content.0=" + unknown)
}
