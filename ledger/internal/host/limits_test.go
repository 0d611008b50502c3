package host

import (
	"log/slog"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

func TestOneMembersShareLeavesRoomForOthers(t *testing.T) {
	s := &shares{used: map[string]share{}}
	ada := &nats.Msg{Subject: wire.CallPrefix + "ada"}
	taken := 0
	for taken <= shareRequests && s.take(ada) {
		taken++
	}
	bob := &nats.Msg{Subject: wire.CallPrefix + "bob", Data: make([]byte, shareBytes)}
	if taken != shareRequests || !s.take(bob) || s.take(bob) || !s.take(&nats.Msg{Subject: wire.QueryPrefix + "ada.list"}) {
		t.Fatalf("ada got %d requests in, and the shares are %v", taken, s.used)
	}
	if !s.take(&nats.Msg{Subject: ada.Subject, Header: nats.Header{wire.ForHeader: {"bot"}}}) {
		t.Error("a member that a gateway acts for has no share of their own")
	}
	if s.giveBack(ada); !s.take(ada) {
		t.Error("a share that was given back cannot be taken again")
	}
}

func TestAPanicIsBlamedOnItsOwnRequestAlone(t *testing.T) {
	h := &Host{Config: Config{Log: slog.New(slog.DiscardHandler)}}
	guilty, bystander := new(request), new(request)
	failure := h.catchPanic(guilty, func() error { panic("a bug") })
	if ledger.CodeOf(guilty.errorFor(failure)) != ledger.Internal || ledger.CodeOf(bystander.errorFor(failure)) != ledger.LedgerUnavailable {
		t.Errorf("they are told %v, and %v", guilty.errorFor(failure), bystander.errorFor(failure))
	}
}
