package jira

import (
	"slices"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// Steps that follow one another on an issue can share one direct read as their check. The later step's read-back then
// searches the changelog from that read on, so it reports whatever others changed meanwhile.

// sightingLife leaves a shared check some of its two seconds for the claim.
const sightingLife = 1800 * time.Millisecond

// sighting is the direct read that served a step's check.
type sighting struct {
	issue *rest.Issue
	view  rest.View
	at    time.Time
}

// leavesCheck reports whether an operation changes only what it names. A transition can run a workflow's functions.
func leavesCheck(operation string) bool {
	return operation == "comment.add" || operation == "assignee.update" || operation == "field.update"
}

// takesCheck reports whether an operation replaces a watched field, and is read back with the changelog.
func takesCheck(operation string) bool {
	return operation == "assignee.update" || operation == "status.transition"
}

// heirsView is what the steps that could share an attempt's check need to have read. ok is false if there are none.
func heirsView(a *ledger.Attempt) (view rest.View, ok bool) {
	if a.Run == nil {
		return view, false
	}
	before := a.Plan.Operation
	for _, operation := range a.Run.Next {
		if !leavesCheck(before) || !takesCheck(operation) {
			break
		}
		n := new(assign).needs()
		if operation == "status.transition" {
			n = new(transition).needs()
		}
		view, ok, before = view.With(n.view).With(n.toApply).With(changelogView()), true, operation
	}
	return view, ok
}

// inherited is the read of the step before, if it may serve as this attempt's check. A retry, or a plan with an
// idempotency key, may have been written already, so it looks for itself.
func (c *Connector) inherited(a *ledger.Attempt) *sighting {
	if a.Run == nil || a.Run.After == "" || !takesCheck(a.Plan.Operation) || len(a.Forerunners) > 0 || a.Marker.Key != "" {
		return nil
	}
	left, _ := c.sightings.Load(a.Run.After)
	seen, ok := left.(*sighting)
	if !ok || string(seen.issue.ID) != issueOf(a) || seen.issue.Changelog == nil ||
		(ledger.Deadline{At: seen.at.Add(sightingLife)}).Passed(time.Now()) {
		return nil
	}
	return seen
}

// inherit takes the issue from the step before, and reports whether it could.
func (s *scene) inherit() bool {
	seen := s.connector.inherited(s.attempt)
	if seen == nil || s.finding || s.attempt.Seen.Version != "" || s.notes.Direct || len(s.settings) != 1 || !covers(seen.view, s.view()) {
		return false
	}
	s.issue, s.reads.at = seen.issue, seen.at
	s.bequeath(seen)
	return true
}

// bequeath leaves a read for the next step, for as long as it could serve.
func (s *scene) bequeath(seen *sighting) {
	if _, ok := heirsView(s.attempt); !ok || s.finding {
		return
	}
	sightings, id := &s.connector.sightings, s.attempt.Marker.PlanID
	sightings.Store(id, seen)
	time.AfterFunc(sightingLife, func() { sightings.CompareAndDelete(id, seen) })
}

func covers(read, needed rest.View) bool {
	has := func(all, some []string) bool {
		return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
	}
	return has(read.Fields, needed.Fields) && has(read.Expand, needed.Expand) && has(read.Properties, needed.Properties)
}
