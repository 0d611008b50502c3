package app

import (
	"context"
	"errors"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// reworded is a driver's error, with a hint that is true of the site. A driver may keep its error, so this is a copy.
func reworded(site settings.Site, err error) error {
	e, ours := errors.AsType[*ledger.Error](err)
	if !ours || site.Reword(e.Hint) == e.Hint {
		return err
	}
	return new(*e).WithHint("%s", site.Reword(e.Hint))
}

func (s *Sites) openForLedger(one *site) (ledger.Connector, error) {
	connector, err := s.open(one)
	if err != nil || !one.Named {
		return connector, err
	}
	return namedSite{connector, one.Site}, nil
}

// namedSite rewords the errors that a connector gives the ledger, before they are stored.
type namedSite struct {
	ledger.Connector
	site settings.Site
}

func (n namedSite) Parse(in ledger.Intent) (ledger.Intent, error) {
	result, err := n.Connector.Parse(in)
	return result, reworded(n.site, err)
}

func (n namedSite) Resolve(ctx context.Context, q ledger.Inquiry) ([]ledger.Resolution, error) {
	steps, err := n.Connector.Resolve(ctx, q)
	for i := range steps {
		steps[i].Err = reworded(n.site, steps[i].Err)
	}
	return steps, reworded(n.site, err)
}

func (n namedSite) Derive(basis ledger.Basis, fields []string) (ledger.Derived, error) {
	result, err := n.Connector.Derive(basis, fields)
	return result, reworded(n.site, err)
}

func (n namedSite) Admit(ctx context.Context, a *ledger.Attempt) (context.Context, error) {
	result, err := n.Connector.Admit(ctx, a)
	return result, reworded(n.site, err)
}

func (n namedSite) Check(ctx context.Context, a *ledger.Attempt) (ledger.Observation, error) {
	result, err := n.Connector.Check(ctx, a)
	return result, reworded(n.site, err)
}

func (n namedSite) Send(ctx context.Context, a *ledger.Attempt) (ledger.JSON, error) {
	result, err := n.Connector.Send(ctx, a)
	return result, reworded(n.site, err)
}

func (n namedSite) Find(ctx context.Context, a *ledger.Attempt) (ledger.Finding, error) {
	result, err := n.Connector.Find(ctx, a)
	return result, reworded(n.site, err)
}

func (n namedSite) Undo(p *ledger.Plan, r *ledger.Receipt) (ledger.Reversal, error) {
	if undoer, ok := n.Connector.(ledger.Undoer); ok {
		return undoer.Undo(p, r)
	}
	return ledger.Reversal{}, ledger.Errorf(ledger.InputInvalid, "%s has no reverse", p.Operation)
}

func (n namedSite) Adopt(ctx context.Context, a *ledger.Attempt, key string) (ledger.Receipt, error) {
	adopter, ok := n.Connector.(ledger.Adopter)
	if !ok {
		return ledger.Receipt{}, ledger.Errorf(ledger.InputInvalid, "%s creates nothing that has a key", a.Plan.Operation).
			WithNext(hint.LeaveOutKey)
	}
	receipt, err := adopter.Adopt(ctx, a, key)
	return receipt, reworded(n.site, err)
}

func (n namedSite) Width() int {
	if widener, ok := n.Connector.(ledger.Widener); ok {
		return widener.Width()
	}
	return 0
}

func (n namedSite) Expands(request ledger.Step) bool {
	expander, ok := n.Connector.(ledger.Expander)
	return ok && expander.Expands(request)
}

func (n namedSite) Expand(ctx context.Context, request ledger.Step, scope ledger.Scope) (ledger.Expansion, error) {
	expansion, err := n.Connector.(ledger.Expander).Expand(ctx, request, scope)
	return expansion, reworded(n.site, err)
}
