package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// distinctBytes is the length from which a text in another plan is taken for a copy, and not for chance.
const distinctBytes = 12

// trace is what a plan may have left in other plans on its target.
type trace struct {
	id  ledger.ID
	seq uint64
	// texts are what it wrote, or a hash of that, as JSON spells them.
	texts         [][]byte
	before, after ledger.Values
}

// traces are those of the plans that are taken.
type traces struct {
	at map[ledger.Place][]*trace
	// writes has a name for each plan's write, by which a refusal of the same write is known.
	writes map[string]bool
}

// takeRepeats takes the plans on the same targets that undo a taken plan, or hold what it wrote, and
// policy's refusals of the same writes. An undo has no link to its plan, so this goes by what they hold.
func (c *chooser) takeRepeats(ctx context.Context, choice *Choice) error {
	found, err := c.tracesOf(ctx, choice.taken)
	if err != nil {
		return err
	}
	var others []*item
	byEvent := map[uint64]*item{}
	for _, it := range c.index.items {
		near := it.kind == ledger.PolicyDeniedEvent || slices.ContainsFunc(it.touched(), func(at ledger.Place) bool { return found.at[at] != nil })
		if near && choice.why[it] == "" {
			others = append(others, it)
			for _, seq := range it.events {
				byEvent[seq] = it
			}
		}
	}
	err = stream.ReadSpans(ctx, c.reader, spansOf(others), func(e ledger.Entry) error {
		if it := byEvent[e.Seq]; choice.why[it] == "" && found.repeatedIn(e, it) {
			choice.take(it, RepeatsText)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.takeHashes(ctx, choice, found)
}

func (c *chooser) tracesOf(ctx context.Context, taken []*item) (traces, error) {
	found, byPlan := traces{at: map[ledger.Place][]*trace{}, writes: map[string]bool{}}, map[ledger.ID]*trace{}
	return found, stream.ReadSpans(ctx, c.reader, spansOf(taken), func(e ledger.Entry) error {
		var written []ledger.Values
		switch t, p := byPlan[e.PlanID], e.Plan; {
		case p != nil:
			t = &trace{id: e.PlanID, seq: e.Seq, before: p.Before, after: p.Preview.After}
			byPlan[e.PlanID] = t
			for _, at := range c.index.byID[e.PlanID].touched() {
				found.at[at] = append(found.at[at], t)
			}
			found.writes[writeName(p.Site, p.Operation, p.Targets, p.Facts, p.Preview.Summary)] = true
			var input ledger.Values
			_ = ledger.Unmarshal(p.Input, &input) // An input that is no object has no fields to look for.
			written = []ledger.Values{input, p.Preview.After}
		case e.Receipt != nil && t != nil:
			if len(e.Receipt.After) > 0 {
				t.before, t.after = e.Receipt.Before, e.Receipt.After
			}
			written = []ledger.Values{e.Receipt.After, e.Receipt.Effects}
		default:
			return nil
		}
		stub, err := e.Stub("")
		byPlan[e.PlanID].note(written, stub.Data)
		return err
	})
}

// note leaves out what the stub keeps anyway, such as a status or a key.
func (t *trace) note(written []ledger.Values, stub []byte) {
	for _, values := range written {
		for _, value := range values {
			if !isString(value) || len(value)-len(`""`) < distinctBytes {
				continue
			}
			text := value[1 : len(value)-1]
			if !bytes.Contains(stub, text) && !slices.ContainsFunc(t.texts, func(known []byte) bool { return bytes.Equal(known, text) }) {
				t.texts = append(t.texts, text)
			}
		}
	}
}

func (t *trace) foundIn(data []byte) bool {
	return slices.ContainsFunc(t.texts, func(text []byte) bool { return bytes.Contains(data, text) })
}

func isString(value ledger.JSON) bool { return len(value) > 0 && value[0] == '"' }

func writeName(site, operation string, targets []ledger.Target, facts ledger.Facts, summary string) string {
	return fmt.Sprint(site, " ", operation, targets, cmp.Or(facts.Identity, string(facts.File), summary))
}

func (found traces) repeatedIn(e ledger.Entry, of *item) bool {
	if d := e.Denial; d != nil && found.writes[writeName(d.Site, d.Operation, d.Targets, d.Facts, d.Summary)] {
		return true
	}
	return slices.ContainsFunc(of.touched(), func(at ledger.Place) bool {
		return slices.ContainsFunc(found.at[at], func(t *trace) bool {
			return t.foundIn(e.Data) || t.undoneBy(e)
		})
	})
}

// undoneBy reports whether the event makes a later plan that puts back what this one changed, or replaces a text that it wrote.
func (t *trace) undoneBy(e ledger.Entry) bool {
	if e.Plan == nil || e.Origin == nil || e.Seq < t.seq {
		return false
	}
	for field, wrote := range t.after {
		if bytes.Equal(wrote, e.Plan.Before[field]) && (isString(wrote) || sameValue(t.before[field], e.Plan.Preview.After[field])) {
			return true
		}
	}
	return e.Origin.Reason == ledger.UndoReason(t.id)
}

// sameValue takes an absent value for null.
func sameValue(a, b ledger.JSON) bool { return cmp.Or(string(a), "null") == cmp.Or(string(b), "null") }
