package acceptance_test

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/commands"
	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

// parityCase is one thing to do, as a command and as a tool. $ID is the last plan that was made.
type parityCase struct {
	command         []string
	tool, arguments string
	code            ledger.Code
	before          func(*jirasim.Server)
}

// everyTool lists, in order, the tools that parityCases calls. Other tests expect the server to offer exactly these.
func everyTool() (names []string) {
	for _, c := range parityCases() {
		names = append(names, c.tool)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func parityCases() []parityCase {
	same := func(command, tool, arguments string, code ledger.Code) parityCase {
		return parityCase{command: strings.Fields(command), tool: tool, arguments: arguments, code: code}
	}
	plan := func(operation, key, input string, code ledger.Code) parityCase {
		return parityCase{
			command: []string{"jira", "write-plan", "--operation", operation, "--key", key, "--input", input, "--reason", "Why"},
			tool:    "jira_write_plan", arguments: `{"operation":"` + operation + `","key":"` + key + `","input":` + input + `,"reason":"Why"}`, code: code,
		}
	}
	const id, run, ado = `{"planId":"$ID"}`, `{"kind":"build","buildId":103}`, "azure_devops_"
	conflicting := same("apply $ID", "ledger_apply", id, ledger.Conflict)
	conflicting.before = func(sim *jirasim.Server) { sim.Edit("ENG-2", "summary", "Changed by a colleague") }
	stale := conflicting
	stale.before = func(sim *jirasim.Server) { sim.Edit("ENG-2", "summary", "Changed once more") }
	download := same("jira download ENG-6 build.log --confirm", "jira_download", `{"key":"ENG-6","name":"build.log","confirm":true}`, "")
	download.before = func(sim *jirasim.Server) { sim.Attach("ENG-6", "build.log", 300) }
	return []parityCase{
		same("jira search project=ENG --limit 2", "jira_search", `{"jql":"project=ENG","limit":2}`, ""),
		same("jira search project=", "jira_search", `{"jql":"project="}`, ledger.InputInvalid),
		same("jira context ENG-3 ENG-99", "jira_context", `{"keys":["ENG-3","ENG-99"]}`, ""),
		same("jira full eng-4 --comments 1", "jira_full", `{"keys":["eng-4"],"comments":1}`, ""),
		same("jira full ENG-99", "jira_full", `{"keys":["ENG-99"]}`, ledger.NotFound),
		same("jira attachments ENG-1", "jira_attachments", `{"key":"ENG-1"}`, ""),
		same("jira attachments ENG-4 --name a.log", "jira_attachments", `{"key":"ENG-4","name":"a.log"}`, ledger.NotFound),
		same("jira download ENG-1", "jira_download", `{"key":"ENG-1"}`, ledger.NotFound),
		download,
		same("jira fields --key ENG-1", "jira_fields", `{"key":"ENG-1"}`, ""),
		same("jira history ENG-4 ENG-6 --limit 2", "jira_list", `{"what":"history","of":"ENG-4 ENG-6","limit":2}`, ""),
		same("jira watchers ENG-4", "jira_list", `{"what":"watchers","of":"ENG-4"}`, ""),
		same("jira boards --project OPS", "jira_list", `{"what":"boards","project":"OPS"}`, ""),
		same("jira sprints --board 1 --state all", "jira_list", `{"what":"sprints","of":"1","state":"all"}`, ""),
		same("jira versions", "jira_list", `{"what":"versions"}`, ""),
		same("jira users sam", "jira_list", `{"what":"users","of":"sam"}`, ""),

		plan("comment.add", "ENG-1", `{"text":"Shipped <b> & 1.10"}`, ""),
		same("show $ID", "ledger_show", id, ""),
		same("jira write-apply $ID", "jira_write_apply", id, ""),
		same("apply $ID", "ledger_apply", id, ledger.AlreadyApplied),
		same("wait $ID", "ledger_show", `{"planId":"$ID","waitSeconds":5}`, ""),
		plan("comment.add", "ENG-1", `{"text":"Shipped <b> & 1.10"}`, ledger.Duplicate),
		plan("comment.add", "ENG-1", `{"txt":"x"}`, ledger.InputInvalid),
		plan("comment.add", "HR-1", `{"text":"x"}`, ledger.ScopeViolation),
		plan("issue.delete", "ENG-1", `{}`, ledger.OperationNotAllowed),
		plan("run.cancel", "109", `{}`, ledger.OperationNotAllowed),
		plan("field.update", "ENG-1", `{"creator":"me"}`, ledger.FieldNotAllowed),
		plan("status.transition", "ENG-1", `{"status":"To Do"}`, ledger.NoChange),
		plan("field.update", "ENG-2", `{"summary":1.10,"labels":{"add":["ui"]}}`, ""),
		conflicting,
		same("retry $ID", "ledger_retry", id, ledger.Conflict),
		plan("comment.add", "ENG-2", `{"text":"Seen"}`, ""),
		stale,
		same("retry $ID", "ledger_retry", id, ""),
		plan("assignee.update", "ENG-2", `{"assignee":"me"}`, ""),
		same("queue $ID", "ledger_apply", `{"planId":"$ID","queue":true}`, ""),
		same("cancel $ID --note No", "ledger_cancel", `{"planId":"$ID","note":"No"}`, ""),
		same("apply $ID", "ledger_apply", id, ledger.PlanClosed),
		same("apply "+someID, "ledger_apply", planIDArgument(someID), ledger.PlanNotFound),
		plan("assignee.update", "ENG-7", `{"assignee":null}`, ""),
		same("apply $ID", "ledger_apply", id, ""),
		same("undo $ID", "ledger_undo", id, ""),
		same("plan -", "ledger_plan", `{"steps":`+paritySteps+`,"detail":true}`, ""),
		same("apply $ID", "ledger_apply", `{"planId":"$ID","detail":true}`, ""),
		same("list --state failed --key ENG-2", "ledger_list", `{"states":["failed"],"key":"ENG-2","detail":true}`, ""),
		same("reconcile", "ledger_reconcile", `{}`, ""),

		same("ado doctor", ado+"doctor", `{}`, ""),
		same("ado status --build-id 103", ado+"get_status", run, ""),
		same("ado status --run-id 103 --pipeline-id 10", ado+"get_run_status", `{"kind":"pipelineRun","runId":"103","pipelineId":10}`, ""),
		same("ado status --build-id 9", ado+"get_status", `{"kind":"build","buildId":9}`, ledger.NotFound),
		same("ado diagnose --build-id 103", ado+"diagnose_failure", run, ""),
		same("ado timeline --build-id 103", ado+"get_timeline", run, ""),
		same("ado logs --build-id 102", ado+"get_logs", `{"kind":"build","buildId":102}`, ""),
		same("ado logs get --build-id 102 --tail 3", ado+"get_log", `{"kind":"build","buildId":102,"tail":3}`, ""),
		same("ado logs list --build-id 103", ado+"list_logs", run, ""),
		same("ado artifacts list --build-id 103", ado+"list_artifacts", run, ""),
		same("ado artifacts download --build-id 103 --artifact-name drop --output out --extract --confirm", ado+"download_artifact",
			`{"kind":"build","buildId":103,"artifactName":"drop","output":"out","extract":true,"confirm":true}`, ""),
		same("ado pipelines list", ado+"list_pipelines", `{}`, ""),
		same("ado builds list --result failed", ado+"list_builds", `{"result":"failed"}`, ""),
		same("ado runs list --pipeline-id 30", ado+"list_runs", `{"kind":"pipeline","pipelineId":30}`, ""),
		same("ado run preview --pipeline-id 20", ado+"preview_run", `{"kind":"pipeline","pipelineId":20}`, ""),
		same("ado run queue --pipeline-id 20 --parameter env=prod", ado+"queue_run", `{"kind":"pipeline","pipelineId":20,"parameters":{"env":"prod"}}`, ledger.ApprovalRequired),
		same("apply $ID", "ledger_apply", id, ledger.ApprovalRequired),
		same("ado cancel --build-id 109", ado+"cancel_run", `{"kind":"build","buildId":109}`, ledger.ApprovalRequired),
		same("ado rerun --build-id 103", ado+"rerun", run, ledger.ApprovalRequired),
	}
}

const paritySteps = `[{"id":"epic","operation":"issue.create","input":{"project":"ENG","issueType":"Epic","summary":"Checkout"}},` +
	`{"operation":"issue.create","input":{"project":"ENG","issueType":"Story","summary":"Pay by card","parent":"@epic"}}]`

// paritySide is a user with sites of their own, and the last plan that they made.
type paritySide struct {
	*programtest.User
	jira *jirasim.Server
	ado  *adosim.Server
	plan string
}

func newParitySide(t *testing.T) *paritySide {
	u := programtest.New(t)
	ado := u.ADO(adosim.Options{})
	ado.SeedSample()
	return &paritySide{User: u, ado: ado, jira: u.Jira(jirasim.Options{})}
}

func TestCommandsAndToolsGiveTheSameObjects(t *testing.T) {
	t.Parallel()
	shell, agent := newParitySide(t), newParitySide(t)
	client := startMCP(t, agent.User, mcpOptions{})
	// Ids, hashes, times and ports are all that two runs may differ in.
	varying := regexp.MustCompile(`\b[0-9A-Z]{26}\b|\b[0-9a-f]{32,64}\b|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|127\.0\.0\.1:\d+`)
	for _, c := range parityCases() {
		var texts []string
		for _, side := range []*paritySide{shell, agent} {
			if c.before != nil {
				c.before(side.jira)
			}
			var text string
			if side == agent {
				text = client.text(c.tool, strings.ReplaceAll(c.arguments, "$ID", side.plan))
			} else {
				args := strings.Split(strings.ReplaceAll(strings.Join(c.command, "\n"), "$ID", side.plan), "\n")
				text = strings.TrimSpace(side.Stdin(paritySteps).Run(args...).Stdout)
			}
			var result struct {
				PlanID string
				Error  *ledger.Error
			}
			if err := json.Unmarshal([]byte(text), &result); err != nil || ledger.CodeOf(commands.Result{Error: result.Error}.Err()) != c.code {
				t.Errorf("%v gave %s, want the code %q", c.command, text, c.code)
			}
			side.plan = cmp.Or(result.PlanID, side.plan)
			root := strings.Trim(string(ledger.MustJSON(side.Root)), `"`)
			texts = append(texts, varying.ReplaceAllString(strings.ReplaceAll(text, root, "~"), "_"))
		}
		if texts[0] != texts[1] {
			t.Errorf("%v gave\n%s\nand %s gave\n%s", c.command, texts[0], c.tool, texts[1])
		}
	}
}
