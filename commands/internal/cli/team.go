package cli

import (
	"fmt"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/team"
)

func teamInitCommand() Command {
	return Command{
		Name: "team init", Args: "DIR",
		Summary: "write a new team's node folders and admin credentials",
		Doc: "It writes `DIR/node-N` for each node, and `DIR/admin.creds`. Each holds a private key. " +
			"One node works; three survive the loss of one. Each uses its PORT for members, and the next for the other nodes.",
		Flags: []Flag{
			listFlag("node", "a node's `HOST:PORT`, as members reach it; once, or three times"),
			boolFlag("keep", "succeed, and change nothing, if DIR already holds a team with these nodes"),
		},
		Examples: []string{"planledger team init team --node a.example.com:4222 --node b.example.com:4222 --node c.example.com:4222"},
		Run: func(c *Call) error {
			layout, err := team.Init(c.Args[0], c.Strings("node"), c.Bool("keep"))
			if err != nil {
				return err
			}
			return c.Print(layout, func(w *terminal.Writer) {
				w.Printf("Copy each folder to its machine, and start it there:\n\n")
				for _, node := range layout.Nodes {
					w.Printf("  planledger serve %s  %s\n", node.Folder, terminal.Dim.Of("# "+node.Address))
				}
				w.Printf("\nThen set %s=%s, and run:\n\n", settings.TeamVar, layout.Admin)
				w.Printf("  planledger team import  %s\n", terminal.Dim.Of("# first, to bring a solo ledger along"))
				w.Printf("  planledger team add NAME --role planner --output NAME.creds\n")
			})
		},
	}
}

func teamAddCommand() Command {
	return Command{
		Name: "team add", Args: "NAME",
		Summary: "add a member: a person, an agent, an applier or a gateway",
		Doc: "Only an admin can run it. The member can log in at once. The file holds their private key, of which the team keeps no copy. " +
			"A member with an `--owner` or an `--email` needs no file, and can come through a gateway.",
		Flags: []Flag{
			listFlag("role", "a `ROLE`: planner, approver, applier, auditor, admin or gateway"),
			textFlag("owner", "for an agent: the `MEMBER` who is responsible for it"),
			textFlag("email", "for a person: the `ADDRESS` that they sign in with"),
			textFlag("output", "the credentials `FILE` to make"),
			boolFlag("keep", "if FILE already holds this member's credentials, keep its key"),
		},
		Examples: []string{
			"planledger team add ada --role planner --role approver --output ada.creds",
			"planledger team add bo --role approver --email bo@example.com",
			"planledger team add triage-bot --role planner --owner bo",
		},
		Run: func(c *Call) error {
			output, owner, email := c.String("output"), c.String("owner"), c.String("email")
			if output+owner+email == "" || output == "-" {
				return c.Usage("--output must name the file for the member's credentials, unless they have an --owner or an --email")
			}
			m, err := c.App.Team.AddMember(c.Ctx, app.Enrolment{
				Name: c.Args[0], Roles: c.Strings("role"), Owner: owner, Email: email, Output: output, Keep: c.Bool("keep"),
			})
			if err != nil {
				return err
			}
			return c.Print(struct {
				ledger.Member
				File string `json:"file,omitempty"`
			}{m, output}, func(w *terminal.Writer) {
				w.Printf("%s is a member: %s.\n", m.Name, rolesOf(m))
				switch {
				case output != "":
					w.Printf("Hand over %s in private. They set %s to its path.\n", output, settings.TeamVar)
				case owner != "":
					w.Field("Next", "planledger team token "+m.Name)
				default:
					w.Printf("They sign in at the team's gateway as %s.\n", m.Email)
				}
			})
		},
	}
}

func rolesOf(m ledger.Member) string {
	return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(m.Roles), "[]")), ", ")
}

func teamListCommand() Command {
	return Command{
		Name:    "team list",
		Summary: "list the members and their roles",
		Run: func(c *Call) error {
			members, err := c.App.Team.Members(c.Ctx)
			if err != nil {
				return err
			}
			return c.Print(struct {
				Members []ledger.Member `json:"members"`
			}{members}, func(w *terminal.Writer) {
				rows := make([][]terminal.Span, len(members))
				for i, m := range members {
					standing := terminal.Green.Of("active")
					if m.Revoked {
						standing = terminal.Dim.Of("revoked")
					}
					rows[i] = []terminal.Span{{Text: m.Name}, standing, {Text: rolesOf(m)}, {Text: m.Owner}, {Text: m.Email}}
				}
				w.Table([]string{"MEMBER", "STATUS", "ROLES", "OWNER", "EMAIL"}, rows)
			})
		},
	}
}

func teamRevokeCommand() Command {
	return Command{
		Name: "team revoke", Args: "NAME",
		Summary: "remove a member's access",
		Doc: "Only an admin can run it. The member's commands are refused at once, and every healthy node closes their connections within 5 seconds. " +
			"Their token and sign-ins end as soon. " +
			"Their open plans stay open: `list --actor NAME` finds them. The last admin cannot be revoked.",
		Run: func(c *Call) error {
			name := c.Args[0]
			if err := c.App.Team.RevokeMember(c.Ctx, name); err != nil {
				return err
			}
			return c.Print(ledger.Member{Name: name, Revoked: true}, func(w *terminal.Writer) {
				w.Printf("%s is revoked.\n", name)
				w.Field("Next", "planledger list --state open --actor "+name)
			})
		},
	}
}

func teamImportCommand() Command {
	return Command{
		Name:    "team import",
		Summary: "move the solo ledger's history into an empty team ledger",
		Doc: "A person must run it, with the admin's credentials, before any member is added. The events of the ledger in `PLANLEDGER_HOME` are copied unchanged, " +
			"and that ledger is sealed, so that no plan can be claimed in both. If it is interrupted, run it again.",
		Run: func(c *Call) error {
			progress, wipe := progressBar[uint64](c, "Importing")
			done, err := c.App.Team.Import(c.Ctx, progress)
			if wipe(); err != nil {
				return err
			}
			return c.Print(done, func(w *terminal.Writer) {
				w.Printf("The team has all %d events of %s, which is now sealed.\n", done.Events, done.Home)
			})
		},
	}
}
