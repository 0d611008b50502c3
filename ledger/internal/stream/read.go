package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/synadia-io/orbit.go/jetstreamext"
	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
)

const (
	pageMessages = 2048
	pageBytes    = 2 << 20
	readTimeout  = 10 * time.Second
	// A replica may count an event just before it can be read, so a short page is asked for again.
	readTries = 5
	readRetry = 50 * time.Millisecond
	// tailEvents is how many of the last events have their chain checked at start-up.
	tailEvents = 256
)

// Stored is a message as the stream holds it, not yet trusted.
type Stored struct {
	Seq     uint64 `json:"seq"`
	Subject string `json:"subject"`
	Data    []byte `json:"data"`
}

// Read gives a page of up to n messages, from a position on. It checks nothing:
// a damaged store leaves messages out with no error.
func (s *Stream) Read(ctx context.Context, from uint64, n int) ([]Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	messages, err := jetstreamext.GetBatch(ctx, s.js, Name, min(max(n, 1), pageMessages),
		jetstreamext.GetBatchSeq(max(from, 1)), jetstreamext.GetBatchMaxBytes(pageBytes))
	if err != nil {
		return nil, fmt.Errorf("reading event %d: %w", from, err)
	}
	var page []Stored
	for m, err := range messages {
		if errors.Is(err, jetstreamext.ErrNoMessages) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("reading event %d: %w", from, err)
		}
		page = append(page, Stored{Seq: m.Sequence, Subject: m.Subject, Data: m.Data})
	}
	return page, nil
}

// mustRead is Read of positions that the stream is known to have reached.
func (s *Stream) mustRead(ctx context.Context, from uint64, n int) ([]Stored, error) {
	for try := 1; ; try++ {
		page, err := s.Read(ctx, from, n)
		switch {
		case err != nil:
			return nil, err
		case len(page) > 0 && page[0].Seq == from:
			return page, nil
		case try == readTries:
			return nil, ledger.Damaged("event %d cannot be read from the store", from)
		}
		if !sleep.For(ctx, readRetry*time.Duration(try)) {
			return nil, ctx.Err()
		}
	}
}

// Last is the stream's last position.
func (s *Stream) Last(ctx context.Context) (uint64, error) {
	last, _, err := s.extent(ctx)
	return last, err
}

func (s *Stream) extent(ctx context.Context) (last, count uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, appendTimeout)
	defer cancel()
	state, err := s.state(ctx)
	if err != nil {
		return 0, 0, fmt.Errorf("asking for the stream's state: %w", err)
	}
	s.bytes.Store(state.Bytes)
	return state.Last, state.Count, nil
}

// HeadAt gives the head that the ledger had at a position.
func (s *Stream) HeadAt(ctx context.Context, seq uint64) (ledger.Head, error) {
	if seq == 0 {
		return ledger.Head{}, nil
	}
	page, err := s.mustRead(ctx, seq, 1)
	if err != nil {
		return ledger.Head{}, err
	}
	return ledger.Head{Seq: seq, Hash: ledger.EventHash(page[0].Data)}, nil
}

// Replay calls each with every event after head, up to a position, having
// checked that it follows the one before. It reads the next page while each runs.
func (s *Stream) Replay(ctx context.Context, head ledger.Head, upTo uint64, each func(ledger.Entry) error) error {
	pages := make(chan []ledger.Entry, 1)
	var readErr error
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		defer close(pages)
		for head.Seq < upTo && readErr == nil {
			var page []ledger.Entry
			if page, readErr = s.entriesAfter(ctx, head, upTo); len(page) > 0 {
				head = page[len(page)-1].Head()
			}
			select {
			case pages <- page:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	g.Go(func() error {
		for page := range pages {
			for _, e := range page {
				if err := each(e); err != nil {
					return err
				}
			}
		}
		return readErr
	})
	return g.Wait()
}

// entriesAfter gives the next page's entries up to the first bad one, and the error for that one.
func (s *Stream) entriesAfter(ctx context.Context, head ledger.Head, upTo uint64) ([]ledger.Entry, error) {
	page, err := s.mustRead(ctx, head.Seq+1, int(min(upTo-head.Seq, pageMessages)))
	entries := make([]ledger.Entry, 0, len(page))
	for _, m := range page {
		if m.Seq != head.Seq+1 {
			return entries, ledger.Damaged("event %d cannot be read from the store", head.Seq+1)
		}
		e, err := ledger.Decode(m.Data)
		if err != nil {
			failure := ledger.AsError(err)
			failure.Message = fmt.Sprintf("at position %d, %s", m.Seq, failure.Message)
			return entries, failure
		}
		if err := e.Follows(head); err != nil {
			return entries, err
		}
		entries, head = append(entries, e), e.Head()
	}
	return entries, err
}

// Check is the start-up check, which NATS does not make: the stream has every
// position, still holds the head that was known, and its tail is chained. It
// gives the last position.
func (s *Stream) Check(ctx context.Context, known ledger.Head) (uint64, error) {
	last, count, err := s.extent(ctx)
	switch {
	case err != nil:
		return 0, err
	case last < known.Seq:
		return 0, ledger.Damaged("the store ends at event %d, but the ledger had reached event %d", last, known.Seq)
	case count != last:
		return 0, ledger.Damaged("the store holds %d of the ledger's %d events", count, last)
	}
	if stored, err := s.HeadAt(ctx, known.Seq); err != nil {
		return 0, err
	} else if stored != known {
		return 0, ledger.Damaged("event %d is not the one that the ledger recorded", known.Seq)
	}
	tail, err := s.HeadAt(ctx, last-min(last, tailEvents))
	if err != nil {
		return 0, err
	}
	return last, s.Replay(ctx, tail, last, func(ledger.Entry) error { return nil })
}
