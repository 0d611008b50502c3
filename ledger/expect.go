package ledger

import "slices"

// Expect gives what a check of r may find beside r's own record.
func (l *Ledger) Expect(r *Record) Expectation {
	if len(l.begunAt) > keptSteps {
		clear(l.begunAt)
	}
	x := Expectation{Watch: l.summary.Policy.Watch, OwnOnly: r.Step != nil && l.begun(r)}
	// A plan's fields are those of its first target, and so are its effects.
	places := l.Places(r)
	if len(places) == 0 {
		return x
	}
	also := func(field string, value JSON) {
		if x.Also == nil {
			x.Also = map[string][]JSON{}
		}
		x.Also[field] = append(x.Also[field], value)
	}
	applied, uncertain := l.effectsOn(places[0], r.Since)
	for field, e := range applied {
		if e.seq > r.Since {
			also(field, e.value)
		}
	}
	for _, other := range uncertain {
		for field, value := range l.Plan(other).Preview.After {
			also(field, value)
		}
	}
	return x
}

// effects is the last value that applied plans gave each field of a target,
// between two positions.
type effects struct {
	from, upTo uint64
	fields     map[string]effect
}

type effect struct {
	value JSON
	seq   uint64
}

const (
	// A target with this long a history has its effects kept, or each plan in a
	// long line would read all those before it.
	longHistory = 8
	keptEffects = 4096
	keptSteps   = 4 * MaxSetSteps
)

func (l *Ledger) effectsOn(at Place, since uint64) (applied map[string]effect, uncertain []*Record) {
	known, kept := l.effects[at]
	if !kept || since < known.from {
		known = effects{from: since, upTo: since}
	}
	held, read := l.held(at, known.upTo)
	for _, other := range held {
		if ids := other.holds(); len(ids) == 0 || ids[0] != at.ID {
			continue
		}
		if other.State == Uncertain {
			uncertain = append(uncertain, other)
		}
		if other.State != Applied {
			continue
		}
		if known.fields == nil {
			known.fields = map[string]effect{}
		}
		for field, value := range other.Receipt.Effects {
			known.fields[field] = effect{value, other.LastSeq()}
		}
	}
	if kept || read >= longHistory {
		if len(l.effects) >= keptEffects {
			clear(l.effects)
		}
		known.upTo = l.summary.Head.Seq
		l.effects[at] = known
	}
	return known.fields, uncertain
}

// begun reports whether r, or a step that it follows, has been sent. The answers
// are kept, or each step in a long line of failures would read all before it.
func (l *Ledger) begun(r *Record) bool {
	return len(r.Step.Needs) > 0 || r.sent() || slices.ContainsFunc(r.Step.After, func(id ID) bool {
		begun, kept := l.begunAt[id]
		if !kept {
			step := l.Latest(l.known(id))
			begun = step.Step != nil && l.begun(step)
			l.begunAt[step.First()] = begun
		}
		return begun
	})
}
