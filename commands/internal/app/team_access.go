package app

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// tokenPrefix lets a secret scanner know a gateway's token, or a link's secret, wherever it is pasted.
const tokenPrefix = "plgw_"

// newSecret gives a secret to hand out, and the hash that the ledger keeps in its place.
func newSecret() (string, ledger.Hash) {
	secret := tokenPrefix + rand.Text() + rand.Text()
	return secret, ledger.HashOf([]byte(secret))
}

// SetRoles replaces a member's roles. Their key, token and sign-ins stay good.
func (t *Team) SetRoles(ctx context.Context, name string, typed []string) (ledger.Member, error) {
	roles, err := parseRoles(typed, "Give every role that the member is to have, after their name.")
	if err != nil {
		return ledger.Member{}, err
	}
	return t.Change(ctx, ledger.MemberChange{Name: name, Roles: roles})
}

// Change changes a member, and gives them as they then are.
func (t *Team) Change(ctx context.Context, change ledger.MemberChange) (ledger.Member, error) {
	if err := t.do(ctx, ledger.Command{ChangeMember: &change}); err != nil {
		return ledger.Member{}, err
	}
	members, err := t.Members(ctx)
	if i := slices.IndexFunc(members, func(m ledger.Member) bool { return m.Name == change.Name }); i >= 0 {
		return members[i], nil
	}
	return ledger.Member{}, err
}

// NewToken makes a member's bearer token, and ends the one before.
func (t *Team) NewToken(ctx context.Context, name string) (string, error) {
	token, hash := newSecret()
	err := t.do(ctx, ledger.Command{ChangeMember: &ledger.MemberChange{Name: name, TokenHash: hash}})
	if client.MayHaveHappened(err) {
		failure := *ledger.AsError(err)
		return "", failure.WithHint("The earlier token of %s may have ended. Run the same command again.", name)
	}
	return token, err
}

// NewLink makes the secret of a link that signs the caller in once.
func (t *Team) NewLink(ctx context.Context) (string, error) {
	secret, hash := newSecret()
	return secret, t.do(ctx, ledger.Command{MakeLink: hash})
}

// do sends a command that makes no sense without a team.
func (t *Team) do(ctx context.Context, cmd ledger.Command) error {
	if _, err := t.conn.credentials(); err != nil {
		return err
	}
	return t.conn.do(ctx, cmd)
}
