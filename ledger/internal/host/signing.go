package host

import (
	"context"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// signedHead signs the head that the projections have reached. They hold only events that are stored, and the
// caller has no say in what is signed.
func (h *Host) signedHead(ctx context.Context) ([]byte, error) {
	reply, err := h.answer(ctx, merkle.HeadQuery, nil)
	if err != nil {
		return nil, err
	}
	var head ledger.TreeHead
	if err := ledger.UnmarshalOwn(reply, &head); err != nil {
		return nil, err
	}
	if h.SigningKey == nil {
		return nil, ledger.Errorf(ledger.LedgerUnavailable, "this host has no key to sign with")
	}
	key, err := h.SigningKey(ctx)
	if err != nil {
		return nil, err
	}
	if head, err = key.Sign(head); err != nil {
		return nil, ledger.Errorf(ledger.LedgerUnavailable, "the ledger's key cannot sign: %v", err)
	}
	return ledger.Marshal(head)
}
