package client

import (
	"context"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

type (
	// Lease takes or renews the sole right to move a named cursor, and moves it.
	Lease = wire.Lease
	// Cursor is how far a follower has come.
	Cursor = wire.Cursor
)

// LeaseLife is how long a lease lasts unless it is renewed.
const LeaseLife = wire.LeaseLife

// Watch waits until the ledger has an event after a position. The host answers as soon as it has stored one.
func (c *Client) Watch(ctx context.Context, after uint64) error {
	for {
		answer, err := c.poll(ctx, wire.Call{Watch: &wire.Watch{After: after, Wait: awaitPoll}}, awaitPoll)
		if err != nil || answer.Position > after {
			return err
		}
	}
}

// Lease returns once a majority of the nodes have the cursor.
func (c *Client) Lease(ctx context.Context, l Lease) (cursor Cursor, err error) {
	reply, err := c.Query(ctx, wire.CursorQuery, ledger.MustJSON(l))
	if err == nil {
		err = ledger.UnmarshalOwn(reply, &cursor)
	}
	return cursor, err
}
