// Package audit works on a ledger's history as a whole: it verifies, exports,
// restores and salvages it, describes its events, and replays it under another
// policy. It trusts nothing that it reads until the chain has been checked.
package audit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// Source calls each with the bytes of one event after another, which each may
// keep. It returns each's first error.
type Source func(ctx context.Context, each func(data []byte) error) error

// Reader gives a page of a stream's messages. An empty page is the end.
type Reader = stream.Reader

const pageEvents = 2048

// FromStream reads a stream up to a position. It ends early, with no error, if
// the stream does: a [Checkpoint] catches that.
func FromStream(r Reader, last uint64) Source {
	return func(ctx context.Context, each func([]byte) error) error {
		for next := uint64(1); next <= last; {
			page, err := r.Read(ctx, next, int(min(last-next+1, pageEvents)))
			if err != nil || len(page) == 0 {
				return err
			}
			for _, m := range page {
				if m.Seq != next {
					return ledger.Damaged("event %d is missing or unreadable: the store goes on with event %d", next, m.Seq)
				}
				if err := each(m.Data); err != nil {
					return err
				}
				next++
			}
		}
		return nil
	}
}

// FromFile reads a backup or an export, once. An export may have been saved
// again with other line ends, or a byte-order mark.
func FromFile(file io.Reader) Source {
	return func(ctx context.Context, each func([]byte) error) (err error) {
		buffered := bufio.NewReaderSize(file, 1<<16)
		text := transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
		lines := bufio.NewScanner(text)
		if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
			unzipped, err := gzip.NewReader(buffered)
			if err != nil {
				return ledger.Damaged("the backup cannot be read: %v", err)
			}
			lines = bufio.NewScanner(unzipped)
		}
		lines.Buffer(make([]byte, 1<<16), 2*stream.MaxPayload)
		for count := 0; err == nil; err = ctx.Err() {
			if !lines.Scan() {
				if lines.Err() != nil {
					return ledger.Damaged("the file is cut short or corrupt after %d events: %v", count, lines.Err())
				}
				return nil
			}
			if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
				if err := each(bytes.Clone(line)); err != nil {
					return err
				}
				count++
			}
		}
		return err
	}
}

var errEnough = errors.New("no more events are wanted")

// Prefix gives a source's first n events, and does not look at the rest.
func (s Source) Prefix(n uint64) Source {
	return func(ctx context.Context, each func([]byte) error) error {
		left := n
		if left == 0 {
			return nil
		}
		err := s(ctx, func(data []byte) error {
			left--
			if err := each(data); err != nil || left > 0 {
				return err
			}
			return errEnough
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	}
}
