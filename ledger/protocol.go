package ledger

import (
	"slices"
	"strings"
)

// Protocol numbers all that programs must agree on: what clients and hosts say to each other,
// how events fold, and what a policy means. It must rise with any addition to those, since an
// older program drops what it does not know without a word.
//
// A team's host serves a client only in a protocol that every node speaks, and a command is
// decided in its caller's protocol. So whatever is guarded by [Caller.Speaks] reaches neither
// a node nor a member that would misread it.
const Protocol = 2

// FirstProtocol is what a node or a ledger speaks that has never said otherwise.
const FirstProtocol = 1

// Speaks reports whether the caller's program knows a protocol.
func (c Caller) Speaks(protocol int) bool { return c.Protocol == 0 || c.Protocol >= protocol }

// TeamProtocol is the newest protocol that every node of the team has said it speaks.
func (l *Ledger) TeamProtocol() int { return max(l.summary.Protocol, FirstProtocol) }

// TooOld refuses a caller whose program lacks what the request needs.
func TooOld(what string) *Error {
	return Errorf(SetupRequired, "this planledger is too old for %s", what).
		WithHint("Ask a person to upgrade planledger here. On a team, the nodes go first.")
}

// unknownKey names a key of the policy that the caller's program would drop, if there is one.
func (p Policy) unknownKey(to Caller) string {
	switch {
	case to.Speaks(2):
	case len(p.Automation) > 0:
		return "automation"
	case p.Attribution:
		return "attribution"
	case p.Files != nil:
		return "files"
	case p.Secrets != nil:
		return "secrets"
	case slices.ContainsFunc(p.Rules, func(r Rule) bool { return len(r.Site) > 0 }):
		return "site"
	case p.NamesApprovers():
		return "approvers"
	}
	return ""
}

// readableBy refuses a caller whose program would give the policy another meaning.
func (p Policy) readableBy(by Caller) *Error {
	if by.Speaks(2) {
		return nil
	}
	if key := p.unknownKey(by); key != "" {
		return TooOld("a policy with the key " + key)
	}
	var names Names
	for _, r := range p.Rules {
		names = slices.Concat(names, r.Project, r.Operation, r.Field, r.Status, r.Actor)
	}
	for _, c := range p.Caps {
		names = append(names, c.Actor...)
	}
	for _, name := range names {
		if strings.Contains(strings.TrimSuffix(name, "*"), "*") {
			return TooOld("a policy with a * inside a name, as in " + name).
				WithHint("Ask an admin to set a policy without that name, or to upgrade the nodes and then this program.")
		}
	}
	return nil
}

// replaceableBy keeps a program from dropping keys that it cannot even show.
func (p Policy) replaceableBy(by Caller) *Error {
	if p.unknownKey(by) == "" {
		return nil
	}
	return p.readableBy(by)
}

// Admits refuses an imported event that its importer's protocol does not have.
func (l *Ledger) Admits(e *Event, by Caller) *Error {
	switch r := l.Record(e.PlanID); {
	case e.Policy != nil:
		return e.Policy.replaceableBy(by)
	case !by.Speaks(2) && (e.Format > 1 || e.Prolongs || e.knowsGateways() || e.Verdict && r != nil && r.keyedBy(e.Receipt)):
		return TooOld("a history that a newer one wrote")
	}
	return nil
}

// mayLook refuses a look by a program that could take a newer plan's write for missing.
// Later programs compare their connector's derivation with the plan's themselves.
func (d *decider) mayLook(r *Record) *Error {
	if !d.by.Speaks(2) && d.Plan(r).Derivation > 1 {
		return TooOld("a plan that a newer one made")
	}
	return d.summary.Policy.readableBy(d.by)
}
