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
