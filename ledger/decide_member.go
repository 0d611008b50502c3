package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/prose"
)

// MemberChange gives a member what is set in it, and leaves the rest.
type MemberChange struct {
	Name  string `json:"name"`
	Roles []Role `json:"roles,omitempty"`
	// An empty Owner or Email takes it away.
	Owner *string `json:"owner,omitempty"`
	Email *string `json:"email,omitempty"`
	// TokenHash ends the member's earlier token.
	TokenHash Hash `json:"tokenHash,omitempty"`
}

// SignIn records that the person whom a gateway acts for has signed in.
type SignIn struct {
	// Link is the hash of the link that they spent. It is empty if an OIDC provider vouched for them.
	Link Hash `json:"link,omitempty"`
}

// LooksUp reports whether a command of this member's needs them to be in the ledger already.
func (c Command) LooksUp(sender string) bool {
	return c.MakeLink != "" || c.ChangeMember != nil && c.ChangeMember.Name == sender ||
		c.AddMember != nil && c.AddMember.Owner == sender
}

func (d *decider) addMember(m Member) *Error {
	m = Member{Name: m.Name, Roles: m.Roles, Key: m.Key, Owner: m.Owner, Email: m.Email}
	var problem *Error
	switch old, known := d.summary.Members[m.Name]; {
	case !ValidMemberName(m.Name) || m.Name == LedgerActor:
		problem = invalid("%q cannot name a member: use 1 to 64 lower-case letters, digits, - and _", m.Name)
	case known && !old.Revoked:
		problem = invalid("%s is already a member", m.Name).
			WithNext(hint.ChangeRoles)
	case m.Key == "":
		problem = invalid("a member needs a key")
	}
	return d.permit(Event{Type: MemberAddedEvent, Member: &m},
		d.require("add a member", AdminRole), problem, CheckText("the key", m.Key, MaxNameBytes), d.settleMember(&m, ""))
}

// settleMember puts a member's roles and email in their stored form, and checks them and the owner.
func (d *decider) settleMember(m *Member, formerOwner string) *Error {
	m.Roles = slices.Compact(slices.Sorted(slices.Values(m.Roles)))
	if len(m.Roles) == 0 || slices.ContainsFunc(m.Roles, func(r Role) bool { return !slices.Contains(Roles(), r) }) {
		return invalid("a member needs one or more of the roles %s", prose.Join(Roles(), "and"))
	}
	email, valid := ParseEmail(m.Email)
	if m.Email != "" && !valid {
		return invalid("%.80q is not an email address, such as ada@example.com", m.Email)
	}
	m.Email = email
	for _, other := range d.summary.Members {
		switch {
		case other.Revoked || other.Name == m.Name:
		case email != "" && other.Email == email:
			return invalid("%s already has the email %s", other.Name, email).WithNext(hint.ListMembers)
		case m.Owner != "" && other.Owner == m.Name:
			return invalid("%s owns an agent, and so cannot be one", m.Name).WithNext(hint.ListMembers)
		}
	}
	switch owner, known := d.summary.Members[m.Owner]; {
	case m.Owner == "":
	case !known:
		return Errorf(NotFound, "there is no member %.80q to be the owner", m.Owner).WithNext(hint.ListMembers)
	case owner.Revoked && m.Owner != formerOwner:
		return Errorf(NotFound, "%s has been revoked, and so cannot be the owner", m.Owner).WithNext(hint.AddAgain)
	case owner.Owner != "" || m.Owner == m.Name:
		return invalid("an owner is a person, and %s is an agent", m.Owner).WithNext(hint.ListMembers)
	case m.Email != "" || m.Caller(nil).Has(ApproverRole, AdminRole, GatewayRole):
		return invalid("a member with an owner is an agent, which has no email, and is no approver, admin or gateway")
	}
	return nil
}

func (d *decider) member(name string) (Member, *Error) {
	m, known := d.summary.Members[name]
	if !known {
		return m, Errorf(NotFound, "there is no member %.80q", name).WithNext(hint.ListMembers)
	}
	return m, nil
}

