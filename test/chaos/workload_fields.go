package main

import (
	"context"
	"fmt"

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

// cancelStrandedComments is the person who gives a move up, after its retry was refused for a colleague's change. Its
// comment must still be waiting then, and is cancelled. It reports whether there was such a comment.
func (r *run) cancelStrandedComments(ctx context.Context) (found bool, err error) {
	for _, t := range r.tasks {
		if t.Operation != "status.transition" || t.then == nil || t.then.intent.Input != nil || len(t.Acknowledged) == 0 {
			continue
		}
		brief, err := r.person.Brief(ctx, t.Acknowledged[0])
		if err != nil {
			return false, err
		}
		steps, err := r.person.Steps(ctx, brief.Record.Step.SetID)
		if err != nil {
			return false, err
		}
		switch move, comment := steps[0], steps[1]; {
		case move.State != ledger.Applied && comment.State == ledger.Applied:
			return false, fmt.Errorf("comment %s was added, but its move is %s", comment.ID, move.State)
		case move.Retriable() == nil && comment.State.Waiting():
			if err := do(ctx, r.planner.Ledger, ledger.Command{Cancel: &ledger.Review{PlanID: comment.ID}}); err != nil {
				return false, err
			}
			found = true
		}
	}
	return found, nil
}
