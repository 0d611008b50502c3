package app

import (
	"context"
	"fmt"
	"os"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/projections"
)

// Connection reaches the ledger in force, solo or a team's, and keeps secrets out of the commands that it sends.
type Connection struct {
	// HostProgram runs a solo ledger's host. The default is this program.
	HostProgram string
	// Replaying, if set, is told how far a starting host is with a long replay.
	Replaying func(done, total uint64)

	settings *settings.Settings
	sites    *Sites
	// bond outlives the client, for a server that replaces its App.
	bond   *solo.Bond
	client lazy[*client.Client]
	// actsFor is the member for whom a gateway made this connection, if one did.
	actsFor *ledger.Caller
}

// Ledger is the client of the ledger in force. It connects when first used.
func (c *Connection) Ledger() (*client.Client, error) {
	return c.client.get(func() (*client.Client, error) {
		// Once closed, it must not connect anew as the gateway itself.
		if c.actsFor != nil {
			return nil, ledger.Errorf(ledger.LedgerUnavailable, "the request for %s has ended", c.actsFor.Name).WithNext(hint.ListPlans)
		}
		if err := c.settings.CheckLabel(); err != nil {
			return nil, err
		}
		switch credentials, err := c.settings.Team(); {
		case err != nil:
			return nil, err
		case credentials != "":
			return c.connectTeam(credentials)
		}
		return c.connectSolo()
	})
}

func (c *Connection) connectSolo() (*client.Client, error) {
	home, err := c.settings.Home()
	if err != nil {
		return nil, err
	}
	host, err := c.hostCommand()
	if err != nil {
		return nil, err
	}
	return solo.Connect(solo.Options{
		Home: home, Label: c.settings.Label(), Person: c.settings.Person(),
		HostCommand: host, Progress: c.Replaying, Bond: c.bond,
	}), nil
}

func (c *Connection) hostCommand() ([]string, error) {
	if c.HostProgram != "" {
		return []string{c.HostProgram, HostCommand}, nil
	}
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, to start the host: %w", err)
	}
	return []string{program, HostCommand}, nil
}

// Projections asks the ledger's projections.
func (c *Connection) Projections() (projections.Client, error) {
	l, err := c.Ledger()
	return projections.Client{Ledger: l}, err
}

// do has the ledger decide a command.
func (c *Connection) do(ctx context.Context, cmd ledger.Command) error {
	l, err := c.Ledger()
	if err == nil {
		err = c.keepSecretsOut(ctx, cmd)
	}
	if err == nil {
		_, err = l.Do(ctx, cmd)
	}
	return c.explainNoPerson(err)
}

// explainNoPerson adds what the ledger cannot know: why the caller is no person.
func (c *Connection) explainNoPerson(err error) error {
	if e := ledger.AsError(err); e != nil && e.Code == ledger.ApprovalRequired && c.actsFor == nil && !c.settings.Person() {
		return c.settings.ExplainNoPerson(e)
	}
	return err
}

// Policy is the rules in force.
func (c *Connection) Policy(ctx context.Context) (ledger.Policy, error) {
	prepared, err := c.prepare(ctx)
	return prepared.Policy, err
}

// Caller is who the ledger takes this process to be.
func (c *Connection) Caller(ctx context.Context) (ledger.Caller, error) {
	prepared, err := c.prepare(ctx)
	return prepared.Caller, err
}

func (c *Connection) prepare(ctx context.Context) (client.Prepared, error) {
	l, err := c.Ledger()
	if err != nil {
		return client.Prepared{}, err
	}
	return l.Prepare(ctx, client.Prepare{})
}
