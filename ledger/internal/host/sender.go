package host

import (
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// sender says whose request a message is: the member's in its subject or, if that is a gateway that shows a pass, the
// member's that it acts for.
func (h *Host) sender(m *nats.Msg, members map[string]ledger.Member) (ledger.Caller, error) {
	rest := strings.TrimPrefix(strings.TrimPrefix(m.Subject, wire.CallPrefix), wire.QueryPrefix)
	member, _, _ := strings.Cut(rest, ".")
	caller, err := h.Identify(member, members)
	pass := ledger.Pass{Member: m.Header.Get(wire.ForHeader), Proof: ledger.Hash(m.Header.Get(wire.ProofHeader))}
	if err != nil || pass.Member == "" {
		return caller, err
	}
	return caller.For(pass, members)
}
