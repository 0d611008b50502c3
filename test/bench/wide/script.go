package main

import (
	"slices"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

func script() []call {
	return slices.Concat(jiraCalls(), ledgerCalls(), recoveryCalls(), adoCalls(), toolCalls(), adoToolCalls(), bulkCalls(),
		agileCalls(), fileCalls(), pageCalls(), historyCalls(), notifyCalls(), approvalCalls(), proofCalls(), setupCalls(), teamCalls())
}

func jiraCalls() []call {
	const link = `{"relation":"blocks","issue":"ENG-7"}`
	return slices.Concat(
		each(issues, "jira search project=ENG --limit $ISSUES"),
		each(keys, "jira context $KEYS", "jira full $KEYS"),
		each(comments, "jira full ENG-2"),
		each(fixed, "jira fields", "jira fields --key ENG-1", "jira transitions ENG-1"),
		write(text, "comment.add", "ENG-1", `{"text":"$TEXT"}`),
		write(text, "comment.update", "ENG-1", `{"id":"$COMMENT","text":"Now: $TEXT"}`),
		write(text, "comment.delete", "ENG-1", `{"id":"$COMMENT"}`),
		write(comments, "comment.add", "ENG-2", `{"text":"One more."}`),
		write(text, "description.update", "ENG-1", `{"replace":"$TEXT"}`),
		write(text, "issue.create", "", `{"issueType":"Task","summary":"New","description":"$TEXT"}`),
		write(fixed, "field.update", "ENG-1", `{"priority":"Low","labels":{"add":["ui"]}}`),
		write(fixed, "status.transition", "ENG-1", `{"status":"In Progress"}`),
		write(fixed, "assignee.update", "ENG-1", `{"assignee":"Sam Lee"}`),
		write(fixed, "link.add", "ENG-1", link),
		write(fixed, "link.remove", "ENG-1", link),
		write(fixed, "worklog.add", "ENG-1", `{"timeSpent":"1h"}`),
		write(fixed, "sprint.move", "ENG-1", `{"sprint":"active"}`),
		each(fixed, "GET /view/plans/$ID", "undo $ID", "queue $ID", "applier --drain", "wait $ID"),
		scene(fixed, planLine("comment.add", "ENG-4", `{"text":"By its other name."}`)),
		each(fixed, "jira write-apply $ID", "jira plan comment ENG-4 Briefly", "apply $ID"),
	)
}

func ledgerCalls() []call {
	return slices.Concat(
		ofSet("plan comments.json", "apply $ID", "show $ID", "wait $ID", "GET /view/plans/$ID", "undo $ID", "queue $ID", "cancel $ID"),
		scene(steps, "plan held.json"),
		ofSet("GET /view/inbox", "reject $ID"),
	)
}

func recoveryCalls() []call {
	var gate *fault.Gate
	unanswered := call{line: "apply $ID", untimed: true, code: ledger.WriteUncertain, before: func(t *trial) {
		gate = fault.NewGate()
		t.jira.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.LandLate, Gate: gate})
	}}
	refused := call{line: "apply $ID", untimed: true, code: ledger.WriteRejected, before: func(t *trial) {
		t.jira.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.FailBefore, Status: 400})
	}}
	land := func(t *trial) {
		gate.Release()
		t.jira.Faults.Settle()
	}
	return []call{
		{line: planLine("comment.add", "ENG-3", `{"text":"Refused at first."}`), untimed: true},
		refused,
		{line: "retry $ID"},
		unanswered,
		{line: "GET /view/uncertain"},
		{line: "reconcile $ID", before: land},
		{line: planLine("comment.add", "ENG-3", `{"text":"For a person to find."}`), untimed: true},
		unanswered,
		{line: "resolve $ID --applied", by: (*trial).person, before: land},
		{line: planLine("comment.add", "ENG-3", `{"text":"For the page to find."}`), untimed: true},
		unanswered,
		{line: "POST /plans/$ID/applied", before: land},
		{line: planLine("comment.add", "ENG-3", `{"text":"For an agent to retry."}`), untimed: true},
		refused,
		{line: `MCP ledger_retry {"planId":"$ID"}`},
	}
}

func adoCalls() []call {
	approved := func(operation, line string) []call {
		return slices.Concat(held(line), by((*trial).person, scene(fixed, "approve $ID --yes")), []call{{line: "apply $ID", name: "`apply` of `" + operation + "`"}})
	}
	return slices.Concat(
		each(fixed, "ado doctor", "ado pipelines list", "ado builds list", "ado runs list --pipeline-id 10",
			"ado build get --build-id 103", "ado artifacts --build-id 103", "ado artifacts list --build-id 103", "ado run preview --pipeline-id 20"),
		approved("run.queue", "ado run queue --pipeline-id 20"),
		approved("run.cancel", "ado cancel --build-id 109"),
		approved("run.rerun", "ado rerun --build-id 103"),
		each(tasks, "ado status --build-id 201", "ado timeline --build-id 201", "ado logs list --build-id 201",
			"ado status 201 --wait", "ado logs 201 --grep error"),
		each(logged, "ado diagnose --build-id 200", "ado logs --build-id 200 --task-name Compile", "ado logs get --build-id 200 --task-name Compile",
			"ado logs 200 --grep undefined"),
		each(artifact, "ado artifacts download --build-id 200 --artifact-name drop --output shell --confirm"),
	)
}

