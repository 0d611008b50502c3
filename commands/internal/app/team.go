package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/input"
	"github.com/planledger/planledger/ledger/team"
)

// Team looks after a team's members, and moves a solo ledger to it.
type Team struct{ conn *Connection }

// connectTeam never falls back to the solo ledger, where the same write could
// be made a second time, and with none of the team's rules.
func (c *Connection) connectTeam(path string) (*client.Client, error) {
	credentials, err := readCredentials(path)
	if err != nil {
		return nil, err
	}
	return team.Connect(team.Options{Credentials: credentials, Label: c.settings.Label(), Person: c.settings.Person()}), nil
}

// readCredentials reads a member's credentials file.
func readCredentials(path string) (team.Credentials, error) {
	f, err := userfile.Read(path, nil, userfile.MaxSettings)
	if err != nil {
		return team.Credentials{}, ledger.Errorf(ledger.SetupRequired, "the team's credentials cannot be used: %s", ledger.AsError(err).Message).
			WithHint("Set %s to the path of your credentials file. The solo ledger is used only where no team is set.", settings.TeamVar)
	}
	return team.ParseCredentials(path, f.Text)
}

// credentials are for the commands that make no sense without a team.
func (c *Connection) credentials() (team.Credentials, error) {
	path, err := c.settings.Team()
	if err != nil {
		return team.Credentials{}, err
	}
	if path == "" {
		return team.Credentials{}, ledger.Errorf(ledger.SetupRequired, "this command is for a team's ledger, and none is set").
			WithHint("Set %s to your credentials file. `planledger team init` makes a team, and its admin.creds.", settings.TeamVar)
	}
	return readCredentials(path)
}

// FitForAgent refuses team credentials that an agent must not get. Only a member's
// own machine says that they are a person, and an admin can take any role.
func (t *Team) FitForAgent(ctx context.Context, agent string) error {
	if path, err := t.conn.settings.Team(); path == "" || err != nil {
		return err
	}
	caller, err := t.conn.Caller(ctx)
	if err != nil || !caller.Has(ledger.ApproverRole, ledger.AdminRole, ledger.GatewayRole) {
		return err
	}
	member := caller.Name + "-" + agent
	if !ledger.ValidMemberName(member) {
		member = agent
	}
	return ledger.Errorf(ledger.Forbidden, "the credentials of %s have roles (%s) with which an agent could approve plans",
		caller.Name, prose.Join(caller.Roles, "and")).
		WithHint("Make the agent a member of its own. An admin runs `planledger team add %[1]s --role planner --output %[1]s.creds`. "+
			"Then run `%[2]s=%[1]s.creds planledger setup --agent %[3]s`.", member, settings.TeamVar, agent)
}

// Members lists the members by name, with those who were revoked.
func (t *Team) Members(ctx context.Context) ([]ledger.Member, error) {
	if _, err := t.conn.credentials(); err != nil {
		return nil, err
	}
	l, err := t.conn.Ledger()
	if err != nil {
		return nil, err
	}
	info, err := l.Info(ctx)
	return info.Members, err
}

// Enrolment asks for a new member.
type Enrolment struct {
	Name string
	// Roles may each hold several names with commas.
	Roles []string
	// Owner marks an agent. Email is a person's.
	Owner, Email string
	// Output is the credentials file to make. With none, nobody holds the member's key, and they come through a gateway.
	Output string
	// Keep takes the key of an Output that is already there, where that is this member's.
	Keep bool
}

// AddMember adds a member. The file is written first, so that the
// team never has a key that nobody holds.
func (t *Team) AddMember(ctx context.Context, e Enrolment) (ledger.Member, error) {
	own, err := t.conn.credentials()
	if err != nil {
		return ledger.Member{}, err
	}
	m := ledger.Member{Name: e.Name, Owner: e.Owner, Email: e.Email}
	if m.Roles, err = parseRoles(e.Roles, "Give --role once for each role."); err != nil {
		return m, err
	}
	if kept, err := readCredentials(e.Output); e.Keep && err == nil && kept.Member == e.Name && kept.Team() == own.Team() {
		m.Key = kept.Key()
		return m, t.keepMember(ctx, m)
	}
	theirs, err := own.For(e.Name)
	if err != nil {
		return m, err
	}
	if m.Key = theirs.Key(); e.Output == "" {
		return m, t.addKeyless(ctx, m, e.Keep)
	}
	if err := team.WriteSecret(e.Output, theirs.Text()); err != nil {
		return m, ledger.Errorf(ledger.InputInvalid, "the credentials cannot be saved: %v", err).WithHint("Give --output a new file, in a folder that exists.")
	}
	switch err = t.conn.do(ctx, ledger.Command{AddMember: &m}); {
	case client.MayHaveHappened(err):
		failure := *ledger.AsError(err)
		return m, failure.WithHint("%s may have been added. Run the same command with --keep to make sure.", e.Name)
	case err != nil:
		return m, errors.Join(err, os.Remove(e.Output))
	}
	return m, nil
}

// keepMember adds m unless the team has that very member. It never brings back a revoked key.
func (t *Team) keepMember(ctx context.Context, m ledger.Member) error {
	members, err := t.Members(ctx)
	if err != nil {
		return err
	}
	switch i := slices.IndexFunc(members, func(other ledger.Member) bool { return other.Name == m.Name }); {
	case i < 0:
		return t.conn.do(ctx, ledger.Command{AddMember: &m})
	case members[i].Key != m.Key || !sameEnrolment(members[i], m):
		return ledger.Errorf(ledger.InputInvalid, "%s was revoked, or has another key, roles, owner or email than this file and command", m.Name).
			WithHint("Run `planledger team list`. To start over, revoke the member and delete the file.")
	}
	return nil
}

// addKeyless adds a member who comes through a gateway. With keep, one who is there already, and the same, will do.
func (t *Team) addKeyless(ctx context.Context, m ledger.Member, keep bool) error {
	if keep {
		members, err := t.Members(ctx)
		if err != nil || slices.ContainsFunc(members, func(other ledger.Member) bool { return sameEnrolment(other, m) }) {
			return err
		}
	}
	return t.conn.do(ctx, ledger.Command{AddMember: &m})
}

func sameEnrolment(old, m ledger.Member) bool {
	return old.Name == m.Name && !old.Revoked && slices.Equal(old.Roles, m.Roles) &&
		old.Owner == m.Owner && strings.EqualFold(old.Email, m.Email)
}

func parseRoles(typed []string, hint string) (roles []ledger.Role, err error) {
	names := namesIn(typed)
	if len(names) == 0 {
		return nil, ledger.Errorf(ledger.InputInvalid, "a member needs one or more of the roles %s", prose.Join(ledger.Roles(), "and")).
			WithHint("%s", hint)
	}
	var problems ledger.Problems
	for _, name := range names {
		role, problem := input.Match("role", name, ledger.Roles(), func(r ledger.Role) []string { return []string{string(r)} })
		if problem != nil {
			problems = append(problems, *problem)
		}
		roles = append(roles, role)
	}
	slices.Sort(roles)
	return slices.Compact(roles), problems.Err(hint)
}

// RevokeMember makes the team refuse a member's key. Their plans stay as they are.
func (t *Team) RevokeMember(ctx context.Context, name string) error {
	return t.do(ctx, ledger.Command{RevokeMember: &ledger.Member{Name: name}})
}
