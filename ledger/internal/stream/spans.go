package stream

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
)

// Reader gives a page of a stream's messages. An empty page is the end.
type Reader interface {
	Read(ctx context.Context, from uint64, n int) ([]Stored, error)
}

// ReadSpans calls each with the events at some positions, in order. It reads the next page while each runs.
func ReadSpans(ctx context.Context, r Reader, spans ledger.Spans, each func(ledger.Entry) error) error {
	ctx, cancel := context.WithCancel(ctx)
	pages := make(chan []Stored, 1)
	var reading errgroup.Group
	reading.Go(func() error {
		defer close(pages)
		return readPages(ctx, r, spans, pages)
	})
	defer func() {
		cancel()
		_ = reading.Wait() // Its error has been returned, or comes of the cancellation.
	}()
	for page := range pages {
		for _, m := range page {
			e, err := ledger.Decode(m.Data)
			if err == nil {
				err = each(e)
			}
			if err != nil {
				return err
			}
		}
	}
	return reading.Wait()
}

// readPages sends only the messages that are wanted. Runs that lie close share a request.
func readPages(ctx context.Context, r Reader, spans ledger.Spans, pages chan<- []Stored) error {
	for next := uint64(0); len(spans) > 0; {
		next = max(next, spans[0][0])
		end := next
		for i := 0; i < len(spans) && spans[i][0] < next+pageMessages; i++ {
			end = spans[i][1]
		}
		page, err := r.Read(ctx, next, int(min(end-next+1, pageMessages)))
		if err != nil {
			return err
		}
		var wanted []Stored
		for _, m := range page {
			if m.Seq != next {
				break
			}
			if next++; spans.Has(m.Seq) {
				wanted = append(wanted, m)
			}
		}
		if len(wanted) == 0 {
			return ledger.Damaged("event %d cannot be read from the store", next)
		}
		for len(spans) > 0 && spans[0][1] < next {
			spans = spans[1:]
		}
		select {
		case pages <- wanted:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
