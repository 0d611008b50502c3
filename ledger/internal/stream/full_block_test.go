package stream_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

// NATS closes a full block, and compresses it if the stream asks for that, before the next block has a record.
func TestAStoreThatWasKilledAsABlockFilledGoesOn(t *testing.T) {
	t.Parallel()
	if got := stream.Config(3).Compression; got != jetstream.NoCompression {
		t.Errorf("a killed replica could corrupt its last block, with %v", got)
	}
	home, message := solo.Home(t.TempDir()), bytes.Repeat([]byte("abc"), 1<<20)
	// Two messages fill a block.
	appendAndCount := func(n int) (readable int) {
		store, err := solo.OpenStore(t.Context(), home, slog.New(slog.DiscardHandler))
		must(t, err)
		defer func() { must(t, store.Close()) }()
		js, err := jetstream.New(store.Conn)
		must(t, err)
		s, err := js.CreateOrUpdateStream(t.Context(), stream.Config(1))
		must(t, err)
		for range n {
			_, err = js.Publish(t.Context(), stream.Subject(ledger.FenceEvent, ""), message)
			must(t, err)
		}
		for ; ; readable++ {
			if _, err := s.GetMsg(t.Context(), uint64(readable+1)); err != nil {
				return readable
			}
		}
	}
	appendAndCount(3)
	next := stream.Blocks(home.Store())[2]
	must(t, os.Truncate(next, 0))
	must(t, os.Remove(filepath.Join(filepath.Dir(next), "index.db"))) // Only a clean end writes it.
	if first, again := appendAndCount(1), appendAndCount(0); first != 3 || again != 3 {
		t.Errorf("of 3 messages, %d can be read, and %d after a restart", first, again)
	}
}