func toolCalls() []call {
	const id = ` {"planId":"$ID"}`
	return slices.Concat(
		each(fixed, "MCP jira_fields {}", "MCP ledger_reconcile {}"),
		each(issues, `MCP jira_search {"jql":"project = ENG","limit":$ISSUES}`),
		each(keys, `MCP jira_context {"keys":$KEY_LIST}`),
		each(comments, `MCP jira_full {"keys":["ENG-2"]}`),
		each(text, `MCP jira_write_plan {"operation":"comment.add","key":"ENG-6","input":{"text":"$TEXT"}}`, "MCP jira_write_apply"+id),
		each(steps, `MCP ledger_plan {"steps":$STEPS}`, "MCP ledger_apply"+id, "MCP ledger_show"+id),
		noted("a page of steps", each(steps, `MCP ledger_show {"planId":"$ID","cursor":"step-1"}`)),
		noted("in detail", each(steps, `MCP ledger_show {"planId":"$ID","detail":true}`)),
		each(steps, "MCP ledger_undo"+id), scene(steps, "cancel $ID"),
		each(history, "MCP ledger_list {}"),
		scene(fixed, planLine("comment.add", "ENG-6", `{"text":"Never mind."}`)),
		each(fixed, "MCP ledger_cancel"+id),
	)
}

func adoToolCalls() []call {
	const ado, pipeline = "MCP azure_devops_", ` {"kind":"pipeline","pipelineId":10}`
	run := func(tool, rest string) string { return ado + tool + ` {"kind":"build","buildId":` + rest + "}" }
	const compile = `200,"taskName":"Compile"`
	return slices.Concat(
		each(fixed, ado+"doctor {}", ado+"list_pipelines {}", ado+"list_builds {}", ado+"list_runs"+pipeline, run("list_artifacts", "103"),
			ado+"preview_run"+pipeline),
		// The inbox is left empty for the calls that time it.
		held(ado+"queue_run"+pipeline), scene(fixed, "cancel $ID"),
		held(run("cancel_run", "108")), scene(fixed, "cancel $ID"),
		held(run("rerun", "102")), scene(fixed, "cancel $ID"),
		each(tasks, run("get_status", "201"), run("get_run_status", "201"), run("get_timeline", "201"), run("list_logs", "201")),
		each(logged, run("diagnose_failure", "200"), run("get_logs", compile), run("get_log", compile)),
		noted("with `grep`", each(logged, run("get_logs", `200,"grep":"undefined"`))),
		each(artifact, run("download_artifact", `200,"artifactName":"drop","output":"tool","confirm":true`)),
	)
}

func historyCalls() []call {
	return slices.Concat(
		each(fixed, "GET /", "GET /page.js", "GET /page.css", "GET /icon.svg", "version", "--help", "completion bash", "complete planledger",
			"auth status", "policy show"),
		[]call{{line: "ui", name: "`ui`, from start to link", input: history, by: (*trial).uiStarter}},
		each(history, "GET /view/", "GET /view/?period=30d", "GET /view/plans", "GET /view/plans?text=more", "list --contains more",
			"doctor", "policy check policy.json", "audit log", "audit log --contains more", "audit checkpoint",
			"backup ledger.backup", "audit verify ledger.backup"),
		by((*trial).restorer, each(history, "restore ledger.backup")),
		each(history, "pause"),
		by((*trial).person, each(history, "resume", "policy set policy.json")),
	)
}

// approvalCalls decide on a plan, and then on a set, in each way that a person can.
func approvalCalls() []call {
	decide := func(in input, plan, note string) []call {
		// The inbox's time includes its pause before a question, in which it drops what was typed.
		inbox := call{line: "approve", name: "`approve`, the inbox", input: in, by: (*trial).person}
		return noted(note, slices.Concat(
			scene(in, plan), by((*trial).person, each(in, "approve $ID --yes")), scene(in, "cancel $ID"),
			scene(in, plan), []call{inbox}, scene(in, "cancel $ID"),
			scene(in, plan, "GET /view/plans/$ID"), each(in, "POST /plans/$ID/approve"), scene(in, "cancel $ID"),
			scene(in, plan), each(in, "POST /plans/$ID/reject"),
		))
	}
	return slices.Concat(
		decide(fixed, planLine("status.transition", "ENG-1", `{"status":"Done"}`), "of a plan"),
		decide(steps, "plan held.json", "of a set"),
		each(history, "stop"),
	)
}

func setupCalls() []call {
	lines := []string{
		"setup --jira-url $JIRA --jira-email $EMAIL --jira-projects ENG",
		"setup --ado-organization $ADO --ado-project $PROJECT",
	}
	for _, agent := range []string{"claude-code", "codex", "cursor", "vscode", "pi"} {
		lines = append(lines, "setup --agent "+agent+" --write")
	}
	lines = append(lines, "setup --agent cursor --gateway https://plans.example.com", "demo", "sandbox -- true")
	return append(by((*trial).newcomer, each(fixed, lines...)), call{line: "selftest --project ENG --yes", by: (*trial).person})
}

// teamCalls run on three nodes on this machine, which hold the imported history.
func teamCalls() []call {
	return slices.Concat(
		[]call{
			{line: "team init team --node 127.0.0.1:4222 --node 127.0.0.1:4224 --node 127.0.0.1:4226", name: "`team init`, of three nodes"},
			{line: "serve", name: "`serve`, three new nodes, from start to ready", by: (*trial).teamStarter, always: true},
		},
		// The import is not to be charged for the first projections of the solo ledger.
		by((*trial).founder, scene(history, "status")),
		by((*trial).importer, each(history, "team import")),
		by((*trial).admin, each(history, "team add ada --role planner --role applier --output "+memberFile, "team list")),
		by((*trial).settler, scene(history, "log in to each node")),
		by((*trial).member, noted("through a team", write(history, "comment.add", "ENG-7", `{"text":"From the team."}`))),
		gatewayCalls(),
		by((*trial).admin, each(history, "team revoke ada")),
		[]call{{line: "serve", name: "`serve`, three stopped nodes, from start to ready", input: history, by: (*trial).teamRestarter}},
	)
}
