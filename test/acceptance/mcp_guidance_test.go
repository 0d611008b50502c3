package acceptance_test

import (
	"os"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
)

func TestAnAnswerSaysWhatToDoInstead(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newParitySide(t).User, mcpOptions{})
	for _, row := range []struct {
		tool, arguments string
		code            ledger.Code
		says            []string
	}{
		{"jira_write_plan", `{"operation":"description.update","key":"ENG-1","input":{"section":"Nowhere","text":"x"}}`, ledger.InputInvalid, []string{"new section, give append"}},
		{"ledger_plan", `{"steps":[{"operation":"field.update","key":"ENG-1","input":{"labels.add":"x"}}]}`, ledger.FieldNotAllowed, []string{`{"labels": {"add": [...]}}`}},
		{"azure_devops_get_status", `{"buildId":103}`, ledger.InputInvalid, []string{"Always give kind: build, pipelineRun"}},
		{"azure_devops_list_builds", `{"pipelineId":10}`, ledger.InputInvalid, []string{`kind: is required; with pipelineId it is "pipeline"`}},
		{"azure_devops_rerun", `{"kind":"build","buildId":103}`, ledger.ApprovalRequired, []string{"was made", "Do not plan it again", "planledger approve", "ledger_apply"}},
	} {
		e := c.fails(row.code, row.tool, row.arguments)
		requireText(t, e.Message+" "+e.Hint, row.says...)
	}
	requireText(t, c.text("jira_full", `{"keys":["ENG-1"]}`), `"links":[]`)
	if found := c.text("jira_search", `{"jql":"key = ENG-4"}`); strings.Contains(found, `"links"`) {
		t.Errorf("a search reads no links, and gave %s", found)
	}
}

func TestAHintDoesNotLeadPastAnothersDecision(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	u.SetPolicy(`rules: [{operation: comment.add, effect: approve}, {operation: worklog.add, effect: deny}]`)
	c := startMCP(t, u, mcpOptions{})

	rejected := u.Plan("comment.add", "ENG-1", "text=Once.")
	u.Person("reject", rejected).Wait().OK()
	for _, tool := range []string{"ledger_apply", "ledger_retry"} {
		requireText(t, c.fails(ledger.PlanClosed, tool, planIDArgument(rejected)).Hint, "Do not plan it again unless")
	}

	const worklog = `{"operation":"worklog.add","key":"ENG-1","input":{"timeSpent":"1h"}}`
	requireText(t, c.fails(ledger.PolicyDenied, "jira_write_plan", worklog).Hint, "do not work around")

	replaced, beside := u.Plan("field.update", "ENG-2", "summary=Mine"), u.Plan("field.update", "ENG-2", "priority=Low")
	sim.Edit("ENG-2", "summary", "Theirs")
	requireText(t, c.fails(ledger.Conflict, "ledger_apply", planIDArgument(replaced)).Hint, "which value is right")
	requireText(t, c.fails(ledger.Conflict, "ledger_apply", planIDArgument(beside)).Hint, "planledger retry "+beside)
	c.gives(ledger.Planned, "ledger_retry", planIDArgument(beside))
}

func TestAWaitingPlanCanMakeWayForASetThatHoldsItsWrite(t *testing.T) {
	t.Parallel()
	u, _ := jiraUser(t)
	c := startMCP(t, u, mcpOptions{})
	bare := u.Plan("sprint.close", "", "sprint=active")
	const moving = `{"operation":"sprint.close","input":{"sprint":"active","moveUnfinishedTo":"next"}}`
	requireText(t, c.fails(ledger.Duplicate, "jira_write_plan", moving).Hint, bare, "cancel it and plan this again")
	c.gives(ledger.Cancelled, "ledger_cancel", planIDArgument(bare))
	if set := c.gives(ledger.Planned, "jira_write_plan", moving); len(set.Steps) < 2 {
		t.Errorf("no issue is moved in %s", ledger.MustJSON(set))
	}
}

func TestAnAppliedStepGivesTheRealKeys(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newParitySide(t).User, mcpOptions{})
	set := c.gives(ledger.Planned, "ledger_plan", `{"steps":[
		{"id":"a","operation":"issue.create","input":{"project":"ENG","issueType":"Epic","summary":"One"}},
		{"id":"b","operation":"issue.create","input":{"project":"ENG","issueType":"Story","summary":"Two","parent":"@a"}},
		{"operation":"link.add","key":"@a","input":{"relation":"blocks","issue":"@b"}},
		{"operation":"comment.add","key":"@a","input":{"text":"Ask @a team"}}]}`)
	steps := c.gives(ledger.Applied, "ledger_apply", `{"planId":"`+string(set.PlanID)+`","detail":true}`).Steps
	a, b, link, comment := steps[0], steps[1], steps[2], steps[3]
	requireText(t, link.Summary, a.Key+" blocks "+b.Key)
	requireText(t, string(ledger.MustJSON(comment.IntendedAfter)), "Ask @a team")
	if shown := string(ledger.MustJSON(steps[1:3])) + comment.Summary + comment.Target; strings.Contains(shown, "@a") || strings.Contains(shown, "@b") {
		t.Errorf("a name is left in %s", shown)
	}
}

func TestTheSkillsChangeSetApplies(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	skill, err := os.ReadFile("../../commands/internal/agents/SKILL.md")
	noError(t, err)
	_, steps, _ := strings.Cut(string(skill), "<<'EOF'")
	steps, _, _ = strings.Cut(steps, "EOF")
	u.OK("apply", string(u.Stdin(steps).OK("plan", "-").Result().PlanID))
	requireWrites(t, sim, 5)
}

func TestAnUnselectedLogPointsToTheFailedOne(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newParitySide(t).User, mcpOptions{})
	requireText(t, c.text("azure_devops_get_logs", `{"kind":"build","buildId":102}`), "ado logs --build-id 102 --log-id 2`")
	requireText(t, c.text("azure_devops_get_logs", `{"kind":"build","buildId":102,"logId":2}`), "undefined: discountFor")
	if passed := c.text("azure_devops_get_logs", `{"kind":"build","buildId":101}`); strings.Contains(passed, "failed task") {
		t.Errorf("nothing failed in %s", passed)
	}
}

func TestAListedStepNamesItsSet(t *testing.T) {
	t.Parallel()
	u, _ := jiraUser(t)
	c := startMCP(t, u, mcpOptions{})
	set := c.gives(ledger.Planned, "jira_write_plan", `{"operation":"comment.add","jql":"key in (ENG-1, ENG-2)","input":{"text":"Seen."}}`)
	c.gives(ledger.Applied, "ledger_apply", planIDArgument(string(set.PlanID)))
	requireText(t, c.text("ledger_list", `{"key":"ENG-1"}`), `"setId":"`+string(set.PlanID))
}
