package app

import (
	"fmt"
	"strings"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// Clashes finds the names that two parts of a program both want. Such a program runs no command, since it could
// only guess which part was meant.
type Clashes struct {
	owners map[string]string
	found  []string
}

// Claim gives a name of some kind, such as "tool", to an owner. An empty name is none.
func (c *Clashes) Claim(kind, name, owner string) {
	if name == "" {
		return
	}
	if c.owners == nil {
		c.owners = map[string]string{}
	}
	key := kind + " " + strings.ToLower(name)
	if first, taken := c.owners[key]; taken {
		c.found = append(c.found, fmt.Sprintf("the %s %q is declared by %s, and again by %s", kind, name, first, owner))
	}
	c.owners[key] = owner
}

// Err lists what was found, or is nil.
func (c *Clashes) Err() error {
	if len(c.found) == 0 {
		return nil
	}
	return ledger.Errorf(ledger.Internal, "this program's drivers do not fit together: %s", strings.Join(c.found, "; ")).
		WithHint("Correct the drivers that are passed to commands.Main, and build the program again.")
}

// Itself owns the names that belong to no driver.
const Itself = "planledger itself"

// ClaimSettings claims all that the drivers declare, other than their commands and tools.
func (c *Clashes) ClaimSettings(drivers []*connectors.Declaration) {
	for _, key := range settings.OwnKeys() {
		c.Claim("config key", key, Itself)
	}
	for _, name := range []string{settings.HomeVar, settings.ActorVar, settings.TeamVar, settings.KeychainVar, settings.SandboxVar} {
		c.Claim("variable", name, Itself)
	}
	for _, d := range drivers {
		if c.Claim("driver's name", d.Name, d.Title); d.Word != d.Name {
			c.Claim("driver's name", d.Word, d.Title)
		}
		for _, op := range d.Operations {
			c.Claim("operation of "+d.Name, op.Name, d.Title)
		}
		for _, prompt := range d.Prompts {
			c.Claim("prompt", prompt.Name, d.Title)
		}
		for _, name := range d.Tokens {
			c.Claim("variable", name, d.Title)
		}
		declared := d.NewValues().Settings
		if len(declared) == 0 {
			continue
		}
		if address := declared[0]; address.Text == nil || address.InRepository {
			c.found = append(c.found, "the first setting of "+d.Title+" is its address, which must be a text that no repository sets")
		}
		c.Claim("config key", d.Word, d.Title)
		c.Claim("config key", d.Word+".clientCert", Itself)
		c.Claim("config key", d.Word+".clientKey", Itself)
		for _, setting := range declared {
			c.Claim("config key", d.Word+"."+setting.Key, d.Title)
			c.Claim("variable", setting.Variable, d.Title)
		}
	}
}
