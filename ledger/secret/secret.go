// Package secret keeps the tokens that a process holds out of plans: nothing can
// be taken out of the ledger again, nor out of an issue's history.
package secret

import (
	"bytes"

	"github.com/planledger/planledger/ledger"
)

// Shortest is the length below which a token could turn up in text by chance.
const Shortest = 10

// Tokens lists the tokens that are held just now: opening a connector can add
// one. Nil holds none.
type Tokens func() []string

// RefuseInStep looks at a step as it was typed, so it can run before any remote is asked.
func (t Tokens) RefuseInStep(s ledger.Step) error {
	if t.in(s.Input, []byte(s.Key), []byte(s.Name)) {
		return refusal("the input", "Take it out, and plan again. A pipeline can have it as a secret variable.")
	}
	return nil
}

// RefuseInTerms looks at the reason and the idempotency key.
func (t Tokens) RefuseInTerms(terms ledger.Terms) error {
	if t.in([]byte(terms.Reason), []byte(terms.IdempotencyKey)) {
		return refusal("the reason, or the key,", "Take it out, and plan again.")
	}
	return nil
}

// RefuseInBasis looks at all that a plan is derived from, what the remote said included.
func (t Tokens) RefuseInBasis(b ledger.Basis) error {
	texts := append(make([][]byte, 0, 16), b.Input, b.Resolved)
	for _, values := range []ledger.Values{b.Before, b.Watched} {
		for _, value := range values {
			texts = append(texts, value)
		}
	}
	if t.in(texts...) {
		return refusal("the input, or its target,", "Take it out of the input. If it stands in the issue or the pipeline, revoke it.")
	}
	return nil
}

func (t Tokens) in(texts ...[]byte) bool {
	if t == nil {
		return false
	}
	for _, token := range t() {
		if len(token) < Shortest {
			continue
		}
		sought := []byte(token)
		for _, text := range texts {
			if bytes.Contains(text, sought) {
				return true
			}
		}
	}
	return false
}

func refusal(where, hint string) error {
	return ledger.Errorf(ledger.InputInvalid, "%s holds a token, which the ledger must not keep", where).WithHint("%s", hint)
}
