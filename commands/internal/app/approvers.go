package app

import (
	"context"

	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// approvers foretells whose approval the ledger would take. Not being told is no reason to fail.
func (qs *Queries) approvers(ctx context.Context, d projections.Detail) []string {
	policy, err := qs.conn.Policy(ctx)
	if err != nil || !policy.NamesApprovers() {
		return nil
	}
	l, err := qs.conn.Ledger()
	if err != nil {
		return nil
	}
	info, _ := l.Info(ctx)
	plans := []*ledger.Record{d.Record}
	for _, step := range d.Steps {
		plans = append(plans, step.Record)
	}
	return policy.Approvers(info.Members, plans...)
}

// WhoApproves words [Plan.Approvers]. It is empty where every approver may.
func (p *Plan) WhoApproves() string {
	switch {
	case p.Approvers == nil:
		return ""
	case len(p.Approvers) == 0:
		return "nobody, until the policy or a member's roles change"
	}
	return prose.Join(p.Approvers, "or")
}