func (d *decider) revokeMember(name string) *Error {
	m, problem := d.member(name)
	if m.Revoked {
		return d.require("revoke a member", AdminRole)
	}
	m.Revoked, m.TokenHash, m.Link = true, "", nil
	return d.permit(Event{Type: MemberRevokedEvent, Member: &m}, d.require("revoke a member", AdminRole), problem, d.keepAnAdmin(m))
}

func (d *decider) changeMember(c *MemberChange) *Error {
	old, problem := d.member(c.Name)
	if err := cmp.Or(d.require("change a member", AdminRole), problem); err != nil {
		return err
	}
	if old.Revoked {
		return invalid("%s was revoked", old.Name).WithNext(hint.AddAgain)
	}
	m := old
	m.Owner, m.Email = *cmp.Or(c.Owner, &old.Owner), *cmp.Or(c.Email, &old.Email)
	m.TokenHash = cmp.Or(c.TokenHash, old.TokenHash)
	if c.Roles != nil {
		m.Roles = c.Roles
	}
	err := cmp.Or(d.settleMember(&m, old.Owner), d.keepAnAdmin(m), CheckText("a token's hash", string(m.TokenHash), MaxNameBytes))
	changes := m.changesSince(old)
	if err != nil || len(changes) == 0 {
		return err
	}
	return d.permit(Event{Type: MemberChangedEvent, Member: &m, Note: "new " + strings.Join(changes, ", ")})
}

func (m Member) changesSince(old Member) (changes []string) {
	for what, same := range map[string]bool{
		"roles": slices.Equal(m.Roles, old.Roles), "owner": m.Owner == old.Owner,
		"email": m.Email == old.Email, "token": m.TokenHash == old.TokenHash,
	} {
		if !same {
			changes = append(changes, what)
		}
	}
	slices.Sort(changes)
	return changes
}

// keepAnAdmin refuses a change to m that would leave the team with no admin.
func (d *decider) keepAnAdmin(m Member) *Error {
	isAdmin := func(m Member) bool { return !m.Revoked && slices.Contains(m.Roles, AdminRole) }
	if isAdmin(m) || !isAdmin(d.summary.Members[m.Name]) {
		return nil
	}
	for _, other := range d.summary.Members {
		if other.Name != m.Name && isAdmin(other) {
			return nil
		}
	}
	return invalid("%s is the team's last admin", m.Name).WithHint("Add another admin first.")
}

// makeLink takes a person who holds their own key. Through a gateway, a sign-in could renew itself for ever.
func (d *decider) makeLink(hash Hash) *Error {
	m, problem := d.member(d.by.Name)
	if problem == nil && (m.Owner != "" || d.by.Via != "") {
		problem = Errorf(Forbidden, "only a person with their own credentials file may make a sign-in link").
			WithHint("An agent reaches a gateway with a token, which an admin makes.")
	}
	m.Link = &Link{Hash: hash, ExpiresAt: d.now.Add(LinkLife)}
	return d.permit(Event{Type: MemberChangedEvent, Member: &m, Note: "new sign-in link"},
		problem, d.needPerson("make a sign-in link"), CheckText("a link's hash", string(hash), MaxNameBytes))
}

func (d *decider) signIn(c *SignIn) *Error {
	m, note := d.summary.Members[d.by.Name], "by OIDC"
	if d.by.Via == "" || !d.by.Person {
		return Errorf(Forbidden, "only a gateway may sign a person in").WithHint("Open the gateway's page in a browser.")
	}
	if c.Link != "" {
		if m.Link == nil || m.Link.Hash != c.Link || !d.now.Before(m.Link.ExpiresAt) {
			return SpentLink()
		}
		m.Link, note = nil, "by a link"
	}
	return d.permit(Event{Type: SignedInEvent, Member: &m, Note: note})
}

// SpentLink is the refusal of a sign-in link that is no longer good, or never was.
func SpentLink() *Error {
	return Errorf(AuthFailed, "this link has been used, has been replaced, or is more than five minutes old").
		WithNext(hint.NewLink)
}
