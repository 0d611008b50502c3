package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/agents"
	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func setupCommand(drivers []*connectors.Declaration) Command {
	drivers = app.Configurable(drivers)
	var flags []Flag
	for _, d := range drivers {
		flags = append(flags, setupFlags(d)...)
	}
	flags = append(flags,
		textFlag("site", "set up the site with this `NAME`, beside the default ones"),
		textFlag("token-env", "with --site, the `VARIABLE` that holds its token, in place of the keychain"),
		textFlag("client-cert", "the PEM `FILE` of a client certificate, for mutual TLS"),
		textFlag("client-key", "the PEM `FILE` of that certificate's key, if it is not in the same file"))
	return Command{
		Name: "setup", Summary: "connect to " + app.Titles(drivers, "and") + ", or connect an agent",
		Doc: "It asks for the site, the token and the projects, and checks them. The token goes to the OS keychain, and the rest to " +
			"the config file, which the shell and the MCP server both read. With flags it asks for nothing but a missing token; " +
			"a script gives that in the environment.\n\n" +
			"With `--agent` it shows what that agent needs, an MCP server's entry and a skill, and writes them once you agree.",
		Flags: append(slices.Clone(flags),
			textFlag("agent", "connect the agent with this `NAME`: "+strings.Join(agents.Names(), ", ")),
			textFlag("gateway", "with --agent, connect it to the team's gateway at this `URL`; its token goes in no file"),
			boolFlag("write", "with --agent, write its files without asking")),
		Examples: []string{
			"planledger setup",
			"planledger setup --jira-url acme.atlassian.net --jira-email alex@acme.example --jira-projects ENG,OPS",
			"planledger setup --site lab --jira-url jira.lab.example --jira-projects ENG --token-env LAB_TOKEN",
			"planledger setup --agent claude-code",
			"planledger setup --agent cursor --gateway https://plans.example.com",
		},
		Run: func(c *Call) error {
			switch {
			case c.IsSet("agent") && c.anySet(flags):
				return c.Usage("set up the remotes first, and then the agent in a command of its own")
			case c.IsSet("agent"):
				return setUpAgent(c)
			case c.IsSet("gateway"):
				return c.Usage("--gateway needs --agent")
			case c.IsSet("write"):
				return c.Usage("--write needs --agent")
			}
			return setUpSites(c, drivers)
		},
	}
}

func (c *Call) anySet(flags []Flag) bool {
	return slices.ContainsFunc(flags, func(f Flag) bool { return c.IsSet(f.Names()[0]) })
}

// setup is one run of the command for sites.
type setup struct {
	*Call
	// person is nil in a script. Asking is false when flags give the answers.
	person *terminal.Dialogue
	asking bool
	config settings.Config
	// typed has the tokens that were typed, by site, to spare a second paste.
	typed  map[string]string
	result setupResult
}

type setupResult struct {
	// Config is the saved file's path.
	Config string             `json:"config"`
	Checks []connectors.Check `json:"checks"`
	// SelfTest is the command that tries the site which was saved.
	SelfTest string `json:"selftest,omitempty"`
	Next     string `json:"next"`
}

func setUpSites(c *Call, drivers []*connectors.Declaration) error {
	flagged := slices.DeleteFunc(slices.Clone(drivers), func(d *connectors.Declaration) bool { return !c.anySet(setupFlags(d)) })
	s := &setup{Call: c, person: c.dialogue(), asking: len(flagged) == 0, typed: map[string]string{}}
	if s.asking && s.person == nil {
		var flags, tokens []string
		for _, d := range drivers {
			flags, tokens = append(flags, "--"+setupFlags(d)[0].Names()[0]), append(tokens, d.Tokens[:min(len(d.Tokens), 1)]...)
		}
		return c.Usage("%s, so nobody can be asked: give %s, with the token in %s",
			c.App.Settings.WhyNoPerson(), prose.Join(flags, "or"), prose.Join(tokens, "or"))
	}
	if !s.asking {
		drivers = flagged
	}
	name, err := c.site()
	if err != nil {
		return err
	}
	if s.config, err = c.App.Settings.Config(); err != nil {
		return err
	}
	sites, err := s.candidates(drivers, name)
	for _, site := range sites {
		// A name is for one site, so the first that is saved ends the questions.
		if err == nil && (name == "" || s.result.Config == "") {
			err = s.untilItWorks(site.Driver.Title, s.form(site))
		}
	}
	switch left := errors.Is(err, io.EOF) || c.Ctx.Err() != nil; {
	case err != nil && !left:
		return err
	case s.result.Config == "":
		return ledger.Errorf(ledger.SetupRequired, "nothing was saved").WithHint("Run `planledger setup` again. `planledger sandbox` needs no account.")
	}
	s.result.SelfTest = selfTestLine(s.config.Sites, drivers, name)
	s.result.Next = "planledger setup --agent NAME"
	return c.Print(s.result, func(w *terminal.Writer) {
		if !s.asking {
			writeChecks(w, s.result.Checks)
		}
		w.Printf("\n")
		w.Field("Saved", s.result.Config)
		if s.result.SelfTest != "" {
			w.Field("Try", s.result.SelfTest+"\nchecks that planledger works on your site, and asks before it writes")
		}
		w.Field("Next", s.result.Next+"\nwhere NAME is one of "+strings.Join(agents.Names(), ", "))
	})
}

// untilItWorks lets a person mend their answers. A script gets the error.
func (s *setup) untilItWorks(title string, form func() error) error {
	if !s.asking {
		return form()
	}
	s.person.Printf("\n%s\n", terminal.Cyan.Of(title))
	for {
		err := form()
		if _, coded := errors.AsType[*ledger.Error](err); !coded || s.Ctx.Err() != nil {
			return err
		}
		writeError(s.person.Writer, secret.MaskAll(s.App.Masker(), app.Failure(err).Error))
		s.person.Printf("\nTry again, or leave with Ctrl-C. Enter keeps the answer in brackets.\n\n")
	}
}

func (s *setup) note(checks ...connectors.Check) {
	if s.result.Checks = append(s.result.Checks, checks...); s.asking {
		writeChecks(s.person.Writer, checks)
	}
}
