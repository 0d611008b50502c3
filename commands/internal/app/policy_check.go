package app

import (
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/commands/internal/rules"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/projections"
)

// ReadPolicy reads a policy file, and refuses what could not match on this ledger.
func (g *Governing) ReadPolicy(ctx context.Context, f userfile.File) (ledger.Policy, error) {
	// A fault of the file itself needs no ledger to be reported.
	policy, err := userfile.Policy(f, g.sites.drivers)
	if err != nil {
		return policy, err
	}
	caller, err := g.conn.Caller(ctx)
	if err != nil {
		return policy, err
	}
	l := rules.Ledger{Team: caller.Team, Actors: []string{caller.Name}, Approvers: []string{caller.Name}}
	l.Writes, l.Bound = g.sites.policyFacts()
	if caller.Team {
		members, err := g.team.Members(ctx)
		if err != nil {
			return policy, err
		}
		// A revoked member's plans may still wait, so a rule can still match them.
		l.Actors, l.Approvers = nil, nil
		for _, m := range members {
			l.Actors = append(l.Actors, m.Name)
			if !m.Revoked && slices.Contains(m.Roles, ledger.ApproverRole) {
				l.Approvers = append(l.Approvers, m.Name)
			}
		}
	}
	if policy, err = userfile.Policy(f, g.sites.drivers, l.Check); err != nil {
		return policy, err
	}
	return policy, g.conn.refuseSecretInPolicy(policy)
}

// CheckPolicy replays a period of the history under another policy.
func (g *Governing) CheckPolicy(ctx context.Context, policy ledger.Policy, since time.Time, limit int) (audit.Replay, error) {
	queries, err := g.conn.Projections()
	if err != nil {
		return audit.Replay{}, err
	}
	history := queries.Events(projections.LogQuery{Filter: projections.Filter{Since: since}})
	if since.IsZero() {
		return audit.ReplayPolicy(ctx, history, policy, limit)
	}
	// The period starts under the last policy that was set before it.
	inForce := queries.Events(projections.LogQuery{
		Filter: projections.Filter{Until: since}, Types: []ledger.EventType{ledger.PolicySetEvent}, Backward: true, Limit: 1,
	})
	return audit.ReplayPolicy(ctx, func(ctx context.Context, each func([]byte) error) error {
		if err := inForce(ctx, each); err != nil {
			return err
		}
		return history(ctx, each)
	}, policy, limit)
}
