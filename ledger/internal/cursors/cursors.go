// Package cursors keeps named positions in the ledger, each with a lease, for followers that have no disk of their own.
//
// They are outside the chain, in a replicated stream whose one message holds them all. It is replaced on condition that
// it is the one last read, so a deposed host changes nothing.
package cursors

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	streamName = stream.Name + "_CURSORS"
	// MaxInGroup bounds a group's cursors. One more takes the place of the one that has stood still the longest.
	MaxInGroup = 128
	// The host has few workers for queries, so an election in this stream must not tie them up.
	turnWait  = 200 * time.Millisecond
	storeWait = 2 * time.Second
)

var errBusy = errors.New("another call is still at the cursors")

type cursor struct {
	Group    string `json:"group,omitempty"`
	Name     string `json:"name"`
	Position uint64 `json:"position"`
	Holder   string `json:"holder,omitempty"`
	// renewed is by this host's clock. A new host gives each holder a whole lease, so no two clocks need agree.
	renewed time.Time
}

// Store is one host's view of the cursors, for one term. It is safe for concurrent use.
type Store struct {
	conn     *nats.Conn
	replicas int
	now      func() time.Time

	// turn is a lock that a waiter can give up on. It guards the rest.
	turn chan struct{}
	// js is nil until the cursors are loaded, and again once they are in doubt.
	js       jetstream.JetStream
	subject  string
	revision uint64
	// cursors has the last to be changed at its end.
	cursors []cursor
}

// New opens nothing until the first call.
func New(conn *nats.Conn, replicas int, now func() time.Time) *Store {
	return &Store{conn: conn, replicas: replicas, now: now, turn: make(chan struct{}, 1)}
}

// Lease answers for a cursor of a group, once any change is stored. After an error the call may be repeated.
func (s *Store) Lease(ctx context.Context, group string, l wire.Lease) (wire.Cursor, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-time.After(turnWait):
		return wire.Cursor{}, errBusy
	}
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	if err := s.load(ctx); err != nil {
		return wire.Cursor{}, err
	}
	at := slices.IndexFunc(s.cursors, func(c cursor) bool { return c.Group == group && c.Name == l.Name })
	old := cursor{Group: group, Name: l.Name, Position: l.Start}
	if at >= 0 {
		old = s.cursors[at]
	}
	if old.Holder != "" && old.Holder != l.Holder && s.now().Sub(old.renewed) < wire.LeaseLife {
		return wire.Cursor{Position: old.Position}, nil
	}
	old.renewed = s.now()
	next := old
	next.Position, next.Holder = max(old.Position, l.Reached), l.Holder
	if l.Release {
		next.Holder = ""
	}
	answer := wire.Cursor{Position: next.Position, Held: true}
	if at >= 0 && next == old {
		s.cursors[at] = next
		return answer, nil
	}
	if at < 0 {
		at = s.surplus(group)
	}
	if at >= 0 {
		s.cursors = slices.Delete(s.cursors, at, at+1)
	}
	s.cursors = append(s.cursors, next)
	return answer, s.save(ctx)
}

// surplus is the index of the cursor that must make way for a new one, or -1.
func (s *Store) surplus(group string) int {
	room := MaxInGroup
	for i, c := range slices.Backward(s.cursors) {
		if c.Group != group {
			continue
		}
		if room--; room == 0 {
			return i
		}
	}
	return -1
}

func (s *Store) load(ctx context.Context) error {
	if s.js != nil {
		return nil
	}
	js, err := jetstream.New(s.conn)
	if err != nil {
		return err
	}
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			// A member can make a node publish a message's trace to any routed subject that they can name.
			Name: streamName, Subjects: []string{"planledger.cursors." + rand.Text()},
			Storage: jetstream.FileStorage, Replicas: s.replicas, MaxMsgs: 1, AllowDirect: true,
		})
	}
	if err != nil {
		return err
	}
	// The stream's leader names the message, so a replica that lags gives an error, and never older cursors.
	info := stream.CachedInfo()
	s.subject, s.revision, s.cursors = info.Config.Subjects[0], info.State.LastSeq, nil
	if info.State.Msgs > 0 {
		m, err := stream.GetMsg(ctx, s.revision)
		if err == nil {
			err = ledger.Unmarshal(m.Data, &s.cursors)
		}
		if err != nil {
			return err
		}
	}
	for i := range s.cursors {
		s.cursors[i].renewed = s.now()
	}
	s.js = js
	return nil
}

func (s *Store) save(ctx context.Context) error {
	ack, err := s.js.Publish(ctx, s.subject, ledger.MustJSON(s.cursors), jetstream.WithExpectLastSequence(s.revision))
	if err != nil {
		s.js = nil
		return err
	}
	s.revision = ack.Sequence
	return nil
}
