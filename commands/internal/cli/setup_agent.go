package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/agents"
	"github.com/planledger/planledger/commands/internal/gateway"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// agentSetup is what `setup --agent` would write, or wrote.
type agentSetup struct {
	Agent   string        `json:"agent"`
	Files   []agents.File `json:"files"`
	Written bool          `json:"written"`
	// TokenHint says how the agent comes by its token for a gateway.
	TokenHint string `json:"tokenHint,omitempty"`
	Next      string `json:"next"`
}

func setUpAgent(c *Call) error {
	name, err := agents.ParseName(c.String("agent"))
	if err != nil {
		return err
	}
	s, again, err := planAgentSetup(c, name)
	if err != nil {
		return err
	}
	sandbox := c.App.Settings.InSandbox()
	if sandbox && c.Bool("write") {
		return ledger.Errorf(ledger.InputInvalid, "a sandbox's ledger is thrown away, so no agent is set up for it").
			WithHint("Leave the sandbox first. To try an agent on the simulators, " +
				"have its client run `planledger sandbox -- planledger mcp`.")
	}
	person, consent := c.dialogue(), c.Bool("write")
	pending := slices.ContainsFunc(s.Files, agents.File.Pending)
	asked := person != nil && !c.JSON && !sandbox && !consent && pending
	if asked {
		writeAgentFiles(person.Writer, s)
		person.Printf("\n")
		if consent, _ = person.Confirm("Write these files?"); !consent {
			person.Printf("Nothing was written.\n")
			return nil
		}
		person.Printf("\n")
	}
	if consent {
		for i, f := range s.Files {
			if s.Files[i], err = f.Write(); err != nil {
				return err
			}
		}
	}
	if s.Written = consent; pending && !consent && !sandbox {
		s.Next = again + " --write"
	}
	if err := c.Print(s, func(w *terminal.Writer) { writeAgentFiles(w, s) }); err != nil {
		return err
	}
	// Pi does not show a server's questions.
	if person == nil || c.JSON || c.Bool("write") || sandbox || c.IsSet("gateway") || name == "pi" {
		return nil
	}
	return offerElicitation(c, person)
}

// planAgentSetup also gives the command that would do so again.
func planAgentSetup(c *Call, name string) (s agentSetup, command string, _ error) {
	s.Agent, command = name, "planledger setup --agent "+name
	if c.IsSet("gateway") {
		origin, err := gateway.ParseOrigin(strings.TrimSuffix(strings.TrimRight(c.String("gateway"), "/"), "/mcp"))
		if err != nil {
			return s, "", err
		}
		// A shell, or an agent that fills in variables, would read more into some characters that a URL's host may hold.
		if strings.ContainsAny(string(origin), `!$&'()*+,;=<>"%`) {
			return s, "", c.Usage("--gateway has a character that no host's name has")
		}
		s.TokenHint = agents.TokenAdvice(name)
		s.Files, err = agents.GatewayFiles(name, string(origin)+"/mcp", c.App.Settings)
		return s, command + ` --gateway "` + string(origin) + `"`, err
	}
	program, err := programPath()
	if err == nil {
		err = c.App.Team.FitForAgent(c.Ctx, name)
	}
	if err == nil {
		s.Files, err = agents.Files(name, program, c.App.Settings)
	}
	return s, command, err
}

// programPath prefers the name on PATH, which an upgrade keeps, to the file behind it.
func programPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if named, err := exec.LookPath(filepath.Base(program)); err == nil {
		if behind, _ := filepath.EvalSymlinks(named); behind == program {
			return named, nil
		}
	}
	return program, nil
}

func writeAgentFiles(w *terminal.Writer, s agentSetup) {
	verbs := map[agents.Change]string{agents.Create: "Create", agents.Update: "Update", agents.None: "Ready", agents.Keep: "Kept"}
	if s.Written {
		verbs[agents.Create], verbs[agents.Update] = "Created", "Updated"
	}
	for _, f := range s.Files {
		w.Field(verbs[f.Change], f.Path)
		if f.Change == agents.Keep {
			w.Field("", "as it is, since "+f.Why+".")
		}
		if f.Kind == "server" && (f.Change == agents.Keep || f.Pending() && !s.Written) {
			w.Printf("\n")
			for line := range strings.SplitSeq(f.Text, "\n") {
				w.Printf("%s\n", terminal.Cyan.Of(strings.TrimRight("  "+line, " ")))
			}
		}
	}
	if s.Written && slices.ContainsFunc(s.Files, agents.File.Pending) {
		w.Printf("Restart the agent to load them.\n")
	}
	if s.TokenHint != "" {
		w.Printf("%s\n", s.TokenHint)
	}
	if s.Next != "" {
		w.Printf("\nNothing was written. To write: %s\n", terminal.Cyan.Of(s.Next))
	}
}

func offerElicitation(c *Call, person *terminal.Dialogue) error {
	if team, err := c.App.Settings.Team(); team != "" || err != nil {
		return err
	}
	policy, err := c.App.Connection.Policy(c.Ctx)
	if err != nil || policy.Elicitation {
		return err
	}
	person.Block("", terminal.Plain.Of("\nYou approve plans in a terminal, with `planledger approve`. The agent's own window can ask you instead. "+
		"That is a weaker guard: an agent with a shell could start the server and answer for itself."))
	if yes, _ := person.Confirm("Let MCP clients ask you to approve?"); !yes {
		return nil
	}
	// The policy may have changed while the person was thinking.
	if policy, err = c.App.Connection.Policy(c.Ctx); err != nil {
		return err
	}
	policy.Elicitation = true
	if err := c.App.Governing.SetPolicy(c.Ctx, policy); err != nil {
		return err
	}
	person.Printf("The policy now has `elicitation: true`.\n")
	return nil
}
