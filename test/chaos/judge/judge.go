// Package judge compares what a ledger says of its plans with what the remotes
// stored. The remotes' own records are the truth: a write belongs to a task by
// its nonce, and never by a marker or by anything in the ledger.
package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/planledger/planledger/ledger"
)

// Task is one write that was asked for, however many plans it took.
type Task struct {
	// Key is the nonce in its payload or, where there is no room for one, a thing that no other task writes.
	Key string
	// Reason and Operation are those of its plans. Where another task has both too, Step is the name of its step.
	Reason, Operation, Step string
	// Recipe is the row that counts its ending.
	Recipe string
	// Replaces names the field that it writes whole, if there is one.
	Replaces string
	// Acknowledged lists the plans that the ledger said it had made for the task.
	Acknowledged []ledger.ID
	// Throttled, if set, is when a request of it was refused with a 429, which calls for a new check.
	Throttled time.Time
	// Shares is true for a later step of a set that `apply` runs, which may share the check of the step before.
	Shares bool
}

// Record is what the simulators saw.
type Record struct {
	Writes []Write
	// Edits come oldest first.
	Edits []Edit
	// Reads gives the times at which the program's processes asked for each target.
	Reads map[string][]time.Time
}

// Write is an entry of a simulator's record.
type Write struct {
	Key     string
	Targets []string
	// Watches is the issue or pipeline whose change makes its plan stale.
	Watches string
	Payload string
	// Began is when the request arrived, and Stored when it took effect.
	Began, Stored time.Time
	// Marked is true when the request carried a marker, and the site kept it.
	Marked bool
}

// Promise names what a finding breaks.
type Promise string

// The promises that the judge holds a run to.
const (
	WrittenTwice     Promise = "written twice"
	FalseApplied     Promise = "applied without the write"
	FalseFailed      Promise = "failed with the write"
	PlanMissing      Promise = "acknowledged plan missing"
	Overlap          Promise = "two writes to one target at once"
	NeededHelp       Promise = "marked write needed a person"
	NeverEnded       Promise = "plan neither ended nor uncertain"
	StaleWrite       Promise = "written over a change made before the check"
	SilentOverwrite  Promise = "overwrite not reported"
	SilentOvertaking Promise = "change in the gap not reported"
	RetriedOver      Promise = "colleague's value lost to a retry"
	ClaimedTwice     Promise = "claimed twice"
	StrayWrite       Promise = "write that no task asked for"
	UnexplainedCase  Promise = "uncertain with no reason"
)

// Promises lists them all.
func Promises() []Promise {
	return []Promise{
		WrittenTwice, FalseApplied, FalseFailed, PlanMissing, Overlap, NeededHelp, NeverEnded,
		StaleWrite, SilentOverwrite, SilentOvertaking, RetriedOver, ClaimedTwice, StrayWrite, UnexplainedCase,
	}
}

// Finding is one broken promise.
type Finding struct {
	Promise Promise
	Detail  string
}

// Verdict is what a run came to.
type Verdict struct {
	Findings []Finding
	// Endings counts the tasks of each recipe by how their last plan ended.
	Endings map[string]map[Ending]int
	// Failures counts the failed tasks by their codes.
	Failures map[ledger.Code]int
	// OwnRetries counts the plans that the ledger made by itself, and UserRetries those that `retry` made.
	OwnRetries, UserRetries int
	// Reported counts the overwritten edits that a receipt tells of.
	Reported int
}

// Ending is how a task ended.
type Ending string

// The endings.
const (
	Applied Ending = "applied"
	// Recovered was applied with no reply from the remote: the ledger went and looked.
	Recovered Ending = "recovered"
	Failed    Ending = "failed"
	// Uncertain stayed so for as long as no person helped, whatever a retry then did.
	Uncertain Ending = "uncertain"
)

// Count is the number of findings that break a promise.
func (v *Verdict) Count(p Promise) (n int) {
	for _, f := range v.Findings {
		if f.Promise == p {
			n++
		}
	}
	return n
}

func (v *Verdict) find(p Promise, format string, args ...any) {
	v.Findings = append(v.Findings, Finding{p, fmt.Sprintf(format, args...)})
}

// Judge rules on a run. The ledger and the simulators must have used one clock.
func Judge(tasks []Task, record Record, events []*ledger.Event) *Verdict {
	v := &Verdict{Endings: map[string]map[Ending]int{}, Failures: map[ledger.Code]int{}}
	stored := map[string][]Write{}
	for _, w := range record.Writes {
		stored[w.Key] = append(stored[w.Key], w)
	}
	said, h := byTask(tasks, events), newHistory(tasks, record)
	for _, t := range tasks {
		own := said[t.name()]
		v.task(t, stored[t.Key], own)
		for _, w := range stored[t.Key] {
			v.colleagues(h, landed{w, t}, own)
		}
		delete(stored, t.Key)
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		v.find(StrayWrite, "%q to %v", key, stored[key][0].Targets)
	}
	v.overlaps(record.Writes)
	return v
}

type taskName struct{ reason, operation, step string }

func (t Task) name() taskName { return taskName{t.Reason, t.Operation, t.Step} }

