package jira_test

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// Each recorded exchange with an endpoint that the connector uses goes through the client. One that no case here
// knows fails the test.
func TestCassettesReplayThroughTheClient(t *testing.T) {
	t.Parallel()
	all, files, exchanges := allCassettes(t), 0, 0
	for _, c := range all {
		ours := slices.DeleteFunc(slices.Clone(c.Interactions), func(e exchange) bool { return neverSent.MatchString(e.route()) })
		if len(ours) == 0 {
			continue
		}
		files, exchanges = files+1, exchanges+len(ours)
		t.Run(c.name, func(t *testing.T) {
			for p := play(t, c); p.played() < len(c.Interactions); {
				at := p.played()
				switch e := c.Interactions[at]; {
				case neverSent.MatchString(e.route()):
					p.skip()
				case recordedWrites(c, e) != nil:
					p.write(e)
				default:
					p.read(e)
				}
				if p.played() == at {
					t.Fatalf("%s was not replayed", c.Interactions[at].route())
				}
			}
		})
	}
	t.Logf("%d of %d cassettes, with %d exchanges", files, len(all), exchanges)
}

// ask makes the client's call for a recorded read. If its result is one list of the reply, it names that.
func (p *player) ask(e exchange) (result any, list string, err error) {
	ctx, c := p.Context(), p.client
	view := rest.View{Fields: strings.Split(e.parameter("fields"), ","), Expand: strings.Fields(e.parameter("expand"))}
	var body struct {
		JQL     string
		Queries []string
	}
	_ = ledger.Unmarshal(ledger.JSON(e.Request.Body), &body) // A GET has none.
	switch e.route() {
	case "GET serverInfo":
		result, err = c.ServerInfo(ctx)
	case "GET myself":
		result, err = c.Myself(ctx)
	case "GET user/search":
		result, err = c.Users(ctx, e.parameter("query")+e.parameter("username"), "")
	case "GET project/*":
		result, err = c.Project(ctx, e.variable(0))
	case "GET project/*/versions":
		result, err = c.Versions(ctx, e.variable(0))
	case "GET issueLinkType":
		result, err = c.LinkTypes(ctx)
		list = "issueLinkTypes"
	case "GET issue/*":
		var issue *rest.Issue
		if issue, err = c.Issue(ctx, e.variable(0), view); err != nil || e.parameter("fields") != rest.AttachmentField {
			return issue, "", err
		}
		files, err := issue.Attachments()
		return map[string]map[string][]rest.Attachment{"fields": {rest.AttachmentField: files}}, "", err
	case "GET issue/*/transitions":
		result, err = c.Transitions(ctx, e.variable(0))
		list = "transitions"
	case "GET issue/*/changelog":
		result, err = rest.Collect(c.Histories(ctx, e.variable(0)))
		list = "values"
	case "GET issue/createmeta/*/issuetypes":
		result, err = c.IssueTypes(ctx, e.variable(0))
		list = "values"
	case "GET issue/createmeta/*/issuetypes/*":
		screen, err := c.CreateScreen(ctx, e.variable(0), e.variable(1))
		place := func(f rest.Field) int { return strings.Index(e.Response.Body, `"fieldId":"`+f.FieldID+`"`) }
		return slices.SortedFunc(maps.Values(screen), func(a, b rest.Field) int { return place(a) - place(b) }), "values", err
	case "GET search", "GET search/jql":
		result, err = c.SearchPage(ctx, e.parameter("jql"), view, 50, e.parameter("nextPageToken"))
	case "POST search":
		// Only a search that is too long for a URL is posted.
		result, err = c.SearchPage(ctx, body.JQL+strings.Repeat(" ", 5000), rest.View{}, 0, "")
	case "POST jql/parse":
		complaints, err := c.Complaints(ctx, body.Queries[0])
		if strings.Contains(e.Response.Body, `"errors":["`) {
			return map[string][]map[string][]string{"queries": {{"errors": complaints}}}, "", err
		}
		return map[string][]map[string][]string{"queries": {{"warnings": complaints}}}, "", err
	case "GET secure/attachment/*/*":
		file, err := c.OpenAttachment(ctx, rest.Attachment{ID: rest.ID(e.variable(0)), Name: e.variable(1), Size: int64(len(e.Response.Body))})
		must(p.T, err)
		defer file.Close()
		content, err := io.ReadAll(file)
		return string(content), "", err
	case "GET board":
		result, err = c.Boards(ctx, "")
		list = "values"
	case "GET board/*":
		result, err = c.Board(ctx, e.variable(0))
	case "GET board/*/sprint":
		result, err = c.Sprints(ctx, []rest.Board{{ID: rest.ID(e.variable(0))}}, rest.OpenStates)
		list = "values"
	case "GET sprint/*":
		result, err = c.Sprint(ctx, e.variable(0))
	}
	return result, list, err
}

