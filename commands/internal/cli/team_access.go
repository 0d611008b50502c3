package cli

import (
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/gateway"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func teamRolesCommand() Command {
	return Command{
		Name: "team roles", Args: "NAME ROLE...",
		Summary:  "replace a member's roles",
		Doc:      "Only an admin can run it. The new roles count at once, and the member keeps their key, token and sign-ins.",
		Examples: []string{"planledger team roles ada planner approver"},
		Run: func(c *Call) error {
			m, err := c.App.Team.SetRoles(c.Ctx, c.Args[0], c.Args[1:])
			if err != nil {
				return err
			}
			return printMember(c, m)
		},
	}
}

func teamSetCommand() Command {
	return Command{
		Name: "team set", Args: "NAME",
		Summary: "change an agent's owner, or a person's email",
		Doc:     "Only an admin can run it. A new email ends the person's sign-ins. Plans keep the owner that they were made under.",
		Flags: []Flag{
			textFlag("owner", "the `MEMBER` who is responsible for the agent"),
			textFlag("email", "the `ADDRESS` that the person signs in with"),
		},
		Examples: []string{"planledger team set triage-bot --owner ada"},
		Run: func(c *Call) error {
			change := ledger.MemberChange{Name: c.Args[0]}
			if c.IsSet("owner") {
				change.Owner = new(c.String("owner"))
			}
			if c.IsSet("email") {
				change.Email = new(c.String("email"))
			}
			if change.Owner == nil && change.Email == nil {
				return c.Usage("give --owner or --email")
			}
			m, err := c.App.Team.Change(c.Ctx, change)
			if err != nil {
				return err
			}
			return printMember(c, m)
		},
	}
}

func printMember(c *Call, m ledger.Member) error {
	return c.Print(m, func(w *terminal.Writer) {
		w.Field("Member", m.Name)
		w.Field("Roles", rolesOf(m))
		w.Field("Owner", m.Owner)
		w.Field("Email", m.Email)
	})
}

func teamTokenCommand() Command {
	return Command{
		Name: "team token", Args: "NAME",
		Summary: "create an agent's token for a gateway",
		Doc: "Only an admin can run it. The token is printed once, and the ledger keeps only its hash. The member's earlier token ends. " +
			"A token can read and plan, and never approves, whatever roles its member has.",
		Run: func(c *Call) error {
			token, err := c.App.Team.NewToken(c.Ctx, c.Args[0])
			if err != nil {
				return err
			}
			return c.Print(struct {
				Token string `json:"token"`
			}{token}, func(w *terminal.Writer) {
				w.Printf("%s\n\nThis is the only copy. The agent sends it to a gateway's /mcp as a bearer token.\n", token)
			})
		},
	}
}

func teamLinkCommand() Command {
	return Command{
		Name: "team link", Args: "URL",
		Summary:  "make a one-time link that signs you in at a gateway",
		Doc:      "A person must run it, with their own credentials. The link works once, within five minutes, and ends any earlier one.",
		Examples: []string{"planledger team link https://plans.example.com"},
		Run: func(c *Call) error {
			origin, err := gateway.ParseOrigin(c.Args[0])
			if err != nil {
				return err
			}
			expiry := time.Now().Add(ledger.LinkLife).UTC().Truncate(time.Second)
			secret, err := c.App.Team.NewLink(c.Ctx)
			if err != nil {
				return err
			}
			caller, err := c.App.Connection.Caller(c.Ctx)
			if err != nil {
				return err
			}
			return c.Print(struct {
				URL       string    `json:"url"`
				ExpiresAt time.Time `json:"expiresAt"`
			}{origin.Link(secret), expiry}, func(w *terminal.Writer) {
				w.Printf("This link signs you in as %s. Open it within five minutes, and keep it to yourself:\n\n  %s\n",
					caller.Name, terminal.Cyan.Of(origin.Link(secret)))
			})
		},
	}
}

// plannedBy says who made a plan and, of an agent, who is responsible for it.
func plannedBy(p *app.Plan) string {
	if p.Owner == "" {
		return who(p.Actor, p.Label)
	}
	return who(p.Actor, p.Label) + " for " + p.Owner
}
