package stream_test

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/ledger/internal/stream"
)

// The corruption itself depends on a race within NATS, which the chaos run meets when it kills nodes.
func TestAReplicatedStreamIsNotCompressed(t *testing.T) {
	if got := stream.Config(3).Compression; got != jetstream.NoCompression {
		t.Errorf("a killed node could corrupt its last block, with %v", got)
	}
}
