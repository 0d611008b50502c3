package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/planledger/planledger/connectors/azuredevops"
	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/connectors/jira"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/chaos/judge"
)

// task is one write to be made, and what is to befall it.
type task struct {
	judge.Task
	index  int
	intent ledger.Intent
	// issue or pipeline is what its plan watches, field what it writes there, and comment the one that it changes.
	issue, field      string
	pipeline, comment int
	// adds names the watched field that it adds to, if any. adder is the next task that adds to its issue.
	adds  string
	adder *task

	// groundwork, if set, is an earlier write of the ledger that the task needs. build, if set, is told its remote id.
	groundwork *ledger.Intent
	build      func(remoteID int)
	// undo is true of a task that takes its groundwork back, which is the plan laid.
	undo bool
	laid ledger.ID

	// steps are those of the change set that the task begins, and name is its own name there.
	steps []*task
	name  string
	// then is the step that waits for this one. creator is the step that makes its issue.
	then, creator *task

	fault kind
	// random serves the task's fault, so that its delays follow from the seed alone.
	random *rand.Rand
	// sends counts its requests that have reached the site.
	sends atomic.Int32
}

// workload seeds the sites, and makes tasks for them. Neighbours share a few
// issues, so that plans always compete for targets.
type workload struct {
	*sites
	random    *rand.Rand
	tasks     []*task
	recent    []string
	pipelines []int
}

// recipe makes the tasks of the operation that it is named for, or change sets, or undos. Its weight is its share.
type recipe struct {
	name   string
	weight int
	make   func(w *workload, t *task)
}

type input = map[string]any

func recipes() []recipe {
	return slices.Concat(planningRecipes(), expandedRecipes(), []recipe{
		{"comment.add", 20, func(w *workload, t *task) { w.comment(t, w.shared()) }},
		{"comment.update", 4, func(w *workload, t *task) {
			t.issue, t.field = w.shared(), commentText
			t.after("comment.add", t.issue, input{"text": fmt.Sprint("Draft ", t.index)}, func(id int) {
				t.Replaces, t.comment = thing(aComment, id), id
				t.on(t.issue, input{"id": id, "text": "Reworded as " + t.Key})
			})
		}},
		{"comment.delete", 4, func(w *workload, t *task) {
			t.issue, t.field = w.shared(), commentText
			t.after("comment.add", t.issue, input{"text": fmt.Sprint("Mistake ", t.index)}, func(id int) {
				t.Key, t.Replaces, t.comment = thing(aComment, id), thing(aComment, id), id
				t.on(t.issue, input{"id": id})
			})
		}},
		{"field.update", 12, func(w *workload, t *task) {
			if key := w.shared(); w.random.IntN(2) == 0 {
				w.rename(t, key)
			} else {
				t.field, t.adds = "labels", "labels"
				t.on(key, input{"labels": input{"add": []string{t.Key}}})
			}
		}},
		{"status.transition", 8, func(w *workload, t *task) { w.move(t, w.newIssue()) }},
		{"assignee.update", 8, func(w *workload, t *task) { w.assign(t, w.newIssue()) }},
		{"issue.create", 6, (*workload).create},
		{"description.update", 6, func(w *workload, t *task) { w.describe(t, w.shared()) }},
		{"link.add", 7, func(w *workload, t *task) {
			if other := w.shared(); w.random.IntN(2) == 0 {
				w.link(t, w.newIssue(), other)
			} else {
				t.on(other, input{"url": "https://example.com/" + t.Key, "title": "A page"})
			}
		}},
		{"link.remove", 5, (*workload).removeLink},
		{"attachment.add", 5, (*workload).attach},
		{"attachment.delete", 3, (*workload).detach},
		{"worklog.add", 7, func(w *workload, t *task) {
			t.on(w.shared(), input{"timeSpent": "30m", "text": "Logged as " + t.Key})
		}},
		{"sprint.move", 5, func(w *workload, t *task) {
			t.replace("sprint.move", "sprint", w.once(t, w.newIssue()), input{"sprint": pick(w.random, "active", "13")})
		}},
		{azuredevops.QueueOperation, 4, func(w *workload, t *task) {
			t.pipeline = w.pipeline()
			t.intent.Input = ledger.MustJSON(input{"pipeline": t.pipeline, "variables": input{"note": t.Key}})
		}},
		{azuredevops.CancelOperation, 2, func(w *workload, t *task) { w.onRun(t, adosim.Run{Status: adosim.InProgress}, input{}) }},
		{azuredevops.RerunOperation, 2, func(w *workload, t *task) {
			job := adosim.Job{Name: "Test", Tasks: []adosim.Task{{Name: "Run tests", Result: adosim.Failed}}}
			w.onRun(t, adosim.Run{Stages: []adosim.Stage{{Identifier: "Check", Jobs: []adosim.Job{job}}}}, pick(w.random, input{}, input{"stageName": "Check"}))
		}},
		{"screen fields", 4, (*workload).setScreenFields},
		{"expansion", 4, (*workload).makeExpansion},
		{"change set", 6, (*workload).makeSet},
		{"undo", 6, (*workload).makeUndo},
	})
}

// uncovered names an operation that no recipe makes, so that a new one cannot stay out of the run.
func uncovered() (string, bool) {
	for _, op := range slices.Concat(jira.Operations(), azuredevops.Operations()) {
		if !slices.ContainsFunc(recipes(), func(r recipe) bool { return r.name == op.Name }) {
			return op.Name, true
		}
	}
	return "", false
}

