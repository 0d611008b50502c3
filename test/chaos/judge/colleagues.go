package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/ledger"
)

// This file holds writes to what colleagues did. It cannot demand:
//   - a word on an edit that puts an earlier value back, since a check compares values;
//   - a report from the gap between check and write, unless the write is one of [editsFields]: only those are
//     read back with the changelog, which does not record an edit of a comment's text at all;
//   - a report in a receipt that a person gave, or in one which says that the history could not be read.

// Edit is a colleague's change.
type Edit struct {
	Target, Field, By string
	// Value is as a person reads it. The field has never held it before, unless PutBack is set.
	Value   string
	PutBack bool
	At      time.Time
}

// The watched changes that no plan replaces.
const (
	NewComment = "comment"
	Definition = "definition"
)

func (t Task) watches(field string) bool {
	always := []string{"status", "assignee", "summary", "priority", "labels", "description", NewComment, Definition}
	return field == t.Replaces || slices.Contains(always, field)
}

func editsFields(operation string) bool {
	return slices.Contains([]string{
		"field.update", "description.update", "assignee.update", "status.transition", "sprint.move", "issue.rank",
	}, operation)
}

// landed is a write, and the task that asked for it.
type landed struct {
	Write
	task Task
}

// erases is false of an append that carries the colleague's text along.
func (w landed) erases(e Edit) bool {
	return w.Watches == e.Target && w.task.Replaces == e.Field && !strings.Contains(w.Payload, e.Value)
}

// history is what befell each target, oldest first.
type history struct {
	writes map[string][]landed
	edits  map[string][]Edit
	reads  map[string][]time.Time
}

func newHistory(tasks []Task, record Record) history {
	h := history{writes: map[string][]landed{}, edits: map[string][]Edit{}, reads: record.Reads}
	byKey := map[string]Task{}
	for _, t := range tasks {
		byKey[t.Key] = t
	}
	for _, w := range record.Writes {
		for _, target := range w.Targets {
			h.writes[target] = append(h.writes[target], landed{w, byKey[w.Key]})
		}
	}
	for _, e := range record.Edits {
		h.edits[e.Target] = append(h.edits[e.Target], e)
	}
	return h
}

// standing gives the watched edits that were there to be seen at a time: each field's last, unless a write had erased it.
func (h history) standing(w landed, at time.Time) (edits []Edit) {
	for _, e := range h.edits[w.Watches] {
		if !e.At.Before(at) || !w.task.watches(e.Field) {
			continue
		}
		edits = slices.DeleteFunc(edits, func(earlier Edit) bool { return earlier.Field == e.Field })
		erased := func(other landed) bool { return other.Stored.After(e.At) && other.Stored.Before(at) && other.erases(e) }
		if !e.PutBack && !slices.ContainsFunc(h.writes[w.Watches], erased) {
			edits = append(edits, e)
		}
	}
	return edits
}

// checked is the earliest that the write's check can have been: the first read of its target once the plan was free to
// run, the write before it was stored, and any 429 had come. A later read may have been for another plan.
func (h history) checked(w landed, free time.Time) time.Time {
	wait := func(until time.Time) {
		if until.After(free) && until.Before(w.Began) {
			free = until
		}
	}
	wait(w.task.Throttled)
	if read, shared := h.sharedRead(w, free); shared {
		return read
	}
	for _, target := range w.Targets {
		for _, other := range h.writes[target] {
			wait(other.Stored)
		}
	}
	first := w.Began
	for _, read := range h.reads[w.Watches] {
		if read.After(free) && read.Before(first) {
			first = read
		}
	}
	if first.Equal(w.Began) {
		return free
	}
	return first
}

// putBackUnseen reports whether an edit was put back before the last read that can have been the write's check. That
// check then found the value that was planned, even if an earlier read, for another plan, found the edit.
func (h history) putBackUnseen(w landed, e Edit) bool {
	return slices.ContainsFunc(h.edits[w.Watches], func(back Edit) bool {
		readAfter := func(read time.Time) bool { return read.After(back.At) && read.Before(w.Began) }
		return back.PutBack && back.Field == e.Field && back.At.After(e.At) && slices.ContainsFunc(h.reads[w.Watches], readAfter)
	})
}

