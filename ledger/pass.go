package ledger

import "slices"

// Pass is a gateway's word on whom it acts for, and on how they proved who they are.
type Pass struct {
	Member string
	// Proof is the member's [Member.TokenHash], or their [Member.SignInProof].
	Proof Hash
}

// SignInProof stands for a person who has signed in. It changes with their key and their email, so a sign-in does not
// pass to whoever has the name next.
func (m Member) SignInProof() Hash { return HashOf([]byte(m.Key + " " + m.Email)) }

// For is the member that a gateway acts for. A token may at most plan, and a person who has signed in may at most plan
// and approve, whatever other roles they hold.
func (c Caller) For(pass Pass, members map[string]Member) (Caller, error) {
	if err := c.Require("act for another member", GatewayRole); err != nil {
		return Caller{}, err
	}
	m, known := members[pass.Member]
	person := m.Owner == "" && pass.Proof == m.SignInProof()
	if !known || m.Revoked || !person && (m.TokenHash == "" || pass.Proof != m.TokenHash) {
		return Caller{}, Errorf(AuthFailed, "the team no longer accepts this token or sign-in").
			WithHint("If you are a person, sign in again. If you are an agent, ask an admin for a new token.")
	}
	member := m.Caller(members)
	member.Via, member.Person = c.Name, person
	member.Roles = slices.DeleteFunc(slices.Clone(m.Roles), func(r Role) bool {
		return r != PlannerRole && (r != ApproverRole || !person)
	})
	return member, nil
}

// knowsGateways reports whether the event has anything that the first protocol lacks about members.
func (e *Event) knowsGateways() bool {
	return e.Via != "" || e.Type == MemberChangedEvent || e.Origin != nil && e.Origin.Owner != "" ||
		e.Member != nil && e.Member.Owner+e.Member.Email != ""
}