// newTasks deals the recipes from a shuffled deck, so that a short run has them all too. A last set may take it past n.
func newTasks(s *sites, from []recipe, n int, random *rand.Rand) []*task {
	w := &workload{sites: s, random: random}
	for deck := []recipe(nil); len(w.tasks) < n; deck = deck[1:] {
		if len(deck) == 0 {
			for _, r := range from {
				deck = append(deck, slices.Repeat([]recipe{r}, r.weight)...)
			}
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		deck[0].make(w, w.newTask(deck[0].name))
	}
	adders := map[string]*task{}
	for _, t := range slices.Backward(w.tasks) {
		t.intent.Operation, t.adder = t.Operation, adders[t.issue]
		if t.adds != "" && !t.follows() {
			adders[t.issue] = t
		}
	}
	return w.tasks
}

func (w *workload) newTask(recipe string) *task {
	key := nonce(len(w.tasks))
	t := &task{
		index: len(w.tasks), Task: judge.Task{Key: key, Reason: key, Operation: recipe, Recipe: recipe},
		random: rand.New(rand.NewPCG(w.random.Uint64(), 0)),
	}
	w.tasks = append(w.tasks, t)
	return t
}

// follows reports whether the task is a later step of a set, and so is planned with the first.
func (t *task) follows() bool { return t.Reason != nonce(t.index) }

func (t *task) on(key string, in input) {
	t.issue, t.intent.Key, t.intent.Input = key, key, ledger.MustJSON(in)
}

func (t *task) replace(operation, field, key string, in input) {
	t.Operation, t.field, t.Replaces = operation, field, field
	t.on(key, in)
}

func (w *workload) comment(t *task, key string) {
	t.Operation, t.adds = "comment.add", judge.NewComment
	t.on(key, input{"text": "Seen as " + t.Key})
}

func (w *workload) rename(t *task, key string) {
	t.replace("field.update", "summary", key, input{"summary": "Renamed " + t.Key})
}

func (w *workload) describe(t *task, key string) {
	way := pick(w.random, "append", "replace")
	if t.replace("description.update", "description", key, input{way: "Noted as " + t.Key}); way == "append" {
		t.adds = t.field
	}
}

func (w *workload) assign(t *task, key string) {
	t.replace("assignee.update", "assignee", w.once(t, key), input{"assignee": pick(w.random, "me", "Sam Lee", "zoe@example.com")})
}

func (w *workload) move(t *task, key string) {
	t.replace("status.transition", "status", w.once(t, key), input{"status": pick(w.random, "In Progress", "In Review", "Done")})
	t.Key += aMove
}

func (w *workload) link(t *task, key, other string) {
	t.Operation = "link.add"
	t.on(w.once(t, key), input{"relation": "blocks", "issue": other})
}

func (w *workload) create(t *task) {
	t.Operation = "issue.create"
	t.intent.Input = ledger.MustJSON(input{"project": pick(w.random, projects()[1:]...), "issueType": "Task", "summary": "Made as " + t.Key})
}

func (t *task) after(operation, key string, in input, build func(remoteID int)) {
	t.groundwork, t.build = &ledger.Intent{Operation: operation, Key: key, Input: ledger.MustJSON(in)}, build
}

func (w *workload) newIssue() string {
	const sharedAtOnce = 12
	key := w.jira.Add(jirasim.Seed{Project: "ENG", Description: firstText})
	w.recent = append(w.recent[max(0, len(w.recent)-sharedAtOnce+1):], key)
	return key
}

func (w *workload) shared() string {
	if len(w.recent) == 0 {
		return w.newIssue()
	}
	return pick(w.random, w.recent...)
}

// once makes a new issue the task's key. Later tasks write it only with a nonce, or through a thing of their own.
func (w *workload) once(t *task, key string) string {
	t.Key = thing(anIssue, w.jira.Issue(key).ID)
	return key
}

func (w *workload) removeLink(t *task) {
	other := w.shared()
	if w.random.IntN(2) == 0 {
		key := w.newIssue()
		t.Key = thing(aLink, w.jira.Link(key, "Blocks", other))
		t.on(key, input{"relation": "blocks", "issue": other})
		return
	}
	page := input{"url": fmt.Sprint("https://example.com/old/", t.index), "title": "An old page"}
	t.issue = other
	t.after("link.add", other, page, func(id int) {
		t.Key = thing(aPage, id)
		t.on(other, page)
	})
}

// pipeline gives each pipeline a few runs, among which a lost one must be found.
func (w *workload) pipeline() int {
	if len(w.pipelines) == 0 || w.random.IntN(8) == 0 {
		w.pipelines = append(w.pipelines, w.ado.AddPipeline(adosim.Pipeline{
			Name: fmt.Sprint("pipeline-", len(w.pipelines)), Variables: map[string]adosim.Variable{"note": {Settable: true}},
		}))
	}
	return w.pipelines[len(w.pipelines)-1]
}

// onRun gives the run a pipeline of its own, since it would be a look-alike of any lost run of a shared one.
func (w *workload) onRun(t *task, run adosim.Run, in input) {
	run.Pipeline = w.ado.AddPipeline(adosim.Pipeline{Name: fmt.Sprint("single-", t.index)})
	id := w.ado.AddRun(run)
	t.Key, t.intent.Key, t.intent.Input = thing(aBuild, id), strconv.Itoa(id), ledger.MustJSON(in)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
