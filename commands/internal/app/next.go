package app

import (
	"cmp"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

func command(verb string, id ledger.ID) string { return "planledger " + verb + " " + string(id) }

// nextOf is safe to run blindly, and is empty where running it would only lead back here.
func nextOf(r *ledger.Record) string {
	switch {
	case r.Superseded():
		return command("show", r.Successor)
	case r.Inert && r.State != ledger.Uncertain:
		return ""
	case r.Set != nil && r.State != ledger.Applied:
		return command("show", r.ID)
	case r.Step != nil && r.State.Waiting():
		return nextFor(r, r.Step.SetID)
	}
	return nextFor(r, r.ID)
}

// nextFor is the command that moves r on. id is r's own, or its set's.
func nextFor(r *ledger.Record, id ledger.ID) string {
	switch {
	case r.State == ledger.AwaitingApproval:
		return command("approve", id)
	case r.State == ledger.Claimed, r.InQueue():
		return command("wait", id)
	case r.State == ledger.Planned:
		return command("apply", id)
	case r.State == ledger.Uncertain:
		return command("reconcile", id)
	case r.Erased != "":
	case r.State == ledger.Expired, r.State == ledger.Failed && !rejectedAgain(r):
		return command("retry", id)
	}
	return ""
}

// rejectedAgain reports whether the remote has refused a retry that someone asked
// for. It would refuse the next one too.
func rejectedAgain(r *ledger.Record) bool {
	return r.Failure.Code == ledger.WriteRejected && len(r.Forerunners) > r.Retries
}

// nextOfSet is the command for the step that most needs one.
func nextOfSet(id ledger.ID, steps []*ledger.Record) string {
	var due []*ledger.Record
	for i, outlook := range ledger.Outlooks(steps) {
		r := steps[i]
		blocked := outlook == ledger.Lost || (outlook == ledger.Stuck && r.State == ledger.Planned)
		if !blocked && nextFor(r, id) != "" {
			due = append(due, r)
		}
	}
	if len(due) == 0 {
		return ""
	}
	return nextFor(slices.MinFunc(due, func(a, b *ledger.Record) int { return cmp.Compare(turnOf(a), turnOf(b)) }), id)
}

// turnOf orders a set's steps by when to deal with them. Queued steps may be behind
// one that no applier will take. A step that can run comes before any that may stay
// uncertain, or whose retry may be refused.
func turnOf(r *ledger.Record) int {
	state := r.State
	if r.InQueue() {
		state = projections.Queued
	}
	return slices.Index([]ledger.State{
		ledger.AwaitingApproval, ledger.Claimed, ledger.Planned, projections.Queued, ledger.Uncertain, ledger.Failed, ledger.Expired,
	}, state)
}
