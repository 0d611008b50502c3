package solo

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// KeyFile holds the key that signs checkpoints.
func (h Home) KeyFile() string { return h.path("signer.key") }

// Signer gives the public half of the home's key, which it makes if there is none.
func (h Home) Signer(ctx context.Context) (string, error) {
	key, err := h.signingKey(ctx)
	return key.Public, err
}

// signingKey makes the key when it is first needed. It never replaces one that it cannot use.
func (h Home) signingKey(context.Context) (key merkle.Key, err error) {
	data, err := os.ReadFile(h.KeyFile())
	if errors.Is(err, fs.ErrNotExist) {
		if err = h.makeKey(); err == nil {
			data, err = os.ReadFile(h.KeyFile())
		}
	}
	if err != nil {
		return key, h.explain(err)
	}
	if err = ledger.Unmarshal(data, &key); err == nil {
		_, err = key.Sign(ledger.TreeHead{})
	}
	if err != nil {
		return key, ledger.Errorf(ledger.SetupRequired, "%s does not hold a key that can sign", h.KeyFile()).
			WithHint("Ask a person to put a copy of that file back. If they remove it, the ledger makes a new key, which auditors must be given.")
	}
	return key, nil
}

// makeKey links a whole file into place, so that a crash leaves no half key, and of two callers one wins.
func (h Home) makeKey() error {
	key, err := merkle.NewKey()
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(string(h), "signer-*.tmp")
	if err != nil {
		return err
	}
	_, err = draft.Write(ledger.MustJSON(key))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Link(draft.Name(), h.KeyFile())
	}
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return errors.Join(err, os.Remove(draft.Name()))
}
