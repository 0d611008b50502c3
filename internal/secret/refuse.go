package secret

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// Finding says what kind of secret a text holds, and where. It never has the value.
type Finding struct {
	Kind string
	// Path is the keys that lead to the text, inside a JSON value.
	Path []string
	// Line counts from 1. It is 0 in a text of one line.
	Line int
}

// Find gives the first secret in text that is sure enough to be refused, or nil.
func (s *Scanner) Find(text string) *Finding { return surest(nil, text, s.find(text), likely) }

// FindInJSON is [Scanner.Find] for every key and string of a JSON value.
func (s *Scanner) FindInJSON(data ledger.JSON) *Finding { return s.findInJSON(data, likely) }

func (s *Scanner) findInJSON(data ledger.JSON, least certainty) (found *Finding) {
	s.walkJSON(data, func(path []string, text string, matches []match) string {
		found = cmp.Or(found, surest(path, text, matches, least))
		return masked(text, matches)
	})
	return found
}

// surest names a held token before all else, since policy cannot allow one.
func surest(path []string, text string, matches []match, least certainty) *Finding {
	var best match
	for _, m := range matches {
		if m.certainty > best.certainty || (m.certainty == certain && m.kind == heldToken && best.kind != heldToken) {
			best = m
		}
	}
	if best.certainty < least {
		return nil
	}
	f := &Finding{Kind: best.kind, Path: slices.Clone(path)}
	if strings.Contains(text, "\n") {
		f.Line = 1 + strings.Count(text[:best.start], "\n")
	}
	return f
}

// Refusal is the error for a finding in a place, or nil for none. The remedy is a
// sentence. It is in the message, since a change set's refusal drops each step's hint.
func (f *Finding) Refusal(place, remedy string) error {
	if f == nil {
		return nil
	}
	var within []string
	if len(f.Path) > 0 {
		within = append(within, strings.Join(f.Path, "."))
	}
	if f.Line > 0 {
		within = append(within, fmt.Sprintf("line %d", f.Line))
	}
	if len(within) > 0 {
		place += " (" + strings.Join(within, ", ") + ")"
	}
	if f.Kind == heldToken {
		return ledger.Errorf(ledger.InputInvalid, "%s holds a token of this process, which the ledger must not keep. %s", place, remedy).
			WithHint("Nothing was stored. If others can have seen the token, ask a person to replace it.")
	}
	return ledger.Errorf(ledger.InputInvalid, "%s holds a secret of the kind %q, which the ledger must not keep. %s", place, f.Kind, remedy).
		WithHint("Nothing was stored. Do not encode or split it. If it is no secret, ask a person to list it in policy's secrets.allow.")
}

// TakeItOut is the remedy for a secret in the user's own words.
const TakeItOut = "Take it out, or write " + Mask + " in its place"

// RefuseInStep looks at a step as it was typed, so it can run before any remote is asked.
func (s *Scanner) RefuseInStep(step ledger.Step) error { return s.refuseInStep(step, likely) }

func (s *Scanner) refuseInStep(step ledger.Step, least certainty) error {
	return cmp.Or(
		s.findInJSON(step.Input, least).Refusal("the input", TakeItOut),
		s.Find(step.Key).Refusal("the key", TakeItOut),
		s.Find(step.Name).Refusal("the step's id", TakeItOut),
		s.Find(step.Query).Refusal("the query", TakeItOut),
	)
}

// RefuseInTerms looks at the reason and the idempotency key.
func (s *Scanner) RefuseInTerms(terms ledger.Terms) error {
	return cmp.Or(
		s.Find(terms.Reason).Refusal("the reason", TakeItOut),
		s.Find(terms.IdempotencyKey).Refusal("the idempotency key", TakeItOut),
	)
}

// RefuseInBasis looks at all that a plan is derived from, what the remote said included.
// The user cannot reword a colleague's text, so no guess from its words stops a plan.
// That goes for the input too, which in an undo is the colleague's text.
func (s *Scanner) RefuseInBasis(b ledger.Basis) error {
	if err := s.refuseInStep(ledger.Step{Intent: b.Intent}, signed); err != nil {
		return err
	}
	const remedy = "It is on the remote, not in the input: ask a person to take it out there and revoke it, then plan again"
	target := "the target"
	if len(b.Targets) > 0 {
		target = cmp.Or(b.Targets[0].Key, b.Key, target)
	}
	for _, values := range []ledger.Values{b.Before, b.Watched} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if f := s.findInJSON(values[name], signed); f != nil {
				return f.Refusal(s.Mask("the "+name+" of "+target), remedy)
			}
		}
	}
	return s.findInJSON(b.Resolved, signed).Refusal(s.Mask("what was read of "+target), remedy)
}

// RefuseInDerived finds a key that only shows once the input is converted. It
// does not judge by the words around a value, which converting may have escaped.
func (s *Scanner) RefuseInDerived(d ledger.Derived) error {
	return s.findInJSON(ledger.MustJSON(d), certain).Refusal("the plan", TakeItOut)
}
