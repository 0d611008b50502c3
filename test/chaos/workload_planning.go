package main

import (
	"strconv"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

const aSprint = "sprint"

// planningRecipes write watchers, ranks, versions and sprints. Each sprint has a board of its own, since a board has
// one active sprint. The boards are not ENG's, whose active sprint the moves name.
func planningRecipes() []recipe {
	return []recipe{
		{"watcher.add", 2, func(w *workload, t *task) {
			t.on(w.once(t, w.newIssue()), input{"user": pick(w.random, "me", "Sam Lee")})
		}},
		{"watcher.remove", 2, func(w *workload, t *task) {
			key := w.once(t, w.newIssue())
			w.jira.Watch(key, "zoe")
			t.on(key, input{"user": "zoe@example.com"})
		}},
		{"issue.rank", 3, func(w *workload, t *task) {
			other := w.shared()
			t.on(w.once(t, w.newIssue()), input{"before": other})
		}},
		{"version.create", 2, func(w *workload, t *task) {
			t.intent.Input = ledger.MustJSON(input{"project": w.otherProject(), "name": t.Key})
		}},
		{"version.release", 2, func(w *workload, t *task) {
			project, name := w.otherProject(), "v"+strconv.Itoa(t.index)
			w.jira.PutVersion(project, jirasim.Version{Name: name})
			t.intent.Input = ledger.MustJSON(input{"project": project, "name": name, "description": "Released as " + t.Key})
		}},
		{"sprint.create", 2, func(w *workload, t *task) {
			board, _ := w.jira.AddBoard(w.otherProject(), "active")
			t.intent.Input = ledger.MustJSON(input{"board": board, "name": t.Key})
		}},
		{"sprint.start", 2, func(w *workload, t *task) { w.onSprint(t, "future", input{"endDate": "2099-01-31"}) }},
		{"sprint.close", 2, func(w *workload, t *task) { w.onSprint(t, "active", input{}) }},
	}
}

func (w *workload) otherProject() string { return pick(w.random, projects()[1:]...) }

func (w *workload) onSprint(t *task, state string, in input) {
	board, sprint := w.jira.AddBoard(w.otherProject(), state)
	in["board"], in["sprint"] = board, sprint
	t.Key, t.intent.Input = thing(aSprint, sprint), ledger.MustJSON(in)
}
