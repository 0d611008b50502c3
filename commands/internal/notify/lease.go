package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

const (
	renewEvery  = client.LeaseLife / 4
	releaseWait = 2 * time.Second
)

var errLeaseLost = errors.New("another notifier has taken the endpoint over")

// lease is this process's sole right to tell one endpoint.
type lease struct {
	ledger *client.Client
	asked  client.Lease
	// reached is the last event that needs no more telling.
	reached atomic.Uint64
}

// takeLease gives nil while another notifier has the endpoint. A new cursor starts at the ledger's head.
func takeLease(ctx context.Context, l *client.Client, name string) (*lease, error) {
	info, err := l.Info(ctx)
	if err != nil {
		return nil, err
	}
	if info.Unfounded {
		// An import would otherwise be told as news.
		return nil, ledger.Errorf(ledger.SetupRequired, "the team's ledger has no events of its own yet").
			WithHint("Add a member for the notifier first: `planledger team add notifier --role auditor --output notifier.creds`.")
	}
	taken := &lease{ledger: l, asked: client.Lease{Name: name, Holder: rand.Text(), Start: info.Head.Seq}}
	cursor, err := l.Lease(ctx, taken.asked)
	if err != nil || !cursor.Held {
		return nil, err
	}
	taken.reached.Store(cursor.Position)
	return taken, nil
}

// save stores the position, which also renews the lease.
func (l *lease) save(ctx context.Context) error {
	asked := l.asked
	asked.Reached = l.reached.Load()
	cursor, err := l.ledger.Lease(ctx, asked)
	// A cursor that is further on was moved by another, while this process was cut off or stopped.
	if err == nil && (!cursor.Held || cursor.Position > l.reached.Load()) {
		return errLeaseLost
	}
	return err
}

// keep renews the lease until it cannot.
func (l *lease) keep(ctx context.Context) error {
	for sleep.For(ctx, renewEvery) {
		if err := l.save(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// release works even once ctx has ended.
func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseWait)
	defer cancel()
	l.asked.Release = true
	_ = l.save(ctx) // The lease also ends by itself.
}
