package host

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	maxWait = 10 * time.Second
	// maxAppliers bounds the appliers that are remembered.
	maxAppliers = 500
)

// poll is a long poll: a Take, an Await or a Watch that has no answer yet.
type poll struct {
	*request
	until time.Time
}

func (h *Host) startPoll(r *request, now time.Time) {
	var wait time.Duration
	if c := r.Calls[0]; c.Take != nil {
		wait = c.Take.Wait
	} else if c.Watch != nil {
		wait = c.Watch.Wait
	} else {
		wait = c.Await.Wait
	}
	r.answers = nil
	if wait > 0 && h.holdsTooMany(r.caller.Name) {
		h.refuse(r.msg, errAgain)
		return
	}
	// The rest of the request is of no more use, and may be large.
	r.msg.Data = nil
	h.polls = append(h.polls, &poll{request: r, until: now.Add(min(wait, maxWait))})
}

// servePolls answers each poll that has an answer, or has timed out.
func (h *Host) servePolls(now time.Time) (failure error) {
	h.polls = slices.DeleteFunc(h.polls, func(p *poll) bool {
		// A member who is revoked during a poll gets no answer from it.
		if _, err := h.sender(p.msg, h.Members()); err != nil {
			h.refuse(p.msg, err)
			return true
		}
		var answer wire.Answer
		var ready bool
		if err := h.catchPanic(p.request, func() error { answer, ready = h.checkPoll(p, now); return nil }); err != nil {
			h.refuse(p.msg, p.errorFor(err))
			failure = err
			return true
		}
		if failure != nil || h.ledger.Fault() != nil || (!ready && now.Before(p.until)) {
			return false
		}
		p.answers = []wire.Answer{answer}
		h.reply(p.request)
		return true
	})
	return cmp.Or(h.fault(), failure)
}

func (h *Host) checkPoll(p *poll, now time.Time) (answer wire.Answer, ready bool) {
	if t := p.Calls[0].Take; t != nil {
		answer = h.take(t, p.caller, now)
		// A full disk stops all offers, so without this error a drain would wait for ever.
		if t.Drain && h.diskLow && answer.Err == nil && len(h.dispatch.ready[t.Site]) > 0 {
			answer.Err = ledgerFull()
		}
		// This scans the open plans, so do it only when the poll times out.
		if t.Drain && len(answer.Briefs) == 0 && !now.Before(p.until) {
			answer.Drained = h.dispatch.drained(t.Site)
		}
		t.Holding = nil
		return answer, answer.Err != nil || len(answer.Briefs) > 0
	}
	if w := p.Calls[0].Watch; w != nil {
		return wire.Answer{Position: h.ledger.Head().Seq}, h.ledger.Head().Seq > w.After
	}
	id := p.Calls[0].Await.PlanID
	r := h.ledger.Record(id)
	if r == nil {
		return wire.Answer{Err: ledger.NoSuchPlan(id)}, true
	}
	r = h.ledger.Follow(r, ledger.AutomaticRetries)
	return wire.Answer{Record: r}, !r.State.Open()
}

func (h *Host) dropPolls() {
	for _, p := range h.polls {
		h.refuse(p.msg, errAgain)
	}
	h.polls = nil
}

func (h *Host) take(t *wire.Take, by ledger.Caller, now time.Time) wire.Answer {
	if err := cmp.Or(ledger.AsError(by.Require("take queued plans", ledger.ApplierRole)),
		ledger.CheckText("an applier's name", t.Name+string(t.Applier), ledger.MaxNameBytes),
		ledger.CheckText("a site", t.Site, ledger.MaxNoteBytes)); err != nil {
		return wire.Answer{Err: err}
	}
	if h.appliers.saw(t, by.Name, now) {
		h.dispatch.endBackoffs(t.Site, now)
	}
	taker := holder{applier: t.Applier, member: by.Name}
	h.dispatch.renew(t.Holding, taker, now)
	var answer wire.Answer
	for size := 0; len(answer.Briefs) < min(t.Max, pageRecords) && size < pageBytes && !h.diskLow; {
		r := h.dispatch.offer(t.Site, taker, now)
		if r == nil {
			break
		}
		answer.Briefs = append(answer.Briefs, h.offer(r, by, now))
		// An offer has the plan, and a record may repeat parts of it.
		size += 2 * r.Size
	}
	return answer
}

// appliers is when each applier last asked for work.
type appliers map[ledger.ID]*wire.Applier

// saw records an applier's request, and reports whether it is new to the site.
func (as appliers) saw(t *wire.Take, actor string, now time.Time) (arrived bool) {
	a := as[t.Applier]
	if a == nil {
		if len(as) >= maxAppliers {
			delete(as, as.list()[len(as)-1].ID)
		}
		a = &wire.Applier{ID: t.Applier, Name: t.Name, Actor: actor}
		as[t.Applier] = a
	}
	a.LastSeen = now
	if arrived = !slices.Contains(a.Sites, t.Site) && len(a.Sites) < maxAppliers; arrived {
		a.Sites = append(a.Sites, t.Site)
	}
	return arrived
}

// list gives the appliers, the last seen first.
func (as appliers) list() []wire.Applier {
	list := make([]wire.Applier, 0, len(as))
	for a := range maps.Values(as) {
		list = append(list, *a)
	}
	slices.SortFunc(list, func(a, b wire.Applier) int { return cmp.Or(b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.ID, b.ID)) })
	return list
}
