package solo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/gofrs/flock"

	"github.com/planledger/planledger/ledger/internal/host"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// rewriteShare says that rewriting the blocks takes about a quarter as long as folding the events again.
const rewriteShare = 4

// restart is what a host keeps from one opening of its store to the next. An erasure lies between them.
type restart struct {
	home Home
	cfg  Config
	// turn is the lock of whoever starts a host. While this one holds it, clients wait, and start no other.
	turn *flock.Flock
	// rewritten is the progress that the rewrite stands for.
	rewritten uint64
}

// serveThroughErasures is serve, with a rewrite of the store whenever the host asks for one.
func serveThroughErasures(ctx context.Context, home Home, cfg Config, log *slog.Logger) error {
	if cfg.Ready != nil {
		cfg.Ready = sync.OnceFunc(cfg.Ready)
	}
	r := &restart{home: home, cfg: cfg, turn: flock.New(home.run(startLockName))}
	defer r.turn.Close()
	for {
		if err := serve(ctx, home, cfg, log, r); !errors.Is(err, host.ErrErasing) {
			return err
		}
		switch err := r.rewrite(ctx); {
		case ctx.Err() != nil:
			// The next host finishes it.
			return nil
		case err != nil:
			return err
		}
		log.Info("an erasure was carried out, and this log begun anew", "event", stream.ErasedUpTo(home.Store()))
	}
}

func (r *restart) rewrite(ctx context.Context) error {
	locking, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock, err := Lock(locking, r.home)
	if err != nil {
		return err
	}
	defer lock.Close()
	// A message about a malformed event or request may quote it.
	if err := errors.Join(os.Truncate(r.home.LogFile(), 0), os.RemoveAll(r.home.LogFile()+".old")); err != nil {
		return err
	}
	r.rewritten = 0
	var share uint64
	err = stream.Rewrite{Store: r.home.Store(), Projections: r.home.Projections(), Progress: func(done, total uint64) {
		share = total / rewriteShare
		r.progress(done/rewriteShare, share+total)
	}}.Run(ctx)
	r.rewritten = share
	return err
}

// progress tells the clients that wait how far a replay is.
func (r *restart) progress(done, total uint64) {
	done, total = r.rewritten+done, r.rewritten+total
	_ = os.WriteFile(r.home.run(progressName), fmt.Appendf(nil, "%d %d\n", done, total), 0o600) // Only a progress bar reads it.
	if r.cfg.Progress != nil {
		r.cfg.Progress(done, total)
	}
}

// keepClientsWaiting must come before the socket closes. If the lock is taken, its holder waits for this host anyway.
func (r *restart) keepClientsWaiting() { _, _ = r.turn.TryLock() }

// serving lets clients start another host once this one leaves.
func (r *restart) serving() { _ = r.turn.Unlock() } // It is let go of at the exit too.
