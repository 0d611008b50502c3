// Package filestore keeps the files that plans send, in a JetStream stream beside the ledger's. A file is an entry and
// a message for each chunk, so that no call leans on an earlier one's state, and any leader can answer its repeat.
//
// An error that is no [*ledger.Error] is the stream's, and the call may be repeated.
package filestore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// lagTries and lagPause are how long a read waits for a replica to get what its leader has stored.
const (
	lagTries = 40
	lagPause = 25 * time.Millisecond
)

// Store is safe for concurrent use. It remembers the entries, so only one may be in use at a time: a host makes a new
// one whenever it takes the lead.
type Store struct {
	conn     *nats.Conn
	replicas int

	// changing is read-held while chunks are stored, and held while a file is finished or dropped.
	changing sync.RWMutex
	mu       sync.Mutex
	bucket   *bucket
	// entries is nil until the stream has been read, and after a write whose fate is unknown.
	entries map[string]entry
}

// entry describes a file, without its hash.
type entry struct {
	Size   int64  `json:"size"`
	Member string `json:"member"`
	// Whole is true from when the chunks have been checked until the file begins to be dropped.
	Whole bool `json:"whole,omitempty"`
	// Unused is since when no open plan is known to have needed the file.
	Unused time.Time `json:"unused,omitzero"`
}

// New asks nothing of the server.
func New(conn *nats.Conn, replicas int) *Store { return &Store{conn: conn, replicas: replicas} }

// load reads the entries, unless they are known. The caller holds mu.
func (s *Store) load(ctx context.Context, create bool) error {
	if s.entries != nil && (s.bucket != nil || !create) {
		return nil
	}
	js, err := jetstream.New(s.conn)
	if err != nil {
		return err
	}
	// A stream of three replicas can be made only while all three nodes run, so a team makes it early.
	b, err := openBucket(ctx, js, s.replicas, create || s.replicas > 1)
	entries := map[string]entry{}
	if errors.Is(err, errNoBucket) {
		s.entries = entries
		return nil
	} else if err != nil {
		return err
	}
	keys, err := b.keys(ctx)
	if err != nil {
		return err
	}
	for _, key := range keys {
		value, err := b.get(ctx, key)
		if err != nil {
			return err
		}
		if e := (entry{}); ledger.Unmarshal(value, &e) == nil && e.Size > 0 {
			entries[key] = e
		}
	}
	s.bucket, s.entries = b, entries
	return nil
}

// update stores what change makes of an entry. The zero entry stands for none.
func (s *Store) update(ctx context.Context, key string, create bool, change func(*entry) error) (entry, *bucket, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(ctx, create); err != nil {
		return entry{}, nil, err
	}
	e := s.entries[key]
	err := change(&e)
	switch {
	case err != nil || e == s.entries[key]:
		return e, s.bucket, err
	case e.Size == 0:
		err = s.bucket.remove(ctx, key)
		delete(s.entries, key)
	default:
		err = s.bucket.put(ctx, key, ledger.MustJSON(e))
		s.entries[key] = e
	}
	if err != nil {
		s.entries = nil
	}
	return e, s.bucket, err
}

func (s *Store) find(ctx context.Context, f ledger.File) (entry, *bucket, error) {
	return s.update(ctx, keyOf(f), false, func(e *entry) error {
		if e.Size == 0 {
			return ledger.FileGone()
		}
		return nil
	})
}

// Keep starts a whole file's last day afresh, since a plan is about to need it.
func (s *Store) Keep(ctx context.Context, f ledger.File) error {
	_, _, err := s.update(ctx, keyOf(f), false, func(e *entry) error {
		if e.Unused = (time.Time{}); !e.Whole {
			return ledger.FileGone()
		}
		return nil
	})
	return err
}

// Put stores a chunk. A file that is new counts against the quota of the member who sends it.
func (s *Store) Put(ctx context.Context, f ledger.File, chunk int, data []byte, member string, quota int64) error {
	if want := min(f.Size()-int64(chunk)*wire.ChunkBytes, wire.ChunkBytes); int64(len(data)) != want {
		return changed()
	}
	s.changing.RLock()
	defer s.changing.RUnlock()
	e, b, err := s.update(ctx, keyOf(f), true, func(e *entry) error {
		if e.Unused = (time.Time{}); e.Size > 0 {
			return nil
		}
		e.Size, e.Member = f.Size(), member
		return s.withinQuota(*e, quota)
	})
	if err != nil || e.Whole {
		return err
	}
	return b.put(ctx, chunkKey(keyOf(f), chunk), seal(f, chunk, data))
}

