package judge_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/chaos/judge"
)

// colleagueCase is a new summary that is planned at second 10, checked at 40, claimed at 50 and stored at 60.
type colleagueCase struct {
	edits []judge.Edit
	// retry, if set, is a plan that follows the first at second 25, and makes the write.
	retry *ledger.Origin
	// earlier, if set, is the payload of another task's summary, stored at second 30.
	earlier string
	// reads are others' beside the check's, and queued and throttled the seconds of those, if any.
	reads             []time.Time
	queued, throttled int

	operation, payload string
	receipt            ledger.Receipt
	want               []judge.Promise
}

func edit(second int, field string) []judge.Edit {
	return []judge.Edit{{Target: "issue", Field: field, By: "Dana", Value: "theirs", At: at(second)}}
}

func report(field, by, value string) []ledger.Edit {
	return []ledger.Edit{{Field: field, By: by, Value: ledger.MustJSON(value)}}
}

func colleagueCases() map[string]colleagueCase {
	stale, silent := []judge.Promise{judge.StaleWrite}, []judge.Promise{judge.SilentOverwrite}
	retriedOver, overtaken := []judge.Promise{judge.RetriedOver}, []judge.Promise{judge.SilentOvertaking}
	told := ledger.Receipt{Overwritten: report("summary", "Dana", "theirs")}
	byUser, byLedger := &ledger.Origin{RetryOf: "1"}, &ledger.Origin{RetryOf: "1", Automatic: true}
	early, gap, firstRead := edit(20, "summary"), edit(55, "summary"), []time.Time{at(15)}
	putBack := func(second int) []judge.Edit {
		back := edit(second, "summary")
		back[0].PutBack = true
		return slices.Concat(early, back)
	}
	return map[string]colleagueCase{
		"before planning": {edits: edit(5, "summary")},
		"after the write": {edits: edit(65, "summary")},
		"not watched":     {edits: edit(20, "sprint")},
		"put back":        {edits: putBack(22)},

		"put back after another plan's check": {edits: putBack(35), reads: []time.Time{at(30)}},
		"put back only after the check":       {edits: putBack(45), reads: []time.Time{at(30)}, want: stale},

		"before the check":                 {edits: early, want: stale},
		"a comment before the check":       {edits: edit(20, judge.NewComment), operation: "comment.add", want: stale},
		"a report is no excuse":            {edits: early, receipt: told, want: stale},
		"nor is a later edit":              {edits: slices.Concat(early, gap), receipt: told, want: stale},
		"between two steps":                {edits: edit(35, "assignee"), earlier: "ours", reads: firstRead, want: stale},
		"before it was queued":             {edits: early, queued: 30, reads: firstRead, receipt: told, want: stale},
		"while it was throttled":           {edits: early, throttled: 30, reads: firstRead, receipt: told, want: stale},
		"after what may have been a check": {edits: early, reads: firstRead, receipt: told},
		"replaced by another plan":         {edits: early, earlier: "ours"},
		"carried along by another plan":    {edits: early, earlier: "theirs and ours", want: stale},

		"reported":                    {edits: gap, receipt: told},
		"not reported":                {edits: gap, want: silent},
		"reported with another value": {edits: gap, receipt: ledger.Receipt{Overwritten: report("summary", "Dana", "ours")}, want: silent},
		"reported with no author":     {edits: gap, receipt: ledger.Receipt{Overwritten: report("summary", "", "theirs")}, want: silent},
		"reported as another field":   {edits: gap, receipt: ledger.Receipt{Overwritten: report("labels", "Dana", "theirs")}, want: silent},
		"found, and not reported":     {edits: gap, receipt: ledger.Receipt{JudgedBy: ledger.ByMarker}, want: silent},
		"a person's receipt":          {edits: gap, receipt: ledger.Receipt{JudgedBy: ledger.ByPerson}},
		"the history was not read":    {edits: gap, receipt: ledger.Receipt{Note: "Nor could its history be searched for a colleague's edit"}},
		"another note":                {edits: gap, receipt: ledger.Receipt{Note: "The issue has changed again"}, want: silent},
		"a comment's text":            {edits: gap, operation: "comment.update"},
		"taken in the gap, and told":  {edits: edit(55, "assignee"), receipt: ledger.Receipt{Overtaken: report("assignee", "Dana", "theirs")}},
		"taken in the gap":            {edits: edit(55, "assignee"), want: overtaken},

		"a retry replaces it":            {edits: early, retry: byUser, want: retriedOver},
		"a retry appends to it":          {edits: early, retry: byUser, payload: "theirs and ours"},
		"a retry has seen the comment":   {edits: edit(20, judge.NewComment), retry: byUser},
		"the ledger's retry has not":     {edits: edit(20, judge.NewComment), retry: byLedger, want: stale},
		"a retry is checked in its turn": {edits: edit(35, judge.NewComment), retry: byUser, want: stale},
	}
}

func (tc colleagueCase) findings() []judge.Promise {
	operation, sender := cmp.Or(tc.operation, "field.update"), ledger.ID("1")
	events := []*ledger.Event{event("1", 10, ledger.PlanCreatedEvent)}
	if tc.retry != nil {
		sender = "2"
		events = append(events, event("1", 24, ledger.PlanFailedEvent), event("2", 25, ledger.PlanCreatedEvent))
		events[2].Origin = tc.retry
	}
	if tc.queued > 0 {
		events = append(events, event(sender, tc.queued, ledger.PlanQueuedEvent))
	}
	events = append(events, event(sender, 50, ledger.PlanClaimedEvent), event(sender, 70, ledger.PlanAppliedEvent))
	for _, e := range events {
		e.Origin.Reason, e.Plan.Operation, e.Receipt = "a", operation, &tc.receipt
	}
	tasks := []judge.Task{
		{Key: "a", Reason: "a", Operation: operation, Replaces: "summary", Throttled: at(tc.throttled)},
		{Key: "b", Reason: "b", Replaces: "summary"},
	}
	record := judge.Record{Edits: tc.edits, Reads: map[string][]time.Time{"issue": append(tc.reads, at(40))}}
	store := func(w judge.Write, payload string) {
		w.Watches, w.Payload = "issue", payload
		record.Writes = append(record.Writes, w)
	}
	if tc.earlier != "" {
		store(write("b", 29, 30), tc.earlier)
	}
	store(write("a", 52, 60), tc.payload)
	return findings(tasks, record, events)
}

func TestAColleaguesChangeIsRefusedOrReported(t *testing.T) {
	for name, tc := range colleagueCases() {
		if got := tc.findings(); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
