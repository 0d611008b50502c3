package app

import (
	"fmt"
	"slices"
	"testing"

	"github.com/planledger/planledger/ledger"
)

func TestGroupsHideNoDifferenceAndKeepEachTargetsOrder(t *testing.T) {
	set := &Plan{}
	add := func(key, text string, warnings ...string) {
		set.Steps = append(set.Steps, &Plan{
			Summary: "Comment on " + key, Target: key, Warnings: warnings, record: &ledger.Record{},
			IntendedAfter: ledger.Values{"comment": ledger.MustJSON(text)},
		})
	}
	add("ENG-1", "a")
	add("ENG-2", "b")
	add("ENG-3", "a")
	add("ENG-4", "a", "Mentions someone.")
	add("ENG-2", "a")
	add("ENG-5", "c")
	var got []string
	for _, g := range set.Groups() {
		got = append(got, fmt.Sprintf("%s%s%s%s", g.Summary, g.Targets, g.IntendedAfter["comment"], ledger.MustJSON(g.Each)))
	}
	want := []string{
		`Comment on …[ENG-1 ENG-3]"a"null`,
		`Comment on …[ENG-2 ENG-5][{"target":"ENG-2","intendedAfter":{"comment":"b"}},{"target":"ENG-5","intendedAfter":{"comment":"c"}}]`,
		`Comment on …[ENG-4]"a"null`, `Comment on …[ENG-2]"a"null`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("the groups are %q, want %q", got, want)
	}
}

func TestAnAgentKeepsTheStepsAndNotesThatNeedIt(t *testing.T) {
	set := &Plan{Notes: []string{"Ignored columns: Votes."}}
	for i := range LargeSet + 1 {
		set.Steps = append(set.Steps, &Plan{Target: fmt.Sprint(i), Written: &Written{Verified: i != 7}, record: &ledger.Record{}})
		set.Notes = append(set.Notes, fmt.Sprintf("step %d: ENG-1 already has these values", i))
	}
	set.Steps[9].Written, set.Steps[9].Uncertain = nil, &Uncertainty{}
	got := Result{Plan: set}.Condensed()
	if len(got.Steps) != 2 || got.Steps[0].Target != "7" || got.Steps[1].Target != "9" || len(got.Notes) != 2 || len(set.Steps) != LargeSet+1 {
		t.Errorf("an agent is given %s", ledger.MustJSON(got))
	}
}
