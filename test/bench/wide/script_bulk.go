package main

import "slices"

// expanded plans and applies a request that becomes a change set.
func expanded(name, line string) []call {
	return []call{{line: line, input: members, name: "planning " + name}, {line: "apply $ID", input: members, name: "`apply` of " + name}}
}

func bulkCalls() []call {
	return slices.Concat(
		each(issues, "jira search project=ENG --all --csv"),
		expanded("an assignment by `--jql`", "jira plan assign me --jql labels=batch"),
		expanded("a CSV file", "plan sheet.csv"),
		expanded("a copy with children", planLine("issue.create", "", `{"from":"$EPIC","children":true}`)),
		each(history, "list --sets"),
	)
}

func agileCalls() []call {
	const watcher = `{"user":"Sam Lee"}`
	return slices.Concat(
		each(fixed, "jira boards", "jira watchers ENG-1", "jira users sam"),
		each(comments, "jira history ENG-2", `MCP jira_list {"what":"history","of":"ENG-2"}`),
		each(keys, "jira history $KEYS"),
		each(edits, "jira history $EPIC"),
		each(periods, "jira sprints --state all --limit $PERIODS", "jira versions --limit $PERIODS"),
		write(fixed, "watcher.add", "ENG-2", watcher),
		write(fixed, "watcher.remove", "ENG-2", watcher),
		write(fixed, "issue.rank", "ENG-4", `{"before":"ENG-1"}`),
		write(periods, "version.create", "", `{"name":"9.0","project":"ENG"}`),
		write(members, "version.release", "", `{"name":"2.4","project":"ENG","moveUnfixedTo":"3.0"}`),
		write(periods, "sprint.create", "", `{"name":"Spring clean","board":"ENG board"}`),
		write(members, "sprint.close", "", `{"sprint":"12","moveUnfinishedTo":"13"}`),
		write(members, "sprint.start", "", `{"sprint":"13","startDate":"2099-01-05","endDate":"2099-01-19"}`),
	)
}

func fileCalls() []call {
	add := write(attached, "attachment.add", "ENG-3", `{"file":"upload.log"}`)
	return slices.Concat(
		each(files, "jira attachments $EPIC", "jira download $EPIC --output many --confirm", `MCP jira_attachments {"key":"$EPIC"}`),
		each(attached, "jira attachments ENG-6 --name big.log", "jira download ENG-6 big.log --output one --confirm",
			`MCP jira_download {"key":"ENG-6","name":"big.log","output":"saved","confirm":true}`),
		add[:1], each(attached, "show $ID --save shown.log", "GET /plans/$ID/file"), add[1:],
		write(attached, "attachment.delete", "ENG-3", `{"id":"$MADE"}`),
	)
}

// pageCalls are the page's actions, but for deciding and resolving.
func pageCalls() []call {
	return slices.Concat(
		scene(steps, "plan later.json"), ofSet("POST /plans/$ID/queue", "POST /plans/$ID/cancel"),
		scene(steps, "plan later.json", "apply $ID"), ofSet("POST /plans/$ID/undo"),
		each(history, "GET /pulse", "POST /ledger/pause", "POST /ledger/resume"),
	)
}

func proofCalls() []call {
	return slices.Concat(
		each(history, "audit signer", "audit log --project ENG"),
		by((*trial).checkpointKeeper, scene(history, "audit checkpoint")),
		scene(history, planLine("comment.add", "ENG-2", `{"text":"After the checkpoint."}`), "apply $ID"),
		each(history, "audit checkpoint --extends "+checkpointFile, "audit export ENG-2 --proof --output one.jsonl", "audit verify one.jsonl",
			"audit export --proof --output all.jsonl", "audit verify all.jsonl"),
		[]call{{line: "audit follow", name: "`audit follow`, until it has given an event for each plan", input: history, by: (*trial).follower}},
		by((*trial).person, each(history, "audit erase --contains checkpoint --reason Timing --dry-run", "audit erase --key ENG-2 --reason Timing --yes")),
	)
}

// notifyCalls run on the restored ledger.
func notifyCalls() []call {
	return []call{
		{line: "notify --test", by: (*trial).restorer},
		{line: "notify", name: "`notify`, from start to ready", input: history, by: (*trial).notifyStarter},
	}
}

func gatewayCalls() []call {
	return slices.Concat(
		by((*trial).admin, slices.Concat(
			scene(history, "team add gate --role gateway --output "+gatewayFile, "team add bot --role planner --owner ada"),
			each(history, "team roles ada planner applier approver", "team set ada --email ada@example.com", "team token bot"),
		)),
		[]call{{line: "gateway", name: "`gateway`, from start to ready", input: history, by: (*trial).gatewayStarter}},
		by((*trial).memberInPerson, each(history, "team link $GATEWAY")),
		by((*trial).visitor, noted("at a gateway", each(history, "GET /healthz", "GET /signin/link", "MCP ledger_list {}",
			`MCP jira_write_plan {"operation":"comment.add","key":"ENG-7","input":{"text":"Through the gateway."}}`))),
	)
}
