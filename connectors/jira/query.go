package jira

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// takesQuery reports whether a request's operation writes to an issue, so that a query can name the issues.
func takesQuery(request ledger.Step) bool {
	op, err := operationNamed(request.Operation)
	return err == nil && op.Keyed
}

// expandQuery makes the request's write on each match of its query.
func (c *Connector) expandQuery(ctx context.Context, request ledger.Step, scope ledger.Scope) (ledger.Expansion, error) {
	var none ledger.Expansion
	if request.Key != "" {
		return none, ledger.Errorf(ledger.InputInvalid, "a write takes a key or a query, and not both").
			WithHint("Leave out the key, or the query.")
	}
	// Any key shows a fault of the input once, and before a search.
	intent, err := c.Parse(ledger.Intent{Operation: request.Operation, Key: "1", Input: request.Input})
	if err != nil {
		return none, err
	}
	keys, err := c.Matching(ctx, request.Query, ledger.MaxSetSteps)
	if err != nil {
		return none, err
	}
	if len(keys) == 0 {
		return ledger.Expansion{Notes: []string{"no issue matches the query"}}, nil
	}
	parts, places := make([]ledger.Expansion, len(keys)), make([]int, len(keys))
	for i, key := range keys {
		if err := c.inScope(rest.ProjectOf(key)); err != nil {
			return none, ledger.Errorf(ledger.ScopeViolation, "the query matches %s, and %s", key, ledger.AsError(err).Message).
				WithHint("Nothing was planned. Narrow the query to the bound projects.")
		}
		intent.Key = key
		parts[i].Steps, places[i] = []ledger.Step{{Intent: intent, Follows: request.Follows}}, i
	}
	// A write can itself stand for several, as a move with a comment does.
	err = rest.Each(ctx, places, func(ctx context.Context, i int) (err error) {
		if step := parts[i].Steps[0]; c.Expands(step) {
			step.Name = fmt.Sprintf("%s-%d", request.Name, i+1)
			parts[i], err = c.Expand(ctx, step, scope)
		}
		return err
	})
	whole := ledger.Expansion{Notes: []string{fmt.Sprintf("The query had %d matches: %.500s", len(keys), strings.TrimSpace(request.Query))}}
	for _, part := range parts {
		whole.Steps, whole.Notes = append(whole.Steps, part.Steps...), append(whole.Notes, part.Notes...)
	}
	whole.Notes = slices.Compact(whole.Notes)
	return whole, err
}
