package host

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// replyBytes keeps a reply below the server's limit.
const replyBytes = stream.MaxPayload - 64<<10

// commit is the events that are decided and evolved, and not yet stored.
type commit struct {
	head     ledger.Head
	messages []stream.Message
}

// step decides a batch of requests, stores their events together, and answers.
// After an error nothing has been answered, and the ledger in memory is ahead of
// the stream or wrong.
func (h *Host) step(ctx context.Context, batch []*request) error {
	uptime, now := h.Uptime(), h.now()
	c := commit{head: h.ledger.Head()}
	err := h.leading()
	if err == nil {
		err = h.decideAll(&c, batch, now)
	}
	if err == nil {
		err = h.store(ctx, c)
	}
	if err == nil {
		h.setReading(reading{Time: now, Uptime: uptime})
		h.dispatch.follow(c.messages, now)
		for _, r := range batch {
			err = cmp.Or(err, h.catchPanic(r, func() error { h.answerQuestions(r, now); return h.fault() }))
		}
		err = cmp.Or(err, h.fault())
	}
	if err != nil {
		for _, r := range batch {
			h.refuse(r.msg, r.errorFor(err))
		}
		return err
	}
	for _, r := range batch {
		if r.answers != nil {
			h.reply(r)
		}
	}
	if err := h.servePolls(now); err != nil {
		return err
	}
	if h.ledger.Unfolded() >= foldBacklog {
		err = h.awaitFold()
	}
	if h.ledger.Unfolded() >= foldEvents && !h.foldSaver.stalled && err == nil {
		h.startFold()
	}
	return err
}

func (h *Host) fault() error {
	if err := h.ledger.Fault(); err != nil {
		return &projectionsError{err}
	}
	return nil
}

func (h *Host) decideAll(c *commit, batch []*request, now time.Time) error {
	if h.founded {
		if err := h.raiseProtocol(c, now); err != nil {
			return err
		}
		if err := h.skipLeap(c, now); err != nil {
			return err
		}
		if err := h.evolve(c, h.ledger.Sweep(now)); err != nil {
			return err
		}
	}
	for _, r := range batch {
		caller, err := h.sender(r.msg, h.members())
		if err != nil {
			h.refuse(r.msg, err)
			r.Calls = nil
			continue
		}
		// The pass says whether a gateway acts for a person.
		if caller.Label, caller.Protocol = r.Label, protocolOf(r.msg); caller.Via == "" {
			caller.Person = r.Person
		}
		r.caller, r.answers = caller, make([]wire.Answer, len(r.Calls))
		if err := h.catchPanic(r, func() error { return h.decideCalls(c, r, now) }); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) decideCalls(c *commit, r *request, now time.Time) (err error) {
	for i := 0; i < len(r.Calls) && err == nil; i++ {
		switch call := r.Calls[i]; {
		case call.Command != nil && h.unfounded():
			r.answers[i], err = h.decideFirst(c, *call.Command, r.caller, now)
		case call.Command != nil:
			r.answers[i], err = h.decide(c, *call.Command, call.Terse, r.caller, now)
		case call.Import != nil:
			r.answers[i].Err, err = h.importEvents(c, call.Import, r.caller, now)
		}
	}
	return err
}

func (h *Host) decide(c *commit, cmd ledger.Command, terse bool, by ledger.Caller, now time.Time) (wire.Answer, error) {
	// A claim on a full disk could send a write whose outcome has no room.
	if (cmd.Create != nil || cmd.Claim != nil) && h.diskLow || cmd.Create != nil && h.Stream.NearlyFull() {
		if !h.repeats(cmd) {
			return wire.Answer{Err: ledgerFull()}, nil
		}
	}
	if h.holdsClaim(cmd) {
		return wire.Answer{Err: claimHeld()}, nil
	}
	d, err := h.ledger.Decide(cmd, by, now)
	if err != nil {
		return wire.Answer{}, &projectionsError{err}
	}
	if cmd.Erase != nil && len(d.Events) > 0 {
		if refusal := h.prepareErasure(c, cmd.Erase, d.Events[0].Erasure); refusal != nil || h.fault() != nil {
			return wire.Answer{Err: refusal}, h.fault()
		}
	}
	before := len(c.messages)
	if err := h.evolve(c, d.Events); err != nil {
		// With nothing evolved there is nothing to reload.
		if aborted, ok := errors.AsType[*abortedRequest](err); ok && len(c.messages) == before {
			return wire.Answer{Err: aborted.refusal}, nil
		}
		return wire.Answer{}, err
	}
	switch r := h.ledger.Record(d.PlanID); {
	case d.Refusal != nil || !terse:
		return wire.Answer{Record: r, Err: d.Refusal}, nil
	case cmd.Claim != nil && r != nil:
		return wire.Answer{Claim: r.Claim}, nil
	}
	return wire.Answer{}, nil
}

// repeats reports whether a create or a claim may already be stored. Refusing it would
// then tell the client, wrongly, that it did not happen.
func (h *Host) repeats(cmd ledger.Command) bool {
	if cmd.Create != nil {
		return h.ledger.Record(cmd.Create.PlanID) != nil
	}
	r := h.ledger.Record(cmd.Claim.PlanID)
	return r != nil && r.Claim != nil
}

func (h *Host) evolve(c *commit, events []*ledger.Event) error {
	for _, e := range events {
		entry, err := ledger.Chain(h.ledger.Head(), e)
		if err != nil {
			return err
		}
		if len(entry.Data) > eventBytes {
			return tooLarge(entry)
		}
		if err := h.add(c, entry); err != nil {
			return &projectionsError{err}
		}
	}
	return nil
}

func (h *Host) add(c *commit, entry ledger.Entry) error {
	if err := h.ledger.Evolve(entry); err != nil {
		return err
	}
	m := stream.Message{Entry: entry}
	if r := h.ledger.Record(entry.PlanID); r != nil {
		m.Site = r.Site
	}
	c.messages = append(c.messages, m)
	return nil
}

func (h *Host) store(ctx context.Context, c commit) error {
	if len(c.messages) == 0 {
		return nil
	}
	if h.Guard != nil {
		if err := h.Guard(); err != nil {
			return err
		}
	}
	began := time.Now()
	// A host that is told to leave still finishes the commit that it has begun,
	// unless it leaves because the store will never answer.
	appending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), stream.ErrUnwritable) {
			abandon()
		}
	})()
	if head, err := h.Stream.Append(appending, c.head, c.messages); err != nil {
		return &unacknowledged{error: err, head: head}
	}
	h.stored()
	if h.Committed != nil {
		h.Committed(len(c.messages), time.Since(began))
	}
	return nil
}

// reply sends as many of the answers as fit.
func (h *Host) reply(r *request) {
	answers := r.answers
	data := ledger.MustJSON(answers)
	for len(data) > replyBytes && len(answers) > 1 {
		answers = answers[:len(answers)/2]
		data = ledger.MustJSON(answers)
	}
	if err := r.msg.Respond(data); err != nil {
		h.refuse(r.msg, err)
	}
}
