package host

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	// pageRecords and pageBytes bound a list in one answer.
	pageRecords = 1000
	pageBytes   = 2 << 20
)

// answerQuestions answers the calls that are not commands. It runs after the
// commit, so it reports only what is stored.
func (h *Host) answerQuestions(r *request, now time.Time) {
	if len(r.Calls) == 1 && (r.Calls[0].Take != nil || r.Calls[0].Await != nil || r.Calls[0].Watch != nil) {
		h.startPoll(r, now)
		return
	}
	for i, call := range r.Calls {
		if call.Command == nil && call.Import == nil {
			r.answers[i] = h.question(call, r.caller, now)
		}
	}
}

func (h *Host) question(c wire.Call, by ledger.Caller, now time.Time) wire.Answer {
	switch {
	case c.Prepare != nil:
		return h.prepare(c.Prepare, by)
	case c.Brief != "":
		if r := h.ledger.Record(c.Brief); r != nil && r.WasErased() != nil && !by.Speaks(2) {
			// An older program would take the stub for the plan, and might undo it.
			return wire.Answer{Err: r.WasErased()}
		} else if r != nil {
			return wire.Answer{Briefs: []wire.Brief{h.brief(r, now)}}
		}
		return wire.Answer{Err: ledger.NoSuchPlan(c.Brief)}
	case c.Steps != nil:
		return h.steps(c.Steps)
	case c.Written != nil:
		written := slices.DeleteFunc(h.ledger.ClaimedOn(*c.Written, 0), func(r *ledger.Record) bool { return r.State != ledger.Applied })
		slices.Reverse(written)
		return wire.Answer{Records: firstPage(written)}
	case c.Doubts != "":
		return wire.Answer{Doubts: h.doubts(c.Doubts)}
	case c.Blocked != "":
		return wire.Answer{Blocked: h.dispatch.blocked(c.Blocked, now)}
	case c.Waits != "":
		return h.dispatch.waits(c.Waits, now)
	case c.Release != nil:
		h.dispatch.release(c.Release, by.Name, now)
		return wire.Answer{}
	case c.Take != nil:
		return h.take(c.Take, by, now)
	case c.Info:
		return wire.Answer{Info: h.withErasure(h.info())}
	case c.Stop && h.Stop != nil:
		h.Stop()
		return wire.Answer{}
	}
	return wire.Answer{Err: ledger.Errorf(ledger.InputInvalid, "the host does not take this call").WithHint("Use the planledger program as the client.")}
}

func (h *Host) prepare(p *wire.Prepare, by ledger.Caller) wire.Answer {
	prepared := &wire.Prepared{Position: h.ledger.Head().Seq, Policy: h.ledger.Policy(), Caller: by}
	r, live, err := h.ledger.ByKey(p.IdempotencyKey, p.Asked)
	if live {
		prepared.Existing = r
	} else if r != nil {
		prepared.Ended = r
	} else if p.Set && p.IdempotencyKey == "" {
		switch set := h.ledger.OpenSet(p.Asked); {
		case set != nil && ledger.Unbegun(h.ledger.Steps(set.Set.Steps)):
			prepared.Unbegun = set
		default:
			prepared.Existing = set
		}
	}
	return wire.Answer{Prepared: prepared, Err: err}
}

func (h *Host) brief(r *ledger.Record, now time.Time) wire.Brief {
	b := h.briefWithoutPlan(r, now)
	if r.Set == nil {
		b.Plan = h.ledger.Plan(r)
	}
	return b
}

// offer is a brief that the host need not decode or encode a plan for.
func (h *Host) offer(r *ledger.Record, to ledger.Caller, now time.Time) wire.Brief {
	if !to.Speaks(2) {
		return h.brief(r, now)
	}
	b := h.briefWithoutPlan(r, now)
	if b.Created = h.ledger.Created(r); len(r.Events) == 1 && r.RetryOf == "" {
		b.Record = nil
	}
	return b
}

func (h *Host) briefWithoutPlan(r *ledger.Record, now time.Time) wire.Brief {
	l := h.ledger
	b := wire.Brief{Record: r, Position: l.Head().Seq, Time: now, Planned: r.Created}
	if r.Set != nil {
		return b
	}
	b.Fields, b.Secrets, b.Bound = l.Policy().Fields, l.Policy().Secrets, l.Bound(r)
	if len(r.Forerunners) > 0 {
		if first := l.Record(r.Forerunners[0]); first != nil {
			b.Planned = first.Created
		}
	}
	if o := l.Obstacle(r, now); o != nil {
		b.Obstacle = o.Err
	}
	// A look and a retry judge changes by the same rule as a check.
	if b.Obstacle == nil || r.State == ledger.Uncertain || r.Retriable() == nil {
		x := l.Expect(r)
		b.Expect = wire.Expectation{Expectation: x, OwnOnly: x.Later && len(r.Step.Needs)+len(x.Steps) > 0}
	}
	return b
}

func (h *Host) steps(p *wire.StepsPage) wire.Answer {
	set := h.ledger.Record(p.SetID)
	if set == nil || set.Set == nil {
		return wire.Answer{Err: ledger.NoSuchPlan(p.SetID)}
	}
	ids := set.Set.Steps[min(max(p.From, 0), len(set.Set.Steps)):]
	return wire.Answer{Records: firstPage(h.ledger.Steps(ids[:min(len(ids), pageRecords)]))}
}

// firstPage keeps the records that timeByUptime fit one answer. A record with its
// receipt is about as large as the plan was.
func firstPage(records []*ledger.Record) []*ledger.Record {
	size := 0
	for i, r := range records {
		if size += r.Size; size > pageBytes {
			return records[:i+1]
		}
	}
	return records
}

func (h *Host) doubts(site string) []wire.Doubt {
	var doubts []wire.Doubt
	for _, r := range h.ledger.Open(func(r *ledger.Record) bool { return r.State == ledger.Uncertain && r.Site == site }) {
		doubts = append(doubts, wire.Doubt{PlanID: r.ID, SettlesAt: r.Doubt.SettlesAt})
	}
	return doubts[:min(len(doubts), 50*pageRecords)]
}

func (h *Host) info() *wire.Info {
	return &wire.Info{
		Head: h.ledger.Head(), Paused: h.ledger.Paused(), PID: os.Getpid(), Appliers: h.appliers.list(), Unfounded: h.unfounded(),
		Members: slices.SortedFunc(maps.Values(h.members()), func(a, b ledger.Member) int { return strings.Compare(a.Name, b.Name) }),
	}
}
