package stream

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// Reader gives a page of a stream's messages. An empty page is the end.
type Reader interface {
	Read(ctx context.Context, from uint64, n int) ([]Stored, error)
}

// ReadSpans calls each with the events at some positions, in order. Runs that lie close share a page.
func ReadSpans(ctx context.Context, r Reader, spans ledger.Spans, each func(ledger.Entry) error) error {
	var page []Stored
	for i, span := range spans {
		for seq := span[0]; seq <= span[1]; seq++ {
			if len(page) == 0 || seq > page[len(page)-1].Seq {
				end := span[1]
				for j := i + 1; j < len(spans) && spans[j][0] < seq+pageMessages; j++ {
					end = spans[j][1]
				}
				var err error
				if page, err = r.Read(ctx, seq, int(min(end-seq+1, pageMessages))); err != nil {
					return err
				}
			}
			for len(page) > 0 && page[0].Seq < seq {
				page = page[1:]
			}
			if len(page) == 0 || page[0].Seq != seq {
				return ledger.Damaged("event %d cannot be read from the store", seq)
			}
			e, err := ledger.Decode(page[0].Data)
			if err == nil {
				err = each(e)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