// read holds each member of the client's result to the recorded one.
func (p *player) read(e exchange) {
	first := p.played()
	result, list, err := p.ask(e)
	if p.played() == first {
		return
	}
	if e.Response.Status >= 400 {
		p.refusal(e, err, map[int]ledger.Code{400: ledger.InputInvalid, 403: ledger.AuthFailed, 404: ledger.NotFound}[e.Response.Status])
		return
	}
	must(p.T, err)
	recorded := parsed(e.Response.Body)
	if list != "" {
		items := []any{}
		for _, page := range p.Interactions[first:p.played()] {
			items = append(items, parsed(page.Response.Body).(map[string]any)[list].([]any)...)
		}
		recorded = items
	}
	want, compared := map[string]string{}, 0
	members(recorded, "", func(path string, value any) { want[path] = worded(value) })
	members(parsed(jsonOf(result)), "", func(path string, value any) {
		if recorded := want[path]; recorded != "" {
			if compared++; worded(value) != recorded && (value != nil || recorded != worded([]any{})) {
				p.Errorf("%s: the client has %q at %s, and the recording %q", e.route(), worded(value), path, recorded)
			}
		}
	})
	if compared == 0 {
		p.Errorf("%s: the client's result shares nothing with the recording", e.route())
	}
}

// worded gives one spelling to a time, and to an id whether it is a number or a string.
func worded(value any) string {
	switch value := value.(type) {
	case nil, map[string]any:
		return ""
	case []any:
		return fmt.Sprintf("a list of %d", len(value))
	case string:
		for _, layout := range []string{rest.TimeLayout, time.RFC3339} {
			if at, err := time.Parse(layout, value); err == nil {
				return at.UTC().String()
			}
		}
		return value
	}
	return jsonOf(value)
}

// refusal checks an error's code, and that it passes on Jira's reasons. A missing issue has words of our own.
func (p *player) refusal(e exchange, err error, code ledger.Code) {
	if ledger.CodeOf(err) != code {
		p.Fatalf("%s: got %v, want %s", e.route(), err, code)
	}
	members(parsed(e.Response.Body), "", func(_ string, value any) {
		if reason, ok := value.(string); ok && code != ledger.NotFound && !strings.Contains(err.Error(), reason) {
			p.Errorf("%q lacks %q", err, reason)
		}
	})
}

