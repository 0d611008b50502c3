package jira

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// expander is a write whose input can stand for a change set.
type expander interface {
	expands() bool
	// expand lists the steps. Its scene has the request's intent and the look-ups, and no issue has been read. A
	// refusal that it notes in the scene is the request's error.
	expand(ctx context.Context, s *scene, name string) (ledger.Expansion, error)
}

// Expands reports whether a request stands for a change set.
func (c *Connector) Expands(request ledger.Step) bool {
	if request.Query != "" {
		return takesQuery(request)
	}
	w, _, err := c.parse(request.Intent)
	e, can := w.(expander)
	return err == nil && can && e.expands()
}

// Expand lists the writes that a request stands for.
func (c *Connector) Expand(ctx context.Context, request ledger.Step, scope ledger.Scope) (ledger.Expansion, error) {
	if request.Query != "" {
		return c.expandQuery(ctx, request, scope)
	}
	w, intent, err := c.parse(request.Intent)
	e, can := w.(expander)
	if err != nil || !can {
		return ledger.Expansion{Steps: []ledger.Step{request}}, err
	}
	if len(c.projects) == 0 {
		return ledger.Expansion{}, c.inScope("")
	}
	d := &draft{Basis: ledger.Basis{Intent: intent}, write: w, client: c.client}
	s := &scene{draft: d, connector: c, lookups: c.freshLookups(), scope: scope, reads: new(reads)}
	expansion, err := e.expand(ctx, s, request.Name)
	if err != nil {
		return expansion, err
	}
	return expansion, s.refusal()
}
