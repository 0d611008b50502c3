package jira

import (
	"context"
	"slices"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

func writePlan() *connectors.WritePlan {
	return &connectors.WritePlan{
		Usage: connectors.Usage{
			Name: "write-plan", Summary: "plan one Jira write, and send nothing",
			Doc: "It checks the change against Jira, shows a preview, and prints a plan id to give to `apply`. " +
				"Text is Markdown, and `@[Name or email]` mentions a person.",
			Examples: []string{
				`planledger jira plan move ENG-1 Done --ask`,
				`planledger jira plan comment ENG-1 "Shipped in 2.4." | planledger apply -`,
				`planledger jira plan edit ENG-1 labels.add=ui priority=High`,
				`planledger jira plan assign me --jql "project = ENG AND labels = checkout"`,
				`planledger jira write-plan --operation description.update --key ENG-1 --set-file append=notes.md`,
			},
			ToolDoc: "Plan one Jira write, and preview it. Nothing is sent until ledger_apply gets its planId.",
		},
		Alias: "plan", Query: "jql", Verbs: verbs(), Columns: countColumns,
		KeyHelp: "the issue's KEY or URL, if the operation takes one", KeyDoc: "The issue's key or URL",
	}
}

func verbs() []connectors.Verb {
	return []connectors.Verb{
		{Word: "create", Operation: createName, Values: []string{issueTypeField, summaryField}},
		{Word: "edit", Operation: "field.update"},
		{Word: "move", Operation: "status.transition"},
		{Word: "assign", Operation: "assignee.update"},
		{Word: "comment", Operation: "comment.add"},
		{Word: "link", Operation: "link.add", Values: []string{"relation", "issue"}},
		{Word: "unlink", Operation: "link.remove", Values: []string{"relation", "issue"}},
		{Word: "log", Operation: "worklog.add", Values: []string{"timeSpent", "text"}},
		{Word: "sprint", Operation: "sprint.move"},
		{Word: "attach", Operation: "attachment.add", Values: []string{"file"}},
		{Word: "watch", Operation: "watcher.add", Values: []string{"user"}},
		{Word: "unwatch", Operation: "watcher.remove", Values: []string{"user"}},
		{Word: "rank", Operation: "issue.rank"},
	}
}

// Suggest lists the statuses that an issue can move to, and the words that stand for a person or a sprint.
func (c *Connector) Suggest(ctx context.Context, write ledger.Intent, input string) ([]string, error) {
	switch input {
	case assigneeField, "user", "reporter":
		return []string{me}, nil
	case sprintField:
		if write.Operation == "sprint.move" {
			return []string{activeSprint, backlog}, nil
		}
	case ledger.StatusField:
		return c.nextStatuses(ctx, write.Key)
	}
	return nil, nil
}

// nextStatuses gives all of the site's statuses, if there is no key.
func (c *Connector) nextStatuses(ctx context.Context, typed string) (names []string, err error) {
	var statuses []rest.Status
	if key, notKey := c.client.ParseKey(typed); notKey != nil {
		err = c.client.Get(ctx, c.client.API("status"), nil, &statuses)
	} else {
		var moves []rest.Transition
		moves, err = c.client.Transitions(ctx, key)
		for _, move := range moves {
			statuses = append(statuses, move.To)
		}
	}
	for _, status := range statuses {
		if !slices.Contains(names, status.Name) {
			names = append(names, status.Name)
		}
	}
	return names, err
}