// leastCharge is what a small file counts for, so that the quota also bounds the number of entries.
const leastCharge = 64 << 10

func (s *Store) withinQuota(added entry, quota int64) error {
	var held int64
	for _, e := range s.entries {
		if e.Member == added.Member {
			held += max(e.Size, leastCharge)
		}
	}
	if held+added.Size <= quota {
		return nil
	}
	const message = "the ledger holds %d MB of files for %s, and with this one that is more than policy's files.quotaMB, which is %d"
	return ledger.Errorf(ledger.PolicyDenied, message, held>>20, added.Member, quota>>20).
		WithHint("A file is dropped a day after its plan ends. Wait for that, or ask a person to raise the quota.")
}

func changed() error {
	return ledger.Errorf(ledger.InputInvalid, "the file changed while it was being read").
		WithHint("Nothing was planned. Wait until nothing writes to the file, or send a copy of it.")
}

// Finish makes a file whole, if its chunks have its hash. Otherwise it drops them.
func (s *Store) Finish(ctx context.Context, f ledger.File) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	e, b, err := s.find(ctx, f)
	if err != nil || e.Whole {
		return err
	}
	hash := sha256.New()
	for chunk := range wire.Chunks(e.Size) {
		data, err := read(ctx, b, f, chunk)
		if ledger.CodeOf(err) == ledger.NotFound {
			break
		} else if err != nil {
			return err
		}
		hash.Write(data)
	}
	if hex.EncodeToString(hash.Sum(nil)) != string(f.Hash()) {
		if err := s.drop(ctx, keyOf(f)); err != nil {
			return err
		}
		return changed()
	}
	_, _, err = s.update(ctx, keyOf(f), false, func(e *entry) error {
		e.Whole = true
		return nil
	})
	return err
}

// Get gives a chunk.
func (s *Store) Get(ctx context.Context, f ledger.File, chunk int) ([]byte, error) {
	_, b, err := s.find(ctx, f)
	if err != nil {
		return nil, err
	}
	return read(ctx, b, f, chunk)
}

func read(ctx context.Context, b *bucket, f ledger.File, chunk int) ([]byte, error) {
	for range lagTries {
		sealed, err := b.get(ctx, chunkKey(keyOf(f), chunk))
		if err != nil && !errors.Is(err, errNoValue) {
			return nil, err
		}
		if data, err := unseal(f, chunk, sealed); err == nil {
			return data, nil
		}
		if !sleep.For(ctx, lagPause) {
			return nil, ctx.Err()
		}
	}
	return nil, ledger.FileGone()
}

// Drop removes a file, whatever plans need it. It is no error if there is none.
func (s *Store) Drop(ctx context.Context, f ledger.File) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.drop(ctx, keyOf(f))
}

// drop removes the entry last, so that a sweep finishes what a crash cuts short. The caller holds changing.
func (s *Store) drop(ctx context.Context, key string) error {
	e, b, err := s.update(ctx, key, false, func(e *entry) error {
		e.Whole = false
		return nil
	})
	for chunk := 0; err == nil && chunk < wire.Chunks(e.Size); chunk++ {
		err = b.remove(ctx, chunkKey(key, chunk))
	}
	if err != nil {
		return err
	}
	_, _, err = s.update(ctx, key, false, func(e *entry) error {
		*e = entry{}
		return nil
	})
	return err
}

// Sweep notes which files no open plan needs, and drops those that none has needed for a day.
func (s *Store) Sweep(ctx context.Context, needed []ledger.File, now time.Time) error {
	s.mu.Lock()
	err := s.load(ctx, false)
	keys := slices.Collect(maps.Keys(s.entries))
	s.mu.Unlock()
	inUse := map[string]bool{}
	for _, f := range needed {
		inUse[keyOf(f)] = true
	}
	for i := 0; err == nil && i < len(keys); i++ {
		err = s.age(ctx, keys[i], inUse[keys[i]], now)
	}
	return err
}

func (s *Store) age(ctx context.Context, key string, inUse bool, now time.Time) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	due := false
	_, _, err := s.update(ctx, key, false, func(e *entry) error {
		switch {
		case inUse || e.Size == 0:
			e.Unused = time.Time{}
		case e.Unused.IsZero():
			e.Unused = now
		case now.Sub(e.Unused) >= ledger.KeepFilesFor:
			e.Whole, due = false, true // From here on, Keep refuses it.
		}
		return nil
	})
	if err != nil || !due {
		return err
	}
	return s.drop(ctx, key)
}
