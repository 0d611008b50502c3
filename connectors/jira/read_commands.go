package jira

import (
	"context"

	"github.com/planledger/planledger/connectors"
	read "github.com/planledger/planledger/connectors/jira/internal/reads"
)

func searchCommand() connectors.Command[*Connector] {
	return connectors.Read(connectors.Usage{
		Name: "search", Summary: "find issues, a short line each",
		Doc: "Jira's search lags behind writes, by seconds or more. " +
			"If more issues match than the limit, `meta.complete` is false and `meta.cursor` leads to the rest.",
		Examples: []string{
			`planledger jira search "project = ENG AND assignee = currentUser() ORDER BY updated DESC"`,
			`planledger jira search "parent = ENG-3" --field "Story Points" --limit 200`,
			`planledger jira search "fixVersion = 2.4" --all --csv`,
		},
		Defaults: map[string]int{"limit": read.DefaultLimit},
		ToolDoc:  "Find issues by JQL, a short line each. Search lags behind writes." + connectors.Untrusted,
	}, (*Connector).Search, writeIssueLines)
}

func contextCommand() connectors.Command[*Connector] {
	return connectors.Read(connectors.Usage{
		Name: "context", Summary: "show issues' status, links, blockers and transitions",
		Doc: "Gives each issue's facts, parent, subtasks, an epic's children, links, open blockers and transitions, but no long text. " +
			"Many keys are read in bulk. Those that do not exist are named in `meta.missing`; if none does, the command fails.",
		Examples: []string{`planledger jira context ENG-4 ENG-6 --field "Story Points"`},
		ToolDoc:  "Get issues' status, parent, children, links, blockers and transitions, without long text." + connectors.Untrusted,
	}, (*Connector).Context, writeIssues)
}

func fullCommand() connectors.Command[*Connector] {
	return connectors.Read(connectors.Usage{
		Name: "full", Summary: "show issues with their descriptions and comments",
		Doc: "Gives all that `jira context` does, with the description, every comment, oldest first, and the attachments' names. " +
			"Text is Markdown on Cloud. On Data Center it is wiki markup, as Jira stores it.",
		Examples: []string{"planledger jira full ENG-4", "planledger jira full ENG-4 --comments 5 --field all"},
		ToolDoc:  "Get jira_context plus descriptions, comments and attachments' names." + connectors.Untrusted,
	}, (*Connector).Full, writeIssues)
}

func fieldsCommand() connectors.Command[*Connector] {
	return connectors.Read(connectors.Usage{
		Name: "fields", Summary: "list fields, with their ids, types and choices",
		Doc: "Lists the site's fields, or those whose name or id holds the text. " +
			"Choices, and which fields are required, belong to a screen: name one with `--key`, or with `--project` and `--issue-type`.",
		Examples: []string{"planledger jira fields points", "planledger jira fields --project OPS --issue-type Incident"},
		ToolDoc:  "List fields: the site's, or a screen's with their choices.",
	}, (*Connector).Fields, writeFieldList)
}

type transitionsRequest struct {
	Key string `json:"key" arg:"KEY" site:"url"`
}

func transitionsCommand() connectors.Command[*Connector] {
	return connectors.Read(connectors.Usage{
		Name: "transitions", Summary: "list where an issue can move, and what each move asks for",
		Examples: []string{"planledger jira transitions OPS-2"},
		// jira_context gives an agent the transitions.
		Tool: connectors.NoTool,
	}, func(c *Connector, ctx context.Context, r transitionsRequest) (*read.Result, error) {
		return c.Transitions(ctx, r.Key)
	}, writeTransitions)
}
