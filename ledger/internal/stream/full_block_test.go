package stream_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

// NATS compresses a full block while it begins the next, so a kill can find the two at any pair of stages.
func TestAStoreThatWasKilledAsABlockFilledGoesOn(t *testing.T) {
	t.Parallel()
	const absent, whole = -1, -2
	for _, compressed := range []bool{true, false} {
		for _, nextBytes := range []int64{absent, 0, 10, 4096, whole} {
			t.Run(fmt.Sprint(compressed, nextBytes), func(t *testing.T) {
				home, stored := solo.Home(t.TempDir()), 2
				appendAndCount(t, home, 3)
				blocks := stream.Blocks(home.Store())
				full, _, err := stream.ReadBlockFile(blocks[1])
				must(t, err)
				packed, err := stream.CompressBlock(full)
				must(t, err)
				if compressed {
					full = packed
				} else {
					must(t, os.WriteFile(blocks[1]+".tmp", packed[:len(packed)/2], 0o600))
				}
				must(t, os.WriteFile(blocks[1], full, 0o600))
				must(t, os.Remove(filepath.Join(filepath.Dir(blocks[1]), "index.db"))) // A clean end wrote it.
				switch nextBytes {
				case absent:
					must(t, os.Remove(blocks[2]))
				case whole:
					stored++
				default:
					must(t, os.Truncate(blocks[2], nextBytes))
				}
				if first, again := appendAndCount(t, home, 1), appendAndCount(t, home, 0); first != stored+1 || again != first {
					t.Errorf("of %d messages, %d can be read, and %d after a restart", stored+1, first, again)
				}
				if _, still, _ := stream.ReadBlockFile(blocks[1]); compressed && nextBytes == whole && !still {
					t.Error("a block that is not the last was expanded")
				}
			})
		}
	}
}

// appendAndCount opens the store, appends messages of which two fill a block, and counts those that can be read.
func appendAndCount(t *testing.T, home solo.Home, n int) (readable int) {
	t.Helper()
	store, err := solo.OpenStore(t.Context(), home, slog.New(slog.DiscardHandler))
	must(t, err)
	defer func() { must(t, store.Close()) }()
	js, err := jetstream.New(store.Conn)
	must(t, err)
	s, err := js.CreateOrUpdateStream(t.Context(), stream.Config(1))
	must(t, err)
	for range n {
		_, err = js.Publish(t.Context(), stream.Subject(ledger.FenceEvent, ""), bytes.Repeat([]byte("{a}"), 1<<20))
		must(t, err)
	}
	for ; ; readable++ {
		if _, err := s.GetMsg(t.Context(), uint64(readable+1)); err != nil {
			return readable
		}
	}
}
