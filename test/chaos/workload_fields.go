package main

import (
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/chaos/judge"
)

// screened is a status whose transition has a screen, and so keeps a comment.
const screened = "On Hold"

func addScreenedMove(workflow *jirasim.Workflow) {
	workflow.Statuses = append(workflow.Statuses, jirasim.Status{Name: screened, Category: "indeterminate"})
	workflow.Transitions = append(workflow.Transitions, jirasim.Transition{ID: "91", Name: screened, To: screened, Screen: []string{"versions"}})
}

// setScreenFields writes the rarer built-in fields. They go with a summary or a move, which the judge follows.
func (w *workload) setScreenFields(t *task) {
	if w.random.IntN(2) == 0 {
		t.replace("field.update", "summary", w.newIssue(), input{
			"summary": "Renamed " + t.Key, "affectsVersions": []string{"2.3"}, "environment": "On **Linux**",
			"reporter": "Sam Lee", "originalEstimate": "1d 2h",
		})
		return
	}
	t.replace("status.transition", "status", w.jira.Add(jirasim.Seed{Project: "ENG"}), input{
		"status": screened, "fields": input{"affectsVersions": []string{"2.4"}, "comment": "Held as " + t.Key},
	})
}

// makeExpansion makes a set from a request that stands for steps: a copy, which a comment then names, or a move whose
// comment has no screen to go through.
func (w *workload) makeExpansion(t *task) {
	key, comment := w.newIssue(), w.newTask(t.Recipe)
	t.steps, t.then, comment.Reason = []*task{t, comment}, comment, t.Reason
	comment.Operation, comment.adds, comment.issue = "comment.add", judge.NewComment, key
	if w.random.IntN(2) == 0 {
		template := w.jira.Add(jirasim.Seed{Project: "ENG", Summary: "Copied as " + t.Key, Description: firstText, Labels: []string{"template"}})
		t.Operation, t.name = "issue.create", "copy"
		t.intent.Input = ledger.MustJSON(input{"from": template, "project": pick(w.random, projects()[1:]...)})
		comment.on(key, input{"text": "@{copy} is seen as " + comment.Key})
		return
	}
	t.replace("status.transition", "status", w.once(t, key), input{"status": "Done", "comment": "Done as " + comment.Key})
	t.Key += aMove
}
