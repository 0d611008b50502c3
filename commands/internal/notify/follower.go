package notify

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/internal/backoff"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/projections"
)

const (
	// readGap is the least time between two reads of a busy ledger, each of which makes its host save a fold.
	readGap    = 200 * time.Millisecond
	firstPause = 500 * time.Millisecond
	lastPause  = time.Minute
)

// follower tells one endpoint, whenever it has the lease.
type follower struct {
	*endpoint
	ledger *client.Client
	page   string
	log    *slog.Logger
	meter  meter
	sets   toldSets
	// start is where the cursor begins, if the host has none.
	start uint64
}

// run rides out a ledger that does not answer. It ends with ctx, or when this member is refused. held may be nil.
func (f *follower) run(ctx context.Context, held *lease) (err error) {
	if held == nil {
		f.log.Info("standing by, until this process has the endpoint's lease")
	}
	for {
		if held != nil {
			f.log.Info("notifying", "after", held.reached.Load())
			err = f.hold(ctx, held)
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case refused(err):
			f.log.Error("notifications have stopped", "error", err)
			return err
		case err != nil:
			f.log.Warn("notifications are interrupted", "error", err)
		}
		if !sleep.For(ctx, renewEvery) {
			return nil
		}
		held, err = f.takeLease(ctx)
	}
}

// refused reports whether asking the ledger again is of no use.
func refused(err error) bool {
	code := ledger.CodeOf(err)
	return code == ledger.AuthFailed || code == ledger.Forbidden || code == ledger.LedgerDamaged
}

func (f *follower) hold(ctx context.Context, held *lease) error {
	defer held.release(ctx)
	defer f.meter.late.DeleteLabelValues(f.Name)
	f.meter.late.WithLabelValues(f.Name).Set(0)
	g, holding := errgroup.WithContext(ctx)
	g.Go(func() error { return held.keep(holding) })
	g.Go(func() error { return f.follow(holding, held) })
	return g.Wait()
}

func (f *follower) follow(ctx context.Context, held *lease) error {
	q := projections.LogQuery{Types: eventTypes(f.On)}
	for {
		q.After = held.reached.Load()
		if err := f.ledger.Watch(ctx, q.After); err != nil {
			return err
		}
		began := time.Now()
		head, err := projections.Client{Ledger: f.ledger}.Log(ctx, q, func(data []byte) error {
			e, err := ledger.Decode(data)
			if err != nil {
				return err
			}
			return f.tell(ctx, held, e.Event)
		})
		if err != nil {
			return err
		}
		held.reached.Store(max(head, q.After))
		sleep.For(ctx, readGap-time.Since(began))
	}
}

// tell tries until the endpoint has the event's notice, if it has one, and then stores the cursor. So a crash repeats
// one notice at most.
func (f *follower) tell(ctx context.Context, held *lease, e *ledger.Event) error {
	for tries := 0; ; tries++ {
		// It is made anew for each try, since the plan may have ended, or been erased.
		n, err := f.noticeOf(ctx, e)
		if err != nil || n == nil {
			f.meter.late.WithLabelValues(f.Name).Set(0)
			return err
		}
		if err = f.deliver(ctx, *n); err == nil {
			f.meter.sent.WithLabelValues(f.Name, "sent").Inc()
			f.meter.late.WithLabelValues(f.Name).Set(0)
			f.log.Debug("told", "position", e.Seq, "planId", n.Data.PlanID)
			f.sets.note(n)
			held.reached.Store(e.Seq)
			return held.save(ctx)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		pause := backoff.Pause(tries, firstPause, lastPause)
		f.meter.sent.WithLabelValues(f.Name, "failed").Inc()
		f.meter.late.WithLabelValues(f.Name).Set(time.Since(e.Time).Seconds())
		f.log.Warn("the endpoint did not take a notification", "position", e.Seq, "error", err, "againIn", pause.String())
		if !sleep.For(ctx, pause) {
			return ctx.Err()
		}
	}
}
