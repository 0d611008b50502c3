package ledger

import "slices"

// Expect works out which changes on the remote a check of r should accept.
func (l *Ledger) Expect(r *Record) Expectation {
	policy := l.summary.Policy
	x := Expectation{Watch: policy.Watch, Automation: policy.Automation}
	x.Later = r.Step != nil && len(r.Step.Needs)+len(r.Step.After) > 0
	// A plan's recorded fields and its effects all belong to its first target.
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
	known, uncertain := l.effectsOn(places[0], r.Since)
	for field, e := range known.fields {
		if e.seq > r.Since && l.follows(e, r, field) {
			also(field, e.value)
		}
	}
	for _, other := range uncertain {
		theirs := l.Plan(other)
		for field, value := range theirs.Preview.After {
			if l.follows(known.fields[field].then(theirs.Before[field], value), r, field) {
				also(field, value)
			}
		}
	}
	x.Accounts = slices.Clone(known.accounts)
	for _, step := range known.steps {
		if x.Later && step.set == r.Step.SetID {
			x.Steps = append(x.Steps, step.plan)
		}
	}
	for _, m := range known.made {
		if m.seq > r.Since && m.operation == r.Operation && m.plan != r.ID {
			x.Made = append(x.Made, m.remoteID)
		}
	}
	return x
}

// effects sums up what this ledger's plans did to a target, between the sequence numbers from and upTo.
type effects struct {
	from, upTo uint64
	// fields has the last value that an applied plan gave each field.
	fields map[string]effect
	// accounts are the remote accounts that sent the plans. steps are the most recent plans that were steps of a set.
	accounts []string
	steps    []sentStep
	// made are the most recent things that were read back with the markers of the plans that made them.
	made []marked
}

type marked struct {
	plan                ID
	operation, remoteID string
	seq                 uint64
}

type sentStep struct{ set, plan ID }

// sentBy records the account and the step of a plan that has written to the target, or may have.
func (e *effects) sentBy(r *Record) {
	if r.Claim != nil && !slices.Contains(e.accounts, r.Claim.Account) {
		e.accounts = append(e.accounts, r.Claim.Account)
	}
	if r.Step != nil && !slices.Contains(e.steps, sentStep{r.Step.SetID, r.ID}) {
		e.steps = append(e.steps[max(0, len(e.steps)-knownSteps+1):], sentStep{r.Step.SetID, r.ID})
	}
}

type effect struct {
	value JSON
	seq   uint64
	// run holds the hashes of the values that the field has had since someone else last changed it. It is nil if that
	// is not known.
	run map[string]bool
}

// then returns the effect after one more write, which sets the field to value. found is what the field held just
// before that write, or nil if that is not known.
func (e effect) then(found, value JSON) effect {
	if found != nil && (e.value == nil || !sameJSON(found, e.value)) {
		e.run = map[string]bool{string(Hashed(found)): true}
	}
	e.value = orNull(value)
	return e
}

// follows reports whether only our own writes lie between the value that r recorded and e's. If not, a later plan
// has built on someone else's change, which r never saw.
func (l *Ledger) follows(e effect, r *Record, field string) bool {
	if e.run == nil {
		return true
	}
	p := l.Plan(r)
	return !p.Recorded() || slices.ContainsFunc([]Values{p.Before, p.Watched}, func(recorded Values) bool {
		value, ok := recorded[field]
		return ok && (e.run[string(Hashed(value))] || sameValue(value, e.value))
	})
}

const (
	// A target's effects are cached once it has longHistory plans. Otherwise each plan in a long queue would read all
	// those before it. keptEffects is the most targets to cache.
	longHistory = 8
	keptEffects = 4096
	// knownSteps limits how many earlier steps on one target are listed in [Expectation.Steps], and how many
	// things in [Expectation.Made].
	knownSteps = 100
)

func (l *Ledger) effectsOn(at Place, since uint64) (known effects, uncertain []*Record) {
	known, kept := l.effects[at]
	if !kept || since < known.from {
		known = effects{from: since, upTo: since}
	}
	held, read := l.claimedOn(at, known.upTo)
	for _, other := range held {
		if ids := other.holds(); len(ids) == 0 || ids[0] != at.ID || !other.sent() {
			continue
		}
		known.sentBy(other)
		if other.State == Uncertain {
			uncertain = append(uncertain, other)
		}
		if other.State != Applied {
			continue
		}
		if known.fields == nil {
			known.fields = map[string]effect{}
		}
		if other.Receipt.MarkerSeen && other.Receipt.RemoteID != "" {
			m := marked{other.ID, other.Operation, other.Receipt.RemoteID, other.LastSeq()}
			known.made = append(known.made[max(0, len(known.made)-knownSteps+1):], m)
		}
		found := other.Receipt.Found
		if other.Receipt.JudgedBy == ByPerson {
			found = other.Receipt.Before // a person's receipt has the plan's own values
		}
		for field, value := range other.Receipt.Effects {
			e := known.fields[field].then(found[field], value)
			if e.seq = other.LastSeq(); e.run != nil {
				e.run[string(Hashed(e.value))] = true
			}
			known.fields[field] = e
		}
	}
	if kept || read >= longHistory {
		if len(l.effects) >= keptEffects {
			clear(l.effects)
		}
		known.upTo = l.summary.Head.Seq
		l.effects[at] = known
	}
	return known, uncertain
}
