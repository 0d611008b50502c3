package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
)

func setOf(steps int, fill func(i int, step *Plan)) Result {
	set := &Plan{}
	for i := range steps {
		step := &Plan{PlanID: ledger.ID(fmt.Sprint(i)), Target: fmt.Sprint("ENG-", i), record: &ledger.Record{}}
		fill(i, step)
		set.Steps = append(set.Steps, step)
	}
	return Result{Plan: set}
}

func overwrote() *Written {
	return &Written{Verified: true, Overwritten: []ledger.Edit{{Field: "assignee", By: "Dana"}}}
}

func TestFailuresDoNotCrowdOutAColleaguesLostEdit(t *testing.T) {
	got := setOf(200, func(i int, step *Plan) {
		switch i {
		case 198:
			step.Status, step.Uncertain = ledger.Uncertain, &Uncertainty{}
		case 199:
			step.Status, step.Written = ledger.Applied, overwrote()
		default:
			step.Status, step.Failure = ledger.Failed, ledger.Errorf(ledger.Conflict, "it has changed")
		}
	}).Condensed()
	want := fmt.Sprintf("leaves out %d steps in trouble, 0 of them applied.", 200-len(got.Steps))
	if got.Steps[0].PlanID != "199" || got.Steps[1].PlanID != "198" || !strings.Contains(got.More, want) {
		t.Errorf("the sample begins with steps %s and %s, and says %q", got.Steps[0].PlanID, got.Steps[1].PlanID, got.More)
	}
}

func TestASampleCountsWhatItHasNoRoomFor(t *testing.T) {
	got := setOf(200, func(_ int, step *Plan) { step.Status, step.Written = ledger.Applied, overwrote() }).Condensed()
	if want := fmt.Sprintf("%d steps in trouble, %[1]d of them applied.", 200-len(got.Steps)); !strings.Contains(got.More, want) {
		t.Errorf("%q lacks %q", got.More, want)
	}
	got = setOf(200, func(i int, step *Plan) {
		step.Status, step.Warnings = ledger.Planned, []string{fmt.Sprint("Mentions person ", i/2)}
	}).Condensed()
	if want := fmt.Sprintf("the warnings of %d steps.", 200-2*len(got.Grouped)); !strings.Contains(got.More, want) {
		t.Errorf("%q lacks %q", got.More, want)
	}
	got = setOf(200, func(_ int, step *Plan) { step.Status, step.Warnings = ledger.Planned, []string{"The same."} }).Condensed()
	if strings.Contains(got.More, "leaves out") {
		t.Errorf("every warning is shown, and yet: %q", got.More)
	}
}

func TestARowSaysThatThereIsMoreToKnow(t *testing.T) {
	rows := Result{Plans: []*Plan{
		{Operation: "assignee.update", Status: ledger.Applied, Written: overwrote()},
		{Operation: "comment.add", Status: ledger.Applied, Written: &Written{}},
		{Operation: "comment.add", Status: ledger.Planned, Warnings: []string{"Customers see it."}},
		{Operation: "comment.add", Status: ledger.Applied, Warnings: []string{"Customers see it."}, Written: &Written{Verified: true}},
	}}.Rows().Plans
	for i, want := range []int{1, 1, 1, 0} {
		if len(rows[i].Notes) != want {
			t.Errorf("row %d has the notes %q", i, rows[i].Notes)
		}
	}
}
