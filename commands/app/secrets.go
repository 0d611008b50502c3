package app

import (
	"slices"

	"github.com/planledger/planledger/connectors/azuredevops/redact"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/secret"
)

// refuseSecrets keeps tokens, and signed URLs, out of reasons
// and notes: nothing can be taken out of the ledger again.
func (a *App) refuseSecrets(words ledger.JSON) error {
	tokens := slices.DeleteFunc(a.Settings.HeldTokens(), func(token string) bool { return len(token) < secret.Shortest })
	// With no token at all, there are still URLs to look for.
	for _, token := range append(tokens, "") {
		if redact.New(token).HoldsCredential(string(words)) {
			return ledger.Errorf(ledger.InputInvalid, "the text holds a token or a signed URL, which the ledger must not keep").
				WithHint("Take it out of the reason, note or key, and try again.")
		}
	}
	return nil
}
