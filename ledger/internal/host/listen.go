package host

import (
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/cursors"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	// commitCalls bounds the calls that commit together.
	commitCalls = 2000
	// queriesAtOnce bounds the queries that run side by side.
	queriesAtOnce = 8
)

// errAgain tells a client that its request had no answer, and may be repeated.
var errAgain = ledger.Errorf(ledger.LedgerUnavailable, "the ledger's host is starting up or shutting down").
	WithNext(hint.DoctorIfItGoesOn)

// inbox hands what clients send to the host's loop.
type inbox struct {
	requests chan *request
	syncs    chan *syncRequest

	// shares is nil on a solo ledger, which has one user.
	shares *shares
	// cursors are made anew for each term.
	cursors *cursors.Store

	cancel  context.CancelFunc
	subs    []*nats.Subscription
	running sync.WaitGroup
}

// handler reports whether it has passed the message on to the host's loop.
type handler func(context.Context, *inbox, *nats.Msg) (passed bool)

func (h *Host) listen(ctx context.Context) (*inbox, error) {
	ctx, cancel := context.WithCancel(ctx)
	in := &inbox{requests: make(chan *request, 256), syncs: make(chan *syncRequest), cancel: cancel}
	if h.Team != nil {
		in.shares = &shares{used: map[string]share{}}
	}
	in.cursors = cursors.New(h.Conn, h.replicas(), h.Now)
	h.serveFiles(ctx, in)
	for _, route := range []struct {
		subject string
		workers int
		handle  handler
	}{
		{wire.CallPrefix + "*", 1, h.receive},
		{wire.QueryPrefix + "*.>", queriesAtOnce, h.query},
	} {
		messages := make(chan *nats.Msg, 4096)
		sub, err := h.subscribe(ctx, route.subject, messages, in.shares)
		if err != nil {
			return nil, errors.Join(err, in.close())
		}
		in.subs = append(in.subs, sub)
		for range route.workers {
			in.running.Go(func() { h.work(ctx, in, messages, route.handle) })
		}
	}
	if err := h.Conn.Flush(); err != nil {
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

func (h *Host) subscribe(ctx context.Context, subject string, messages chan *nats.Msg, shares *shares) (*nats.Subscription, error) {
	if shares == nil {
		return h.Conn.ChanSubscribe(subject, messages)
	}
	return h.Conn.Subscribe(subject, func(m *nats.Msg) {
		// A made-up name must not earn its sender another share.
		if m.Header.Get(wire.ForHeader) != "" {
			if _, err := h.sender(m, h.Members()); err != nil {
				h.refuse(m, err)
				return
			}
		}
		if ctx.Err() != nil || !shares.take(m) {
			h.refuse(m, errAgain)
			return
		}
		select {
		case messages <- m:
		default:
			shares.giveBack(m)
			h.refuse(m, errAgain)
		}
	})
}

func (h *Host) work(ctx context.Context, in *inbox, messages <-chan *nats.Msg, handle handler) {
	for {
		select {
		case m := <-messages:
			if !h.speaks(m) || !handle(ctx, in, m) {
				in.shares.giveBack(m)
			}
		case <-ctx.Done():
			for len(messages) > 0 {
				select {
				case m := <-messages:
					h.refuse(m, errAgain)
				default:
				}
			}
			return
		}
	}
}

// close stops listening, and tells the clients that still wait to ask again.
func (in *inbox) close() error {
	var err error
	for _, sub := range in.subs {
		if unsubErr := sub.Unsubscribe(); !errors.Is(unsubErr, nats.ErrConnectionClosed) {
			err = errors.Join(err, unsubErr)
		}
	}
	in.cancel()
	in.running.Wait()
	for len(in.requests) > 0 {
		_ = respondError((<-in.requests).msg, errAgain) // The client repeats it anyway, after its time-out.
	}
	return err
}

// gather adds to first the requests that are already waiting.
func (in *inbox) gather(first *request) []*request {
	batch, calls := []*request{first}, len(first.Calls)
	for calls < commitCalls && len(in.requests) > 0 {
		r := <-in.requests
		batch, calls = append(batch, r), calls+len(r.Calls)
	}
	for _, r := range batch {
		in.shares.giveBack(r.msg)
	}
	return batch
}

func (h *Host) receive(ctx context.Context, in *inbox, m *nats.Msg) bool {
	r := &request{msg: m}
	if err := r.read(); err != nil {
		h.refuse(m, err)
		return false
	}
	select {
	case in.requests <- r:
		return true
	case <-ctx.Done():
		h.refuse(m, errAgain)
		return false
	}
}

func (h *Host) refuse(m *nats.Msg, cause error) {
	if err := respondError(m, cause); err != nil {
		h.Log.Debug("a refusal could not be sent", "error", err)
	}
}

func respondError(m *nats.Msg, cause error) error {
	status := wire.Refused
	if errors.Is(cause, errAgain) {
		status = wire.Again
	}
	return m.RespondMsg(&nats.Msg{Header: nats.Header{wire.StatusHeader: {status}}, Data: ledger.MustJSON(ledger.AsError(cause))})
}
