package connectors

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// Member is someone for whom a gateway reads or plans. The site's token is then the gateway's, so a word such as "me"
// must not be left to the site.
type Member struct {
	Name string
	// Email is the member's or, for an agent, its owner's. It may be empty.
	Email string
}

type memberKey struct{}

// WithMember marks the calls that are made for a member.
func WithMember(ctx context.Context, m Member) context.Context {
	return context.WithValue(ctx, memberKey{}, m)
}

// MemberOf gives the member that a call is made for, unless it is the token's own user who calls.
func MemberOf(ctx context.Context) (_ Member, acted bool) {
	m, acted := ctx.Value(memberKey{}).(Member)
	return m, acted
}

// Me gives the email that a word such as "me" stands for, or refuses the word.
func (m Member) Me(word string) (string, error) {
	if m.Email == "" {
		return "", ledger.Errorf(ledger.InputInvalid, "%s stands for nobody here: neither %s nor an owner of theirs has an email", word, m.Name).
			WithHint("Name the person instead, or ask an admin to give the member an owner or an email.")
	}
	return m.Email, nil
}
