package app

import (
	"errors"
	"io/fs"
	"os"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/solo"
)

// planSource reaches the ledger only when a read asks, and only if there is one.
func (c *Connection) planSource(connector ledger.Connector) connectors.PlanSource {
	return func() (*ledger.Scope, error) {
		if team, err := c.settings.Team(); err == nil && team == "" {
			home, err := c.settings.Home()
			if err != nil {
				return nil, err
			}
			if _, err := os.Stat(solo.Home(home).Store()); errors.Is(err, fs.ErrNotExist) {
				return nil, nil
			}
		}
		l, err := c.Ledger()
		if err != nil {
			return nil, err
		}
		return new(l.Scope(connector.Site(), nil)), nil
	}
}
