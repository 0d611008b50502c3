// Package stream keeps the ledger's events in a JetStream stream: appending on
// condition, reading back, and checking that nothing has gone missing.
package stream

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/ledger"
)

const (
	// Name is the stream's name.
	Name = "PLANLEDGER"
	// Prefix starts each event's subject. The event's type follows, then its site.
	Prefix = "planledger.events."

	// MaxPayload is the server's limit on one message.
	MaxPayload = 8 << 20
	// MaxBytes is the stream's size limit, and ServerMaxStore the server's. A
	// batch that crosses the first is refused whole; one that crossed the second
	// would be torn. Both are fixed, since a server whose limit follows the free
	// disk will not reopen a stream that reserves more than is left.
	MaxBytes       = 1 << 40
	ServerMaxStore = 4 * MaxBytes
	// reserve is the room below MaxBytes that is kept for outcomes.
	reserve = 1 << 30
)

// Stream is the ledger's stream. One goroutine may append while others read.
type Stream struct {
	js jetstream.JetStream
	// state describes the same copy that answers reads.
	state func(context.Context) (State, error)
	bytes atomic.Uint64
}

// State is how much a copy of the stream holds.
type State struct{ Last, Count, Bytes uint64 }

// Config is the stream's configuration: nothing in it is ever dropped.
func Config(replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:               Name,
		Subjects:           []string{Prefix + ">"},
		Storage:            jetstream.FileStorage,
		Replicas:           replicas,
		MaxBytes:           MaxBytes,
		Discard:            jetstream.DiscardNew,
		DenyDelete:         true,
		DenyPurge:          true,
		AllowDirect:        true,
		AllowAtomicPublish: true,
		// Full blocks shrink to about a quarter. A stream that was made without this stays as it is.
		Compression: compression(replicas),
		// Command ids make repeats harmless, and a long window slows the start.
		Duplicates: minDuplicateWindow,
	}
}

// compression is only for a stream with one replica. A replica of a cluster that was killed cuts its last block back
// to the Raft snapshot. NATS 2.15.3 then compresses that block and goes on appending to it, which corrupts it.
func compression(replicas int) jetstream.StoreCompression {
	if replicas > 1 {
		return jetstream.NoCompression
	}
	return jetstream.S2Compression
}

// Open finds the stream. It makes one only for a ledger with no known head: a
// stream that the server failed to recover must not be replaced by an empty one.
func Open(ctx context.Context, conn *nats.Conn, replicas int, known ledger.Head) (*Stream, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	s, err := js.Stream(ctx, Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if known.Seq > 0 {
			return nil, ledger.Damaged("the store is gone or unreadable, though the ledger had reached event %d", known.Seq)
		}
		s, err = js.CreateStream(ctx, Config(replicas))
	}
	if err != nil {
		return nil, fmt.Errorf("opening the stream: %w", err)
	}
	opened := &Stream{js: js, state: func(ctx context.Context) (State, error) {
		found, err := js.Stream(ctx, Name)
		if err != nil {
			return State{}, err
		}
		state := found.CachedInfo().State
		return State{Last: state.LastSeq, Count: state.Msgs, Bytes: state.Bytes}, nil
	}}
	opened.bytes.Store(s.CachedInfo().State.Bytes)
	return opened, nil
}

// OpenReplica is the stream as one node of a cluster holds it. The server of
// conn must answer reads from its own replica only, and state must describe that
// replica, so that another node's lag never looks like a gap.
func OpenReplica(conn *nats.Conn, state func(context.Context) (State, error)) (*Stream, error) {
	js, err := jetstream.New(conn)
	return &Stream{js: js, state: state}, err
}

// NearlyFull reports whether only the room kept for outcomes is left.
func (s *Stream) NearlyFull() bool { return s.bytes.Load() > MaxBytes-reserve }

// Subject is where an event about a site is stored. The site becomes one token,
// whatever it holds.
func Subject(t ledger.EventType, site string) string {
	if site == "" {
		return Prefix + string(t) + ".ledger"
	}
	if _, rest, _ := strings.Cut(site, "://"); rest != "" {
		site = rest
	}
	return Prefix + string(t) + "." + strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(site[:min(len(site), 100)]))
}
