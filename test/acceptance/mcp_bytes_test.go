package acceptance_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

// weigh calls a tool, and counts the whole result: its text, its structured content and the notice.
func (c mcpClient) weigh(tool, arguments string) (r commands.Result, bytes int) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	noError(c.t, err)
	noError(c.t, json.Unmarshal([]byte(result.Content[0].(*sdk.TextContent).Text), &r))
	return r, received(c.t, result)
}

func received(t *testing.T, result *sdk.CallToolResult) int {
	t.Helper()
	data, err := json.Marshal(result)
	noError(t, err)
	return len(data)
}

// requireBytes logs a row that `make bench-peers` prints.
func requireBytes(t *testing.T, what string, bytes, most int) {
	t.Helper()
	if t.Logf("%s: %d bytes", what, bytes); bytes > most {
		t.Errorf("%s takes more than %d bytes", what, most)
	}
}

func TestAnswersAboutALargeSetAreSmallAndHideNothing(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	var steps []string
	for i := range 250 {
		sim.Add(jirasim.Seed{Project: "ENG", Summary: fmt.Sprint("Old ", i)})
		steps = append(steps,
			fmt.Sprintf(`{"operation":"comment.add","key":"ENG-%d","input":{"text":"Closed in the clean-up, as item %d."}}`, i+9, i),
			fmt.Sprintf(`{"operation":"field.update","key":"ENG-%d","input":{"priority":"Low"}}`, i+9))
	}
	c := startMCP(t, u, mcpOptions{})
	set, bytes := c.weigh("ledger_plan", `{"steps":[`+strings.Join(steps, ",")+`]}`)
	if noError(t, set.Err()); set.Counts[ledger.Planned] != 500 || set.Next != "planledger apply "+string(set.PlanID) {
		t.Fatalf("planning gave %s", ledger.MustJSON(set))
	}
	requireBytes(t, "planning 500 steps", bytes, 4000)

	show := func(more string) string { return fmt.Sprintf(`{"planId":%q,%s}`, set.PlanID, more) }
	pages, targets := "", 0
	for cursor := set.Cursor; cursor != ""; {
		page := c.result("ledger_show", show(`"cursor":"`+cursor+`"`))
		for _, group := range page.Grouped {
			targets += len(group.Targets)
		}
		pages, cursor = pages+string(ledger.MustJSON(page.Grouped)), page.Cursor
	}
	for i := range 250 {
		if !strings.Contains(pages, fmt.Sprintf("as item %d.", i)) {
			t.Fatalf("no page has the text of comment %d", i)
		}
	}
	if whole := c.result("ledger_show", show(`"detail":true`)); targets != 500 || len(whole.Steps) != 500 {
		t.Errorf("the pages have %d steps, and the whole set %d", targets, len(whole.Steps))
	}
	for _, wrong := range []string{`"cursor":"step-501"`, `"cursor":"step-0"`, `"cursor":"7"`, `"detail":"yes"`} {
		c.fails(ledger.InputInvalid, "ledger_show", show(wrong))
	}

	applied, bytes := c.weigh("ledger_apply", planIDArgument(set.PlanID))
	if applied.Counts[ledger.Applied] != 500 {
		t.Fatalf("applying gave %s", ledger.MustJSON(applied))
	}
	requireBytes(t, "applying 500 steps", bytes, 2000)

	list, bytes := c.weigh("ledger_list", `{}`)
	requireBytes(t, "ledger_list with no arguments", bytes, 4000)
	if next := c.result("ledger_list", `{"cursor":"`+list.Cursor+`"}`); len(next.Plans) != len(list.Plans) || next.Plans[0].PlanID == list.Plans[0].PlanID {
		t.Errorf("the second page is %s", ledger.MustJSON(next))
	}
}

func TestASampleOfASetShowsItsFailure(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	for i := range 30 {
		sim.Add(jirasim.Seed{Project: "ENG", Summary: fmt.Sprint("Old ", i), Labels: []string{"old"}})
	}
	c := startMCP(t, u, mcpOptions{})
	set := c.gives(ledger.Planned, "jira_write_plan", `{"operation":"field.update","jql":"labels = old","input":{"priority":"Low"}}`)
	sim.Edit("ENG-30", "priority", "High")
	r := c.result("ledger_apply", planIDArgument(set.PlanID))
	if r.Error == nil || len(r.Steps) != 1 || r.Steps[0].Target != "ENG-30" || r.Steps[0].Failure.Code != ledger.Conflict {
		t.Errorf("applying gave %s", ledger.MustJSON(r))
	}
}

func TestATicketsWholeFlowIsSmall(t *testing.T) {
	t.Parallel()
	side := newParitySide(t)
	c, total, once := startMCP(t, side.User, mcpOptions{}), 0, 0
	call := func(tool, arguments string, code ledger.Code) ledger.ID {
		t.Helper()
		result, err := c.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		noError(t, err)
		var r struct {
			PlanID ledger.ID
			Error  *ledger.Error
		}
		text := result.Content[0].(*sdk.TextContent).Text
		if noError(t, json.Unmarshal([]byte(text), &r)); ledger.CodeOf(commands.Result{Error: r.Error}.Err()) != code {
			t.Fatalf("%s gave %s", tool, text)
		}
		total, once = total+received(t, result), once+len(text)
		return r.PlanID
	}
	const run = `{"kind":"build","buildId":103}`
	call("jira_full", `{"keys":["ENG-1"]}`, "")
	call("azure_devops_diagnose_failure", run, "")
	bug := call("ledger_plan", `{"steps":[
		{"id":"bug","operation":"issue.create","input":{"project":"ENG","issueType":"Bug","summary":"The build fails","description":"See build 103."}},
		{"operation":"link.add","key":"@bug","input":{"relation":"blocks","issue":"ENG-1"}},
		{"operation":"link.add","key":"@bug","input":{"url":"https://ci.example.com/103","title":"Build 103"}},
		{"operation":"comment.add","key":"ENG-1","input":{"text":"Filed a bug for the failed build."}}]}`, "")
	call("ledger_apply", planIDArgument(bug), "")
	rerun := call("azure_devops_rerun", run, ledger.ApprovalRequired)
	side.Person("approve", string(rerun), "--yes").Wait().OK()
	call("ledger_apply", planIDArgument(rerun), "")
	call("azure_devops_get_status", `{"kind":"build","buildId":103,"waitSeconds":1}`, "")
	requireBytes(t, "a ticket's whole flow, the text alone", once, 8000)
	requireBytes(t, "a ticket's whole flow", total, 19_000)
}
