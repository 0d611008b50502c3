package team

import (
	"context"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// keyStream holds no events. Its metadata is the key that signs checkpoints. Only one creation of a stream can
// succeed, so the nodes agree on one key, and a replaced node gets it from the others. Members cannot reach it.
const keyStream = stream.Name + "_SIGNER"

// keyWait outlasts an election among the nodes, which making a stream may have to wait for.
const keyWait = 20 * time.Second

// signingKey gives the team's key, and makes it when it is first needed.
func (n *Node) signingKey(ctx context.Context) (merkle.Key, error) {
	ctx, cancel := context.WithTimeout(ctx, keyWait)
	defer cancel()
	n.makingKey.Lock()
	defer n.makingKey.Unlock()
	for {
		if key, held := n.heldKey(); held {
			return key, nil
		}
		// Whether this or another node's creation succeeds, only this node's copy says which key won.
		err := n.makeKey(ctx)
		if !sleep.For(ctx, watchEvery) {
			return merkle.Key{}, ledger.Errorf(ledger.LedgerUnavailable, "this node does not have the team's signing key yet: %v", err).
				WithHint("Try again once the nodes are healthy.")
		}
	}
}

// heldKey reads this node's own copy, which takes no leader.
func (n *Node) heldKey() (key merkle.Key, held bool) {
	info, err := n.replica.server.Jsz(&server.JSzOptions{Account: hostAccount, Accounts: true, Streams: true, Config: true})
	if err != nil {
		return key, false
	}
	for _, account := range info.AccountDetails {
		for _, s := range account.Streams {
			if s.Name == keyStream && s.Config != nil {
				return merkle.Key{Public: s.Config.Metadata["public"], Private: s.Config.Metadata["private"]}, true
			}
		}
	}
	return key, false
}

func (n *Node) makeKey(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	js, err := jetstream.New(n.hosting.Conn)
	if err != nil {
		return err
	}
	key, err := merkle.NewKey()
	if err != nil {
		return err
	}
	_, err = js.CreateStream(ctx, jetstream.StreamConfig{
		Name: keyStream, Replicas: len(n.id.Nodes), Storage: jetstream.FileStorage, MaxMsgs: 1,
		Metadata: map[string]string{"public": key.Public, "private": key.Private},
	})
	return err
}
