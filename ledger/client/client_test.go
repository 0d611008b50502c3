package client_test

import (
	"context"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

func TestCloseEndsADialThatACallWaitsFor(t *testing.T) {
	dialing := make(chan struct{})
	c := client.New(client.Config{Name: "a slow ledger", Dial: func(ctx context.Context) (*nats.Conn, error) {
		close(dialing)
		<-ctx.Done()
		return nil, ctx.Err()
	}})
	ended := make(chan error)
	go func() {
		_, err := c.Info(t.Context())
		ended <- err
	}()
	<-dialing
	c.Close()
	if err := <-ended; ledger.CodeOf(err) != ledger.LedgerUnavailable || client.MayHaveHappened(err) {
		t.Fatalf("a call that was never sent ended with %v", err)
	}
}
