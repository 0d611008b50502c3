package jira_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

func isBulkRead(r fault.Request) bool { return strings.HasSuffix(r.Path, "/bulkfetch") }

func (b *bench) count(selected func(fault.Request) bool) (n int) {
	for _, e := range b.sim.Faults.Log(fault.Match{}) {
		if selected(e.Request) {
			n++
		}
	}
	return n
}

func isDirectRead(r fault.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.Path, "/issue/")
}

func (b *bench) planTriage(issues int) (set ledger.ID, keys []string) {
	var lines []string
	for range issues {
		keys = append(keys, b.newIssue())
		lines = append(lines, triage(keys[len(keys)-1])...)
	}
	set, _ = b.planSet(lines...)
	b.sim.Faults.SetLogging(true)
	b.sim.Faults.Reset()
	return set, keys
}

func TestStepsOnAnIssueShareOneCheck(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	set, _ := b.planTriage(1)
	must(t, b.applier.ApplySet(b.Context(), set, nil))
	b.equal("the check and the last read-back", fmt.Sprint(b.count(isDirectRead)), "2")
}

func TestAnEditAfterASharedCheckIsReported(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, c := range []struct {
			// before is which of the three writes the colleague just precedes.
			before               int
			field, value, status string
		}{
			{0, "assignee", "dana", "To Do"}, {1, "priority", "Lowest", "To Do"},
			{1, "status", "In Progress", "In Progress"}, {2, "status", "In Progress", "Done"}, {2, "priority", "Lowest", "Done"},
		} {
			set, keys := b.planTriage(1)
			b.before(func(r fault.Request) bool { return r.Write && b.count(isWrite) == c.before }, func() fault.Fault {
				b.sim.Edit(keys[0], c.field, c.value)
				return fault.Fault{}
			})
			err := b.applier.ApplySet(b.Context(), set, nil)
			if err == nil || !strings.Contains(string(ledger.MustJSON(ledger.AsError(err))), "Dana Whitfield") {
				b.Errorf("%+v: the colleague is not named in %v", c, err)
			}
			// A step that has something to report leaves no check to the next.
			if c.field != "assignee" {
				b.equal(fmt.Sprintf("the status after %+v", c), b.sim.Issue(keys[0]).Status, c.status)
			}
		}
	})
}

func TestARefusedWriteNeverGoesBackToASharedCheck(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	set, keys := b.planTriage(1)
	b.before(func(r fault.Request) bool { return r.Method == http.MethodPut }, func() fault.Fault {
		b.sim.Edit(keys[0], "assignee", "dana")
		return fault.Fault{Kind: fault.Throttle, RetryAfter: time.Second}
	})
	b.refused(b.applier.ApplySet(b.Context(), set, nil), ledger.WritePartial, "changed by Dana Whitfield")
	b.equal("the assignee", b.sim.Issue(keys[0]).Assignee, "dana")
}

func TestABulkReadBackCountsOnlyIfItShowsTheWrite(t *testing.T) {
	t.Parallel()
	const issues = 3
	for _, lagging := range []bool{false, true} {
		b := newBench(t, cloud)
		set, keys := b.planTriage(issues)
		var before []string
		for _, key := range keys {
			before = append(before, fmt.Sprintf(`{"id":"%v","key":%q,"fields":{"status":{"name":"To Do"}},"changelog":{"histories":[]}}`, b.sim.Issue(key).ID, key))
		}
		// A site that is short of requests makes read-backs wait for one another.
		b.sim.Faults.Once(fault.Match{}, fault.Fault{Kind: fault.Impersonate, Status: http.StatusServiceUnavailable, Header: http.Header{
			"X-Ratelimit-Limit": {"6000"}, "X-Ratelimit-Remaining": {"1"}, "X-Ratelimit-Fillrate": {"500"}, "X-Ratelimit-Interval-Seconds": {"1"},
		}})
		b.sim.Faults.Choose(func(r fault.Request) (f fault.Fault) {
			if lagging && isBulkRead(r) {
				f = fault.Fault{Kind: fault.Impersonate, Body: `{"issues":[` + strings.Join(before, ",") + `]}`}
			}
			return f
		})
		must(t, b.applier.ApplySet(b.Context(), set, nil))
		// Each issue has its check, and one of those is repeated after the 503.
		reads := issues + 1
		if lagging {
			reads += issues
		}
		b.equal(fmt.Sprint("bulk and direct reads, lagging: ", lagging), fmt.Sprint(b.count(isBulkRead), b.count(isDirectRead)), fmt.Sprint(1, reads))
	}
}

func TestACommentAfterASharedCheckIsReportedOnALongThread(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, before := range []int{1, 2} {
			key := b.newIssue()
			for i := range 120 {
				b.sim.Comment(key, fmt.Sprint("Seen on order ", i))
			}
			set, _ := b.planSet(triage(key)...)
			b.sim.Faults.SetLogging(true)
			b.sim.Faults.Reset()
			b.before(func(r fault.Request) bool { return r.Write && b.count(isWrite) == before }, func() fault.Fault {
				b.sim.Comment(key, "Please leave this one to me.")
				// A comment of the write's own millisecond cannot be told to come before it.
				for made := time.Now(); time.Since(made) < 2*time.Millisecond; {
					runtime.Gosched()
				}
				return fault.Fault{}
			})
			err := b.applier.ApplySet(b.Context(), set, nil)
			if err == nil || !strings.Contains(string(ledger.MustJSON(ledger.AsError(err))), "Dana Whitfield") {
				b.Errorf("a comment before write %d: the colleague is not named in %v", before, err)
			}
		}
	})
}
