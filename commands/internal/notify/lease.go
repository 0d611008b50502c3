package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/internal/sleep"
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

// takeLease gives nil while another notifier has the endpoint.
func (f *follower) takeLease(ctx context.Context) (*lease, error) {
	taken := &lease{ledger: f.ledger, asked: client.Lease{Name: f.cursor, Holder: rand.Text(), Start: f.start}}
	cursor, err := f.ledger.Lease(ctx, taken.asked)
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
