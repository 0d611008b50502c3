package cli

import (
	"go.yaml.in/yaml/v3"

	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func policyShowCommand() Command {
	return Command{
		Name:    "policy show",
		Summary: "print the current policy",
		Doc:     "The output, as text or as JSON, is a file that `policy set` takes.",
		Run: func(c *Call) error {
			policy, err := c.App.Connection.Policy(c.Ctx)
			if err != nil {
				return err
			}
			return c.printPolicy(policy, "")
		},
	}
}

func policySetCommand() Command {
	return Command{
		Name: "policy set", Args: "FILE",
		Summary: "replace the policy",
		Doc: "The file is JSON or YAML. Only a person at a terminal can set policy, and the change is an event of the ledger. " +
			"A rule or a cap that no write can match is refused.",
		Run: func(c *Call) error {
			policy, err := c.readPolicy()
			if err != nil {
				return err
			}
			if err := c.App.Governing.SetPolicy(c.Ctx, policy); err != nil {
				return err
			}
			return c.printPolicy(policy, "# This policy is now in force.\n")
		},
	}
}

func (c *Call) readPolicy() (ledger.Policy, error) {
	f, err := c.ReadFile(c.Args[0], userfile.MaxSettings)
	if err != nil {
		return ledger.Policy{}, err
	}
	return c.App.Governing.ReadPolicy(c.Ctx, f)
}

// printPolicy puts the heading, a YAML comment, above the text form.
func (c *Call) printPolicy(policy ledger.Policy, heading string) error {
	// Going by way of JSON gives the YAML the same keys, in the same order.
	var doc yaml.Node
	if err := yaml.Unmarshal(terminal.EscapeJSON(ledger.MustJSON(policy)), &doc); err != nil {
		return err
	}
	if doc.Content[0].Content == nil {
		doc.HeadComment = "The default policy: Jira writes are allowed, and pipeline writes need approval."
	}
	restyle(doc.Content[0], 0)
	text, err := yaml.Marshal(&doc)
	if err != nil {
		return err
	}
	return c.Print(policy, func(w *terminal.Writer) { _, _ = w.Write(append([]byte(heading), text...)) })
}

// restyle gives each key, rule and cap a line, and drops needless quotes.
func restyle(n *yaml.Node, depth int) {
	if n.Kind == yaml.ScalarNode || depth < 2 {
		n.Style = 0
	}
	for _, child := range n.Content {
		restyle(child, depth+1)
	}
}
