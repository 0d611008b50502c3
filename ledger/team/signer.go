package team

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// keyStream holds no events. Its metadata is the key that signs checkpoints. Only one creation of a stream can
// succeed, so the nodes agree on one key, and a replaced node gets it from the others. Members cannot reach it.
const keyStream = "PLANLEDGER_SIGNER"

// signingKey gives the team's key, and makes it when it is first needed.
func (n *Node) signingKey(ctx context.Context) (merkle.Key, error) {
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	js, err := jetstream.New(n.hosting.Conn)
	if err != nil {
		return merkle.Key{}, err
	}
	s, err := js.Stream(ctx, keyStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		s, err = n.makeKey(ctx, js)
	}
	if err != nil {
		return merkle.Key{}, ledger.Errorf(ledger.LedgerUnavailable, "the team's signing key cannot be read just now: %v", err).
			WithHint("Try again once the nodes are healthy.")
	}
	held := s.CachedInfo().Config.Metadata
	return merkle.Key{Public: held["public"], Private: held["private"]}, nil
}

func (n *Node) makeKey(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	key, err := merkle.NewKey()
	if err != nil {
		return nil, err
	}
	s, err := js.CreateStream(ctx, jetstream.StreamConfig{
		Name: keyStream, Replicas: len(n.id.Nodes), Storage: jetstream.FileStorage, MaxMsgs: 1,
		Metadata: map[string]string{"public": key.Public, "private": key.Private},
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return js.Stream(ctx, keyStream)
	}
	return s, err
}
