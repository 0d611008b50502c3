package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

func (f Folder) blocks() map[int]string { return stream.Blocks(solo.Home(f).Store()) }

// Store reads the stream's files with no server, to verify or salvage them. A server would not
// do: NATS repairs a store as it opens it, which spoils the evidence; it answers from its cache
// when the disk has gone bad; and it opens a node's store only in a cluster.
func (f Folder) Store() Source { return f.readBlocks }

func (f Folder) readBlocks(ctx context.Context, each func(data []byte) error) error {
	blocks, next := f.blocks(), uint64(1)
	numbers := slices.Sorted(maps.Keys(blocks))
	for i, number := range numbers {
		b, err := stream.ReadBlock(number, blocks[number])
		if err != nil {
			return ledger.Damaged("event %d cannot be read: %v", next, err)
		}
		// The last record may be torn, or still being written. If it was
		// acknowledged, the head says so.
		for ; !b.Ended() && (i < len(numbers)-1 || !b.Torn()); next++ {
			record, sound := b.Next()
			if !sound {
				return ledger.Damaged("event %d is corrupt: its record in %d.blk fails its checksum", next, number)
			}
			if record.Seq != next {
				return ledger.Damaged("event %d is missing from the store", next)
			}
			if err := each(record.Data); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
