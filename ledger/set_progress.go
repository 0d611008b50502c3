package ledger

import "slices"

// SetState works out a change set's state from the newest plan of each step. The set is applied if every step is, and
// partial if only some are, even while others are still open. With no step applied, open states come first, so the set
// is open as long as any step is.
func SetState(steps []*Record) State {
	count := CountStates(steps)
	switch {
	case count[Applied] == len(steps):
		return Applied
	case count[Applied] > 0:
		return Partial
	}
	for _, s := range []State{Uncertain, Claimed, AwaitingApproval, Planned, Rejected, Failed, Cancelled} {
		if count[s] > 0 {
			return s
		}
	}
	return Expired
}

// CountStates counts the plans in each state.
func CountStates(plans []*Record) map[State]int {
	count := map[State]int{}
	for _, r := range plans {
		count[r.State]++
	}
	return count
}

// Outlook says whether a step of a change set can still run. The values go from best to worst, so max picks the worst.
type Outlook int

// The outlooks.
const (
	// Clear means that the step is applied, or that no failure stands in its way.
	Clear Outlook = iota
	// Stuck means that this step, or an earlier one that it waits for, needs help first: a retry if it failed or
	// expired, `reconcile` if it is uncertain, or `resolve --key` if the key of what it created is unknown.
	Stuck
	// Lost means that the step can never run, because it or a step that it needs was rejected or cancelled.
	Lost
)

// Outlooks gives the outlook of each step of a set, given their newest plans.
func Outlooks(steps []*Record) []Outlook {
	outlooks, index := make([]Outlook, len(steps)), make(map[ID]int, len(steps))
	for i, r := range steps {
		// A step refers to an earlier step by the id of that step's original plan, even after a retry.
		index[r.First()] = i
		outlooks[i] = r.outlook()
		for _, id := range r.Step.needs() {
			if outlooks[i] = max(outlooks[i], outlooks[index[id]]); steps[index[id]].LacksKey() {
				outlooks[i] = max(outlooks[i], Stuck)
			}
		}
		stuck := func(id ID) bool { return steps[index[id]].State.Waiting() && outlooks[index[id]] != Clear }
		if r.Step != nil && !r.skipsStuckSteps() && r.State.Waiting() && slices.ContainsFunc(r.Step.After, stuck) {
			outlooks[i] = max(outlooks[i], Stuck)
		}
	}
	return outlooks
}

// outlook judges r by its own state alone. [Outlooks] adds the effect of the steps before it.
func (r *Record) outlook() Outlook {
	switch {
	case r.State == Uncertain || r.Retriable() == nil:
		return Stuck
	case r.State == Rejected || r.State == Cancelled || r.Erased != "" && r.State != Applied:
		return Lost
	}
	return Clear
}

// LacksKey reports whether r created something whose key is unknown, as when a person marks an uncertain create as
// applied without giving the key.
func (r *Record) LacksKey() bool {
	return r.State == Applied && r.Facts.Creates && r.Receipt.Created == nil
}

// skipsStuckSteps reports whether r may run ahead of an earlier step that is stuck. A create, which has no target,
// may: it waits for other creates only so that their keys follow the order of the file.
func (r *Record) skipsStuckSteps() bool { return len(r.Targets) == 0 }

// aheadOf returns the earlier step that r has to wait for, or nil if it is r's turn. The answer can change when that
// step changes state.
func (l *Ledger) aheadOf(r *Record) *Record {
	for ahead := l.Steps(r.Step.After); len(ahead) > 0; ahead = ahead[1:] {
		switch step := ahead[0]; {
		case step.State == Claimed, step.State.Waiting() && !r.skipsStuckSteps():
			return step
		case step.State.Waiting():
			if first := l.firstNeeded(step); first != nil {
				return first
			}
			ahead = append(ahead, l.Steps(step.Step.After)...)
		}
	}
	return nil
}

// firstNeeded finds what must run first for the waiting step r to run: r itself, or a step that creates something that
// r needs, directly or through other steps. It returns nil if such a step is stuck or lost.
func (l *Ledger) firstNeeded(r *Record) *Record {
	for {
		_, need := l.unmetNeed(r)
		switch {
		case need == nil:
			return r
		case need.State == Claimed:
			return need
		case !need.State.Waiting():
			return nil
		}
		r = need
	}
}