// sharedRead is the earliest read that a step can have shared with those before it: one from the two seconds before its
// write, and a margin for the requests' own time. What a colleague did after that read must be in the receipt.
func (h history) sharedRead(w landed, free time.Time) (first time.Time, ok bool) {
	const life = 2500 * time.Millisecond
	if !w.task.Shares || w.task.Operation != "assignee.update" && w.task.Operation != "status.transition" {
		return first, false
	}
	first = w.Began
	for _, read := range h.reads[w.Watches] {
		if read.After(free) && w.Began.Sub(read) < life && read.Before(first) {
			first = read
		}
	}
	return first, first.Before(w.Began)
}

// sender is what the events say of the plan that made a write.
type sender struct {
	id ledger.ID
	// asked is when the first plan of its line of retries was made, and planned when the remote was last read for one:
	// the ledger's own retries read nothing. free is when it was last made, approved or queued.
	asked, planned, free time.Time
	receipt              *ledger.Receipt
}

// senderOf takes the last plan that was claimed before the write began. It is nil if none was.
func senderOf(w Write, events []*ledger.Event) (s *sender) {
	plans := map[ledger.ID]*sender{}
	for _, e := range events {
		// The ledger's time is cut to the millisecond.
		by := e.Time.Add(time.Millisecond)
		switch e.Type {
		case ledger.PlanCreatedEvent:
			p := &sender{id: e.PlanID, asked: by, planned: by, free: e.Time}
			if old := plans[e.Origin.RetryOf]; old != nil {
				if p.asked = old.asked; e.Origin.Automatic {
					p.planned = old.planned
				}
			}
			plans[e.PlanID] = p
		case ledger.PlanApprovedEvent, ledger.PlanQueuedEvent:
			plans[e.PlanID].free = e.Time
		case ledger.PlanClaimedEvent:
			if !e.Time.After(w.Began) {
				s = plans[e.PlanID]
			}
		case ledger.PlanAppliedEvent:
			plans[e.PlanID].receipt = e.Receipt
		default:
		}
	}
	return s
}

// colleagues finds a write that a check or a retry should have refused, or whose receipt is silent on what it met.
func (v *Verdict) colleagues(h history, w landed, events []*ledger.Event) {
	s := senderOf(w.Write, events)
	if s == nil {
		return
	}
	broke := func(p Promise, e Edit) {
		v.find(p, "%s %s, plan %s: %s set %s of %s to %q at %s, and the write came at %s", w.task.Operation, w.Key, s.id,
			e.By, e.Field, e.Target, e.Value, e.At.UTC().Format(time.StampMicro), w.Stored.UTC().Format(time.StampMicro))
	}
	checked := h.checked(w, s.free)
	for _, e := range h.standing(w, checked) {
		switch {
		case h.putBackUnseen(w, e):
		case e.At.After(s.planned):
			broke(StaleWrite, e)
		case e.At.After(s.asked) && w.erases(e):
			broke(RetriedOver, e)
		}
	}
	if !editsFields(w.task.Operation) || s.receipt == nil || s.receipt.JudgedBy == ledger.ByPerson || admitsNoLook(s.receipt) {
		return
	}
	for _, e := range h.standing(w, w.Stored) {
		switch {
		case e.At.Before(checked) || e.At.Before(s.planned):
		case w.erases(e) && slices.ContainsFunc(s.receipt.Overwritten, e.quotedBy):
			v.Reported++
		case w.erases(e):
			broke(SilentOverwrite, e)
		case !slices.ContainsFunc(s.receipt.Overtaken, e.namedBy):
			broke(SilentOvertaking, e)
		}
	}
}

func admitsNoLook(r *ledger.Receipt) bool {
	return !r.Verified && strings.Contains(r.Note, "colleague's edit")
}

// namedBy goes by a part of the field's name, since a new comment is watched as the newest one.
func (e Edit) namedBy(report ledger.Edit) bool {
	return report.By == e.By && strings.Contains(strings.ToLower(report.Field), e.Field)
}

func (e Edit) quotedBy(report ledger.Edit) bool {
	return e.namedBy(report) && strings.Contains(string(report.Value), e.Value)
}
