package main

import (
	"strconv"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

// expandedRecipes each make one request that stands for a change set. A step with no input is one that it stands for.
func expandedRecipes() []recipe {
	return []recipe{
		{"close and move", 2, (*workload).closeAndMove},
		{"move and release", 2, (*workload).moveAndRelease},
		{"copy with children", 2, (*workload).copyWithChildren},
	}
}

// nextStep adds a step to the set that t begins.
func (w *workload) nextStep(t *task, operation string) *task {
	if t.steps == nil {
		t.steps = []*task{t}
	}
	step := w.newTask(t.Recipe)
	step.Reason, step.Operation, t.steps = t.Reason, operation, append(t.steps, step)
	return step
}

func (w *workload) closeAndMove(t *task) {
	project := w.otherProject()
	board, sprint := w.jira.AddBoard(project, "active")
	w.jira.AddSprint(board, "future")
	seed := jirasim.Seed{Project: project, Description: firstText, Fields: jirasim.Fields{"Sprint": {strconv.Itoa(sprint)}}}
	t.Operation, t.Key, t.name = "sprint.close", thing(aSprint, sprint), "close"
	t.intent.Input = ledger.MustJSON(input{"board": board, "sprint": sprint, "moveUnfinishedTo": "next"})
	t.then = w.nextStep(t, "sprint.move")
	t.then.issue = w.once(t.then, w.jira.Add(seed))
	seed.Status = "Done"
	w.jira.Add(seed) // A write to it would be one that no task asked for.
}

func (w *workload) moveAndRelease(t *task) {
	project, name := w.otherProject(), "v"+strconv.Itoa(t.index)
	w.jira.PutVersion(project, jirasim.Version{Name: name})
	w.jira.PutVersion(project, jirasim.Version{Name: name + ".1"})
	t.Operation = "field.update"
	t.issue = w.once(t, w.jira.Add(jirasim.Seed{Project: project, Description: firstText, Fields: jirasim.Fields{"fixVersions": {name}}}))
	release := w.nextStep(t, "version.release")
	release.intent.Input = ledger.MustJSON(input{
		"project": project, "name": name, "description": "Released as " + release.Key, "moveUnfixedTo": name + ".1",
	})
}

// copyWithChildren copies an epic, its story, and that one's sub-task.
func (w *workload) copyWithChildren(t *task) {
	t.Operation, t.name = "issue.create", "copy"
	parent := w.jira.Add(jirasim.Seed{Project: "ENG", Type: "Epic", Summary: "Copied as " + t.Key})
	t.intent.Input = ledger.MustJSON(input{"from": parent, "children": true, "project": w.otherProject()})
	for _, issueType := range []string{"Story", "Sub-task"} {
		child := w.nextStep(t, t.Operation)
		seed := jirasim.Seed{Project: "ENG", Type: issueType, Summary: "Copied as " + child.Key, Parent: parent}
		parent = w.jira.Add(seed)
		child.Step = t.name + "-" + parent
	}
}
