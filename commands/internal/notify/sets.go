package notify

import (
	"context"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// maxToldSets bounds the memory of sets. To forget one costs a second message about it, at worst.
const maxToldSets = 64

// toldSet is the last message about the steps of one set that are in one state.
type toldSet struct {
	set   ledger.ID
	state ledger.State
	// step is the one that caused the message.
	step ledger.ID
	// counted has the last event of each step that the message counted.
	counted map[ledger.ID]uint64
}

// toldSets makes a set one message, however many of its steps wait or fail.
type toldSets []*toldSet

func (ts *toldSets) note(n *notice) {
	if n.told != nil {
		n.told.set, n.told.state = n.Data.PlanID, n.Data.State
		*ts = append((*ts)[max(len(*ts)+1-maxToldSets, 0):], n.told)
	}
}

// covers reports whether the last message about a step's set also does for this step: it counted the step, or what it
// told of has yet to be dealt with.
func (ts toldSets) covers(ctx context.Context, l *client.Client, step *ledger.Record, s *subject) (bool, error) {
	for _, told := range slices.Backward(ts) {
		if told.set != step.Step.SetID || told.state != s.State {
			continue
		}
		if told.counted[step.ID] >= s.Position {
			return true, nil
		}
		first, err := l.Brief(ctx, told.step)
		if err != nil {
			return false, err
		}
		// What was dealt with only after this event was still open when it happened.
		r := first.Record
		if r.Successor != "" {
			retry, err := l.Brief(ctx, r.Successor)
			return err == nil && retry.Record.Seq() > s.Position, err
		}
		return r.ID != step.ID && (r.State == s.State || r.LastSeq() > s.Position), nil
	}
	return false, nil
}
