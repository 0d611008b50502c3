package simulator_test

import (
	"fmt"
	"strconv"
	"testing"

	sim "github.com/planledger/planledger/connectors/jira/simulator"
)

type probe func(client) string

// after sends a request, and reads a path of the reply to a second one.
func after(write, read, path string) probe {
	return func(c client) string {
		c.send("%s", write)
		return c.send("%s", read).at(path)
	}
}

func reads(request, path string) probe {
	return func(c client) string { return c.send("%s", request).at(path) }
}

func status(request string) probe {
	return func(c client) string { return strconv.Itoa(c.send("%s", request).Code) }
}

func moves(key, request string) probe {
	return func(c client) string {
		before := c.Issue(key).Updated
		c.send("%s", request)
		return strconv.FormatBool(c.Issue(key).Updated.After(before))
	}
}

// crowded runs a probe once ENG-2 has 120 comments and changes, and ENG as many more issues.
func crowded(p probe) probe {
	return func(c client) string {
		for i := range 120 {
			c.Comment("ENG-2", "x")
			c.Edit("ENG-2", "summary", fmt.Sprint(i))
			c.Add(sim.Seed{Project: "ENG"})
		}
		return p(c)
	}
}

func TestEveryAssumptionGoesBothWays(t *testing.T) {
	const (
		get      = "GET issue/ENG-2?expand=changelog,transitions.fields&properties=plan"
		linkEdit = `PUT issue/ENG-2 {"update":{"issuelinks":[{"add":{"type":{"name":"Blocks"},"outwardIssue":{"key":"ENG-1"}}}]},` + marker + `}`
		history  = "changelog.histories.*.historyMetadata.type"
	)
	edit := func(fields string) string { return `PUT issue/ENG-2 {"fields":{` + fields + `},` + marker + `}` }
	titled := document(`{"type":"paragraph","content":[{"type":"text","text":"a","marks":[{"type":"link","attrs":{"href":"h","title":"t"}}]}]}`)
	codeItem := document(`{"type":"bulletList","content":[{"type":"listItem","content":[{"type":"codeBlock"}]}]}`)
	manyLinks := func(c client) string {
		for range 2000 {
			c.Link(c.Add(sim.Seed{Project: "ENG"}), "Relates", "ENG-2")
		}
		return status(linkEdit)(c)
	}
	for _, row := range []struct {
		assumption   sim.Assumption
		deployment   sim.Deployment
		probe        probe
		holds, fails string
	}{
		{sim.UserNameHeader, sim.DataCenter, func(c client) string { return c.with("bad").send(get).Header().Get("X-AUSERNAME") }, "anonymous", ""},
		{sim.CalledServer, sim.DataCenter, reads("GET serverInfo", "deploymentType"), "Server", "DataCenter"},
		{sim.EnglishMessages, sim.Cloud, reads(edit(`"summary":""`), "errors.summary"), "Summary is required.", "Die Anfrage wurde abgelehnt."},
		{sim.TransitionFieldsOnGet, sim.Cloud, reads(get, "transitions.0.fields"), "{}", "absent"},
		{sim.OldestCommentsEmbedded, sim.Cloud, crowded(reads(get, "fields.comment.startAt")), "0", "100"},
		{sim.LongChangelogEmbedded, sim.Cloud, crowded(reads(get, "changelog.histories.0.items.0.toString")), "119", "80"},
		{sim.LongSearchPages, sim.DataCenter, crowded(reads("GET search?jql=project=ENG&maxResults=5000&fields=key", "issues.#")), "128", "100"},
		{sim.UnknownKeyRefused, sim.DataCenter, status("GET search?jql=key=ENG-99"), "400", "200"},
		{sim.SideWritesMoveUpdated, sim.Cloud, moves("ENG-2", `POST /rest/agile/1.0/sprint/12/issue {"issues":["ENG-2"]}`), "true", "false"},
		{sim.LinksMoveBothEnds, sim.Cloud, moves("ENG-1", linkEdit), "true", "false"},
		{sim.PropertyLeavesUpdated, sim.Cloud, moves("ENG-2", `PUT issue/ENG-2/properties/p {}`), "false", "true"},
		{sim.TransitionDropsProperties, sim.Cloud, after(`POST issue/ENG-2/transitions {"transition":{"id":"21"},`+marker+`}`, get, "properties.plan.id"), "absent", "A"},
		{sim.IdleEditLeavesNoHistory, sim.Cloud, after(edit(`"labels":[]`), get, history), "", "test"},
		{sim.EditIsAtomic, sim.Cloud, after(edit(`"summary":""`), get, "properties.plan.id"), "absent", "A"},
		{sim.LinkEditKeepsHistory, sim.Cloud, after(linkEdit, get, history), "test", "absent"},
		{sim.InternalOnlyOnServiceDesk, sim.Cloud, reads(`POST issue/ENG-2/comment {"body":`+titled+`,"properties":[{"key":"sd.public.comment","value":{"internal":true}}]}`, "jsdPublic"), "true", "false"},
		{sim.EditHonoursScreens, sim.DataCenter, status(edit(`"customfield_10036":"x"`)), "400", "204"},
		{sim.ParentChangeRefused, sim.DataCenter, status(edit(`"parent":{"key":"ENG-3"}`)), "400", "204"},
		{sim.DenseKeys, sim.Cloud, reads(`POST issue {"fields":{"project":{"key":"ENG"},"issuetype":{"name":"Task"},"summary":"S"}}`, "key"), "ENG-9", "ENG-10"},
		{sim.TimeSpentReworded, sim.Cloud, reads(`POST issue/ENG-2/worklog {"timeSpent":"90m",`+started+`}`, "timeSpent"), "1h 30m", "90m"},
		{sim.StrictStarted, sim.Cloud, status(`POST issue/ENG-2/worklog {"timeSpent":"1h","started":"2026-01-31T09:00:00Z"}`), "400", "201"},
		{sim.KanbanRefusesSprints, sim.Cloud, status("GET /rest/agile/1.0/board/2/sprint"), "400", "200"},
		{sim.NullSprintIsBacklog, sim.Cloud, status(edit(`"customfield_10020":null`)), "204", "400"},
		{sim.SprintsAsStrings, sim.DataCenter, reads("GET issue/ENG-6", "fields.customfield_10020.0.id"), "absent", "13"},
		{sim.ChildByValue, sim.Cloud, status(edit(`"customfield_10032":{"value":"Europe","child":{"value":"Dublin"}}`)), "204", "400"},
		{sim.GroupByName, sim.Cloud, status(edit(`"customfield_10039":{"name":"engineering"}`)), "204", "400"},
		{sim.NullClearsLists, sim.Cloud, status(edit(`"labels":null`)), "204", "400"},
		{sim.LabelsSorted, sim.Cloud, after(edit(`"labels":["b","a"]`), get, "fields.labels.*"), "a b", "b a"},
		{sim.StrictShortText, sim.Cloud, status(edit(`"labels":["a b"]`)), "400", "204"},
		{sim.WorklogsAndLinksCapped, sim.Cloud, manyLinks, "413", "204"},
		{sim.AttachmentNamesKept, sim.Cloud, secondNameKept, "true", "false"},
		{sim.LostImagesAreDeleted, sim.Cloud, attachmentsAfterAnImageIsLost, "0", "1"},
		{sim.ADFRewritten, sim.Cloud, after(edit(`"description":`+titled), get, "fields.description.content.0.content.0.marks.0.attrs.title"), "absent", "t"},
		{sim.ListItemsStartWithParagraph, sim.Cloud, status(edit(`"description":` + codeItem)), "400", "204"},
		{sim.WikiTrimmed, sim.DataCenter, after(edit(`"description":"a\nb\n"`), get, "fields.description"), "a\nb", "a\r\nb\r\n"},
	} {
		t.Run(string(row.assumption), func(t *testing.T) {
			options := sim.Options{Deployment: row.deployment}
			equal(t, "as assumed", row.probe(newClient(t, options)), row.holds)
			options.Flip = []sim.Assumption{row.assumption}
			equal(t, "flipped", row.probe(newClient(t, options)), row.fails)
			options.Flip, options.Contrary = nil, true
			equal(t, "on a contrary site", row.probe(newClient(t, options)), row.fails)
		})
	}
}