// byTask sorts the plans' events by their tasks' names. It leaves out the steps of a set whose planning was cut
// short, unless one was claimed: they were never acknowledged, and cannot run.
func byTask(tasks []Task, events []*ledger.Event) map[taskName][]*ledger.Event {
	known := map[taskName]bool{}
	for _, t := range tasks {
		known[t.name()] = true
	}
	live := map[ledger.ID]bool{}
	for _, e := range events {
		if e.Type == ledger.SetCreatedEvent || e.Type == ledger.PlanClaimedEvent {
			live[e.PlanID] = true
		}
	}
	said, taskOf := map[taskName][]*ledger.Event{}, map[ledger.ID]taskName{}
	for _, e := range events {
		if e.Type == ledger.PlanCreatedEvent && (e.Origin.Step == nil || live[e.Origin.Step.SetID] || live[e.PlanID]) {
			name := taskName{reason: e.Origin.Reason, operation: e.Plan.Operation}
			if step := e.Origin.Step; step != nil && known[taskName{name.reason, name.operation, step.Name}] {
				name.step = step.Name
			}
			taskOf[e.PlanID] = name
		}
		if task, ok := taskOf[e.PlanID]; ok {
			said[task] = append(said[task], e)
		}
	}
	return said
}

// task holds every word of the ledger to the record, and not only its last: a
// false failure is acted on, even if a retry later finds the write.
func (v *Verdict) task(t Task, writes []Write, events []*ledger.Event) {
	name := t.Operation + " " + t.Key
	if len(writes) > 1 {
		v.find(WrittenTwice, "%s was stored %d times", name, len(writes))
	}
	last, claims := map[ledger.ID]*ledger.Event{}, map[ledger.ID]int{}
	var newest ledger.ID
	for _, e := range events {
		last[e.PlanID] = e
		// The ledger's time is cut to the millisecond.
		by := e.Time.Add(time.Millisecond)
		switch e.Type {
		case ledger.PlanCreatedEvent:
			if newest = e.PlanID; e.Origin.Automatic {
				v.OwnRetries++
			} else if e.Origin.RetryOf != "" {
				v.UserRetries++
			}
		case ledger.PlanClaimedEvent:
			if claims[e.PlanID]++; claims[e.PlanID] == 2 {
				v.find(ClaimedTwice, "%s, plan %s", name, e.PlanID)
			}
		case ledger.PlanAppliedEvent:
			if len(writes) == 0 || writes[0].Stored.After(by) {
				v.find(FalseApplied, "%s, plan %s, event %d", name, e.PlanID, e.Seq)
			}
		case ledger.PlanFailedEvent:
			if len(writes) > 0 && writes[0].Began.Before(e.Time) {
				v.find(FalseFailed, "%s, plan %s, event %d: %s", name, e.PlanID, e.Seq, e.Failure.Message)
			}
		case ledger.PlanUncertainEvent:
			if e.Doubt.Reason == "" {
				v.find(UnexplainedCase, "%s, plan %s", name, e.PlanID)
			}
		default:
		}
	}
	for _, id := range t.Acknowledged {
		if last[id] == nil {
			v.find(PlanMissing, "%s, plan %s", name, id)
		}
	}
	helped := false
	for id, e := range last {
		switch endingOf(e) {
		case "":
			v.find(NeverEnded, "%s, plan %s, after %s", name, id, e.Type)
		case Uncertain:
			helped = true
		default:
		}
	}
	if e := last[newest]; e != nil && endingOf(e) != "" {
		v.ending(t, writes, e, helped)
	}
}

func (v *Verdict) ending(t Task, writes []Write, e *ledger.Event, helped bool) {
	ending := endingOf(e)
	switch {
	case len(writes) == 0:
	case ending == Uncertain && writes[0].Marked:
		v.find(NeededHelp, "%s %s, plan %s", t.Operation, t.Key, e.PlanID)
	case ending == Failed && (e.Failure == nil || !writes[0].Began.Before(e.Time)):
		v.find(FalseFailed, "%s %s, plan %s: written in spite of %s", t.Operation, t.Key, e.PlanID, e.Type)
	}
	if helped {
		ending = Uncertain
	}
	if v.Endings[t.Recipe] == nil {
		v.Endings[t.Recipe] = map[Ending]int{}
	}
	v.Endings[t.Recipe][ending]++
	if ending == Failed && e.Failure != nil {
		v.Failures[e.Failure.Code]++
	}
}

// endingOf is "" for a plan whose last event leaves it on its way.
func endingOf(e *ledger.Event) Ending {
	switch {
	case e.Type == ledger.PlanUncertainEvent || e.Verdict && e.Person:
		return Uncertain
	case e.Type == ledger.PlanAppliedEvent && e.Receipt.JudgedBy != "":
		return Recovered
	case e.Type == ledger.PlanAppliedEvent:
		return Applied
	case slices.Contains([]ledger.EventType{ledger.PlanFailedEvent, ledger.PlanCancelledEvent, ledger.PlanRejectedEvent, ledger.PlanExpiredEvent}, e.Type):
		return Failed
	}
	return ""
}

// overlaps finds a write that arrived while another to its target had yet to take effect.
func (v *Verdict) overlaps(writes []Write) {
	writes = slices.Clone(writes)
	slices.SortFunc(writes, func(a, b Write) int { return cmp.Or(a.Began.Compare(b.Began), a.Stored.Compare(b.Stored)) })
	holder := map[string]Write{}
	for _, w := range writes {
		for _, target := range w.Targets {
			other, held := holder[target]
			if held && w.Began.Before(other.Stored) {
				v.find(Overlap, "%s and %s on %s", other.Key, w.Key, target)
			}
			if !held || w.Stored.After(other.Stored) {
				holder[target] = w
			}
		}
	}
}
