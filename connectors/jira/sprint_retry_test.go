package jira_test

import (
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
)

// "active" and "next" come to mean other sprints, and neither a start nor a close can be taken back.
func TestARetryDoesNotTurnToAnotherSprint(t *testing.T) {
	t.Parallel()
	for _, line := range []string{`sprint.close {"sprint":"active"}`, `sprint.start {"sprint":"next","endDate":"2099-01-31"}`} {
		for _, expires := range []bool{false, true} {
			b := newBench(t, cloud)
			b.sim.SeedSample()
			planned := b.plan(line)
			b.sim.SetSprintState(12, "closed")
			b.sim.SetSprintState(13, "active")
			if expires {
				b.host.Advance(time.Hour)
			}
			if _, err := b.tryApply(planned); err == nil {
				t.Fatalf("%s was applied", line)
			}
			_, err := b.planner.Retry(b.Context(), planned.Record.ID, ledger.Terms{})
			b.refused(err, ledger.Conflict, "state of ENG Sprint")
		}
	}
}
