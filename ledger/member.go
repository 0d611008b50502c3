package ledger

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Role is what a member of a team may do.
type Role string

// The roles.
const (
	PlannerRole  Role = "planner"
	ApproverRole Role = "approver"
	ApplierRole  Role = "applier"
	AuditorRole  Role = "auditor"
	AdminRole    Role = "admin"
	// GatewayRole may act for other members: see [Caller.For].
	GatewayRole Role = "gateway"
)

// Roles lists every role.
func Roles() []Role {
	return []Role{PlannerRole, ApproverRole, ApplierRole, AuditorRole, AdminRole, GatewayRole}
}

// Member is one login of a team.
type Member struct {
	Name  string `json:"name"`
	Roles []Role `json:"roles,omitempty"`
	// Key is the public key that the member logs in with.
	Key     string `json:"key,omitempty"`
	Revoked bool   `json:"revoked,omitempty"`
	// Founder marks the admin with whom a team takes a ledger over. Whoever was a
	// member of an imported history is then revoked, and its seal is lifted.
	Founder bool `json:"founder,omitempty"`
	// Owner marks an agent, and names the member who answers for it.
	Owner string `json:"owner,omitempty"`
	// Email is how a person is known to an OIDC provider and to a site. It is in lower case.
	Email string `json:"email,omitempty"`
	// TokenHash is the hash of the member's bearer token, if they have one.
	TokenHash Hash `json:"tokenHash,omitempty"`
	// Link is the member's newest sign-in link, until it is spent.
	Link *Link `json:"link,omitempty"`
}

// Link is a one-time link that signs a person in at a gateway.
type Link struct {
	Hash      Hash      `json:"hash"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// LinkLife is how long a sign-in link lasts.
const LinkLife = 5 * time.Minute

// ValidMemberName reports whether a name is safe as one token of a subject.
func ValidMemberName(name string) bool {
	return len(name) > 0 && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// emailPattern is ASCII alone, since other letters can fold into ASCII ones, and so pass for another's address.
var emailPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9.!#$%&'*+/=?^_{|}~-]{1,64}@[A-Za-z0-9][A-Za-z0-9.-]{0,188}$`)
})

// ParseEmail gives an address as [Member.Email] holds it.
func ParseEmail(typed string) (email string, ok bool) {
	return strings.ToLower(typed), emailPattern().MatchString(typed)
}

// Caller is the member as the sender of a command. members are the whole team.
func (m Member) Caller(members map[string]Member) Caller {
	c := Caller{Name: m.Name, Team: true, Roles: m.Roles, Owner: m.Owner, Email: m.Email}
	if owner := members[m.Owner]; m.Owner != "" && !owner.Revoked {
		c.Email = owner.Email
	}
	return c
}

// Caller is who sent a command. The host fills in Name, Team and Roles; Label
// and Person are the caller's own word.
type Caller struct {
	Name   string
	Label  string
	Person bool
	// Team is false on a solo ledger, whose one user has every role.
	Team  bool
	Roles []Role
	// Protocol is that of the caller's program. Zero stands for this program's.
	Protocol int
	// Owner answers for a caller who is an agent. Email is the caller's, or else the owner's.
	Owner string `json:",omitempty"`
	Email string `json:",omitempty"`
	// Via is the gateway that acts for the caller, if one does.
	Via string `json:",omitempty"`
}

// Has reports whether the caller holds one of the roles.
func (c Caller) Has(roles ...Role) bool {
	return !c.Team || slices.ContainsFunc(roles, func(r Role) bool { return slices.Contains(c.Roles, r) })
}

// Require refuses a caller who holds none of the roles.
func (c Caller) Require(action string, roles ...Role) error {
	if c.Has(roles...) {
		return nil
	}
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	refusal := Errorf(Forbidden, "%s may not %s: that takes the role %s", c.Name, action, strings.Join(names, " or "))
	if c.Via != "" {
		return refusal.WithHint("Ask a member who has the role. Through a gateway a token can at most plan, " +
			"and a person who has signed in can at most plan and approve.")
	}
	return refusal.WithHint("Ask a member who has the role, or an admin for credentials that have it.")
}
