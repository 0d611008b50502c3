package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/planledger/planledger/ledger"
)

// load starts from the projections' last fold and replays the rest. Projections that
// disagree with the stream are rebuilt, but only once the stream has passed its
// own check: beside a damaged stream they may hold the last copy of an event.
func (h *Host) load(ctx context.Context) error {
	h.stale = true
	h.abandonFold()
	last, err := h.Stream.Check(ctx, h.Head.Head())
	if err != nil {
		return err
	}
	err = h.loadFromProjections(ctx, last)
	if _, rebuildable := errors.AsType[*projectionsError](err); rebuildable {
		h.Log.Warn("rebuilding the projections", "cause", err)
		if err = h.resetProjections(); err == nil {
			err = h.loadFromProjections(ctx, last)
		}
	}
	h.stale = err != nil
	return err
}

func (h *Host) loadFromProjections(ctx context.Context, last uint64) error {
	l, err := ledger.Load(h.Projections)
	if err != nil {
		return &projectionsError{err}
	}
	h.ledger = l
	if l.Head().Seq > last {
		return &projectionsError{fmt.Errorf("the projections are at event %d, and the stream at %d", l.Head().Seq, last)}
	}
	if stored, err := h.Stream.HeadAt(ctx, l.Head().Seq); err != nil {
		return err
	} else if stored != l.Head() {
		return &projectionsError{fmt.Errorf("the projections have another event %d than the stream", stored.Seq)}
	}
	return h.replay(ctx, last)
}

// CatchUp folds the events that other hosts have appended. A host that is not
// serving calls it now and then, so that it can take over at once.
func (h *Host) CatchUp(ctx context.Context) error {
	if h.stale {
		return h.load(ctx)
	}
	last, err := h.Stream.Last(ctx)
	if err != nil {
		return err
	}
	err = h.replay(ctx, last)
	if _, rebuildable := errors.AsType[*projectionsError](err); rebuildable {
		return h.load(ctx)
	}
	return err
}

func (h *Host) replay(ctx context.Context, last uint64) error {
	first := h.ledger.Head().Seq
	err := h.Stream.Replay(ctx, h.ledger.Head(), last, func(e ledger.Entry) error {
		if err := h.ledger.Evolve(e); err != nil {
			// Wrong projections can make a sound event look unlawful.
			return &projectionsError{err}
		}
		if h.ledger.Unfolded() < foldEvents {
			return nil
		}
		if h.Progress != nil {
			h.Progress(e.Seq-first, last-first)
		}
		err := h.awaitFold()
		h.startFold()
		return err
	})
	if err != nil {
		return err
	}
	h.stored()
	h.readAtLastEvent()
	return h.flush()
}

// stored notes that the stream holds all that the ledger in memory does.
func (h *Host) stored() {
	if err := h.Head.Set(h.ledger.Head()); err != nil {
		h.Log.Warn("the head file could not be written", "error", err)
	}
	h.founded = !h.unfounded()
	if h.founded {
		h.teamProtocol.Store(int64(h.ledger.TeamProtocol()))
	}
	h.files.limits.Store(h.ledger.Policy().Files)
	members := h.members()
	h.storedMembers.Store(&members)
}

func (h *Host) resetProjections() error {
	h.abandonFold()
	h.projectionsLock.Lock()
	defer h.projectionsLock.Unlock()
	return h.Projections.Reset()
}