// recordedWrites gives the operations on the sample site whose last sends what a recorded write did. LAST stands for
// the id of what the one before it made.
func recordedWrites(c cassette, e exchange) []string {
	has := func(text string) bool { return strings.Contains(e.Request.Body, text) }
	const dates = `"startDate":"2030-08-17","endDate":"2030-08-31"`
	const comment, watch = `comment.add ENG-1 {"text":"Hi"}`, `watcher.add ENG-1 {"user":"dana"}`
	const closeSprint = `sprint.close {"board":1,"sprint":"ENG Sprint 12"}`
	switch route := e.route(); {
	case route == "POST issue" && c.cloud():
		return []string{`issue.create {"project":"ENG","issueType":"Task","summary":"S"}`}
	case route == "POST issue":
		return []string{`issue.create {"project":"ENG","issueType":"Task","summary":"S","description":"D","priority":"High","labels":["a"]}`}
	case route == "PUT issue/*" && has(`"parent":null`):
		return []string{`field.update ENG-6 {"parent":null}`}
	case route == "PUT issue/*" && has(`"parent"`):
		return []string{`field.update ENG-2 {"parent":"ENG-3"}`}
	case route == "POST sprint/*" && has(`"active"`):
		return []string{closeSprint, `sprint.start {"board":1,"sprint":"ENG Sprint 13",` + dates + `}`}
	}
	return map[string][]string{
		"PUT issue/*":              {`field.update ENG-1 {"summary":"S"}`},
		"PUT issue/*/assignee":     {`assignee.update ENG-1 {"assignee":"dana"}`},
		"POST issue/*/transitions": {`status.transition ENG-1 {"status":"In Progress"}`},
		"POST issue/*/comment":     {comment},
		"DELETE issue/*/comment/*": {comment, `comment.delete ENG-1 {"id":"LAST"}`},
		"POST issue/*/worklog":     {`worklog.add ENG-1 {"timeSpent":"1h"}`},
		"POST issueLink":           {`link.add ENG-1 {"relation":"blocks","issue":"ENG-2"}`},
		"POST issue/*/watchers":    {watch},
		"DELETE issue/*/watchers":  {watch, `watcher.remove ENG-1 {"user":"dana"}`},
		"POST sprint":              {`sprint.create {"board":1,"name":"New","goal":"G",` + dates + `}`},
		"POST sprint/*":            {closeSprint},
		"POST sprint/*/issue":      {`sprint.move ENG-1 {"sprint":"active"}`},
	}[e.route()]
}

// Jira takes a thing's id where it takes its key or its name, and a worklog's time in seconds as well as in words.
var sameMembers = strings.NewReplacer(".key", ".id", ".name", ".id", "timeSpentSeconds", "timeSpent")

// write has the connector make the same write on a simulator. Its request must have the recorded one's members, and
// the simulator's reply the recorded one's. Then the client gets the recorded reply.
func (p *player) write(e exchange) {
	sent := p.simulated(e)
	if got := routeOf(sent.Request.Method, sent.Request.Path); got != e.route() {
		p.Errorf("the connector sends %s, and the recording has %s", got, e.route())
	}
	ours := map[string]string{}
	for path, kind := range shapeOf(sent.Request.Body) {
		ours[sameMembers.Replace(path)] = kind
	}
	for path, kind := range shapeOf(e.Request.Body) {
		if have, found := ours[sameMembers.Replace(path)]; !found || have != kind && path != ".timeSpent" {
			p.Errorf("%s: the connector's %s lacks the recorded %s, a %s", e.route(), sent.Request.Body, path, kind)
		}
	}
	if name, _, _ := strings.Cut(e.Request.Query, "="); name != "" && sent.parameter(name) == "" {
		p.Errorf("%s: the connector's request lacks the parameter %s", e.route(), name)
	}

	request := ledger.Request{Method: e.Request.Method, Path: e.Request.Path + "?" + e.Request.Query, Body: ledger.JSON(sent.Request.Body)}
	reply, err := p.client.Write(p.Context(), request, "", ledger.Deadline{})
	if e.Response.Status >= 400 {
		p.refusal(e, err, ledger.WriteRejected)
		return
	}
	if must(p.T, err); string(reply) != e.Response.Body {
		p.Errorf("%s: the client gives %s for %s", e.route(), reply, e.Response.Body)
	}
	// The recorded edits did not ask for the issue in the reply. The simulator's own test sends them as they were.
	if sent.parameter("returnIssue") == "" {
		checkReply(p.T, e, sent)
	}
}
