package host

import (
	"context"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

func (h *Host) query(ctx context.Context, in *inbox, m *nats.Msg) bool {
	reply, err := h.runQuery(ctx, in, m)
	if ctx.Err() != nil {
		err = errAgain
	}
	if err == nil {
		err = m.Respond(reply)
	}
	if err != nil {
		h.refuse(m, err)
	}
	return false
}

func (h *Host) runQuery(ctx context.Context, in *inbox, m *nats.Msg) (reply []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = h.panicked(cause)
		}
	}()
	_, kind, _ := strings.Cut(strings.TrimPrefix(m.Subject, wire.QueryPrefix), ".")
	caller, err := h.sender(m, h.Members())
	if err != nil {
		return nil, err
	}
	if kind == wire.FileQuery {
		return h.answerFileCall(ctx, caller, m.Data)
	}
	if kind == wire.CursorQuery {
		return h.answerLease(ctx, in.cursors, caller, m.Data)
	}
	if kind == wire.ReadQuery {
		return h.readStream(ctx, caller, m.Data)
	}
	if err := in.sync(ctx, nil); err != nil {
		return nil, err
	}
	if kind == merkle.SignedHeadQuery {
		reply, err = h.signedHead(ctx)
	} else {
		reply, err = h.answer(ctx, kind, m.Data)
	}
	if ledger.CodeOf(err) == ledger.LedgerDamaged && ctx.Err() == nil {
		return nil, in.sync(ctx, err)
	}
	return reply, err
}

func (h *Host) answer(ctx context.Context, kind string, request []byte) ([]byte, error) {
	h.projectionsLock.RLock()
	defer h.projectionsLock.RUnlock()
	return h.Projections.Answer(ctx, kind, request)
}

func (in *inbox) sync(ctx context.Context, damage error) error {
	q := &syncRequest{damage: damage, done: make(chan error, 1)}
	select {
	case in.syncs <- q:
	case <-ctx.Done():
		return errAgain
	}
	select {
	case err := <-q.done:
		return err
	case <-ctx.Done():
		return errAgain
	}
}

func (h *Host) readStream(ctx context.Context, caller ledger.Caller, data []byte) ([]byte, error) {
	if err := caller.Require("read the stream", ledger.AuditorRole, ledger.AdminRole); err != nil {
		return nil, err
	}
	var read wire.Read
	if err := ledger.Unmarshal(data, &read); err != nil {
		return nil, ledger.Errorf(ledger.InputInvalid, "the query is malformed: %v", err)
	}
	page, err := h.Stream.Read(ctx, read.From, read.Max)
	if err != nil {
		return nil, err
	}
	return ledger.Marshal(page)
}
