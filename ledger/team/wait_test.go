package team

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
)

func TestAMemberWaitsForANodeThatErasesAndNotForOneThatIsDown(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	port, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(port.Close())
	layout, err := Init(t.TempDir(), []string{port.Addr().String()}, false)
	check(err)
	id, err := readIdentity(layout.Nodes[0].Folder)
	check(err)
	text, err := os.ReadFile(layout.Admin)
	check(err)
	admin, err := ParseCredentials(layout.Admin, string(text))
	check(err)
	member := Connect(Options{Credentials: admin, Patience: time.Second})
	defer member.Close()

	n := &Node{Config: Config{Log: slog.New(slog.DiscardHandler)}, id: id}
	check(n.whileMembersWait(func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		if _, err := member.Info(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the member did not wait: %v", err)
		}
		return nil
	}))
	if _, err := member.Info(t.Context()); ledger.CodeOf(err) != ledger.LedgerUnavailable {
		t.Errorf("with the node down: %v", err)
	}
}
