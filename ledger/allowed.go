package ledger

import (
	"slices"
	"strings"
)

// StatusField names the one field that [WatchOwn] watches even when the plan does not write it.
const StatusField = "status"

// Expectation says which changes on the remote, made since a plan recorded its fields, are not conflicts. The same
// rules apply to plans, steps, retries and undo:
//
//   - Any plan accepts the values that this ledger's other plans meant to write, except in a field that it replaces.
//   - A later step of a change set also accepts whatever the remote's history shows as part of an earlier step's
//     write. It accepts edits by the site's automation too, except in a field that it replaces.
//   - Anything else is a conflict, and so is a change whose author is not known.
type Expectation struct {
	Watch Watch `json:"watch,omitempty"`
	// Also holds, for each field, the values that this ledger's other plans have written since this one was made: the
	// last applied value, and each uncertain one. Accounts are the remote accounts that sent those plans.
	Also     map[string][]JSON `json:"also,omitempty"`
	Accounts []string          `json:"accounts,omitempty"`
	// Made becomes [Attempt.OthersMade].
	Made []string `json:"made,omitempty"`
	// Later is true for a step that comes after other steps of its set. Steps lists those of them that have been sent
	// to the same target.
	Later bool `json:"later,omitempty"`
	Steps []ID `json:"steps,omitempty"`
	// Automation lists the accounts whose edits the policy treats as automation, like an app's.
	Automation []string `json:"automation,omitempty"`
}

// Changes lists the changes on the remote that conflict with the plan.
func (x Expectation) Changes(p *Plan, seen Observation) []Change {
	changes := slices.Clone(seen.Stale)
	compare := func(recorded, now Values, same func(a, b JSON) bool) {
		for _, field := range fieldsOf(recorded, now) {
			_, own := seen.Before[field]
			edits := slices.DeleteFunc(slices.Clone(seen.History), func(e Edit) bool { return e.Field != field })
			unchanged := same(recorded[field], now[field])
			if !p.Recorded() {
				unchanged = len(edits) == 0 && seen.Whole
			}
			if unchanged || !own && !x.watches(p, field) {
				continue
			}
			by, allowed := x.allows(p, seen, field, now[field], edits)
			if i := slices.IndexFunc(changes, func(c Change) bool { return c.Field == field }); i >= 0 {
				changes[i].By = by
			} else if !allowed {
				changes = append(changes, Change{Field: field, Expected: orNull(recorded[field]), Found: orNull(now[field]), By: by})
			}
		}
	}
	compare(p.Before, seen.Before, sameJSON)
	compare(p.Watched, seen.Watched, sameValue)
	return changes
}

// allows decides from a changed field's edits whether the change is allowed. If an edit is not, by is the author of
// the last such edit.
func (x Expectation) allows(p *Plan, seen Observation, field string, now JSON, edits []Edit) (by string, allowed bool) {
	replaced := slices.Contains(p.Facts.Replaces, field)
	ours := func(e Edit) bool {
		return e.Account != "" && (e.Account == seen.Account || slices.Contains(x.Accounts, e.Account))
	}
	// explains reports whether an edit is allowed whatever value it left. That includes something we added that a
	// person marked as applied: it was never read back, so its value is not known.
	explains := func(e Edit) bool {
		reaction := x.Later && seen.Whole && (slices.Contains(x.Steps, e.Plan) || !replaced && x.automatic(e))
		return reaction || e.Adds != "" && len(x.Also[e.Adds]) > 0 && ours(e)
	}
	for _, e := range slices.Backward(edits) {
		switch {
		case explains(e):
		case ours(e) && !replaced && len(x.Also[field]) > 0:
			// Not every write carries a marker, so our own plans' edits are recognised by the account that made them.
		case ours(e) && !replaced && e.Plan != "" && !seen.Whole:
			return "", false // that plan built on someone else's change
		default:
			return e.By, false
		}
	}
	if len(edits) > 0 && explains(edits[len(edits)-1]) {
		return "", true
	}
	return "", !replaced && slices.ContainsFunc(x.Also[field], func(v JSON) bool { return sameValue(v, now) })
}

func (x Expectation) watches(p *Plan, field string) bool {
	_, own := p.Before[field]
	return own || x.Watch != WatchOwn || field == StatusField || p.Facts.Pipeline || slices.Contains(p.Facts.Replaces, field)
}

func (x Expectation) automatic(e Edit) bool {
	return e.App || e.Account != "" && slices.ContainsFunc(x.Automation, func(name string) bool { return strings.EqualFold(name, e.Account) })
}

// Overwrites lists the changes that a retry of the plan would write over.
func (x Expectation) Overwrites(p *Plan, seen Observation) []Change {
	return slices.DeleteFunc(x.Changes(p, seen), func(c Change) bool {
		return !p.Facts.Overwrites() || !slices.Contains(p.Facts.Replaces, c.Field)
	})
}

// Overwrites reports whether planning the write again could lose someone else's change. An additive write cannot,
// since it adds to whatever is there. Nor can a pipeline write: it replaces nobody's work, and a person must approve
// its new preview.
func (f Facts) Overwrites() bool { return len(f.Replaces) > 0 && !f.Additive && !f.Pipeline }

// Report goes through the edits that others made between the check and the write, which the connector put in
// r.Overtaken. It moves those that the write replaced to r.Overwritten, and drops those that would not have been a
// conflict. r may be nil.
func (x Expectation) Report(p *Plan, r *Receipt) {
	if r == nil {
		return
	}
	edits := r.Overtaken
	r.Overtaken = nil
	for _, e := range edits {
		switch {
		case slices.Contains(p.Facts.Replaces, e.Field):
			r.Overwritten = append(r.Overwritten, e)
		case x.watches(p, e.Field) && (!x.Later || !x.automatic(e)):
			r.Overtaken = append(r.Overtaken, e)
		}
	}
}
